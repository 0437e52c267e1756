"""A run's output folder. Whatever is finished in it is kept, so running again resumes."""

import json
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path

import torch
from accelerate import PartialState
from filelock import FileLock, Timeout

from veduta_train.errors import Stop, WrongCall, notice
from veduta_train.files import Json, read_json, write_json
from veduta_train.harness import Program, Server
from veduta_train.recipe import Recipe, Stage


class Workspace:
    def __init__(self, folder: Path, recipe: Recipe, source: Path) -> None:
        self.folder, self.recipe, self.source = folder.resolve(), recipe, source
        self.processes = PartialState(cpu=not torch.accelerator.is_available())
        self.is_main: bool = self.processes.is_main_process
        self.lock = FileLock(self.folder / ".lock", timeout=0)

    @classmethod
    @contextmanager
    def open(cls, folder: Path, recipe: Recipe, source: Path) -> Iterator["Workspace"]:
        workspace, settings = (
            cls(folder, recipe, source),
            recipe.model_dump(mode="json", exclude_defaults=True),
        )
        kept = folder / "recipe.json"
        with ExitStack() as stack:
            if workspace.is_main:
                is_used = folder.is_dir() and any(path.name != ".lock" for path in folder.iterdir())
                if is_used and not (kept.exists() and read_json(kept) == settings):
                    raise WrongCall(
                        f"{folder} holds something other than a run of this recipe and seed; "
                        "give -o a new folder"
                    )
                folder.mkdir(parents=True, exist_ok=True)
                try:
                    stack.enter_context(workspace.lock)
                except Timeout:
                    raise Stop(
                        f"another run is at work in {folder}; wait for it, or give -o a new folder"
                    ) from None
                write_json(kept, settings)
            workspace.processes.wait_for_everyone()
            yield workspace

    @cached_property
    def program(self) -> Program:
        return Program(self.recipe.harness)

    @cached_property
    def server(self) -> Server:
        return Server(self.recipe.harness)

    def once(self, name: str, make: Callable[[Path], object]) -> Path:
        """The file or folder `name`, which the main process makes unless an earlier run did."""
        path = self.folder / name
        if self.is_main and not path.exists():
            draft = path.with_name(f"draft-{path.name}")
            shutil.rmtree(draft) if draft.is_dir() else draft.unlink(missing_ok=True)
            draft.parent.mkdir(parents=True, exist_ok=True)
            make(draft)
            draft.rename(path)
        self.processes.wait_for_everyone()
        return path

    def model_of(self, stage: str) -> Path:
        return self.folder / stage / "model"

    def report_of(self, stage: str) -> Json:
        path = self.folder / stage / "stage.json"
        if not path.exists():
            raise WrongCall(f"the stage `{stage}` has not been trained yet; run without --stage")
        report: Json = read_json(path)
        return report

    def is_trained(self, stage: Stage) -> bool:
        return (self.folder / stage.name / "stage.json").exists()

    def train(self, stage: Stage, work: Callable[[], Json], is_launched: bool) -> None:
        notice(f"Stage {stage.name}")
        if stage.launch is not None and not is_launched and self.processes.num_processes == 1:
            return self.launch(stage.name, stage.launch)
        started = time.monotonic()
        report = work()
        if self.is_main:
            report |= {"seconds": round(time.monotonic() - started), "device": self.processes.device.type}
            write_json(
                self.folder / stage.name / "stage.json",
                json.loads(json.dumps(report), parse_constant=lambda _: None),
            )
            shutil.rmtree(self.folder / stage.name / "checkpoints", ignore_errors=True)
        self.processes.wait_for_everyone()

    def launch(self, stage: str, arguments: list[str]) -> None:
        ours = [self.source, "--seed", self.recipe.seed, "--output", self.folder, "--stage", stage]
        command = [
            sys.executable,
            "-m",
            "accelerate.commands.launch",
            *arguments,
            "-m",
            "veduta_train",
            *ours,
        ]
        self.lock.release()
        if subprocess.run(list(map(str, command))).returncode:
            raise Stop(f"the stage `{stage}` failed, for the reason above")
        self.lock.acquire()
