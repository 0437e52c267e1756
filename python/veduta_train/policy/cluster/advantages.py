"""The advantage estimator that verl loads, through VERL_USE_EXTERNAL_MODULES."""

from typing import Any

import numpy as np
import torch
from verl.trainer.ppo.core_algos import register_adv_est

# Rewards closer together than this differ only by rounding.
FLAT = 1e-4


def advantages(
    token_level_rewards: torch.Tensor, response_mask: torch.Tensor, index: Any, **_: Any
) -> tuple[torch.Tensor, torch.Tensor]:
    """verl's own would give a group's only valid row its whole reward, and a flat group its rounding."""
    rewards = token_level_rewards.sum(-1).double()
    result = torch.zeros_like(rewards)
    for group in np.unique(index):
        rows = torch.as_tensor(index == group, device=rewards.device) & response_mask.any(-1).bool()
        if rows.sum() > 1 and (deviation := rewards[rows].std()) >= FLAT:
            result[rows] = (rewards[rows] - rewards[rows].mean()) / (deviation + 1e-6)
    by_token = result.float().unsqueeze(-1) * response_mask
    return by_token, by_token


register_adv_est("veduta")(advantages)
