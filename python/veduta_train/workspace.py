"""A run's output folder. Whatever is finished in it is kept, so running again resumes."""

import gc
import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from functools import cached_property
from pathlib import Path

import torch
from accelerate import PartialState
from filelock import FileLock, Timeout

from veduta_train.errors import Stop, WrongCall, notice
from veduta_train.files import Json, read_json, write_json
from veduta_train.harness import Program, Server
from veduta_train.recipe import Recipe, Stage
from veduta_train.resuming import make_way

# Set for the processes that a stage's `launch` starts.
LAUNCHED = "VEDUTA_TRAIN_LAUNCHED"


class Workspace:
    def __init__(self, folder: Path, recipe: Recipe, source: Path) -> None:
        self.folder, self.recipe, self.source = folder.resolve(), recipe, source
        # One process may be at work alone for hours, on data or on an evaluation.
        patience = {"timeout": timedelta(days=2)} if "WORLD_SIZE" in os.environ else {}
        self.processes = PartialState(cpu=not torch.accelerator.is_available(), **patience)
        self.is_main: bool = self.processes.is_main_process
        self.lock = FileLock(self.folder / ".lock", timeout=0)

    @classmethod
    @contextmanager
    def open(cls, folder: Path, recipe: Recipe, source: Path) -> Iterator["Workspace"]:
        workspace = cls(folder, recipe, source)
        with ExitStack() as stack:
            if workspace.is_main:
                folder.mkdir(parents=True, exist_ok=True)
                try:
                    stack.enter_context(workspace.lock)
                except Timeout:
                    raise Stop(
                        f"another run is at work in {folder}; wait for it, or give -o a new folder"
                    ) from None
                settings = recipe.model_dump(mode="json", exclude_defaults=True)
                make_way(folder, settings)
                write_json(folder / "recipe.json", settings)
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

    def train(self, stage: Stage, work: Callable[[], Json]) -> None:
        notice(f"Stage {stage.name}")
        # What an earlier model left on the card would not be free for other processes.
        gc.collect()
        if torch.accelerator.is_available():
            torch.accelerator.empty_cache()
        if stage.launch is not None and LAUNCHED not in os.environ and self.processes.num_processes == 1:
            return self.launch(stage.name, stage.launch)
        started = time.monotonic()
        report = work()
        if self.is_main:
            report |= {"seconds": round(time.monotonic() - started), "device": self.processes.device.type}
            # JSON has no NaN, which a round with no valid row logs.
            plain = json.loads(json.dumps(report), parse_constant=lambda _: None)
            write_json(self.folder / stage.name / "stage.json", plain)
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
        if subprocess.run(list(map(str, command)), env=os.environ | {LAUNCHED: "1"}).returncode:
            raise Stop(f"the stage `{stage}` failed, for the reason above")
        self.lock.acquire()
