"""Made-up libraries that tasks are drawn from, with what is true in them."""

import csv
import random
from itertools import product

from PIL import Image

NAMES = [
    f"{head}{tail}"
    for head, tail in product(["Ar", "Bel", "Cor", "Dun", "El", "Fen"], ["mouth", "wick", "stow", "by"])
]


def towns():
    """Each town's population, area, neighbours and mayor. A mayor with a town's name is no link."""
    dice = random.Random(1)
    people, areas = dice.sample(range(1200, 98000), len(NAMES)), dice.sample(range(110, 990), len(NAMES))
    return {
        name: {
            "Population": people[at],
            "Area": areas[at],
            "Neighbours": [NAMES[at // 6 * 6 + (at + step) % 6] for step in (1, 2, 4)],
            "Mayor": NAMES[at - 7] if at % 4 == 0 else f"Pat Oak{'abcdefghijklmnopqrstuvwx'[at]}",
        }
        for at, name in enumerate(NAMES)
    }


def town_pages(folder):
    folder.mkdir()
    for at, (name, own) in enumerate(towns().items()):
        facts = {
            "Population": f"{own['Population']:,}",
            "Area": f"{own['Area']} km²",
            "Neighbours": ", ".join(own["Neighbours"]),
            "Mayor": own["Mayor"],
        }
        listed = "".join(f"- {key}: {value}\n" for key, value in facts.items())
        (folder / f"{name.lower()}.md").write_text(f"# {name}\n\n![{name}]({name}.png)\n\n{listed}")
        Image.new("RGB", (240, 160), (10 * at, 90, 240 - 10 * at)).save(folder / f"{name}.png")
    return folder


def ledger(path, seed=0, chinese=False):
    dice = random.Random(seed)
    header = (
        ["日期", "地区", "产品", "销售额", "单价", "重量"]
        if chinese
        else ["Date", "Region", "Product", "Sales", "Price", "Weight"]
    )
    regions = ["华东", "华南", "华北"] if chinese else ["North", "South", "Coast"]
    products = (
        ["绿茶", "红茶", "乌龙", "白茶", "黑茶", "花茶"]
        if chinese
        else ["Tea", "Jam", "Oats", "Soap", "Wool", "Rope"]
    )
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(header)
        for _ in range(90):
            day = f"2025-{dice.randint(1, 12):02}-{dice.randint(1, 28):02}"
            figures = [dice.randint(20, 900), round(dice.uniform(2, 40), 2), dice.randint(100, 5000)]
            writer.writerow([day, dice.choice(regions), dice.choice(products), *figures])
    return path
