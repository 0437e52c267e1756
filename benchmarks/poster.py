"""Times one `veduta make` on a library, with indexing and then without, and finds its peak memory (Linux)."""

import argparse
import json
import statistics
import tempfile
from pathlib import Path

from processes import Cost, cost_of


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("library", type=Path)
    parser.add_argument("request")
    given = parser.parse_args()
    command = [str(given.binary.resolve()), "make", given.request, "--library", str(given.library.resolve())]
    runs: dict[str, list[Cost]] = {"with indexing": [], "indexed": []}
    for _ in range(5):
        with tempfile.TemporaryDirectory() as folder:
            for results in runs.values():
                results.append(cost_of(command, folder))
    for name, results in runs.items():
        seconds, _, megabytes = zip(*results, strict=True)
        figures = {"median_seconds": round(statistics.median(seconds), 2), "peak_mb": round(max(megabytes))}
        print(name, json.dumps(figures))


if __name__ == "__main__":
    main()
