"""Each model on the same tasks with the same painter seeds. A result is kept, so no task is played twice."""

from pathlib import Path

from veduta_train import tasks
from veduta_train.estimates import require_verdicts, summarise
from veduta_train.files import Json, read_lines, write_lines
from veduta_train.policy.player import Player
from veduta_train.policy.recipe import Evaluation, PolicyRecipe, Rl
from veduta_train.policy.training import load_for_playing
from veduta_train.recipe import UNTRAINED, Teaching
from veduta_train.workspace import Workspace

MEASURES = [
    "reward",
    "picture",
    "reflect",
    "plan",
    "input",
    "exact",
    "process",
    "format",
    "tool",
    "result",
    "paintings",
]
SEED = 0


def rows_of(
    recipe: PolicyRecipe, workspace: Workspace, wanted: Evaluation, model: str, name: str, temperature: float
) -> list[Json]:
    task_file, conditions = (
        tasks.task_file(workspace, name),
        recipe.conditions(seed=SEED, placeholder=wanted.placeholder),
    )

    def by_model(path: Path) -> None:
        player = Player(load_for_playing(recipe, workspace, model), workspace.server, recipe.episodes)
        played = list(read_lines(task_file))
        write_lines(
            path, player.rows(f"{model} on {name}", played, 1, conditions, temperature, wanted.reward)
        )
        require_verdicts([row["reward"] is None for row in read_lines(path)])

    def by_baseline(path: Path) -> None:
        baseline = wanted.baselines[model]
        teaching = Teaching(tasks=name, teacher=baseline.policy, slips=baseline.slips)
        scoring = {"reward": wanted.reward, "scores_only": True}
        tasks.roll_out(workspace, teaching, task_file, path, conditions | scoring)
        require_verdicts([row["reward"] is None for row in read_lines(path)])

    if model in wanted.baselines:
        path = workspace.once(f"held_out/{name}/{model}.jsonl", by_baseline)
    else:
        path = workspace.once(f"held_out/{name}/{model}-at-{temperature:g}.jsonl", by_model)
    return [row | row["scores"] | {"paintings": row["usage"]["paintings"]} for row in read_lines(path)]


def reflection_shares(rows: list[Json]) -> Json | None:
    counts = {
        kind: sum((row["reflection"] or {}).get(kind, 0) for row in rows)
        for kind in ("under", "good", "over")
    }
    return (
        {kind: count / sum(counts.values()) for kind, count in counts.items()}
        if any(counts.values())
        else None
    )


def pairs_of(recipe: PolicyRecipe, wanted: Evaluation) -> list[tuple[str, str]]:
    controls = [
        (stage.compute_of, stage.name)
        for stage in recipe.stage
        if not isinstance(stage, Rl) and stage.compute_of
    ]
    return [*((stage.name, recipe.start_of(stage)) for stage in recipe.stage), *controls, *wanted.compare]


def evaluate(recipe: PolicyRecipe, workspace: Workspace, wanted: Evaluation) -> list[Json]:
    """One summary for each temperature and set of tasks, with every task's score."""
    models, summaries = [UNTRAINED, *recipe.stage_names(), *wanted.baselines], []
    for temperature in wanted.temperatures:
        for name in wanted.tasks:
            rows = {model: rows_of(recipe, workspace, wanted, model, name, temperature) for model in models}
            by_task = {
                row["task"]: {model: rows[model][at][wanted.score] for model in models}
                for at, row in enumerate(rows[UNTRAINED])
            }
            summaries.append(
                {"tasks": name, "split": recipe.tasks[name].split, "temperature": temperature}
                | summarise(rows, MEASURES, pairs_of(recipe, wanted))
                | {
                    "reflection": {model: reflection_shares(rows[model]) for model in models},
                    "per_task": by_task,
                }
            )
    return summaries
