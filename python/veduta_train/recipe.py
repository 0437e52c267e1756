"""What every recipe has, and reading one from TOML."""

import difflib
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    PositiveInt,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from veduta_train.errors import WrongCall
from veduta_train.files import read_text

UNTRAINED = "untrained"


def from_recipe(path: Path, info: ValidationInfo) -> Path:
    return Path((info.context or {}).get("folder", ""), path.expanduser()).resolve()


def beside_recipe(path: Path, info: ValidationInfo) -> Path:
    found = from_recipe(path, info)
    if not found.exists():
        raise ValueError(f"{found} does not exist; a relative path starts at the recipe's folder")
    return found


def folder_or_hub_name(name: str, info: ValidationInfo) -> str:
    folder = Path((info.context or {}).get("folder", ""), Path(name).expanduser())
    return str(beside_recipe(Path(name), info)) if folder.is_dir() or name[:1] in "./~" else name


ExistingPath = Annotated[Path, AfterValidator(beside_recipe)]
ModelName = Annotated[str, AfterValidator(folder_or_hub_name)]
# Names become folders.
Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*$")]
Share = Annotated[float, Field(ge=0, le=1)]


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


def refuse_idle(table: BaseModel, keys: Iterable[str], when: str) -> None:
    """A setting that is taken and then ignored would make a run look like an experiment that it is not."""
    for key in keys:
        if getattr(table, key) != type(table).model_fields[key].default:
            raise ValueError(f"`{key}` does nothing {when}; leave it out")


class Tasks(Table):
    """A file from `veduta tasks`, or tasks that are drawn for the run."""

    file: ExistingPath | None = None
    count: PositiveInt | None = None
    library: ExistingPath | None = None
    suite: Literal["mixed", "easy", "charts", "nested", "webench", "vcr"] = "mixed"
    split: Literal["train", "held_out"] = "train"
    where: dict[
        Literal["count", "hops", "is_edit", "kind", "language", "domain"], list[bool | int | str]
    ] = {}

    @model_validator(mode="after")
    def has_a_source(self) -> Self:
        if self.file is None and self.count is None:
            raise ValueError("give `count`, to draw tasks, or `file`")
        if self.file:
            refuse_idle(self, ["library", "suite"], "for tasks from a `file`")
        return self


class Teaching(Table):
    """Episodes that are played, scored and exported."""

    tasks: Name
    teacher: str = "expert"
    slips: Share = 0
    noise: str | None = None
    group: PositiveInt = 1
    threshold: float = Field(default=8, ge=0, le=10)

    @model_validator(mode="after")
    def slips_are_the_experts(self) -> Self:
        if self.teacher != "expert":
            refuse_idle(self, ["slips"], "for any teacher but `expert`")
        return self

    def is_by_a_model(self) -> bool:
        return ":" in self.teacher.removeprefix("cheat:")


class Harness(Table):
    """What `veduta serve` is started with."""

    judge: str = "exact"
    # For tasks outside the simulator.
    painter: str | None = None
    vision: str | None = None
    library: ExistingPath | None = None
    # A folder in which each file or folder is a library of its own. It need not exist until the run starts.
    collection: Annotated[Path, AfterValidator(from_recipe)] | None = None
    config: ExistingPath | None = None
    # A server that is already running, in place of one started for the run.
    url: str | None = None

    @model_validator(mode="after")
    def has_one_ground(self) -> Self:
        if self.collection:
            refuse_idle(self, ["library"], "beside `collection`")
        return self


class Origin(Table):
    """The model that training starts from."""

    name: ModelName | None = None
    scratch: Table | None = None
    dtype: Literal["float32", "bfloat16"] = "float32"
    gradient_checkpointing: bool = False

    @model_validator(mode="after")
    def is_one_or_the_other(self) -> Self:
        if (self.name is None) == (self.scratch is None):
            raise ValueError("give either `name` or `scratch`")
        return self


class Lora(Table):
    rank: PositiveInt = 16
    alpha: PositiveInt = 32
    modules: list[str] | None = None


