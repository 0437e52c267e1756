"""From rewards to advantages, on one machine and on a cluster."""

import statistics
from collections.abc import Sequence

# Rewards closer together than this differ only by rounding.
FLAT = 1e-4


def deviation(rewards: Sequence[float]) -> float:
    return statistics.stdev(rewards) if len(rewards) > 1 else 0.0


def advantages(groups: Sequence[Sequence[float | None]], scale: str) -> list[list[float]]:
    """An episode with no reward leaves its group's statistics, and gets no advantage."""
    valid = [[reward for reward in group if reward is not None] for group in groups]
    of_round = deviation([reward for group in valid for reward in group])

    def of_group(group: Sequence[float | None], own: list[float]) -> list[float]:
        if deviation(own) < FLAT:
            return [0.0] * len(group)
        divisor = {"group": deviation(own) + 1e-6, "batch": of_round + 1e-6, "none": 1}[scale]
        return [0.0 if reward is None else (reward - statistics.fmean(own)) / divisor for reward in group]

    return [*map(of_group, groups, valid)]
