"""Times one `veduta make` on a library, with indexing and then without, and finds its peak memory (Linux)."""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path


def resident_megabytes(pid: int) -> float:
    """Of a process and all its children, since typesetting runs in workers."""
    try:
        pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
        lists = [file.read_text() for file in Path(f"/proc/{pid}/task").glob("*/children")]
    except OSError:
        return 0.0
    children = sum(resident_megabytes(int(child)) for child in " ".join(lists).split())
    return pages * os.sysconf("SC_PAGE_SIZE") / 1e6 + children


def measure(command: list[str], folder: str) -> tuple[float, float]:
    """Seconds and peak megabytes. The command must succeed."""
    env = {name: value for name, value in os.environ.items() if not name.startswith("VEDUTA_")}
    env |= {"VEDUTA_HOME": folder, "VEDUTA_NO_WEB": "1", "VEDUTA_ENCODER": "none"}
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