class Stage(Table):
    name: Name
    # The stage whose model this one starts from; by default the one before.
    start: Name | None = None
    learning_rate: float = Field(gt=0)
    lora: Lora | None = None
    # Arguments of `accelerate launch`, to run this stage in processes of its own.
    launch: list[str] | None = None


class Supervised(Table):
    """How long a supervised stage lasts."""

    steps: PositiveInt | None = None
    # In place of `steps`: spend as much compute as this stage did.
    compute_of: Name | None = None
    # Steps between validations and checkpoints.
    every: PositiveInt = 100
    # Stop after this many validations with no gain.
    patience: PositiveInt | None = None

    @model_validator(mode="after")
    def has_a_length(self) -> Self:
        if (self.steps is None) == (self.compute_of is None):
            raise ValueError("give either `steps` or `compute_of`")
        return self


class Recipe(Table):
    seed: int = Field(0, ge=0, lt=2**32)
    harness: Harness = Harness()
    tasks: dict[Name, Tasks] = {}

    def stages(self) -> Sequence[Stage]:
        raise NotImplementedError

    def stage_names(self) -> list[str]:
        return [stage.name for stage in self.stages()]

    def before(self, stage: Stage) -> list[str]:
        names = self.stage_names()
        return [UNTRAINED, *names[: names.index(stage.name)]]

    def start_of(self, stage: Stage) -> str:
        return stage.start or self.before(stage)[-1]

    def check_stages(self) -> None:
        names = [UNTRAINED, "data", "held_out", *self.stage_names()]
        for stage in self.stages():
            if names.count(stage.name) > 1:
                raise ValueError(f"the name `{stage.name}` is taken; give that stage another")
            require(self.start_of(stage), self.before(stage), f"stage `{stage.name}` starts from")

    def check_tasks(self, name: str, user: str, split: str) -> None:
        require(name, self.tasks, f"{user} uses the tasks")
        if split == "train" and self.tasks[name].split != "train":
            raise ValueError(f"{user} would learn from the held-out tasks `{name}`; give it training tasks")


def require_apart(tasks: dict[str, Tasks], learnt: Iterable[str], evaluated: Iterable[str]) -> None:
    for ours, theirs in product(evaluated, learnt):
        own, other = tasks[ours], tasks[theirs]
        if ours == theirs or (own.file and (own.file, own.split) == (other.file, other.split)):
            raise ValueError(
                f"`evaluation` uses the tasks `{ours}`, which are learnt from as `{theirs}`; give it others"
            )


def require(name: str, known: Iterable[str], lead: str) -> None:
    if name not in known:
        raise ValueError(f"{lead} `{name}`, which is not one of: {', '.join(known) or 'none so far'}")


def keys_of(schema: Any) -> set[str]:
    tables = [schema, *schema.get("$defs", {}).values()]
    return {key for table in tables for key in table.get("properties", {})}


def explain(error: ValidationError, kind: type[Recipe]) -> str:
    lines = []
    for fault in error.errors():
        place = ".".join(str(part + 1 if isinstance(part, int) else part) for part in fault["loc"])
        message = fault["msg"].removeprefix("Value error, ")
        if fault["type"] == "extra_forbidden":
            near = difflib.get_close_matches(
                str(fault["loc"][-1]).lower(), keys_of(kind.model_json_schema()), 1
            )
            message = "there is no such setting here" + "".join(f"; did you mean `{key}`?" for key in near)
        lines.append(f"{place}: {message}" if place else message)
    return "\n  ".join(lines)


def read(path: Path, kinds: Mapping[str, type[Recipe]], seed: int | None = None) -> Recipe:
    try:
        values = tomllib.loads(read_text(path))
    except OSError as cause:
        raise WrongCall(f"cannot read {path}: {cause.strerror}") from None
    except tomllib.TOMLDecodeError as cause:
        raise WrongCall(f"{path} is not valid TOML: {cause}") from None
    kind = kinds.get(str(values.pop("trains", "")))
    if kind is None:
        raise WrongCall(f'{path} must begin with trains = "policy" or trains = "painter"')
    try:
        return kind.model_validate(
            values | ({} if seed is None else {"seed": seed}), context={"folder": path.parent}
        )
    except ValidationError as error:
        raise WrongCall(f"in {path}:\n  {explain(error, kind)}") from None
