"""A small ledger, and the calls that a policy is offered in an observation."""

import json
import re

SHOPS, GOODS = ["Mill", "Weir", "Quay"], ["Tea", "Jam"]


def ledger(folder):
    rows = [
        f"2024-{1 + n % 12:02}-{1 + n % 28:02},{SHOPS[n % 3]},{GOODS[n % 2]},{10 + n},{500 + 7 * n}"
        for n in range(90)
    ]
    file = folder / "till.csv"
    file.write_text("\n".join(["Day,Shop Name,Goods,Units,Net Sales", *rows]))
    return file


def calls_in(text):
    starts = [found.start() for found in re.finditer('{"name":', text)]
    return [json.JSONDecoder().raw_decode(text[start:])[0] for start in starts]
