"""How often `builtin` draws the rows that a request means: reading.py BIN FOLDER.

The folder holds `libraries/` and a `requests.jsonl`. Each line has a `library`, a `request`, any
`follow_ups`, and the answer: the rows that it `shows` and whether they are `ordered`, or the column of a
`histogram`.
"""

import argparse
import csv
import json
import math
import subprocess
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from processes import environment

Case = dict[str, Any]
Rows = list[list[str]]


@dataclass
class Played:
    outcome: str
    manifest: dict[str, Any]
    rows: Rows


def is_cell(wanted: str | float, cell: str) -> bool:
    if isinstance(wanted, str):
        return cell.casefold() in {wanted.casefold(), f"{wanted}-01", f"{wanted}-01-01"}
    try:
        return math.isclose(float(cell), wanted, rel_tol=1e-4 if wanted % 1 else 1e-9, abs_tol=0.005)
    except ValueError:
        return False


def is_right(case: Case, block: dict[str, Any], rows: Rows) -> bool:
    def holds(wanted: list[Any], row: list[str]) -> bool:
        return all(any(is_cell(value, cell) for cell in row) for value in wanted)

    if "histogram" in case:
        return bool(block["layout"] == "histogram" and case["histogram"].split(" (")[0] in block["query"])

    def draws(shows: list[list[Any]], rows: Rows) -> bool:
        if len(rows) != len(shows) or case.get("ordered"):
            return len(rows) == len(shows) and all(map(holds, shows, rows))
        return all(any(holds(wanted, row) for row in rows) for wanted in shows)

    # A chart of several measures has a row for each bar, and a scatter's file has no names.
    labels = dict.fromkeys(row[0] for row in rows)
    joined = [[cell for row in rows if row[0] == label for cell in row] for label in labels]
    points = [[value for value in wanted if not isinstance(value, str)] for wanted in case["shows"]]
    if block["layout"] == "scatter" and len(rows[0]) == 2:
        return draws(points, rows)
    has_measures = len(rows[0]) == 3 and all(len(point) >= len(rows) / len(labels) for point in points)
    return draws(case["shows"], rows) or (has_measures and draws(case["shows"], joined))


def play(binary: Path, folder: Path, case: Case, home: Path, *options: str) -> Played:
    manifest: dict[str, Any] = {}
    for request in [case["request"], *case.get("follow_ups", [])]:
        out = Path(tempfile.mkdtemp(dir=home)) / "out"
        library = ["--library", str(folder / "libraries" / case["library"]), "--no-web"]
        command = ["revise", manifest["run"], request] if manifest else ["make", request, *library]
        done = subprocess.run(
            [binary, *command, "-o", out, "--json", *options],
            env=environment(home),
            cwd=home,
            capture_output=True,
            text=True,
        )
        manifest = json.loads(done.stdout or json.dumps({"message": done.stderr}))
        if not manifest.get("images"):
            return Played("flagged or refused", manifest, [])
    block = manifest["images"][0]["blocks"][0]
    with open(out / block["data"], encoding="utf-8-sig", newline="") as file:
        rows = list(csv.reader(file))[1:]
    outcomes = {
        (True, True): "right",
        (True, False): "right, but flagged",
        (False, True): "wrong, exit 0",
        (False, False): "flagged or refused",
    }
    return Played(outcomes[is_right(case, block, rows), done.returncode == 0], manifest, rows)


def restated(sql: str, columns: list[dict[str, Any]]) -> str:
    """The same rows from a common table, with the columns turned round, renamed and rounded."""

    def output(column: dict[str, Any]) -> str:
        name = '"' + column["name"].replace('"', '""') + '"'
        is_worked_out = column["type"] == "number" and f"AS {name}" in sql
        return f"round({name}, 3) AS figure_{columns.index(column)}" if is_worked_out else name

    return f"WITH found AS ({sql}) SELECT {', '.join(map(output, reversed(columns)))} FROM found"


def as_outside_policy(binary: Path, folder: Path, case: Case, played: Played, home: Path) -> str:
    """The status of a right answer that is asked for in other SQL, or "refused"."""

    def call(*words: str) -> dict[str, Any]:
        done = subprocess.run(
            [binary, *words], env=environment(home), cwd=home, capture_output=True, text=True
        )
        return dict(json.loads(done.stdout or "{}"))

    library, block = (
        ["--library", str(folder / "libraries" / case["library"])],
        played.manifest["images"][0]["blocks"][0],
    )
    columns = call("query", block["query"], *library, "--json")["columns"]
    run = call("start", case["request"], *library, "--no-web")["run"]
    page = {"layout": block["layout"], "title": case["request"][:60].rsplit(" ", 1)[0], "data": "q1"}
    steps = [
        ("query", {"sql": restated(block["query"], columns)}),
        ("compose", page),
        ("finish", {"images": ["i1"]}),
    ]
    answers = [call("step", run, tool, json.dumps(arguments)) for tool, arguments in steps]
    brief = answers[-1].get("manifest", {}).get("brief")
    unmet = [check for check in brief or [] if check["verdict"] != "pass"]
    if unmet:
        print(f"false alarm: {case['request']}: {unmet[0]['detail']}")
    return "refused" if not brief else "false alarm" if unmet else "passed"


def score(binary: Path, folder: Path) -> list[tuple[Case, Played]]:
    cases = [json.loads(line) for line in (folder / "requests.jsonl").read_text().splitlines()]
    with tempfile.TemporaryDirectory() as home, ThreadPoolExecutor(2) as pool:
        return list(
            zip(cases, pool.map(lambda case: play(binary, folder, case, Path(home)), cases), strict=True)
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "--outside", action="store_true", help="count the brief's false alarms on the right answers"
    )
    arguments = parser.parse_args()
    binary, folder = arguments.binary.resolve(), arguments.folder.resolve()
    results = score(binary, folder)
    if arguments.outside:
        right = [pair for pair in results if pair[1].outcome == "right" and "follow_ups" not in pair[0]]
        with tempfile.TemporaryDirectory() as home, ThreadPoolExecutor(2) as pool:
            statuses = pool.map(
                lambda pair: as_outside_policy(binary, folder, pair[0], pair[1], Path(home)), right
            )
            print(dict(Counter(statuses)))
        return
    for case, played in results:
        if played.outcome != "right":
            print(f"{played.outcome}: {' / '.join([case['request'], *case.get('follow_ups', [])])}")
    counts = Counter(played.outcome for _, played in results)
    print(", ".join(f"{outcome}: {n} ({n / len(results):.1%})" for outcome, n in counts.most_common()))


if __name__ == "__main__":
    main()
