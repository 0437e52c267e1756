"""A painter recipe from start to end."""

from functools import partial

import diffusers
import transformers
from accelerate.utils import set_seed

from veduta_train.curves import draw_curves
from veduta_train.errors import WrongCall, notice
from veduta_train.estimates import HEADLINES, headline
from veduta_train.files import Json, read_json, write_json
from veduta_train.painter import nft, sft
from veduta_train.painter.cache import Cached, prepare
from veduta_train.painter.evaluation import evaluate
from veduta_train.painter.judging import try_judging
from veduta_train.painter.model import Painter
from veduta_train.painter.pixel_codec import PixelCodec, vocabulary_of
from veduta_train.painter.recipe import STOCK_SIDE, Nft, PainterRecipe, Sft
from veduta_train.painter.samples import gather
from veduta_train.recipe import UNTRAINED
from veduta_train.workspace import Workspace


def make_painter(recipe: PainterRecipe, workspace: Workspace) -> Painter:
    if not recipe.model.scratch:
        if recipe.model.side != STOCK_SIDE:
            notice(
                f"The stock pipeline scales references to a side of {STOCK_SIDE}; "
                "`veduta-train serve` uses yours."
            )
        return Painter(recipe.model, [], workspace.processes.device)
    if workspace.model_of(UNTRAINED).exists():
        vocabulary = read_json(workspace.model_of(UNTRAINED) / "painter.json")["vocabulary"]
    else:
        vocabulary = vocabulary_of(sample.instruction for sample in gather(workspace, recipe.stage[0]))
    painter = Painter(recipe.model, vocabulary, workspace.processes.device)
    assert isinstance(painter.codec, PixelCodec)
    set_seed(recipe.seed)
    workspace.once(f"{UNTRAINED}/model", partial(painter.save, painter.codec.new_transformer()))
    return painter


def without_held_out(samples: list[Cached], held_out: list[Cached], stage: str) -> list[Cached]:
    evaluated = {cached.path for cached in held_out}
    kept = [own for own in samples if own.path not in evaluated and own.sample.split() != "held_out"]
    if not kept:
        raise WrongCall(f"every sample of the stage `{stage}` is held out or evaluated on; give it others")
    if len(kept) < len(samples):
        notice(
            f"Stage {stage} leaves out {len(samples) - len(kept)} samples that are held out or evaluated on"
        )
    return kept


def train(
    painter: Painter, workspace: Workspace, stage: Sft | Nft, samples: list[Cached], skipped: list[str]
) -> Json:
    report = (
        sft.train(painter, workspace, stage, samples)
        if isinstance(stage, Sft)
        else nft.train(painter, workspace, stage, samples)
    )
    return report | {"skipped": skipped}


def run(recipe: PainterRecipe, workspace: Workspace, only: str | None) -> Json | None:
    transformers.logging.disable_progress_bar()
    diffusers.utils.logging.disable_progress_bar()
    due = [stage for stage in recipe.stage if only in (None, stage.name) and not workspace.is_trained(stage)]
    wanted = recipe.evaluation
    # All data is read and the judge is tried first, so that nothing of the kind stops a later stage.
    server = workspace.server if wanted or any(isinstance(stage, Nft) for stage in due) else None
    painter = make_painter(recipe, workspace)
    held_out, skipped = (
        prepare(workspace, painter.codec, gather(workspace, wanted), False) if wanted else ([], [])
    )
    if server and held_out:
        try_judging(server, held_out[0].sample)
    data = {}
    for stage in due:
        is_sft = isinstance(stage, Sft)
        found = gather(workspace, stage, "editor_sft" if is_sft else "editor_rl")
        usable, broken = prepare(workspace, painter.codec, found, is_sft)
        data[stage.name] = (without_held_out(usable, held_out, stage.name), broken)
        if server and not is_sft:
            try_judging(server, data[stage.name][0][0].sample)
    for stage in due:
        workspace.train(stage, partial(train, painter, workspace, stage, *data[stage.name]))
    if only:
        return None
    summary = evaluate(recipe, painter, workspace, held_out) | {"skipped": skipped} if wanted else None
    reports = {name: workspace.report_of(name) for name in recipe.stage_names()}
    metrics = {
        "simulated": any("simulator" in (cached.sample.task or {}).get("world", "") for cached in held_out),
        "seed": recipe.seed,
        "score": "picture",
        "held_out": {},
        **(
            {HEADLINES[held_out[0].sample.split() or "held_out"]: headline(summary, "picture")}
            if summary
            else {}
        ),
        "evaluation": summary,
        "stages": reports,
    }
    if workspace.is_main:
        write_json(workspace.folder / "metrics.json", metrics)
        draw_curves(workspace.folder / "curves.png", reports)
    return metrics
