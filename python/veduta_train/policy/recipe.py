"""The settings of a recipe that trains the policy."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PositiveInt, model_validator

from veduta_train.files import Json
from veduta_train.recipe import (
    UNTRAINED,
    ExistingPath,
    Name,
    Origin,
    Recipe,
    Stage,
    Supervised,
    Table,
    Teaching,
    refuse_idle,
    require,
    require_apart,
)
from veduta_train.seeds import seed_of

Reward = Literal["visioncreator", "weagent"]
Scale = Literal["group", "batch", "none"]
# How far the ratio may fall and rise, as published for each method.
CLIPS = {"grpo": (0.2, 0.2), "gspo": (3e-4, 4e-4)}


class Scratch(Table):
    """A new model of the Qwen3 architecture, with a token for each word of its demonstrations."""

    width: int = Field(128, gt=0, multiple_of=32)
    layers: PositiveInt = 4


class Model(Origin):
    scratch: Scratch | None = None
    # Attributes of a vision model's image processor, such as its size.
    image_processor: dict[str, Any] = {}


class Episodes(Table):
    compact: bool = False
    # The policy is told only the tables and the request, and learns the tools from its training.
    learnt: bool = False
    # Tools that it goes without. Neither paper's agent has `query`.
    withheld: list[str] = []
    pixels: bool = False
    noise: str = ""
    max_turns: PositiveInt = 40
    # Paintings for each picture. One more ends the episode with nothing delivered.
    paints_each: PositiveInt = 4
    turn_tokens: PositiveInt = 1024
    max_tokens: PositiveInt = 32768
    # Episodes that are sampled side by side.
    batch: PositiveInt = 64

    @model_validator(mode="after")
    def has_one_profile(self) -> Self:
        if self.compact:
            refuse_idle(self, ["learnt"], "beside `compact`")
        return self


class Taught(Teaching):
    """A teacher is a policy's spec, a script of the simulator, or an earlier stage."""

    gate: Literal["sft", "rpco"] = "sft"
    placeholder: bool = False


class Exported(Table):
    folder: ExistingPath


class Trained(Stage):
    micro_batch: PositiveInt | None = None
    # The `attn_implementation` of transformers.
    attention: str | None = None
    # More arguments for TRL's trainer.
    trainer: dict[str, Any] = {}


class Sft(Trained, Supervised):
    method: Literal["sft"]
    taught: list[Taught] = []
    exported: list[Exported] = []
    batch: PositiveInt = 16

    @model_validator(mode="after")
    def has_data(self) -> Self:
        if not self.taught and not self.exported:
            raise ValueError("give it data, as `taught` or `exported`")
        return self


class Rejection(Trained):
    """The control for an RL stage: its tasks, reward and compute, spent on SFT on the best of each group."""

    method: Literal["rejection"]
    compute_of: Name
    batch: PositiveInt = 16
    every: PositiveInt = 100


class Cluster(Table):
    # The interpreter of an environment with verl and its rollout engine.
    python: str = "python"
    training_nodes: PositiveInt
    rollout_nodes: PositiveInt
    gpus_per_node: PositiveInt = 8
    # GPUs that share one sequence in training, and one model in sampling.
    sequence_parallel: PositiveInt = 2
    tensor_parallel: PositiveInt = 2
    overrides: list[str] = []


class Rl(Trained):
    method: Literal["grpo", "gspo"]
    tasks: Name
    rounds: PositiveInt
    tasks_per_round: PositiveInt = 8
    group: int = Field(8, ge=2, le=256)
    # A round's episodes are split over this many updates. With one, the ratio is always 1 and nothing is
    # clipped.
    updates_per_round: PositiveInt = 2
    clip: tuple[float, float] | None = None
    reward: Reward = "visioncreator"
    weights: list[float] | None = None
    # An advantage is divided by the deviation of its group's rewards, of its round's, or by nothing.
    scale_rewards: Scale = "group"
    placeholder: bool = False
    independent_seeds: bool = False
    # In place of `episodes.max_turns`.
    max_turns: PositiveInt | None = None
    # Rounds between checkpoints.
    every: PositiveInt = 10
    cluster: Cluster | None = None

    @model_validator(mode="after")
    def is_consistent(self) -> Self:
        if self.tasks_per_round % self.updates_per_round:
            raise ValueError("`tasks_per_round` must be a multiple of `updates_per_round`")
        if self.placeholder and self.reward != "weagent":
            raise ValueError('the placeholder paints nothing to judge, so it needs reward = "weagent"')
        if self.placeholder:
            refuse_idle(self, ["independent_seeds"], "with the placeholder painter")
        if self.updates_per_round == 1 and not self.cluster:
            refuse_idle(self, ["clip"], "with one update a round")
        if self.cluster and (self.lora or self.launch or self.trainer or self.micro_batch or self.attention):
            raise ValueError(
                "verl runs a cluster stage, so use `cluster.overrides` for `lora`, `launch`, "
                "`trainer`, `attention` or `micro_batch`"
            )
        return self

    def clips(self) -> tuple[float, float]:
        return self.clip or CLIPS[self.method]


