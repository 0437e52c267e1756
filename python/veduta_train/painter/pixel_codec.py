"""Pixel patches and words, for a model from scratch.

A random frozen VAE and encoder would teach it nothing.
"""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

import diffusers
import numpy as np
import torch
from PIL import Image
from torch.nn import functional

from veduta_train.painter.codec import Codec, Grid
from veduta_train.painter.recipe import Scratch
from veduta_train.painter.samples import MOST_REFERENCES

HEAD_WIDTH = 32
# Rows and columns that a token's position code tells apart.
PLACES = 8
POSITION_CHANNELS = 2 * PLACES + 1 + MOST_REFERENCES
# Below this the velocity is nearly all noise.
LEAST_TIME = 0.05


def words_in(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def vocabulary_of(instructions: Iterable[str]) -> list[str]:
    return sorted({word for instruction in instructions for word in words_in(instruction)})


@lru_cache(maxsize=256)
def positions(grids: tuple[Grid, ...]) -> torch.Tensor:
    """Each token's row, column and picture.

    Rotary positions are relative, and a tiny model is slow to learn places from them.
    """
    places = [
        (row % PLACES, PLACES + column % PLACES, 2 * PLACES + picture)
        for picture, (rows, columns) in enumerate(grids)
        for row in range(rows)
        for column in range(columns)
    ]
    return functional.one_hot(torch.tensor(places), POSITION_CHANNELS).sum(1) * 4.0


class PixelCodec(Codec):
    def __init__(self, size: Scratch, side: int, vocabulary: Sequence[str]) -> None:
        self.size, self.side, self.token_side, self.multiple = size, side, size.patch, size.patch
        self.channels = 3 * size.patch**2
        # 0 stands for any other word.
        self.numbers = {word: number for number, word in enumerate(vocabulary, 1)}
        self.scheduler = diffusers.FlowMatchEulerDiscreteScheduler(shift=size.shift)

    def new_transformer(self) -> Any:
        transformer: Any = diffusers.QwenImageTransformer2DModel(
            patch_size=self.size.patch,
            in_channels=self.channels + POSITION_CHANNELS,
            out_channels=3,
            num_layers=self.size.layers,
            attention_head_dim=HEAD_WIDTH,
            num_attention_heads=self.size.width // HEAD_WIDTH,
            joint_attention_dim=len(self.numbers) + 1,
            axes_dims_rope=(8, 12, 12),
        )
        # Every gate starts half open, and the first picture is plain grey.
        for block in transformer.transformer_blocks:
            for modulation in (block.img_mod[1], block.txt_mod[1]):
                modulation.bias.data.view(2, 3, -1)[:, 2] = 0.5
        torch.nn.init.zeros_(transformer.proj_out.weight)
        return transformer

    def encode_text(self, instruction: str, references: Sequence[Image.Image]) -> torch.Tensor:
        """One-hot, which makes the transformer's own input layer the learnt embedding."""
        numbers = [self.numbers.get(word, 0) for word in words_in(instruction)] or [0]
        return functional.one_hot(torch.tensor(numbers), len(self.numbers) + 1).to(torch.uint8)

    def encode_picture(self, picture: Image.Image, size: tuple[int, int]) -> torch.Tensor:
        pixels = (
            torch.from_numpy(np.array(picture.resize(size, Image.Resampling.BOX))).permute(2, 0, 1) / 127.5
            - 1
        )
        return functional.pixel_unshuffle(pixels, self.token_side).flatten(1).T.half()

    def decode(self, tokens: torch.Tensor, grid: Grid) -> list[Image.Image]:
        pixels = functional.pixel_shuffle(tokens.transpose(1, 2).unflatten(2, grid), self.token_side)
        levels = ((pixels + 1) * 127.5).round().clamp(0, 255).byte().permute(0, 2, 3, 1).cpu()
        return [Image.fromarray(picture.numpy()) for picture in levels]

    def transformer_input(self, tokens: torch.Tensor, grids: Sequence[Grid]) -> torch.Tensor:
        return torch.cat([tokens, positions(tuple(grids)).to(tokens).expand(len(tokens), -1, -1)], -1)

    def velocity(self, output: torch.Tensor, noisy: torch.Tensor, times: torch.Tensor) -> torch.Tensor:
        """The output is the clean patch.

        A model narrower than a patch could not carry the noise through itself.
        """
        return (noisy - output) / times.clamp(min=LEAST_TIME).view(-1, 1, 1)
