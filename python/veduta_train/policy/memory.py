"""The keys and values that a model has worked out, kept from one turn of an episode to the next."""

from collections.abc import Sequence
from typing import Any

import torch
from torch.nn.utils.rnn import pad_sequence
from transformers import DynamicCache, DynamicLayer

from veduta_train.policy.conversation import Tokens

# Each layer's keys and then its values, as [token, head, width].
Past = list[torch.Tensor]


class Memory:
    """Good only while the weights stay the same."""

    def __init__(self) -> None:
        self.pasts: dict[tuple[int, ...], Past] = {}
        # Tokens that did not go through the model again.
        self.recalled = 0

    def keep(self, ids: Sequence[int], cache: Any, place: int, mask: torch.Tensor) -> None:
        # A sliding window or a recurrent state cannot be cut out of a padded batch.
        if all(type(layer) is DynamicLayer for layer in cache.layers):
            tensors = (tensor for layer in cache.layers for tensor in (layer.keys, layer.values))
            self.pasts[tuple(ids)] = [tensor[place].transpose(0, 1)[mask == 1] for tensor in tensors]

    def recall(self, batch: Sequence[Tokens]) -> tuple[DynamicCache | None, list[int]]:
        """A cache padded on the left, and how many tokens of each conversation it holds."""
        # A reply's last token was drawn, but never read.
        ends = [max((at for at, own in enumerate(tokens.mask) if own), default=0) for tokens in batch]
        keys = [tuple(tokens.ids[:end]) for tokens, end in zip(batch, ends, strict=True)]
        found = {key: self.pasts.pop(key) for key in set(keys) if key in self.pasts}
        lengths = [len(key) if key in found else 0 for key in keys]
        self.recalled += sum(lengths)
        if not found:
            return None, lengths
        nothing = [tensor[:0] for tensor in next(iter(found.values()))]
        padded = [
            pad_sequence(list(rows), batch_first=True, padding_side="left").transpose(1, 2)
            for rows in zip(*(found.get(key, nothing) for key in keys), strict=True)
        ]
        return DynamicCache(zip(padded[::2], padded[1::2], strict=True)), lengths
