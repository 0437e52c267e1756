"""Any number of distinct 200 KB JPEGs, for the price of encoding nine."""

import colorsys
import functools
import io
import random

from PIL import Image, ImageChops

SIZE = (1024, 768)
BYTES = 200_000
SCENES = 9
# All that sets a photo apart from the others of its scene lies in this many bytes, a multiple of three.
HEAD = 159
# The last steps of the colour quantisation table. Hardly any coefficient uses them, so the picture stays
# as it was, and the file needs no metadata, which a client might strip.
SERIAL = slice(154, 158)


def hue(scene: int) -> float:
    return scene / SCENES


@functools.cache
def scene(number: int) -> bytes:
    """Clouds of one hue with detail at every scale, at the quality that comes nearest the size."""
    chance = random.Random(number)

    def noise(coarseness: int) -> Image.Image:
        width, height = SIZE[0] // coarseness, SIZE[1] // coarseness
        cells = Image.frombytes("L", (width, height), chance.randbytes(width * height))
        return cells.resize(SIZE, Image.Resampling.BICUBIC)

    light = noise(128)
    for coarseness, share in (32, 0.35), (8, 0.25), (2, 0.15):
        light = Image.blend(light, noise(coarseness), share)
    colour = tuple(round(255 * part) for part in colorsys.hsv_to_rgb(hue(number), 0.7, 1))
    picture = ImageChops.multiply(
        light.point(lambda level: level + 50).convert("RGB"), Image.new("RGB", SIZE, colour)
    )

    def encoded(quality: int) -> bytes:
        file = io.BytesIO()
        picture.save(file, "JPEG", quality=quality)
        return file.getvalue()

    best = min(map(encoded, range(78, 96)), key=lambda file: abs(len(file) - BYTES))
    assert best[89:94] == b"\xff\xdb\x00\x43\x01", "the colour table is not where SERIAL expects it"
    return best


def head(serial: int) -> bytes:
    start = bytearray(scene(serial % SCENES)[:HEAD])
    start[SERIAL] = bytes(1 + (serial >> shift & 31) for shift in (15, 10, 5, 0))
    return bytes(start)


def serial_of(start: bytes) -> int:
    return functools.reduce(lambda serial, step: serial << 5 | step - 1, start[SERIAL], 0)


def photo(serial: int) -> bytes:
    return head(serial) + scene(serial % SCENES)[HEAD:]
