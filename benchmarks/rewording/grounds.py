"""What a flyer is printed on."""

import colorsys
import random
from collections.abc import Callable

import numpy as np
from PIL import Image

Colour = tuple[int, int, int]
Size = tuple[int, int]


def colour(rng: random.Random, lightness: tuple[float, float]) -> Colour:
    red, green, blue = colorsys.hls_to_rgb(rng.random(), rng.uniform(*lightness), rng.uniform(0.1, 0.9))
    return round(255 * red), round(255 * green), round(255 * blue)


def blend(first: Colour, second: Colour, share: np.ndarray) -> Image.Image:
    weights = share[..., None]
    return Image.fromarray(((1 - weights) * first + weights * second).round().clip(0, 255).astype("uint8"))


def places(size: Size) -> tuple[np.ndarray, np.ndarray]:
    across, down = np.meshgrid(np.linspace(0, 1, size[0]), np.linspace(0, 1, size[1]))
    return across, down


def flat(size: Size, first: Colour, _second: Colour, _seed: int) -> Image.Image:
    return Image.new("RGB", size, first)


def falling(size: Size, first: Colour, second: Colour, _seed: int) -> Image.Image:
    return blend(first, second, places(size)[1])


def slanting(size: Size, first: Colour, second: Colour, _seed: int) -> Image.Image:
    across, down = places(size)
    return blend(first, second, (2 * across + down) / 3)


def vignette(size: Size, first: Colour, second: Colour, _seed: int) -> Image.Image:
    across, down = places(size)
    return blend(first, second, np.hypot(across - 0.5, down - 0.4) / 0.8)


def clouds(size: Size, first: Colour, second: Colour, seed: int) -> Image.Image:
    coarse = Image.fromarray(np.random.default_rng(seed).random((6, 5)).astype("float32"))
    return blend(first, second, np.asarray(coarse.resize(size, Image.Resampling.BICUBIC)).clip(0, 1))


def grain(size: Size, first: Colour, _second: Colour, seed: int) -> Image.Image:
    noise = np.random.default_rng(seed).normal(0, 3, (size[1], size[0], 1))
    return Image.fromarray((np.array(first) + noise).round().clip(0, 255).astype("uint8"))


Ground = Callable[[Size, Colour, Colour, int], Image.Image]
GROUNDS: dict[str, list[Ground]] = {
    "practice": [flat, falling],
    "held-out": [slanting, vignette, clouds, grain],
}
