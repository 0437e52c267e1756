"""Which changes to a recipe still fit the work in an output folder."""

import shutil
from pathlib import Path

from veduta_train.errors import WrongCall
from veduta_train.files import Json, read_json

# These change how a stage is run, and not what it learns.
OPERATIONAL = {"launch", "micro_batch", "attention", "cluster"}


def without(table: Json | None, keys: set[str]) -> Json:
    return {key: value for key, value in (table or {}).items() if key not in keys}


def stages_of(settings: Json) -> dict[str, Json]:
    """Each with the stage before it, which is where it starts by default."""
    stages = settings["stage"]
    befores = [None, *(stage["name"] for stage in stages)]
    return {
        own["name"]: {"start": before} | without(own, OPERATIONAL)
        for own, before in zip(stages, befores, strict=False)
    }


def settled(folder: Path, settings: Json) -> Json:
    """The settings that something already in the folder depends on."""
    finished = [path.parent.name for path in folder.glob("*/stage.json")]
    drawn = [path.stem for path in folder.glob("data/tasks/*.jsonl") if not path.stem.startswith("draft-")]
    has_model = finished or any((folder / name).exists() for name in ("untrained", "data/cache"))
    return {
        "the seed": settings.get("seed", 0),
        "`harness.library`": settings.get("harness", {}).get("library") if drawn else None,
        "`harness.collection`": settings.get("harness", {}).get("collection") if drawn else None,
        "`episodes`": without(settings.get("episodes"), {"batch", "max_tokens"}) if has_model else None,
        "`model`": without(settings["model"], {"gradient_checkpointing"}) if has_model else None,
        "`evaluation`": settings.get("evaluation") if (folder / "held_out").exists() else None,
        "`variance`": settings.get("variance") if (folder / "data/variance").exists() else None,
        **{f"`tasks.{name}`": settings.get("tasks", {}).get(name) for name in drawn},
        **{f"the stage `{name}`": stages_of(settings).get(name) for name in finished},
    }


def make_way(folder: Path, settings: Json) -> None:
    """Refuses a recipe that contradicts finished work. An unfinished stage that has changed starts again."""
    if all(path.name == ".lock" for path in folder.iterdir()):
        return
    if not (folder / "recipe.json").exists():
        raise WrongCall(f"{folder} holds something other than a training run; give -o a new folder")
    earlier = read_json(folder / "recipe.json")
    before, now = settled(folder, earlier), settled(folder, settings)
    if changed := [name for name in before if before[name] != now[name]]:
        raise WrongCall(
            f"the work in {folder} was done before {changed[0]} changed; put that back, "
            "or give -o a new folder"
        )
    for name, stage in stages_of(earlier).items():
        if stages_of(settings).get(name, stage) != stage:
            shutil.rmtree(folder / name / "checkpoints", ignore_errors=True)
