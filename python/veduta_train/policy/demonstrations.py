"""The conversations that an SFT stage learns from."""

import json
from pathlib import Path

from veduta_train import tasks
from veduta_train.errors import Stop, WrongCall
from veduta_train.files import Json, read_lines, write_lines
from veduta_train.pictures import open_picture
from veduta_train.policy.conversation import Format, Tokens
from veduta_train.policy.player import Player
from veduta_train.policy.recipe import PolicyRecipe, Sft, Taught
from veduta_train.policy.training import load_for_playing
from veduta_train.seeds import seed_of
from veduta_train.workspace import Workspace


def taught_folder(recipe: PolicyRecipe, workspace: Workspace, taught: Taught) -> Path:
    task_file, suffix = tasks.task_file(workspace, taught.tasks), "-placeholder" * taught.placeholder
    name, noise = tasks.episodes_name(taught) + suffix, taught.noise or recipe.episodes.noise
    conditions = recipe.conditions(
        seed=seed_of(recipe.seed, name), noise=noise, placeholder=taught.placeholder
    )

    def make(folder: Path) -> None:
        rollouts = workspace.folder / f"{name}.jsonl"
        if taught.teacher in recipe.stage_names():
            player = Player(
                load_for_playing(recipe, workspace, taught.teacher), workspace.server, recipe.episodes
            )
            played = list(read_lines(task_file))
            paints = not taught.placeholder and ("simulator" in played[0]["world"] or recipe.harness.painter)
            reward = "visioncreator" if paints else "weagent"
            rows = player.rows(taught.teacher, played, taught.group, conditions, 1, reward, records=True)
            write_lines(rollouts, rows)
        else:
            tasks.roll_out(workspace, taught, task_file, rollouts, conditions)
        tasks.export(workspace, taught, rollouts, folder, *["--compact"] * recipe.episodes.compact)

    return workspace.once(tasks.folder_name(taught) + suffix, make) / taught.gate


def read_set(folder: Path, compact: bool, learnt: bool = False) -> list[Json]:
    folder = folder / "sft" if (folder / "sft").is_dir() else folder
    if not (folder / "metadata.jsonl").exists():
        raise WrongCall(f"{folder} has no metadata.jsonl; name a folder that `veduta export` wrote")
    rows = []
    for row in read_lines(folder / "metadata.jsonl"):
        if row.get("learnt", False) != learnt:
            flag = "with" if learnt else "without"
            raise WrongCall(f"{folder} does not match `episodes.learnt`; play its episodes {flag} --learnt")
        if "messages" not in row or ("tools" in row or learnt) == compact:
            flag = "with" if compact else "without"
            raise WrongCall(
                f"{folder} does not match `episodes.compact`; export its conversations {flag} --compact"
            )
        rows.append(row | {"file_names": [str(folder / name) for name in row.get("file_names", [])]})
    return rows


def demonstrations(recipe: PolicyRecipe, workspace: Workspace, stage: Sft) -> list[Json]:
    folders = [taught_folder(recipe, workspace, taught) for taught in stage.taught]
    folders += [exported.folder for exported in stage.exported]
    rows = [
        row for folder in folders for row in read_set(folder, recipe.episodes.compact, recipe.episodes.learnt)
    ]
    if not rows:
        raise Stop(
            f"no episode for the stage `{stage.name}` passed its gate; "
            "use a better teacher or a lower `threshold`"
        )
    return rows


def tokens_of(row: Json, format: Format) -> Tokens:
    images = [open_picture(Path(name)) for name in row["file_names"]] if format.sees else []
    messages = row["messages"]
    last = max(at for at, message in enumerate(messages) if message["role"] == "assistant")
    return format.whole(messages[: last + 1], json.loads(row.get("tools", "null")), images)
