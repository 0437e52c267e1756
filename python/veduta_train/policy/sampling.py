"""Sampling one turn for many conversations."""

import random
from collections.abc import Sequence
from typing import Any

import torch
from transformers import LogitsProcessor, LogitsProcessorList
from transformers.modeling_outputs import CausalLMOutputWithPast

from veduta_train.policy.conversation import Tokens
from veduta_train.policy.episodes import Action
from veduta_train.policy.memory import Memory
from veduta_train.policy.models import Policy

# Its name in newer transformers, or else its earlier one.
CACHE = next(
    key for key in ("cache", "past_key_values") if key in CausalLMOutputWithPast.__dataclass_fields__
)


class Replies(LogitsProcessor):
    """Draws each row's tokens from its own seed, so a sample does not depend on its batch or its process."""

    def __init__(self, policy: Policy, seeds: Sequence[int], temperature: float) -> None:
        self.end, self.banned, self.temperature = policy.format.end, placeholders(policy), temperature
        self.dice = [random.Random(seed) for seed in seeds]
        self.actions = [Action([], [], "") for _ in seeds]

    def draw(self, scores: torch.Tensor, places: dict[int, int]) -> dict[int, int]:
        """`places` has each open row's place in `scores`. Gives the token of each row that goes on."""
        spread, allowed = scores.log_softmax(-1), scores.clone()
        allowed[:, self.banned] = -torch.inf
        steps = (allowed / self.temperature).softmax(-1).cumsum(-1) if self.temperature else None
        for row, place in places.items():
            if steps is None:
                token = int(allowed[place].argmax())
            else:
                roll = (1 - 1e-6) * self.dice[row].random() * steps[place, -1]
                token = int(torch.searchsorted(steps[place], roll, right=True))
            self.actions[row].ids.append(token)
            self.actions[row].log_probabilities.append(float(spread[place, token]))
        return {row: self.actions[row].ids[-1] for row in places if self.actions[row].ids[-1] != self.end}

    def __call__(self, input_ids: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        going = self.draw(
            scores, {row: row for row, own in enumerate(self.actions) if own.ids[-1:] != [self.end]}
        )
        chosen = input_ids.new_tensor([[going.get(row, self.end)] for row in range(len(scores))])
        return torch.full_like(scores, -torch.inf).scatter(1, chosen, 0.0)


def placeholders(policy: Policy) -> list[int]:
    """Tokens that stand for pixels. One in a reply would have none, and break the next forward pass."""
    names = ["image_token_id", "video_token_id", "vision_start_token_id"]
    return [token for name in names if (token := getattr(policy.model.config, name, None)) is not None]


def inputs_of(policy: Policy, batch: Sequence[Tokens]) -> dict[str, torch.Tensor]:
    return {key: value.to(policy.model.device) for key, value in policy.inputs(batch, "left").items()}


def unread(policy: Policy, batch: Sequence[Tokens], memory: Memory) -> tuple[torch.Tensor, torch.Tensor, Any]:
    """The ids that the model has yet to read, the mask over its cache and them, and the cache."""
    cache, lengths = memory.recall(batch)
    inputs = inputs_of(policy, [Tokens(tokens.ids[at:]) for tokens, at in zip(batch, lengths, strict=True)])
    ids, most = inputs["input_ids"], max(lengths)
    recalled = torch.arange(most, device=ids.device) >= most - ids.new_tensor(lengths)[:, None]
    return ids, torch.cat([recalled.long(), inputs["attention_mask"]], 1), cache


def write_as_a_tree(
    policy: Policy, batch: Sequence[Tokens], replies: Replies, most: int, memory: Memory
) -> None:
    """Rows share one pass for as long as they agree, as most of a group do, and leave it when they end."""
    distinct = {tuple(tokens.ids): tokens for tokens in batch}
    places = {row: list(distinct).index(tuple(tokens.ids)) for row, tokens in enumerate(batch)}
    ids, mask, cache = unread(policy, list(distinct.values()), memory)
    positions = (mask.cumsum(-1) - 1).clamp(min=0)[:, -ids.shape[1] :]
    for left in reversed(range(most)):
        read = {"use_cache": True, "logits_to_keep": 1, CACHE: cache}
        output = policy.model(input_ids=ids, attention_mask=mask, position_ids=positions, **read)
        cache, going = output[CACHE], replies.draw(output.logits[:, -1].float(), places)
        going = going if left else {}
        for place, row in {place: row for row, place in places.items() if row not in going}.items():
            memory.keep([*batch[row].ids, *replies.actions[row].ids[:-1]], cache, place, mask[place])
        if not going:
            return
        branches = sorted({(places[row], token) for row, token in going.items()})
        places = {row: branches.index((places[row], token)) for row, token in going.items()}
        parents, ids = (
            ids.new_tensor([own for own, _ in branches]),
            ids.new_tensor([[own] for _, own in branches]),
        )
        if parents.tolist() != list(range(len(mask))):
            cache.reorder_cache(parents)
        mask, positions = torch.cat([mask[parents], torch.ones_like(ids)], 1), positions[parents, -1:] + 1


def forwarded(policy: Policy, batch: Sequence[Tokens], actions: Sequence[Action]) -> int:
    """How many tokens these replies take through a model that remembers nothing."""
    keys = [(row if policy.format.sees else 0, *tokens.ids) for row, tokens in enumerate(batch)]
    numbers = {key: number for number, key in enumerate(keys)}
    written = {
        (numbers[key], *own.ids[:at])
        for key, own in zip(keys, actions, strict=True)
        for at in range(len(own.ids))
    }
    return sum(len(key) - 1 for key in numbers) + len(written)


@torch.no_grad()
def sample(
    policy: Policy,
    batch: Sequence[Tokens],
    seeds: Sequence[int],
    temperature: float,
    most: int,
    memory: Memory | None = None,
) -> list[Action]:
    replies, was_training = Replies(policy, seeds, temperature), policy.model.training
    policy.model.eval()
    # A vision model keeps the positions of its pictures by row, and sharded processes must keep in step.
    if policy.format.sees or torch.distributed.is_initialized() and torch.accelerator.is_available():
        greedy = {"do_sample": False, "use_cache": True, "logits_processor": LogitsProcessorList([replies])}
        policy.model.generate(
            **inputs_of(policy, batch), max_new_tokens=most, eos_token_id=replies.end, **greedy
        )
    else:
        write_as_a_tree(policy, batch, replies, most, memory or Memory())
    policy.model.train(was_training)
    return [Action(own.ids, own.log_probabilities, policy.format.decode(own.ids)) for own in replies.actions]
