"""Sampling one turn for many conversations."""

import random
from collections.abc import Sequence
from typing import Any

import torch
from transformers import LogitsProcessor, LogitsProcessorList
from transformers.modeling_outputs import CausalLMOutputWithPast

from veduta_train.policy.conversation import Tokens
from veduta_train.policy.episodes import Action
from veduta_train.policy.models import Policy

# Its name in newer transformers, or else its earlier one.
CACHE = next(
    key for key in ("cache", "past_key_values") if key in CausalLMOutputWithPast.__dataclass_fields__
)


class OwnDice(LogitsProcessor):
    """Draws each row's token from its own seed, so a sample does not depend on its batch or its process."""

    def __init__(self, seeds: Sequence[int], temperature: float, banned: list[int]) -> None:
        self.dice, self.temperature, self.banned = (
            [random.Random(seed) for seed in seeds],
            temperature,
            banned,
        )
        self.log_probabilities: list[torch.Tensor] = []

    def __call__(self, input_ids: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        allowed = scores.clone()
        allowed[:, self.banned] = -torch.inf
        if self.temperature == 0:
            chosen = allowed.argmax(-1, keepdim=True)
        else:
            steps = (allowed / self.temperature).softmax(-1).cumsum(-1)
            rolls = steps.new_tensor([[(1 - 1e-6) * die.random()] for die in self.dice])
            chosen = torch.searchsorted(steps, rolls * steps[:, -1:], right=True)
        self.log_probabilities.append(scores.log_softmax(-1).gather(1, chosen))
        return torch.full_like(scores, -torch.inf).scatter(1, chosen, 0.0)


def placeholders(policy: Policy) -> list[int]:
    """Tokens that stand for pixels. One in a reply would have none, and break the next forward pass."""
    names = ["image_token_id", "video_token_id", "vision_start_token_id"]
    return [token for name in names if (token := getattr(policy.model.config, name, None)) is not None]


def shared_cache(policy: Policy, inputs: dict[str, torch.Tensor]) -> dict[str, Any]:
    """Reads each different prompt once, as far as its last token. A group's episodes share most of theirs."""
    rows = torch.stack([inputs["input_ids"], inputs["attention_mask"]], 1)[:, :, :-1]
    distinct, places = torch.unique(rows, dim=0, return_inverse=True)
    if policy.format.sees or len(distinct) == len(rows):
        return {}
    ids, mask = distinct[:, 0], distinct[:, 1]
    positions = (mask.cumsum(-1) - 1).clamp(min=0)
    read = policy.model(
        input_ids=ids, attention_mask=mask, position_ids=positions, use_cache=True, logits_to_keep=1
    )
    read[CACHE].reorder_cache(places)
    return {CACHE: read[CACHE]}


def read_tokens(policy: Policy, batch: Sequence[Tokens]) -> int:
    """How many tokens of these prompts go through the model."""
    prompts = [tuple(tokens.ids) for tokens in batch]
    return sum(map(len, prompts if policy.format.sees else set(prompts)))


@torch.no_grad()
def sample(
    policy: Policy, batch: Sequence[Tokens], seeds: Sequence[int], temperature: float, most: int
) -> list[Action]:
    inputs = {key: value.to(policy.model.device) for key, value in policy.inputs(batch, "left").items()}
    dice, end = OwnDice(seeds, temperature, placeholders(policy)), policy.format.end
    was_training = policy.model.training
    output = policy.model.eval().generate(
        **inputs,
        **shared_cache(policy, inputs),
        max_new_tokens=most,
        eos_token_id=end,
        do_sample=False,
        use_cache=True,
        logits_processor=LogitsProcessorList([dice]),
    )
    policy.model.train(was_training)
    written = output[:, inputs["input_ids"].shape[1] :].tolist()
    actions = []
    for ids, log_probabilities in zip(written, torch.cat(dice.log_probabilities, 1).tolist(), strict=True):
        length = ids.index(end) + 1 if end in ids else len(ids)
        actions.append(Action(ids[:length], log_probabilities[:length], policy.format.decode(ids[:length])))
    return actions
