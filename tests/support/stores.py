"""What the script that makes a store shares with the test that opens it."""

import csv
import hashlib
import json
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from support.careless_painter import Painter
from support.chat_mocks import Policy, Vision

# A run keeps the absolute paths of its library and output folder. On Linux this one is absolute, names no
# machine or user, and leads into whichever copy of the store a process is started in.
HERE = "/proc/self/cwd"
SIGN = [("compose", {"layout": "poster", "title": "Open"}), ("finish", {"images": ["i1"]})]
LEDGER = "date,region,amount\n" + "".join(
    f"2024-03-{day:02},{('North', 'South', 'West')[day % 3]},{day * 10}\n" for day in range(1, 31)
)
TOTALS = {"North": 1650, "South": 1450, "West": 1550}
KEYED = {
    "json": {"prompt": "a purple ball", "size": "128x128"},
    "headers": {"Idempotency-Key": "kept-in-the-store"},
}


@dataclass
class FlatPainter(Painter):
    """Paints on a plain ground, which keeps the files small."""

    def spoil(self, picture, seed):
        is_ground = picture.convert("HSV").getchannel("S").point(lambda saturation: 255 * (saturation < 128))
        return Image.composite(Image.new("RGB", picture.size, "silver"), picture, is_ground)


class Models:
    """The mocks. Their ports differ each time, so a stored run must always be given `flags`."""

    def __init__(self, veduta, serve):
        self.painter, self.vision, self.policy = FlatPainter(), Vision(), Policy(SIGN)
        mocks = {"painter": self.painter, "vision": self.vision, "policy": self.policy}
        self.specs = {role: f"compat:{role}@{serve(mock).url}/v1" for role, mock in mocks.items()}
        veduta.env |= {"VEDUTA_HOME": f"{HERE}/home", "VEDUTA_NO_WEB": "1", "VEDUTA_OCR": "false"}
        prices = '[models."compat:painter"]\nsizes = ["128x128", "384x256"]\nimage_price = 0.04\n'
        (veduta.folder / "veduta.toml").write_text(prices)
        veduta.env["VEDUTA_CONFIG"] = "veduta.toml"

    def flags(self, *roles):
        return [word for role in roles for word in (f"--{role}", self.specs[role])]


def digest(path):
    """A PNG's is that of its pixels, so that its encoder is free to change."""
    data = Image.open(path).convert("RGBA").tobytes() if path.suffix == ".png" else path.read_bytes()
    return hashlib.sha256(data).hexdigest()


def drawn(manifest):
    """The value of each mark in a chart, by its label."""
    [image] = manifest["images"]
    data = Path(image["path"]).parent / image["blocks"][0]["data"]
    _, *rows = csv.reader(data.read_text(encoding="utf-8-sig").splitlines())
    return {label: float(value) for label, value in rows}


def listed(veduta):
    return veduta.json("runs", "--limit", 1000, "--json")


def exported(veduta, run):
    """All that a user can get of a run."""
    folder = veduta.folder / "exported" / run
    done = veduta("show", run, "-o", folder, "--json")
    assert done.returncode == 0, done.stderr
    files = [*folder.glob("[0-9]*"), *folder.glob("data-*.csv")]
    return {
        "manifest": json.loads(done.stdout.replace(f"{folder}/", "")),
        "files": {path.name: digest(path) for path in sorted(files)},
        "events": " ".join(event["event"] for event in veduta.events(run)),
    }
