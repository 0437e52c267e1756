"""Samples are encoded once, and kept by their content. Training then needs no text encoder."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from accelerate.utils import gather_object
from PIL import Image
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from tqdm import tqdm

from veduta_train.errors import Stop, notice
from veduta_train.painter.codec import Codec, Encoded, Grid
from veduta_train.painter.samples import Sample
from veduta_train.pictures import open_picture
from veduta_train.workspace import Workspace


@dataclass
class Cached:
    sample: Sample
    path: Path
    grids: tuple[Grid, ...]
    tokens: int

    def load(self) -> Encoded:
        tensors = load_file(self.path)
        return Encoded(tensors["text"], tensors["references"], self.grids, tensors.get("target"))


def encode(codec: Codec, sample: Sample) -> Encoded:
    references = [open_picture(path) for path in sample.references]
    target = open_picture(sample.target) if sample.target else None
    return codec.encode(sample.instruction, references, (target or references[0]).size, target)


def cached(codec: Codec, sample: Sample, folder: Path, writer: int) -> Cached:
    digests = [
        path and hashlib.sha256(path.read_bytes()).hexdigest() for path in (sample.target, *sample.references)
    ]
    path = (
        folder
        / f"{hashlib.sha256(json.dumps([sample.instruction, digests]).encode()).hexdigest()[:32]}.safetensors"
    )
    if not path.exists():
        encoded, draft = encode(codec, sample), path.with_suffix(f".{writer}")
        tensors = {"text": encoded.text, "references": encoded.references, "target": encoded.target}
        described = {"shape": json.dumps([encoded.grids, encoded.tokens()])}
        save_file(
            {key: value.contiguous() for key, value in tensors.items() if value is not None}, draft, described
        )
        draft.replace(path)
    with safe_open(path, "pt") as file:
        grids, tokens = json.loads(file.metadata()["shape"])
    return Cached(sample, path, tuple(map(tuple, grids)), tokens)


def unreadable(sample: Sample, sound: set[Path]) -> str | None:
    for path in filter(None, (*sample.references, sample.target)):
        try:
            if path not in sound:
                open_picture(path)
                sound.add(path)
        except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as cause:
            return f"{path.name} cannot be read as a picture ({cause})"
    return None


def prepare(
    workspace: Workspace, codec: Codec, samples: Sequence[Sample], needs_target: bool
) -> tuple[list[Cached], list[str]]:
    """The usable samples in their order, and why each other one was skipped."""
    folder, processes = workspace.folder / "data" / "cache", workspace.processes
    folder.mkdir(parents=True, exist_ok=True)
    results: list[tuple[int, Cached | str]] = []
    sound: set[Path] = set()
    own = list(enumerate(samples))[processes.process_index :: processes.num_processes]
    for at, sample in tqdm(own, "Encoding", leave=False, disable=None):
        problem = sample.problem(needs_target) or unreadable(sample, sound)
        results.append(
            (
                at,
                f"{sample.name}: {problem}"
                if problem
                else cached(codec, sample, folder, processes.process_index),
            )
        )
    codec.rest()
    everyone = [result for _, result in sorted(gather_object(results), key=lambda pair: pair[0])]
    skipped = [result for result in everyone if isinstance(result, str)]
    for reason in skipped if workspace.is_main else []:
        notice(f"Skipped {reason}")
    if len(skipped) == len(everyone):
        raise Stop("there is no usable sample; mend those named above, or give other data")
    return [result for result in everyone if isinstance(result, Cached)], skipped
