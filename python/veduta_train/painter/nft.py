"""Diffusion-NFT: the old policy paints groups, the judges rank them, and the model learns from both ends."""

import random
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

import torch

from veduta_train.errors import Stop
from veduta_train.files import Json
from veduta_train.painter.cache import Cached
from veduta_train.painter.codec import Encoded
from veduta_train.painter.judging import judge
from veduta_train.painter.losses import nft_loss, noised, old_policy_decay, optimality
from veduta_train.painter.model import Painter
from veduta_train.painter.recipe import Nft
from veduta_train.painter.training import PASSES_PER_UPDATE, Training, Weights
from veduta_train.workspace import Workspace

# Rounds in a row with no verdict, after which something is plainly wrong.
HOPELESS = 3
JUDGED_AT_ONCE = 8


@dataclass
class Candidates:
    """Some of one group's pictures, with the r of each."""

    sample: Encoded
    clean: torch.Tensor
    r: torch.Tensor


@dataclass
class Round:
    training: Training
    stage: Nft
    # The weights that the stage started from.
    reference: Weights

    def paint(self, sample: Encoded, number: int) -> torch.Tensor:
        painter, old = self.training.painter, self.training.with_weights(self.training.state["old"])
        seeds, size = (
            [self.training.seed(number, at) for at in range(self.stage.group)],
            self.stage.micro_batch or self.stage.group,
        )
        parts = [seeds[start : start + size] for start in range(0, len(seeds), size)]
        return torch.cat([painter.sample(old, [sample] * len(part), part) for part in parts])

    def loss(self, part: Candidates, number: int, weight: float) -> torch.Tensor:
        training, painter, count = self.training, self.training.painter, len(part.r)
        generator, batch = (
            torch.Generator().manual_seed(training.seed("noise", number)),
            [part.sample] * count,
        )
        levels = painter.codec.times(part.sample.grids[0], painter.settings.sampling_steps)[:-1]
        times = levels[torch.randint(len(levels), (count,), generator=generator)].to(painter.device)
        noisy = noised(
            part.clean, torch.randn(part.clean.shape, generator=generator).to(painter.device), times
        )
        with torch.no_grad():
            old, reference = (
                painter.velocity(training.with_weights(weights), batch, noisy, times)
                for weights in (training.state["old"], self.reference)
            )
        velocity = painter.velocity(training.network, batch, noisy, times)
        drift = (velocity - reference).square().mean((1, 2))
        losses = (
            nft_loss(velocity, old, part.clean, noisy, times, part.r, self.stage.beta)
            + self.stage.regularisation * drift
        )
        return weight * losses.sum()

    def learn(self, groups: Sequence[Candidates]) -> None:
        training, size, usable = self.training, self.stage.micro_batch or self.stage.group, []
        for group in groups:
            kept = group.r.isfinite()
            pieces = zip(group.clean[kept].split(size), group.r[kept].split(size), strict=True)
            usable += [Candidates(group.sample, clean, r) for clean, r in pieces if len(r)]
        for update in range(self.stage.updates_per_round):
            own = list(enumerate(usable))[update :: self.stage.updates_per_round]
            if not (count := training.mean(sum(len(part.r) for _, part in own))):
                continue
            losses = [partial(self.loss, part, number, 1 / count) for number, part in own]
            # A process whose groups are all masked must still join the others' update.
            idle = Candidates(groups[0].sample, groups[0].clean[:1], groups[0].r.new_full((1,), 0.5))
            training.update(losses or [partial(self.loss, idle, 0, 0)])
            training.state["updates"] += 1
        self.spend((PASSES_PER_UPDATE + 2) * sum(len(part.r) * part.sample.tokens() for part in usable))
        with torch.no_grad():
            for name, weight in training.weights.items():
                training.state["old"][name].lerp_(weight, 1 - old_policy_decay(training.state["updates"]))

    def spend(self, tokens: int) -> None:
        self.training.state["compute"] += round(
            self.training.mean(tokens) * self.training.accelerator.num_processes
        )

    def play(self, chosen: Sequence[Cached]) -> Json:
        training, painter, server = self.training, self.training.painter, self.training.workspace.server
        samples, groups, verdicts = [own.load() for own in chosen], [], []
        with ThreadPoolExecutor(JUDGED_AT_ONCE) as judges:
            for number, (own, sample) in enumerate(zip(chosen, samples, strict=True)):
                groups.append(self.paint(sample, number))
                pictures = painter.codec.decode(groups[-1], sample.grids[0])
                verdicts.append(judges.submit(judge, server, own.sample, pictures, self.stage.weights))
        self.spend(self.stage.group * painter.settings.sampling_steps * sum(own.tokens for own in chosen))
        listed = [[verdict and verdict["reward"] for verdict in group.result()] for group in verdicts]
        rewards = torch.tensor(
            [[torch.nan if reward is None else reward for reward in group] for group in listed],
            device=painter.device,
        )
        everyone = training.accelerator.gather(rewards)
        valid = everyone[everyone.isfinite()]
        r = optimality(rewards, float(valid.std(correction=0)) if len(valid) else 0)
        self.learn([Candidates(*own) for own in zip(samples, groups, r, strict=True)])
        return {
            "reward": float(valid.mean()) if len(valid) else None,
            "paintings": everyone.numel(),
            "flat_share": training.mean(float(r.isnan().all(1).float().mean())),
            "invalid_share": 1 - len(valid) / everyone.numel(),
        }


def train(painter: Painter, workspace: Workspace, stage: Nft, samples: Sequence[Cached]) -> Json:
    training = Training(painter, workspace, stage)
    training.state |= {"old": training.copy_of_weights(), "updates": 0}
    each = Round(training, stage, training.copy_of_weights())
    for step in training.steps(stage.rounds):
        curve = training.state["curve"]
        curve.append(
            {"step": step}
            | each.play(random.Random(training.seed()).choices(samples, k=stage.groups_per_round))
        )
        if [point["reward"] for point in curve[-HOPELESS:]] == [None] * HOPELESS:
            raise Stop(
                f"the judge gave no verdict for {HOPELESS} rounds in a row; mend that, "
                "and run this again to go on"
            )
    curve = training.state["curve"]
    shares = {key: sum(point[key] for point in curve) / len(curve) for key in ("flat_share", "invalid_share")}
    counts = {"samples": len(samples), "paintings": sum(point["paintings"] for point in curve)}
    return training.finish() | shares | counts | {"updates": training.state["updates"]}
