"""A recipe's tasks, and a teacher's episodes on them, from the `veduta` commands."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from veduta_train.errors import WrongCall, notice
from veduta_train.files import Json, read_lines, write_lines
from veduta_train.recipe import Tasks, Teaching
from veduta_train.seeds import seed_of
from veduta_train.workspace import Workspace

# A filter that fewer than one in this many tasks pass is taken for a mistake.
RAREST = 100


def chosen(file: Path, wanted: Tasks) -> list[Json]:
    tests: list[tuple[str, Sequence[object]]] = [("split", [wanted.split]), *wanted.where.items()]
    passing = (task for task in read_lines(file) if all(task.get(key) in values for key, values in tests))
    return list(islice(passing, wanted.count))


def draw(workspace: Workspace, name: str, wanted: Tasks, scratch: Path) -> list[Json]:
    assert wanted.count
    harness = workspace.recipe.harness
    ground: list[object] = ["--sim"]
    if library := wanted.library or harness.library:
        ground = ["--library", library, "--writer", "none"]
    elif harness.collection:
        ground = ["--collection", harness.collection, "--writer", "none"]
    # The held-out tasks are the same under every seed, so that runs can be compared.
    seed = seed_of(name, workspace.recipe.seed if wanted.split == "train" else 0)
    options = [*ground, "--suite", wanted.suite, "--split", wanted.split, "--seed", seed, "-o", scratch]
    count = wanted.count
    while True:
        workspace.program.run("tasks", *options, "--count", count)
        tasks = chosen(scratch, wanted)
        if len(tasks) == wanted.count or count >= RAREST * wanted.count:
            return tasks
        count = min(RAREST * wanted.count, int(count * 1.1 * wanted.count / max(len(tasks), 1)) + 1)


def task_file(workspace: Workspace, name: str) -> Path:
    wanted = workspace.recipe.tasks[name]

    def make(path: Path) -> None:
        tasks = chosen(wanted.file, wanted) if wanted.file else draw(workspace, name, wanted, path)
        if len(tasks) < (wanted.count or 1):
            raise WrongCall(
                f"only {len(tasks)} tasks for `tasks.{name}` are in the split `{wanted.split}` and pass "
                "`where`; "
                "loosen those, or ask for fewer"
            )
        write_lines(path, tasks)

    return workspace.once(f"data/tasks/{name}.jsonl", make)


def load_tasks(workspace: Workspace, name: str) -> list[Json]:
    return list(read_lines(task_file(workspace, name)))


def roll_out(workspace: Workspace, teaching: Teaching, tasks: Path, rollouts: Path, conditions: Json) -> None:
    """`veduta rollout` resumes by itself, so a teacher that is paid is not paid twice."""
    notice(f"{teaching.teacher} plays the tasks `{teaching.tasks}`")
    played = {"policy": teaching.teacher, "slips": teaching.slips, "group": teaching.group}
    settings = {"judge": workspace.recipe.harness.judge, **played, **conditions}
    settings["max_paints"] = settings.pop("paints_each", None)
    settings["without"] = ",".join(settings.pop("withheld", []))
    settings["collection"] = workspace.recipe.harness.collection
    flags = [
        f"--{key.replace('_', '-')}" + ("" if value is True else f"={value}")
        for key, value in settings.items()
        if value is not False and value not in (None, "")
    ]
    workspace.program.run("rollout", tasks, "-o", rollouts, *flags)


def export(workspace: Workspace, teaching: Teaching, rollouts: Path, folder: Path, *options: object) -> None:
    workspace.program.run("export", rollouts, "-o", folder, "--threshold", teaching.threshold, *options)
    # The scripts cost nothing to play again, and their records are large.
    if not teaching.is_by_a_model():
        rollouts.unlink()


def folder_name(teaching: Teaching) -> str:
    return (
        f"data/{teaching.tasks}-{seed_of(teaching.model_dump_json(include=set(Teaching.model_fields))):08x}"
    )


def episodes_name(teaching: Teaching) -> str:
    """A model's episodes have one name under every threshold, so that lowering it pays for none again."""
    usual = {"threshold": Teaching.model_fields["threshold"].default}
    return folder_name(teaching.model_copy(update=usual) if teaching.is_by_a_model() else teaching)
