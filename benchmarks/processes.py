"""What Veduta is started with, and what a process costs with all its children (Linux)."""

import contextlib
import os
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple


def environment(home: Path | str, **settings: str) -> dict[str, str]:
    """The caller's own `VEDUTA_*` settings are left out, so they cannot move a figure."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("VEDUTA_")}
    settings = {"home": str(home), "encoder": "none"} | settings
    return inherited | {f"VEDUTA_{name.upper()}": value for name, value in settings.items()}


def family(pid: int) -> list[int]:
    """A process and its living descendants."""
    members = [pid]
    with contextlib.suppress(OSError):
        for thread in os.listdir(f"/proc/{pid}/task"):
            with contextlib.suppress(OSError):
                for child in Path(f"/proc/{pid}/task/{thread}/children").read_text().split():
                    members += family(int(child))
    return members


def _status_megabytes(pid: int, field: str) -> float:
    kilobytes = 0
    for member in family(pid):
        with contextlib.suppress(OSError, IndexError):
            kilobytes += int(Path(f"/proc/{member}/status").read_text().split(f"{field}:")[1].split()[0])
    return kilobytes * 1024 / 1e6


def resident_megabytes(pid: int) -> float:
    """Children count, since typesetting runs in workers."""
    return _status_megabytes(pid, "VmRSS")


def peak_megabytes(pid: int) -> float:
    """The sum of the kernel's high-water marks, which miss no peak between two readings."""
    return _status_megabytes(pid, "VmHWM")


def cpu_seconds(pid: int) -> float:
    """User and system time so far, with that of children which have ended."""
    seconds = 0.0
    for member in family(pid):
        with contextlib.suppress(OSError):
            ended = Path(f"/proc/{member}/stat").read_text().rpartition(")")[2].split()[13:15]
            # The clock that clock_getcpuclockid(3) names. It counts nanoseconds, where /proc counts ticks.
            seconds += time.clock_gettime(~member << 3 | 2) + sum(map(int, ended)) / os.sysconf("SC_CLK_TCK")
    return seconds


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def cost_of(command: list[str], folder: Path | str) -> Cost:
    """Runs Veduta with its store in `folder`, and away from the web. The command must succeed."""
    env = environment(folder, no_web="1")
    start, cpu, peak = time.perf_counter(), 0.0, 0.0
    with (
        tempfile.TemporaryFile() as said,
        subprocess.Popen(command, cwd=folder, env=env, stdout=said, stderr=said) as process,
    ):
        while process.poll() is None:
            cpu, peak = max(cpu, cpu_seconds(process.pid)), max(peak, resident_megabytes(process.pid))
            time.sleep(0.005)
        seconds = time.perf_counter() - start
        if process.returncode:
            said.seek(0)
            raise SystemExit(f"{' '.join(command)} ended with {process.returncode}:\n{said.read().decode()}")
    return Cost(seconds, cpu, peak)
