"""A model judge beside the exact one: judges.py BIN SPEC LIBRARY RESULTS [--count N].

Tasks of at most two hops are played in turn by the expert and by three cheats, with the placeholder painter.
Each episode is judged by both, and kept in the folder RESULTS, so a second run goes on from there.
"""

import argparse
import json
import statistics
import subprocess
from itertools import cycle
from pathlib import Path
from typing import Any

from processes import environment

PLAYERS = [
    "expert",
    "cheat:other-rows",
    "cheat:swaps-values",
    "expert",
    "cheat:other-rows",
    "cheat:paints-a-cat",
]
# The export's gate.
PASS = 0.8


def scores(file: Path) -> Any:
    return json.loads(file.read_text())["scores"] if file.exists() and file.read_text() else None


def report(layer: str, pairs: list[tuple[float, float | None]]) -> None:
    judged = [(exact, own) for exact, own in pairs if own is not None]
    good, bad = ([own >= PASS for exact, own in judged if (exact >= PASS) == side] for side in (True, False))
    print(
        f"{layer}: agrees on {sum(good) + len(bad) - sum(bad)} of {len(judged)};",
        f"passes {sum(good)} of {len(good)} good and {sum(bad)} of {len(bad)} bad;",
        f"mean gap {10 * statistics.fmean(abs(exact - own) for exact, own in judged):.1f} of 10;",
        f"{len(pairs) - len(judged)} with no verdict",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, kind in [("binary", Path), ("spec", str), ("library", Path), ("results", Path)]:
        parser.add_argument(name, type=kind)
    parser.add_argument("--count", type=int, default=36)
    given = parser.parse_args()
    folder = given.results.resolve()
    folder.mkdir(parents=True, exist_ok=True)

    def veduta(*arguments: object) -> None:
        command = [given.binary.resolve(), *map(str, arguments)]
        subprocess.run(command, env=environment(folder), cwd=folder, stdout=subprocess.DEVNULL)

    library = given.library.resolve()
    veduta("tasks", "--library", library, "--suite", "easy", "--count", given.count, "-o", "tasks.jsonl")
    pairs = []
    for number, (task, player) in enumerate(
        zip((folder / "tasks.jsonl").read_text().splitlines(), cycle(PLAYERS))
    ):
        exact, judged = folder / f"{number}-exact.jsonl", folder / f"{number}-model.jsonl"
        if not scores(judged):
            (folder / "task.jsonl").write_text(task)
            veduta("rollout", "task.jsonl", "--policy", player, "--group", 1, "--placeholder", "-o", exact)
            veduta("score", exact, "--judge", given.spec, "-o", judged)
        pairs.append((scores(exact), scores(judged)))
    for layer in ("process", "input"):
        report(layer, [(exact[layer], own[layer]) for exact, own in pairs])


if __name__ == "__main__":
    main()
