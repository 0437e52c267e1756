"""A policy recipe from start to end."""

from functools import partial
from pathlib import Path

import transformers

from veduta_train import tasks
from veduta_train.curves import draw_curves
from veduta_train.errors import WrongCall, notice
from veduta_train.estimates import HEADLINES, headline
from veduta_train.files import Json, read_json, read_lines, write_json
from veduta_train.policy import models, preflight, rejection, rl, sft, training
from veduta_train.policy.cluster import launch
from veduta_train.policy.conversation import text_of
from veduta_train.policy.demonstrations import demonstrations
from veduta_train.policy.evaluation import evaluate
from veduta_train.policy.player import Player
from veduta_train.policy.recipe import AnyStage, PolicyRecipe, Rejection, Sft, Variance
from veduta_train.policy.variance import Study
from veduta_train.policy.variance_plot import draw_variance
from veduta_train.recipe import UNTRAINED
from veduta_train.workspace import Workspace


def make_untrained(recipe: PolicyRecipe, workspace: Workspace) -> None:
    if not (size := recipe.model.scratch):
        return
    first = recipe.stage[0]
    if not isinstance(first, Sft):
        raise WrongCall(
            "a model from scratch takes its words from demonstrations, so its first stage must be SFT"
        )
    rows = [] if workspace.model_of(UNTRAINED).exists() else demonstrations(recipe, workspace, first)
    texts = (text_of(message) for row in rows for message in row["messages"])
    transformers.set_seed(recipe.seed)
    turns = recipe.episodes.max_turns
    workspace.once(f"{UNTRAINED}/model", lambda folder: models.from_scratch(size, texts, turns).save(folder))


def train(recipe: PolicyRecipe, workspace: Workspace, stage: AnyStage) -> None:
    if isinstance(stage, Sft):
        work = partial(sft.train, recipe, workspace, stage, demonstrations(recipe, workspace, stage))
    elif isinstance(stage, Rejection):
        work = partial(rejection.train, recipe, workspace, stage, rejection.sampled(recipe, workspace, stage))
    else:
        trainer = launch.train if stage.cluster else rl.train
        work = partial(trainer, recipe, workspace, stage, tasks.load_tasks(workspace, stage.tasks))
    workspace.train(stage, work)


def study_variance(recipe: PolicyRecipe, workspace: Workspace, wanted: Variance) -> list[Json]:
    def measure(own: list[Json], noise: float, path: Path) -> None:
        player = Player(
            training.load_for_playing(recipe, workspace, wanted.policy), workspace.server, recipe.episodes
        )
        conditions = recipe.conditions(seed=recipe.seed, noise=f"{recipe.episodes.noise},all={noise}")
        write_json(path, Study(player, wanted, conditions).cells(own))

    cells, own = [], tasks.load_tasks(workspace, wanted.tasks)
    for noise in wanted.noise:
        notice(f"Variance at {noise:g} times the noise")
        path = workspace.once(f"data/variance/{wanted.tasks}-{noise:g}.json", partial(measure, own, noise))
        cells += [{"noise": noise} | cell for cell in read_json(path)]
    return cells


def run(recipe: PolicyRecipe, workspace: Workspace, only: str | None) -> Json | None:
    transformers.logging.disable_progress_bar()
    due = [stage for stage in recipe.stage if only in (None, stage.name) and not workspace.is_trained(stage)]
    preflight.check(recipe, workspace, due, only is None)
    make_untrained(recipe, workspace)
    for stage in due:
        train(recipe, workspace, stage)
    if only:
        return None
    wanted = recipe.evaluation
    summaries = evaluate(recipe, workspace, wanted) if wanted else []
    cells = study_variance(recipe, workspace, recipe.variance) if recipe.variance else []
    reports = {name: workspace.report_of(name) for name in recipe.stage_names()}
    firsts = [next(read_lines(file)) for file in workspace.folder.glob("data/tasks/*.jsonl")]
    metrics = {
        "simulated": any("simulator" in task["world"] for task in firsts),
        "seed": recipe.seed,
        "score": wanted and wanted.score,
        "held_out": {},
        **({HEADLINES[summaries[0]["split"]]: headline(summaries[0], wanted.score)} if wanted else {}),
        "evaluation": summaries,
        "variance": cells,
        "stages": reports,
    }
    if workspace.is_main:
        write_json(workspace.folder / "metrics.json", metrics)
        draw_curves(workspace.folder / "curves.png", reports)
        if cells:
            draw_variance(workspace.folder / "variance.png", cells)
    return metrics
