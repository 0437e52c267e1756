"""Time and peak memory from a ledger's file to a PNG (Linux). Needs `benchmarks/requirements.txt`.

The peers are DuckDB with vl-convert and pandas with matplotlib. Every chart's numbers are held to theirs.
"""

import argparse
import csv
import datetime
import json
import math
import random
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import xlsxwriter
from PIL import Image
from processes import environment, peak_megabytes

REGIONS = ["North", "South", "East", "West", "Central", "Coast", "Islands", "Overseas"]
PRODUCTS = [
    f"{wood} {thing}" for wood in ("Oak", "Pine", "Birch") for thing in ("desk", "chair", "shelf", "bench")
]
CHANNELS = ["Online", "Retail", "Wholesale"]
# The second request differs, so that no stored result can answer it.
REQUESTS = {
    "first": ("total sales by region", ["sum", "sales", "region"]),
    "after": ("average units by product", ["mean", "units", "product"]),
}
# As shares of the faster peer's time.
MOST_TIME = {
    (10_000, "first"): 0.5,
    (10_000, "after"): 0.33,
    (1_000_000, "first"): 2,
    (1_000_000, "after"): 0.5,
}
MOST_MEGABYTES = {500_000: 500, 1_000_000: 300, 10_000_000: 500}
# Programs of their own, so that they pay for none of this file's imports. They draw at Veduta's default size.
DUCKDB = """
import json, sys, duckdb, vl_convert
how, measure, group, ledger, picture = sys.argv[1:]
rows = duckdb.execute(f"SELECT {group}, {how}({measure}) FROM read_csv(?) GROUP BY 1", [ledger]).fetchall()
chart = {
    "data": {"values": [{"label": label, "value": value} for label, value in rows]},
    "mark": "bar",
    "encoding": {
        "x": {"field": "label", "type": "nominal", "sort": "-y"},
        "y": {"field": "value", "type": "quantitative"},
    },
    "width": 1536,
    "height": 1024,
    "autosize": {"type": "fit", "contains": "padding"},
}
with open(picture, "wb") as file:
    file.write(vl_convert.vegalite_to_png(chart))
print(json.dumps(dict(rows)))
"""
PANDAS = """
import sys, matplotlib.figure, pandas
how, measure, group, ledger, picture = sys.argv[1:]
if ledger.endswith(".csv"):
    table = pandas.read_csv(ledger, usecols=[group, measure])
else:
    table = pandas.read_excel(ledger, usecols=[group, measure], engine="calamine")
rows = table.groupby(group)[measure].agg(how).sort_values(ascending=False)
figure = matplotlib.figure.Figure(figsize=(15.36, 10.24))
figure.subplots().bar(rows.index, rows.values)
figure.savefig(picture)
print(rows.to_json())
"""
# DuckDB reads a workbook only with an extension that it downloads.
PEERS = {".csv": {"DuckDB": DUCKDB, "pandas": PANDAS}, ".xlsx": {"pandas": PANDAS}}


@dataclass
class Cost:
    seconds: float
    megabytes: float


def write_ledger(path: Path, rows: int) -> None:
    dice = random.Random(1)
    days = [datetime.date(2022, 1, 1) + datetime.timedelta(day) for day in range(1096)]
    with path.open("w") as file:
        file.write("id,date,region,product,channel,units,unit price,sales\n")
        for number in range(1, rows + 1):
            [region] = dice.choices(REGIONS, weights=range(len(REGIONS), 0, -1))
            product, channel = dice.choice(PRODUCTS), dice.choice(CHANNELS)
            units, cents = dice.randint(1, 20 + PRODUCTS.index(product)), dice.randint(500, 40_000)
            amounts = f"{units},{cents / 100:.2f},{units * cents / 100:.2f}"
            file.write(f"{number},{dice.choice(days)},{region},{product},{channel},{amounts}\n")


def as_workbook(ledger: Path) -> Path:
    path = ledger.with_suffix(".xlsx")
    options = {"strings_to_numbers": True, "default_date_format": "yyyy-mm-dd"}
    with ledger.open() as file, xlsxwriter.Workbook(path, options) as book:
        sheet, rows = book.add_worksheet(), csv.reader(file)
        sheet.write_row(0, 0, next(rows))
        for at, (number, day, *rest) in enumerate(rows, 1):
            sheet.write_row(at, 0, [number, datetime.date.fromisoformat(day), *rest])
    return path


