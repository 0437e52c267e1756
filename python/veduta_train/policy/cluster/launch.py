"""Runs an RL stage in verl, and brings its weights and figures back."""

import os
import statistics
import subprocess
from itertools import groupby
from pathlib import Path

from veduta_train.errors import Stop
from veduta_train.files import Json, read_lines
from veduta_train.policy.cluster import settings
from veduta_train.policy.recipe import Cluster, PolicyRecipe, Rl
from veduta_train.policy.training import source_of
from veduta_train.workspace import Workspace


def call(cluster: Cluster, what: str, *arguments: str | Path) -> None:
    variables = os.environ | {"VERL_USE_EXTERNAL_MODULES": settings.ESTIMATOR}
    try:
        failed = subprocess.run([os.path.expanduser(cluster.python), *arguments], env=variables).returncode
    except OSError as cause:
        raise Stop(f"`cluster.python` is {cluster.python}, which cannot be run: {cause.strerror}") from None
    if failed:
        raise Stop(what)


def check(cluster: Cluster) -> None:
    remedy = "install verl and, with --no-deps, veduta-train there, or set `cluster.python`"
    call(
        cluster,
        f"{cluster.python} cannot load the agent loop; {remedy}",
        "-c",
        "import veduta_train.policy.cluster.loop",
    )


def figures(groups: list[Json]) -> Json:
    rewards = [reward for group in groups for reward in group["rewards"]]
    valid = [reward for reward in rewards if reward is not None]
    return {
        "reward": statistics.fmean(valid) if valid else None,
        "flat_share": statistics.fmean(group["flat"] for group in groups),
        "invalid_share": 1 - len(valid) / len(rewards),
    }


def train(recipe: PolicyRecipe, workspace: Workspace, stage: Rl, tasks: list[Json]) -> Json:
    assert stage.cluster
    folder, model = (
        workspace.folder / stage.name / "verl",
        source_of(recipe, workspace, recipe.start_of(stage)),
    )
    settings.write_inputs(recipe, stage, tasks, folder)
    failure = "verl failed, for the reason above; run this again to go on from its last checkpoint"
    call(
        stage.cluster,
        failure,
        "-m",
        "verl.trainer.main_ppo",
        *settings.overrides(recipe, stage, model, folder),
    )
    checkpoints = folder.parent / "checkpoints"
    last = (checkpoints / "latest_checkpointed_iteration.txt").read_text().strip()
    shards = ["--backend", "fsdp", "--local_dir", str(checkpoints / f"global_step_{last}" / "actor")]
    call(
        stage.cluster,
        failure,
        "-m",
        "verl.model_merger",
        "merge",
        *shards,
        "--target_dir",
        workspace.model_of(stage.name),
    )
    groups = sorted(
        (line for log in folder.glob("groups-*.jsonl") for line in read_lines(log)),
        key=lambda line: line["step"],
    )
    curve = [{"step": step} | figures(list(own)) for step, own in groupby(groups, lambda line: line["step"])]
    return {"method": stage.method, "steps": int(last), "curve": curve} | figures(groups)
