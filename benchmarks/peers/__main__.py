"""Measures Veduta and its peers in one run, checks each result, and prints each ratio beside its target.

Needs Linux, benchmarks/requirements.txt, and Chromium and Tesseract on PATH. Everything runs on loopback.
It exits with 1 if a result is wrong. A missed target is only marked.
"""

import argparse
import dataclasses
import json
import resource
import signal
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from peers import carrier, episodes, library
from peers.figures import Bench, Figure, Wrong, table

ROWS = {
    "episodes": episodes.cpu,
    "concurrent": episodes.concurrent,
    "thousand": episodes.thousand,
    "carrier": carrier.measure,
    "library": library.measure,
}


def row_names(text: str) -> list[str]:
    names = text.split(",")
    if not set(names) <= set(ROWS):
        raise argparse.ArgumentTypeError(f"the rows are {', '.join(ROWS)}")
    return names


def main() -> int:
    parser = argparse.ArgumentParser(prog="benchmarks/peers", description=__doc__)
    parser.add_argument("binary", type=Path, help="the veduta program, built for release")
    parser.add_argument("--only", type=row_names, default=list(ROWS), metavar="ROW,…", help=", ".join(ROWS))
    parser.add_argument("--scale", type=float, default=1.0, metavar="F", help="multiplies every count")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the figures here")
    parser.add_argument("--pictures", type=Path, metavar="DIR", help="keep a carrier from each side here")
    given = parser.parse_args()
    if not given.binary.is_file() or given.scale <= 0:
        parser.error("the binary must be a file, and --scale above 0")
    # An episode has up to nine calls open.
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    # Unwinding ends the servers and removes gigabytes of photos.
    signal.signal(signal.SIGTERM, signal.default_int_handler)

    results: dict[str, list[Figure]] = {}
    for name in given.only:
        start = time.monotonic()
        with tempfile.TemporaryDirectory() as folder:
            try:
                results[name] = ROWS[name](
                    Bench(given.binary.resolve(), Path(folder), given.scale, given.pictures)
                )
            except Wrong as why:
                results[name] = [Figure(name, fault=str(why))]
        found = "".join(f"\n  {' | '.join(figure.cells())}" for figure in results[name])
        print(f"{name} took {time.monotonic() - start:.0f} s{found}", file=sys.stderr)

    figures = [figure for row in results.values() for figure in row]
    print(table(figures))
    if given.json:
        rows = {name: [dataclasses.asdict(figure) for figure in row] for name, row in results.items()}
        given.json.write_text(json.dumps({"scale": given.scale, "rows": rows}, indent=2) + "\n")
    return int(any(figure.fault for figure in figures))


if __name__ == "__main__":
    sys.exit(main())
