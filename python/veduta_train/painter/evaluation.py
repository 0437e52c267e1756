"""Each model paints the same samples from the same noise, and the judge scores the pixels."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image
from tqdm import tqdm

from veduta_train.estimates import require_verdicts, summarise
from veduta_train.files import Json, read_json, write_json
from veduta_train.painter.cache import Cached, encode
from veduta_train.painter.judging import judge
from veduta_train.painter.model import Painter
from veduta_train.painter.recipe import PainterRecipe, Sft
from veduta_train.painter.samples import Sample
from veduta_train.painter.sheet import draw_sheet
from veduta_train.painter.training import source_of
from veduta_train.pictures import open_picture
from veduta_train.recipe import UNTRAINED
from veduta_train.workspace import Workspace

MEASURES = [
    "picture",
    "reward",
    "instruction",
    "text",
    "preservation",
    "aesthetics",
    "relative",
    "pixel_error",
]
# What the references decide, whatever the instruction says.
FROM_REFERENCES = ["visual", "preservation"]
MOST_SWAPS = 100
SHOWN = 12


def pixel_error(picture: Image.Image, target: Path | None) -> float | None:
    """The mean absolute difference, from 0 to 1. No reward sees it, so it shows a judge being fooled."""
    if target is None:
        return None
    wanted = np.asarray(open_picture(target).resize(picture.size), dtype=float)
    return float(np.abs(np.asarray(picture, dtype=float) - wanted).mean() / 255)


def swaps_of(samples: Sequence[Cached]) -> list[tuple[Sample, Sample]]:
    """Pairs of a sample and the next one, whose references it is given."""
    own = [cached.sample for cached in samples[: MOST_SWAPS + 1]]
    return [
        (ours, theirs)
        for ours, theirs in zip(own, own[1:], strict=False)
        if len(ours.references) == len(theirs.references)
    ]


def paint_all(
    painter: Painter, workspace: Workspace, model: str, samples: Sequence[Cached], folder: Path
) -> None:
    folder.mkdir()
    transformer = painter.load(source_of(painter, workspace, model))
    for number, cached in enumerate(tqdm(samples, model, leave=False, disable=None)):
        painter.paint(transformer, cached.load(), number).save(folder / f"{number}.png")
    for number, (ours, theirs) in enumerate(swaps_of(samples)):
        swapped = encode(painter.codec, replace(ours, references=theirs.references, target=None))
        painter.paint(transformer, swapped, number).save(folder / f"swapped-{number}.png")


def judge_all(workspace: Workspace, folders: dict[str, Path], samples: Sequence[Cached], path: Path) -> None:
    """The models' pictures for a sample are one group, so `relative` ranks the models."""

    def verdicts(sample: Sample, name: str) -> dict[str, Json]:
        pictures = [open_picture(folder / name) for folder in folders.values()]
        return {
            model: {
                "picture": verdict["score"],
                "reward": verdict["reward"],
                "pixel_error": pixel_error(picture, sample.target),
            }
            | verdict["dimensions"]
            | verdict["terms"]
            if verdict
            else {}
            for model, picture, verdict in zip(
                folders, pictures, judge(workspace.server, sample, pictures), strict=True
            )
        }

    swaps = list(enumerate(swaps_of(samples)))
    judged = {
        "samples": [verdicts(cached.sample, f"{number}.png") for number, cached in enumerate(samples)],
        "follows_the_new_references": [
            verdicts(theirs, f"swapped-{number}.png") for number, (_, theirs) in swaps
        ],
        "keeps_to_the_old_references": [
            verdicts(ours, f"swapped-{number}.png") for number, (ours, _) in swaps
        ],
    }
    require_verdicts([not verdict for row in judged["samples"] for verdict in row.values()])
    write_json(path, judged)


def evaluate(
    recipe: PainterRecipe, painter: Painter, workspace: Workspace, samples: Sequence[Cached]
) -> Json:
    models = [UNTRAINED, *recipe.stage_names()]
    folders = {
        model: workspace.once(f"held_out/{model}", partial(paint_all, painter, workspace, model, samples))
        for model in models
    }
    judged = read_json(
        workspace.once("held_out/verdicts.json", partial(judge_all, workspace, folders, samples))
    )
    rows = {kind: {model: [row[model] for row in own] for model in models} for kind, own in judged.items()}
    if workspace.is_main:
        plain = [(cached.sample, f"{number}.png") for number, cached in enumerate(samples[:SHOWN])]
        swapped = [
            (replace(ours, references=theirs.references, target=None), f"swapped-{number}.png")
            for number, (ours, theirs) in enumerate(swaps_of(samples)[: SHOWN // 3])
        ]
        draw_sheet(workspace.folder / "samples.png", [*plain, *swapped], folders)
    controls = [
        (stage.compute_of, stage.name)
        for stage in recipe.stage
        if isinstance(stage, Sft) and stage.compute_of
    ]
    pairs = [*((stage.name, recipe.start_of(stage)) for stage in recipe.stage), *controls]
    return summarise(rows.pop("samples"), MEASURES, pairs) | {
        "swapped": {kind: summarise(own, FROM_REFERENCES, [])["scores"] for kind, own in rows.items()},
        "per_sample": [{model: row[model].get("picture") for model in models} for row in judged["samples"]],
    }