AnyStage = Sft | Rl | Rejection


class Baseline(Table):
    policy: str
    slips: float = Field(0, ge=0, le=1)


class Evaluation(Table):
    tasks: list[Name] = Field(min_length=1)
    score: Literal["picture", "reflect", "reward", "input", "exact"] = "picture"
    reward: Reward = "visioncreator"
    placeholder: bool = False
    # The first is the one in `held_out`. 0 is greedy.
    temperatures: list[Annotated[float, Field(ge=0)]] = Field([1.0], min_length=1)
    baselines: dict[Name, Baseline] = {}
    # More paired gains than each stage's over its start.
    compare: list[tuple[Name, Name]] = []


class Variance(Table):
    policy: Name
    # Of the suite `nested`, so that each size of set is studied at the same states.
    tasks: Name
    noise: list[Annotated[float, Field(ge=0)]] = [0, 0.5, 1, 2]
    actions: int = Field(16, ge=2)
    draws: int = Field(8, ge=2, le=256)


class PolicyRecipe(Recipe):
    model: Model
    episodes: Episodes = Episodes()
    stage: list[Annotated[AnyStage, Field(discriminator="method")]] = Field(min_length=1)
    evaluation: Evaluation | None = None
    variance: Variance | None = None

    def stages(self) -> Sequence[Stage]:
        return self.stage

    def conditions(self, **changes: Any) -> Json:
        pixels = self.episodes.pixels or self.harness.judge != "exact"
        caps = self.episodes.model_dump(include={"max_turns", "paints_each", "learnt", "withheld"})
        return {"pixels": pixels, "noise": self.episodes.noise, **caps, **changes}

    def conditions_of(self, stage: Rl) -> Json:
        own = stage.model_dump(include={"placeholder", "independent_seeds", "max_turns"}, exclude_none=True)
        return self.conditions(seed=seed_of(self.seed, stage.name), **own)

    def rival_of(self, stage: Rejection) -> Rl:
        return next(own for own in self.stage if isinstance(own, Rl) and own.name == stage.compute_of)

    def start_of(self, stage: Stage) -> str:
        """A control starts where its rival did."""
        if isinstance(stage, Rejection) and stage.start is None:
            return super().start_of(self.rival_of(stage))
        return super().start_of(stage)

    @model_validator(mode="after")
    def names_agree(self) -> Self:
        for stage in self.stage:
            if not isinstance(stage, Rl) and stage.compute_of:
                before = self.before(stage)
                earlier = [
                    rl.name
                    for rl in self.stage
                    if isinstance(rl, Rl) and rl.name in before and not rl.cluster
                ]
                require(stage.compute_of, earlier, f"stage `{stage.name}` takes the compute of")
        self.check_stages()
        if self.harness.collection or self.harness.library:
            refuse_idle(self.episodes, ["noise", "pixels"], "outside the simulator")
        if self.model.scratch and not self.episodes.compact:
            raise ValueError("a model from scratch knows only words, so it needs `episodes.compact = true`")
        learnt = []
        for stage in (stage for stage in self.stage if not isinstance(stage, Rejection)):
            for name in [stage.tasks] if isinstance(stage, Rl) else [taught.tasks for taught in stage.taught]:
                self.check_tasks(name, f"stage `{stage.name}`", "train")
                learnt.append(name)
            if isinstance(stage, Sft):
                self.check_sft(stage)
        models = [UNTRAINED, *self.stage_names()]
        for name in self.evaluation.tasks if self.evaluation else []:
            self.check_tasks(name, "`evaluation`", "any")
        if self.evaluation:
            require_apart(self.tasks, learnt, self.evaluation.tasks)
            for name in (name for pair in self.evaluation.compare for name in pair):
                require(name, [*models, *self.evaluation.baselines], "`evaluation.compare` names")
        if self.variance:
            require(self.variance.policy, models, "`variance` uses the policy")
            self.check_tasks(self.variance.tasks, "`variance`", "any")
            if (own := self.tasks[self.variance.tasks]).suite != "nested" and not own.file:
                raise ValueError('`variance` compares sets of each size, so its tasks need suite = "nested"')
            if not self.episodes.compact:
                raise ValueError("`variance` needs the simulator's compact profile")
        return self

    def check_sft(self, stage: Sft) -> None:
        before = self.before(stage)
        for teacher in (taught.teacher for taught in stage.taught if ":" not in taught.teacher):
            require(teacher, ["expert", "builtin", *before[1:]], f"stage `{stage.name}` is taught by")
