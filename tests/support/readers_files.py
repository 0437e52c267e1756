"""The files that the docs' commands take a reader to have."""

import csv
import json

import openpyxl
from PIL import Image, ImageDraw

from support import flyers
from support.easel import opened, scene
from support.program import ROOT
from support.served import SHOPS_CSV

REGIONS = ["North", "South", "East"]
SALES = [["Date", "Region", "Sales"]] + [
    [f"{2023 + n % 2}-{1 + n % 12:02}-15", REGIONS[n % 3], 500 + 7 * n] for n in range(36)
]


def write_tables(folder):
    book = openpyxl.Workbook()
    for row in SALES:
        book.active.append(row)
    book.save(folder / "sales.xlsx")
    tables = {
        "sales": SALES,
        "april": SALES[:20],
        "q3": [["Region", "Revenue"], ["North", 1450], ["South", 990]],
    }
    for name, rows in tables.items():
        with open(folder / f"{name}.csv", "w", newline="") as file:
            csv.writer(file).writerows(rows)
    (folder / "shops.csv").write_bytes(SHOPS_CSV)


def write_pictures(folder):
    room, corner = opened(scene("room", 900)).crop((0, 0, 900, 700)), Image.new("L", (900, 700))
    ImageDraw.Draw(corner).rectangle((600, 100, 850, 500), "white")
    flyer = flyers.flyer("Summer Fair", "June 5", "", "Tickets $49", "")
    pictures = {
        "flyer.jpg flyer.png": flyer,
        "海报.png": flyers.flyer("夏日集市", "6月5日", name="Noto Sans CJK SC"),
        "report.png": flyers.table("Sales", [["Region", "Revenue"], ["North", "1,200"], ["South", "870"]]),
        "room.jpg counter.jpg photo.jpg print.jpg cell.png given.png": room,
        "corner.png": corner,
        "bottle.png bottle.jpg lamp.png logo.png": flyers.bottle(),
        "outline.png": flyers.bottle(None).getchannel("A"),
    }
    for names, picture in pictures.items():
        for name in names.split():
            picture.save(folder / name)


def write_all(folder):
    write_tables(folder)
    write_pictures(folder)
    (folder / "examples").symlink_to(ROOT / "examples")
    (folder / "notes").mkdir()
    (folder / "notes" / "light.md").write_text("# Harbour Light\n\nHeight: 47 m\n")
    sample = {"id": "1", "prompt": "an alder", "meta": {"category": "Biology"}, "gt_image": "given.png"}
    (folder / "knowgen.json").write_text(json.dumps([sample]))
    for shell in (".local/share/bash-completion/completions", ".config/fish/completions"):
        (folder / shell).mkdir(parents=True)
