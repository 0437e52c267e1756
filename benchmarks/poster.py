"""Times one `veduta make` on a library, with indexing and then without, and finds its peak memory (Linux)."""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from processes import environment, resident_megabytes


def measure(command: list[str], folder: str) -> tuple[float, float]:
    """Seconds and peak megabytes. The command must succeed."""
    env = environment(folder, no_web="1")
    start, peak = time.perf_counter(), 0.0
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, cwd=folder, env=env, stdout=quiet, stderr=quiet) as process:
        while process.poll() is None:
            peak = max(peak, resident_megabytes(process.pid))
            time.sleep(0.005)
    if process.returncode:
        raise SystemExit(f"{' '.join(command)} ended with status {process.returncode}")
    return time.perf_counter() - start, peak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("library", type=Path)
    parser.add_argument("request")
    given = parser.parse_args()
    command = [str(given.binary.resolve()), "make", given.request, "--library", str(given.library.resolve())]
    runs: dict[str, list[tuple[float, float]]] = {"with indexing": [], "indexed": []}
    for _ in range(5):
        with tempfile.TemporaryDirectory() as folder:
            for results in runs.values():
                results.append(measure(command, folder))
    for name, results in runs.items():
        seconds, megabytes = zip(*results, strict=True)
        figures = {"median_seconds": round(statistics.median(seconds), 2), "peak_mb": round(max(megabytes))}
        print(name, json.dumps(figures))


if __name__ == "__main__":
    main()
