"""Rejection sampling: the policy's own best episodes, as demonstrations."""

import math
import random
import statistics
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from tqdm import tqdm

from veduta_train import tasks
from veduta_train.errors import Stop
from veduta_train.files import Json, read_json, write_json, write_lines
from veduta_train.policy import sft
from veduta_train.policy.advantages import FLAT
from veduta_train.policy.demonstrations import read_set
from veduta_train.policy.episodes import Episode
from veduta_train.policy.player import Player
from veduta_train.policy.recipe import Exported, PolicyRecipe, Rejection, Rl, Sft
from veduta_train.policy.training import load_for_playing
from veduta_train.recipe import Teaching
from veduta_train.seeds import seed_of
from veduta_train.workspace import Workspace


def best_of(groups: list[list[Episode]]) -> list[Episode]:
    """Each group's best, unless it did not finish or is below the round's mean."""
    valid = [[episode for episode in group if episode.is_valid()] for group in groups]
    if not any(valid):
        raise Stop(
            f"a round had no valid episode ({groups[0][0].row['invalid']}); mend that, and run this again"
        )
    mean = statistics.fmean(episode.row["reward"] for group in valid for episode in group)
    best = [max(group, key=lambda episode: episode.row["reward"]) for group in valid if group]
    return [own for own in best if own.row["scores"]["format"] == 1 and own.row["reward"] >= mean - FLAT]


def kept_rows(
    recipe: PolicyRecipe, workspace: Workspace, stage: Rejection, rival: Rl, spent: Json
) -> Iterator[Json]:
    """Plays until the sampling, and one pass of SFT over what is kept, cost what the rival did."""
    player = Player(
        load_for_playing(recipe, workspace, recipe.start_of(stage)), workspace.server, recipe.episodes
    )
    pool, budget = tasks.load_tasks(workspace, rival.tasks), workspace.report_of(rival.name)["compute"]
    dice, learning = random.Random(seed_of(recipe.seed, stage.name)), 0
    dice.shuffle(pool)
    with tqdm(desc="sampling", total=budget, leave=False, disable=None) as bar:
        for number in count():
            if player.forwarded + learning >= budget:
                break
            played = [
                pool[(number * rival.tasks_per_round + at) % len(pool)] for at in range(rival.tasks_per_round)
            ]
            conditions = recipe.conditions_of(rival) | {"seed": seed_of(recipe.seed, stage.name, number)}
            groups = player.play(played, rival.group, conditions)
            player.environment.score(groups, rival.reward, rival.weights, records=True)
            kept = best_of(groups)
            learning += sft.PASSES_PER_UPDATE * sum(len(episode.tokens.ids) for episode in kept)
            spent |= {"sampled": (number + 1) * len(played) * rival.group, "sampling": player.forwarded}
            bar.update(player.forwarded + learning - bar.n)
            yield from (episode.row for episode in kept)


def sampled(recipe: PolicyRecipe, workspace: Workspace, stage: Rejection) -> Path:
    rival = recipe.rival_of(stage)

    def make(folder: Path) -> None:
        spent: Json = {}
        rollouts = folder.with_suffix(".jsonl")
        write_lines(rollouts, kept_rows(recipe, workspace, stage, rival, spent))
        ungated = Teaching(tasks=rival.tasks, threshold=0)
        tasks.export(workspace, ungated, rollouts, folder, *["--compact"] * recipe.episodes.compact)
        write_json(folder / "spent.json", spent)

    return workspace.once(f"data/{stage.name}-sampled", make)


def train(recipe: PolicyRecipe, workspace: Workspace, stage: Rejection, folder: Path) -> Json:
    rows = read_set(folder, recipe.episodes.compact, recipe.episodes.learnt)
    if not rows:
        raise Stop(
            f"the stage `{stage.name}` sampled no episode that finished; start it from a better policy"
        )
    settings = stage.model_dump(exclude={"method", "compute_of", "start"})
    as_sft = Sft(
        **settings,
        method="sft",
        start=recipe.start_of(stage),
        steps=math.ceil(len(rows) / stage.batch),
        exported=[Exported(folder=folder)],
    )
    report, spent = (
        sft.train(recipe, workspace, as_sft, rows, validates=False),
        read_json(folder / "spent.json"),
    )
    return report | {
        "method": stage.method,
        "sampled": spent["sampled"],
        "compute": report["compute"] + spent["sampling"],
    }
