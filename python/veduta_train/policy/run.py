"""A policy recipe from start to end."""

from functools import partial
from pathlib import Path

import transformers

from veduta_train import tasks
from veduta_train.curves import draw_curves
from veduta_train.errors import WrongCall, notice
from veduta_train.estimates import headline
from veduta_train.files import Json, read_json, read_lines, write_json
from veduta_train.policy import models, rl, sft, training
from veduta_train.policy.cluster import launch
from veduta_train.policy.conversation import text_of
from veduta_train.policy.demonstrations import demonstrations
from veduta_train.policy.episodes import try_scoring
from veduta_train.policy.evaluation import evaluate
from veduta_train.policy.player import Player
from veduta_train.policy.recipe import PolicyRecipe, Rl, Sft, Variance
from veduta_train.policy.variance import Study
from veduta_train.policy.variance_plot import draw_variance
from veduta_train.recipe import UNTRAINED
from veduta_train.workspace import Workspace


def check_at_start(recipe: PolicyRecipe, workspace: Workspace) -> None:
    """Whatever could stop a later stage, and can be known now."""
    server, compact = workspace.server, recipe.episodes.compact
    for stage in recipe.stage:
        training.check_trainer_settings(stage)
        if isinstance(stage, Rl) and not workspace.is_trained(stage):
            own = tasks.load_tasks(workspace, stage.tasks)
            if len(own) < stage.tasks_per_round:
                raise WrongCall(
                    f"stage `{stage.name}` needs {stage.tasks_per_round} tasks a round, and has {len(own)}"
                )
            conditions = recipe.conditions(placeholder=stage.placeholder)
            try_scoring(server, own[0], compact, conditions, stage.reward, stage.weights)
            if stage.cluster:
                launch.check(stage.cluster)
    if wanted := recipe.evaluation:
        conditions = recipe.conditions(placeholder=wanted.placeholder)
        for name in wanted.tasks:
            try_scoring(
                server, tasks.load_tasks(workspace, name)[0], compact, conditions, wanted.reward, None
            )
    if recipe.model.name:
        models.load_format(recipe.model.name, recipe.model)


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
    workspace.once(f"{UNTRAINED}/model", lambda folder: models.from_scratch(size, texts).save(folder))


def train(recipe: PolicyRecipe, workspace: Workspace, stage: Sft | Rl, is_launched: bool) -> None:
    if isinstance(stage, Sft):
        work = partial(sft.train, recipe, workspace, stage, demonstrations(recipe, workspace, stage))
    else:
        work = partial(
            launch.train if stage.cluster else rl.train,
            recipe,
            workspace,
            stage,
            tasks.load_tasks(workspace, stage.tasks),
        )
    workspace.train(stage, work, is_launched)


def study_variance(recipe: PolicyRecipe, workspace: Workspace, wanted: Variance) -> list[Json]:
    def measure(own: list[Json], noise: float, path: Path) -> None:
        player = Player(
            training.load_for_playing(recipe, workspace, wanted.policy), workspace.server, recipe.episodes
        )
        conditions = recipe.conditions(seed=recipe.seed, noise=f"{recipe.episodes.noise},all={noise}")
        write_json(path, Study(player, wanted, conditions).cell(own))

    cells = []
    for name in wanted.tasks:
        own = tasks.load_tasks(workspace, name)
        for noise in wanted.noise:
            notice(f"Variance on `{name}` at {noise:g} times the noise")
            path = workspace.once(f"data/variance/{name}-{noise:g}.json", partial(measure, own, noise))
            cells.append({"tasks": name, "noise": noise} | read_json(path))
    return cells


def run(recipe: PolicyRecipe, workspace: Workspace, only: str | None) -> Json | None:
    transformers.logging.disable_progress_bar()
    check_at_start(recipe, workspace)
    make_untrained(recipe, workspace)
    for stage in recipe.stage:
        if only in (None, stage.name) and not workspace.is_trained(stage):
            train(recipe, workspace, stage, only is not None)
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
        "held_out": headline(summaries[0], wanted.score) if wanted else {},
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
