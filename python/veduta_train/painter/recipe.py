"""The settings of a recipe that trains the painter."""

from collections.abc import Sequence
from typing import Annotated, Literal, Self

from pydantic import Field, PositiveInt, model_validator

from veduta_train.recipe import (
    ExistingPath,
    Origin,
    Recipe,
    Stage,
    Supervised,
    Table,
    Teaching,
    require,
    require_apart,
)

STOCK_SIDE = 1024


class Scratch(Table):
    """A new Qwen-Image transformer, on pixel patches and the words of its instructions."""

    width: int = Field(128, gt=0, multiple_of=32)
    layers: PositiveInt = 3
    patch: PositiveInt = 8
    # Above 1, more of the training and of the sampler's steps fall at high noise.
    shift: float = Field(8, gt=0)


class Model(Origin):
    scratch: Scratch | None = None
    # Each picture is scaled to about this side's square, with its proportions kept.
    side: PositiveInt = STOCK_SIDE
    sampling_steps: PositiveInt = 20


class Taught(Teaching):
    gate: Literal["editor_sft", "editor_rl"] = "editor_sft"


class Data(Table):
    taught: list[Taught] = []
    folders: list[ExistingPath] = []

    @model_validator(mode="after")
    def has_samples(self) -> Self:
        if not self.taught and not self.folders:
            raise ValueError("give it samples, as `taught` or `folders`")
        return self


class Sft(Stage, Data, Supervised):
    method: Literal["sft"]
    # For each process.
    batch: PositiveInt = 1
    accumulate: PositiveInt = 1


class Nft(Stage, Data):
    method: Literal["nft"]
    rounds: PositiveInt
    # For each process.
    groups_per_round: PositiveInt = 8
    group: int = Field(8, ge=2, le=256)
    updates_per_round: PositiveInt = 1
    micro_batch: PositiveInt | None = None
    beta: float = Field(1, gt=0)
    # The pull toward the model that the stage starts from.
    regularisation: float = Field(1e-4, ge=0)
    # Of instruction, text, preservation, aesthetics and rank in the group.
    weights: tuple[float, float, float, float, float] | None = None
    every: PositiveInt = 10


class Evaluation(Data):
    pass


class PainterRecipe(Recipe):
    model: Model
    stage: list[Annotated[Sft | Nft, Field(discriminator="method")]] = Field(min_length=1)
    evaluation: Evaluation | None = None

    def stages(self) -> Sequence[Stage]:
        return self.stage

    @model_validator(mode="after")
    def names_agree(self) -> Self:
        self.check_stages()
        for stage in self.stage:
            for taught in stage.taught:
                self.check_tasks(taught.tasks, f"stage `{stage.name}`", "train")
            if isinstance(stage, Sft) and stage.compute_of:
                require(
                    stage.compute_of, self.before(stage)[1:], f"stage `{stage.name}` takes the compute of"
                )

        for taught in self.evaluation.taught if self.evaluation else []:
            self.check_tasks(taught.tasks, "`evaluation`", "any")
            require_apart(
                self.tasks, (own.tasks for stage in self.stage for own in stage.taught), [taught.tasks]
            )
        return self
