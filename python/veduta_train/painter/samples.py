"""Editing samples, from `veduta export` or from a user's folder."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PIL import Image

from veduta_train import tasks
from veduta_train.errors import WrongCall
from veduta_train.files import Json, read_lines, read_text
from veduta_train.painter.recipe import Data, Taught
from veduta_train.seeds import seed_of
from veduta_train.workspace import Workspace

MOST_REFERENCES = 5
# Formats that Pillow cannot read still count, so that a sample is skipped for them and not learnt without
# them.
PICTURE_SUFFIXES = {*Image.registered_extensions(), ".heic", ".heif", ".svg", ".jxl"} - {".pdf"}


@dataclass
class Sample:
    name: str
    instruction: str = ""
    references: tuple[Path, ...] = ()
    target: Path | None = None
    # The task whose checklist judges it, which of the task's pictures it is, and which reference is the set's
    # first.
    task: Json | None = None
    picture: int = 0
    first: int | None = None
    fault: str | None = None

    def split(self) -> str | None:
        return self.task["split"] if self.task else None

    def problem(self, needs_target: bool) -> str | None:
        faults = {
            "it has no instruction": not self.instruction.strip(),
            f"it has {len(self.references)} references, and may have 1 to {MOST_REFERENCES}": not 1
            <= len(self.references)
            <= MOST_REFERENCES,
            "it has no target": needs_target and self.target is None,
        }
        return self.fault or next((why for why, is_so in faults.items() if is_so), None)


def from_metadata(folder: Path) -> Iterator[Sample]:
    task_file = folder.parent / "editor_tasks.jsonl"
    known = {task["id"]: task for task in read_lines(task_file)} if task_file.exists() else {}
    for number, row in enumerate(read_lines(folder / "metadata.jsonl"), 1):
        name = f"{folder / 'metadata.jsonl'}, sample {number}"
        match row:
            case {"instruction": str(instruction), "references_file_names": list(references)}:
                target = row.get("target_file_name")
                pictures = tuple(folder / str(reference) for reference in references)
                yield Sample(
                    name,
                    instruction,
                    pictures,
                    target and folder / str(target),
                    known.get(row.get("task")),
                    row.get("picture") or 0,
                    row.get("first"),
                )
            case _:
                yield Sample(name, fault="it needs `instruction` and a list `references_file_names`")


def in_order(paths: Iterator[Path]) -> list[Path]:
    """As a file manager shows them: 2 before 10, and without hidden files."""

    def key(path: Path) -> list[str]:
        return [part.zfill(12) if part.isdigit() else part for part in re.split(r"(\d+)", path.stem.lower())]

    return sorted((path for path in sorted(paths) if not path.name.startswith((".", "__"))), key=key)


def from_own_folder(folder: Path) -> Sample:
    files = in_order(folder.iterdir())
    pictures = [file for file in files if file.suffix.lower() in PICTURE_SUFFIXES]
    targets = [picture for picture in pictures if picture.stem.lower() == "target"]
    texts = [file for file in files if file.name.lower() == "instruction.txt"]
    if len(targets) > 1 or not texts:
        return Sample(str(folder), fault="it needs an instruction.txt, and at most one picture named target")
    try:
        instruction = read_text(texts[0]).strip()
    except WrongCall as why:
        return Sample(str(folder), fault=str(why))
    return Sample(
        str(folder),
        instruction,
        tuple(picture for picture in pictures if picture not in targets),
        next(iter(targets), None),
    )


def read_folder(folder: Path, gate: str = "editor_sft") -> list[Sample]:
    folder = folder / gate if (folder / gate).is_dir() else folder
    if (folder / "metadata.jsonl").exists():
        return list(from_metadata(folder))
    samples = [from_own_folder(own) for own in in_order(folder.iterdir()) if own.is_dir()]
    if not samples:
        raise WrongCall(
            f"{folder} has no samples; give each a folder with instruction.txt, its references and target.png"
        )
    return samples


def teach(workspace: Workspace, taught: Taught, task_file: Path, folder: Path) -> None:
    name, is_held_out = tasks.episodes_name(taught), workspace.recipe.tasks[taught.tasks].split == "held_out"
    rollouts, seed = (
        workspace.folder / f"{name}.jsonl",
        0 if is_held_out else seed_of(workspace.recipe.seed, name),
    )
    tasks.roll_out(
        workspace, taught, task_file, rollouts, {"pixels": True, "seed": seed, "noise": taught.noise}
    )
    tasks.export(workspace, taught, rollouts, folder, "--only-editor", *["--held-out"] * is_held_out)


def gather(workspace: Workspace, data: Data, gate: str = "editor_sft") -> list[Sample]:
    samples = [sample for folder in data.folders for sample in read_folder(folder, gate)]
    for taught in data.taught:
        make = partial(teach, workspace, taught, tasks.task_file(workspace, taught.tasks))
        samples += read_folder(workspace.once(tasks.folder_name(taught), make), taught.gate)
    return samples
