"""Whatever could stop a later stage, and can be known at the start."""

from pathlib import Path

from veduta_train import tasks
from veduta_train.errors import Stop, WrongCall
from veduta_train.files import Json, write_lines
from veduta_train.policy import models, training
from veduta_train.policy.cluster import launch
from veduta_train.policy.recipe import AnyStage, PolicyRecipe, Rejection, Sft
from veduta_train.recipe import Teaching
from veduta_train.seeds import seed_of
from veduta_train.workspace import Workspace


def try_scoring(
    recipe: PolicyRecipe,
    workspace: Workspace,
    name: str,
    placeholder: bool,
    reward: str,
    weights: list[float] | None,
) -> None:
    """Scores an empty episode, which every judge is asked about."""
    task, conditions = tasks.load_tasks(workspace, name)[0], recipe.conditions(placeholder=placeholder)
    opened = workspace.server.post(
        "reset", tasks=[task], compact=recipe.episodes.compact, conditions=conditions
    )
    ids = [[episode["id"] for episode in group] for group in opened["groups"]]
    ((row,),) = workspace.server.post("score", groups=ids, reward=reward, weights=weights)["groups"]
    if row["invalid"]:
        raise Stop(
            f"an episode cannot be scored: {row['invalid']}. Check that `harness.judge` answers; outside the "
            'simulator, every reward but "weagent" needs a model there'
        )
    if "simulator" not in task["world"] and not placeholder and recipe.harness.painter:
        try_playing(workspace, Teaching(tasks=name, teacher="direct"), conditions)


def try_playing(workspace: Workspace, teaching: Teaching, conditions: Json) -> None:
    """One episode, once for each output folder. `veduta rollout` fails if it is invalid."""

    def play(folder: Path) -> None:
        folder.mkdir()
        write_lines(folder / "task.jsonl", tasks.load_tasks(workspace, teaching.tasks)[:1])
        alone = teaching.model_copy(update={"group": 1})
        tasks.roll_out(workspace, alone, folder / "task.jsonl", folder / "episode.jsonl", conditions)

    workspace.once(f"data/tried/{seed_of(teaching.teacher, workspace.recipe.harness.painter):08x}", play)


def check_stage(recipe: PolicyRecipe, workspace: Workspace, stage: AnyStage) -> None:
    training.check_trainer_settings(stage)
    if isinstance(stage, Rejection):
        return
    if isinstance(stage, Sft):
        for taught in (taught for taught in stage.taught if taught.is_by_a_model()):
            try_playing(workspace, taught, recipe.conditions(placeholder=taught.placeholder))
        return
    if (count := len(tasks.load_tasks(workspace, stage.tasks))) < stage.tasks_per_round:
        raise WrongCall(f"stage `{stage.name}` needs {stage.tasks_per_round} tasks a round, and has {count}")
    try_scoring(recipe, workspace, stage.tasks, stage.placeholder, stage.reward, stage.weights)
    if stage.cluster:
        launch.check(recipe, stage.cluster)


def check(recipe: PolicyRecipe, workspace: Workspace, due: list[AnyStage], evaluates: bool) -> None:
    if (collection := recipe.harness.collection) and not collection.is_dir():
        raise WrongCall(
            f"`harness.collection` is {collection}, which is no folder; the recipe says how to fill it"
        )
    for stage in due:
        check_stage(recipe, workspace, stage)
    if evaluates and (wanted := recipe.evaluation):
        for name in wanted.tasks:
            try_scoring(recipe, workspace, name, wanted.placeholder, wanted.reward, None)
        for baseline in wanted.baselines.values():
            if (teaching := Teaching(tasks=wanted.tasks[0], teacher=baseline.policy)).is_by_a_model():
                try_playing(workspace, teaching, recipe.conditions(placeholder=wanted.placeholder))
    if recipe.model.name:
        models.load_format(recipe.model.name, recipe.model)
