"""Flow-matching SFT: the references stay clean, and only the target's tokens are noised and scored."""

import math
import random
import statistics
from collections import defaultdict
from collections.abc import Sequence
from functools import partial

import torch

from veduta_train.errors import WrongCall
from veduta_train.files import Json
from veduta_train.painter.cache import Cached
from veduta_train.painter.codec import Grid
from veduta_train.painter.losses import flow_loss, noised
from veduta_train.painter.model import Network, Painter
from veduta_train.painter.recipe import Sft
from veduta_train.painter.training import PASSES_PER_UPDATE, Training
from veduta_train.seeds import seed_of
from veduta_train.workspace import Workspace

VALIDATION_SHARE = 0.05
MOST_VALIDATION_SAMPLES = 256
WARMUP_STEPS = 50
TIME_LEVELS = 1000
# A validation loss must fall by this share to count as a gain.
GAIN = 0.01


def in_buckets(samples: Sequence[Cached]) -> dict[tuple[Grid, ...], list[Cached]]:
    """Only samples with the same grids can share a batch."""
    buckets = defaultdict(list)
    for sample in samples:
        buckets[sample.grids].append(sample)
    return buckets


def batches_of(samples: Sequence[Cached], size: int) -> list[list[Cached]]:
    return [
        own[start : start + size]
        for own in in_buckets(samples).values()
        for start in range(0, len(own), size)
    ]


def split(samples: Sequence[Cached]) -> tuple[list[Cached], list[Cached]]:
    """By task or content, so that no sample's twin is learnt."""
    keys = [(own.sample.task or {}).get("id", own.path.name) for own in samples]
    distinct = sorted(set(keys), key=seed_of)
    held = set(distinct[: min(MOST_VALIDATION_SAMPLES, int(len(distinct) * VALIDATION_SHARE))])
    pairs = list(zip(samples, keys, strict=True))
    return [own for own, key in pairs if key not in held], [own for own, key in pairs if key in held]


def loss_on(
    painter: Painter, network: Network, samples: Sequence[Cached], seed: int, weight: float = 1
) -> torch.Tensor:
    batch, generator = [sample.load() for sample in samples], torch.Generator().manual_seed(seed)
    clean = (
        torch.stack([sample.target for sample in batch if sample.target is not None])
        .to(painter.device)
        .float()
    )
    # Logit-normal along the sampler's own schedule.
    levels = (torch.randn(len(batch), generator=generator).sigmoid() * (TIME_LEVELS - 1)).long()
    times = painter.codec.times(batch[0].grids[0], TIME_LEVELS)[levels].to(painter.device)
    noise = torch.randn(clean.shape, generator=generator).to(painter.device)
    return weight * flow_loss(
        painter.velocity(network, batch, noised(clean, noise, times), times), clean, noise
    )


@torch.no_grad()
def validate(training: Training, samples: Sequence[Cached], size: int) -> None:
    """With the same noise every time. The best weights are kept."""
    state, batches = training.state, batches_of(samples, size)
    losses = [
        loss_on(training.painter, training.transformer, batch, at, len(batch) / len(samples))
        for at, batch in enumerate(batches)
    ]
    loss = training.mean(float(sum(losses)))
    state["curve"].append({"step": state["step"], "eval_loss": loss})
    state["stale"] = 0 if loss < (1 - GAIN) * state["least"] else state["stale"] + 1
    if state["stale"] and state["stale"] % 2 == 0:
        state["slowdowns"] += 1
    if loss < state["least"]:
        state["least"], state["best"] = (
            loss,
            {name: weight.detach().to("cpu", copy=True) for name, weight in training.weights.items()},
        )


def train(painter: Painter, workspace: Workspace, stage: Sft, samples: Sequence[Cached]) -> Json:
    learnt, validation = split(samples)
    if stage.patience and not validation:
        raise WrongCall(f"stage `{stage.name}`: `patience` needs at least 20 samples, to validate on some")
    training, buckets = Training(painter, workspace, stage), in_buckets(learnt)
    rows = stage.batch * stage.accumulate * workspace.processes.num_processes
    step_compute = PASSES_PER_UPDATE * rows * statistics.fmean(sample.tokens for sample in learnt)
    count = stage.steps or math.ceil(workspace.report_of(str(stage.compute_of))["compute"] / step_compute)
    training.state |= {"least": math.inf, "stale": 0, "slowdowns": 0, "losses": []}

    def has_plateaued() -> bool:
        return bool(stage.patience and training.state["stale"] >= stage.patience)

    for step in training.steps(count, has_plateaued):
        state, dice = training.state, random.Random(training.seed())
        chosen = [buckets[dice.choice(learnt).grids] for _ in range(stage.accumulate)]
        losses = [
            partial(
                loss_on,
                painter,
                training.network,
                dice.choices(bucket, k=stage.batch),
                training.seed(at),
                1 / stage.accumulate,
            )
            for at, bucket in enumerate(chosen)
        ]
        warmth = min(1, step / min(WARMUP_STEPS, math.ceil(count / 10)))
        decay = 0.3 ** state["slowdowns"] if stage.patience else 1 - (step - 1) / count
        state["losses"].append(training.update(losses, warmth * decay))
        state["compute"] = round(step * step_compute)
        if step % max(1, min(stage.every, count) // 5) == 0:
            state["curve"].append({"step": step, "loss": training.mean(statistics.fmean(state["losses"]))})
            state["losses"] = []
        if validation and (step % stage.every == 0 or step == count):
            validate(training, validation, stage.batch)
    training.transformer.load_state_dict(training.state.get("best", {}), strict=False)
    return training.finish() | {
        "samples": len(learnt),
        "validation_loss": training.state["least"] if validation else None,
        "reached_plateau": has_plateaued() if stage.patience else None,
    }
