"""What lies around the transformer: pictures and words to tokens, and tokens back to pictures."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from diffusers.pipelines.qwenimage.pipeline_qwenimage_edit_plus import calculate_shift
from PIL.Image import Image

# Rows and columns of tokens.
Grid = tuple[int, int]


@dataclass
class Encoded:
    """One sample. `grids` has the target's first, then each reference's."""

    text: torch.Tensor
    references: torch.Tensor
    grids: tuple[Grid, ...]
    target: torch.Tensor | None = None

    def tokens(self) -> int:
        return len(self.text) + sum(rows * columns for rows, columns in self.grids)


def bucket(size: tuple[int, int], area: int, multiple: int) -> tuple[int, int]:
    """A width and height of about that area and the same proportions, as the stock pipeline rounds them."""
    width = math.sqrt(area * size[0] / size[1])
    return max(1, round(width / multiple)) * multiple, max(1, round(area / width / multiple)) * multiple


class Codec(ABC):
    side: int
    channels: int
    # Pixels along a token's edge, and the step of a bucket's sides.
    token_side: int
    multiple: int
    scheduler: Any

    @abstractmethod
    def encode_text(self, instruction: str, references: Sequence[Image]) -> torch.Tensor: ...

    @abstractmethod
    def encode_picture(self, picture: Image, size: tuple[int, int]) -> torch.Tensor: ...

    @abstractmethod
    def decode(self, tokens: torch.Tensor, grid: Grid) -> list[Image]: ...

    def transformer_input(self, tokens: torch.Tensor, grids: Sequence[Grid]) -> torch.Tensor:
        return tokens

    def velocity(self, output: torch.Tensor, noisy: torch.Tensor, times: torch.Tensor) -> torch.Tensor:
        return output

    def rest(self) -> None:
        """Frees what only encoding needs."""
        return None

    def size_for(self, size: tuple[int, int]) -> tuple[int, int]:
        return bucket(size, self.side**2, self.multiple)

    @torch.no_grad()
    def encode(
        self,
        instruction: str,
        references: Sequence[Image],
        size: tuple[int, int],
        target: Image | None = None,
    ) -> Encoded:
        sizes = [self.size_for(size), *(self.size_for(reference.size) for reference in references)]
        tokens = [
            self.encode_picture(reference, own) for reference, own in zip(references, sizes[1:], strict=True)
        ]
        return Encoded(
            self.encode_text(instruction, references).cpu(),
            torch.cat(tokens).cpu() if tokens else torch.zeros(0, self.channels),
            tuple((height // self.token_side, width // self.token_side) for width, height in sizes),
            None if target is None else self.encode_picture(target, sizes[0]).cpu(),
        )

    def times(self, grid: Grid, steps: int) -> torch.Tensor:
        """The sampler's noise levels, from 1 down to and including 0."""
        config = self.scheduler.config
        shift = calculate_shift(
            math.prod(grid),
            config.base_image_seq_len,
            config.max_image_seq_len,
            config.base_shift,
            config.max_shift,
        )
        self.scheduler.set_timesteps(sigmas=np.linspace(1, 1 / steps, steps), mu=shift)
        times: torch.Tensor = self.scheduler.sigmas
        return times
