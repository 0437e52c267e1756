"""Flow matching and Diffusion-NFT. Time runs from the picture at 0 to pure noise at 1."""

import torch

ADVANTAGE_LIMIT = 5
# Rewards closer together than this differ only by rounding.
FLAT = 1e-4


def noised(clean: torch.Tensor, noise: torch.Tensor, times: torch.Tensor) -> torch.Tensor:
    return torch.lerp(clean, noise, times.view(-1, 1, 1))


def flow_loss(velocity: torch.Tensor, clean: torch.Tensor, noise: torch.Tensor) -> torch.Tensor:
    return (velocity - (noise - clean)).square().mean()


def optimality(rewards: torch.Tensor, deviation: float) -> torch.Tensor:
    """r for each candidate of each group.

    It is NaN for one that is masked: unjudged, or in a group that ranks nothing.
    """
    centred = rewards - rewards.nanmean(1, keepdim=True)
    ranks_nothing = centred.nan_to_num().abs().amax(1, keepdim=True) < FLAT
    advantages = (centred / (deviation + 1e-4)).clamp(-ADVANTAGE_LIMIT, ADVANTAGE_LIMIT)
    return (advantages / (2 * ADVANTAGE_LIMIT) + 0.5).masked_fill(ranks_nothing, torch.nan)


def nft_loss(
    velocity: torch.Tensor,
    old: torch.Tensor,
    clean: torch.Tensor,
    noisy: torch.Tensor,
    times: torch.Tensor,
    r: torch.Tensor,
    beta: float,
) -> torch.Tensor:
    """For each candidate: r draws the model toward it, and 1 − r draws the model's mirror image toward it."""

    def error(implied: torch.Tensor) -> torch.Tensor:
        difference = noisy - times.view(-1, 1, 1) * implied - clean
        return difference.square().mean((1, 2)) / difference.detach().abs().mean((1, 2)).clamp(min=1e-5)

    positive, negative = old + beta * (velocity - old), old - beta * (velocity - old)
    return ADVANTAGE_LIMIT * (r * error(positive) + (1 - r) * error(negative)) / beta


def old_policy_decay(updates: int) -> float:
    return min(0.001 * updates, 0.5)
