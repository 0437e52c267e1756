"""The real binary, driven through `start` and `step` as an outside agent would drive it."""

import json
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

from processes import environment

T = TypeVar("T")


class Veduta:
    """Works in `folder`."""

    def __init__(self, binary: Path, folder: Path, **settings: str) -> None:
        self.binary = binary.resolve()
        self.folder = folder
        self.env = environment(folder / "home", **({"wikipedia": "off"} | settings))

    def __call__(self, *arguments: object) -> str:
        command = [str(self.binary), *map(str, arguments)]
        done = subprocess.run(command, cwd=self.folder, env=self.env, capture_output=True, text=True)
        if not done.stdout:
            raise RuntimeError(f"veduta {arguments[0]} failed: {done.stderr}")
        return done.stdout

    def start(self, request: str, *options: object) -> str:
        return str(json.loads(self("start", request, *options))["run"])

    def step(self, run: str, tool: str, **arguments: object) -> str:
        """The observation. A refusal stops the benchmark instead of counting as a wrong answer."""
        answer = json.loads(self("step", run, tool, json.dumps(arguments)))
        if not answer["ok"]:
            raise RuntimeError(f"{tool} failed: {answer['observation']}")
        return str(answer["observation"])

    def events(self, run: str, kind: str) -> list[dict[str, Any]]:
        events = [json.loads(line) for line in self("show", run, "--events").split("\n") if line]
        return [event for event in events if event["event"] == kind]


def batches(items: Sequence[T], size: int) -> Iterator[Sequence[T]]:
    return (items[start : start + size] for start in range(0, len(items), size))


def rate(outcomes: Sequence[bool]) -> dict[str, float | None]:
    count, total = sum(outcomes), len(outcomes)
    return {"count": count, "of": total, "rate": round(count / total, 3) if total else None}