def measure(command: list[str | Path], folder: Path) -> tuple[Cost, Any]:
    """What the command cost, and the JSON that it printed. It must succeed."""
    peak, ended = 0.0, threading.Event()

    def watch(pid: int) -> None:
        nonlocal peak
        while not ended.wait(0.005):
            peak = max(peak, peak_megabytes(pid))

    start, env, pipe = time.perf_counter(), environment(folder / "home"), subprocess.PIPE
    with subprocess.Popen(command, cwd=folder, env=env, stdout=pipe, stderr=pipe, text=True) as process:
        watcher = threading.Thread(target=watch, args=[process.pid], daemon=True)
        watcher.start()
        printed, said = process.communicate()
        seconds = time.perf_counter() - start
        ended.set()
        watcher.join()
    if process.returncode:
        raise SystemExit(f"{' '.join(map(str, command))} ended with status {process.returncode}\n{said}")
    return Cost(seconds, peak), json.loads(printed)


def verify(manifest: Any, output: Path, expected: dict[str, float]) -> None:
    request, image = manifest["request"], manifest["images"][0]
    if manifest["status"] != "passed":
        raise SystemExit(f"`{request}` is {manifest['status']}: {manifest['message']}")
    Image.open(output / image["path"], formats=["PNG"]).verify()
    with (output / image["blocks"][0]["data"]).open(encoding="utf-8-sig", newline="") as file:
        _, *rows = csv.reader(file)
    same_labels = sorted(label for label, _ in rows) == sorted(expected)
    if not same_labels or not all(math.isclose(float(value), expected[label]) for label, value in rows):
        raise SystemExit(f"`{request}` drew {rows}, where its peer gives {expected}")


def one_round(binary: Path | None, ledger: Path) -> dict[tuple[str, str], Cost]:
    """Both requests on one new store, each straight after the peers', so that they meet the same load."""
    costs = {}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for stage, (request, query) in REQUESTS.items():
            for peer, program in PEERS[ledger.suffix].items():
                command: list[str | Path] = [sys.executable, "-c", program, *query, ledger, "peer.png"]
                costs[stage, peer], expected = measure(command, folder)
            if binary:
                options: list[str | Path] = ["--library", ledger, "--no-web", "-o", folder / stage, "--json"]
                costs[stage, "veduta"], manifest = measure([binary, "make", request, *options], folder)
                verify(manifest, folder / stage, expected)
    return costs


def typical(costs: list[Cost]) -> Cost:
    seconds = statistics.median(cost.seconds for cost in costs)
    return Cost(seconds, statistics.median(cost.megabytes for cost in costs))


def against(figure: float, most: float | None) -> str:
    return "" if most is None else f" (target {most}: {'met' if figure <= most else 'MISSED'})"


def report(rows: int, stage: str, peers: dict[str, Cost], ours: Cost | None) -> str:
    theirs = "; ".join(
        f"{name} {cost.seconds:.2f} s, {cost.megabytes:.0f} MB" for name, cost in peers.items()
    )
    line = f"{rows:>9,} rows, {stage}: {theirs}"
    if ours is None:
        return line
    share = ours.seconds / min(cost.seconds for cost in peers.values())
    memory = f"{ours.megabytes:.0f} MB{against(ours.megabytes, MOST_MEGABYTES.get(rows))}"
    speed = f"{share:.2f} of the faster peer's time{against(share, MOST_TIME.get((rows, stage)))}"
    return f"{line}; Veduta {ours.seconds:.2f} s, {memory}, {speed}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "binary", type=Path, nargs="?", help="a release build; without it, only the peers run"
    )
    parser.add_argument("--rows", type=int, nargs="+", default=[10_000, 100_000, 1_000_000])
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--xlsx", action="store_true", help="save the ledger as a workbook")
    given = parser.parse_args()
    binary = given.binary and given.binary.resolve()
    with tempfile.TemporaryDirectory() as folder:
        ledger = Path(folder, "ledger.csv")
        # Neither side is charged for reading its own code from disk.
        write_ledger(ledger, 1000)
        one_round(binary, ledger)
        for rows in given.rows:
            write_ledger(ledger, rows)
            file = as_workbook(ledger) if given.xlsx else ledger
            print(f"{rows:>9,} rows are {file.stat().st_size / 1e6:.1f} MB; medians of {given.rounds}")
            costs = defaultdict(list)
            for _ in range(given.rounds):
                for key, cost in one_round(binary, file).items():
                    costs[key].append(cost)
            for stage in REQUESTS:
                ours = typical(costs[stage, "veduta"]) if binary else None
                peers = {peer: typical(costs[stage, peer]) for peer in PEERS[file.suffix]}
                print(report(rows, stage, peers, ours), flush=True)


if __name__ == "__main__":
    main()
