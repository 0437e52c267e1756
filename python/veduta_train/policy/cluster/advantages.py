"""The advantage estimators that verl loads, through VERL_USE_EXTERNAL_MODULES."""

from functools import partial
from typing import Any, get_args

import numpy as np
import torch
from verl.trainer.ppo.core_algos import register_adv_est

from veduta_train.policy.advantages import advantages
from veduta_train.policy.recipe import Scale


def by_token(
    scale: str, token_level_rewards: torch.Tensor, response_mask: torch.Tensor, index: Any, **_: Any
) -> tuple[torch.Tensor, torch.Tensor]:
    """verl's own would give a group's only valid row its whole reward, and a flat group its rounding."""
    rewards, is_valid = token_level_rewards.sum(-1), response_mask.any(-1).bool()
    groups = [torch.as_tensor(index == own, device=rewards.device) & is_valid for own in np.unique(index)]
    result = torch.zeros_like(rewards)
    for rows, own in zip(groups, advantages([rewards[rows].tolist() for rows in groups], scale), strict=True):
        result[rows] = result.new_tensor(own)
    spread = result.unsqueeze(-1) * response_mask
    return spread, spread


for name in get_args(Scale):
    register_adv_est(f"veduta_{name}")(partial(by_token, name))
