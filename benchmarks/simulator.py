"""Rolls out the simulator's scripted expert at two sizes, for episodes a second and peak memory (Linux)."""

import argparse
import json
import tempfile
from pathlib import Path

from processes import cost_of

GROUP = 8


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--episodes", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument("--suite", default="mixed")
    given = parser.parse_args()
    binary = str(given.binary.resolve())
    for episodes in given.episodes:
        with tempfile.TemporaryDirectory() as folder:
            draw = ["tasks", "--sim", "--suite", given.suite, "--count", str(episodes // GROUP)]
            cost_of([binary, *draw, "-o", "tasks.jsonl"], folder)
            play = ["rollout", "tasks.jsonl", "--group", str(GROUP), "--scores-only", "-o", "rollouts.jsonl"]
            seconds, _, megabytes = cost_of([binary, *play], folder)
            with Path(folder, "rollouts.jsonl").open() as rows:
                scored = sum(json.loads(row)["reward"] is not None for row in rows)
        print(
            json.dumps({"scored": scored, "a_second": round(scored / seconds), "peak_mb": round(megabytes)})
        )


if __name__ == "__main__":
    main()
