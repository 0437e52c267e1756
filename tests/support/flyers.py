"""Flyers and reports that Pillow draws, in fonts of the test machine's."""

import functools
import subprocess

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from support.chat_mocks import read

INK, PAPER, ACCENT = (30, 40, 70), (250, 244, 230), (200, 60, 40)


@functools.cache
def font(size, name="Noto Sans"):
    found = subprocess.run(
        ["fc-match", "-f", "%{file}\n%{index}", name], capture_output=True, text=True, check=True
    )
    file, index = found.stdout.split("\n")
    return ImageFont.truetype(file, size, index=int(index))


def flyer(*lines, ground=None, anchor="ls", name="Noto Sans", ink=INK, size=44):
    """One line to each hundred pixels, the first with its baseline at 100."""
    picture = ground or Image.new("RGB", (800, 100 * len(lines) + 60), PAPER)
    x = {"l": 60, "m": picture.width / 2, "r": picture.width - 60}[anchor[0]]
    for row, line in enumerate(lines, 1):
        ImageDraw.Draw(picture).text((x, 100 * row), line, ink, font(size, name), anchor)
    return picture


def line_region(row):
    return 0, 100 * row - 55, 800, 80


def lines_of(picture, language="eng"):
    grey = ImageOps.autocontrast(picture.convert("L"))
    grey = ImageOps.invert(grey) if np.median(grey) < 128 else grey
    text = read(grey, segmentation=6, language=language)
    return [line.replace(" ", "") if language == "chi_sim" else line for line in text.splitlines() if line]


def texture(size, seed=0):
    """Blotches as large as letters' strokes, which no smooth filling matches."""
    shades = np.random.default_rng(seed).integers(0, 90, (size[1] // 10, size[0] // 10, 1)) + np.array(
        [160, 150, 120]
    )
    return Image.fromarray(shades.astype("uint8")).resize(size, Image.BICUBIC)


def page(title, size=(900, 560)):
    picture = Image.new("RGB", size, "white")
    pen = ImageDraw.Draw(picture)
    pen.text((50, 70), title, INK, font(36, "Noto Sans CJK SC:bold"), "ls")
    return picture, pen


def table(title, rows):
    picture, pen = page(title)
    for row, cells in enumerate(rows):
        y = 150 + 56 * row
        pen.line((50, y + 16, 850, y + 16), "#c8c8c8")
        own = font(26, "Noto Sans CJK SC" + ("" if row else ":bold"))
        pen.text((60, y), cells[0], INK, own, "ls")
        for column, cell in enumerate(cells[1:]):
            pen.text((460 + 190 * column, y), cell, INK, own, "rs")
    return picture


def cards(title, figures):
    picture, pen = page(title, (900, 340))
    for at, (label, figure) in enumerate(figures.items()):
        pen.rounded_rectangle((50 + 275 * at, 120, 300 + 275 * at, 290), 14, "#eef2f8")
        pen.text((175 + 275 * at, 210), figure, ACCENT, font(50, "Noto Sans:bold"), "ms")
        pen.text((175 + 275 * at, 255), label, INK, font(22), "ms")
    return picture


def bars(title, values, scale, is_upright=False, form="{:,}"):
    picture, pen = page(title)
    for at, (label, value) in enumerate(values.items()):
        length, text = round(value * scale), form and form.format(value)
        if is_upright:
            x = 170 + 180 * at
            pen.rectangle((x - 50, 480 - length, x + 49, 479), ACCENT)
            pen.text((x, 470 - length), text, INK, font(24), "ms")
            pen.text((x, 515), label, INK, font(24), "ms")
        else:
            y = 160 + 90 * at
            pen.rectangle((200, y - 25, 199 + length, y + 24), ACCENT)
            pen.text((212 + length, y), text, INK, font(24), "lm")
            pen.text((180, y), label, INK, font(24), "rm")
    return picture


def bar_lengths(picture, is_upright=False):
    is_bar = abs(np.asarray(picture.convert("RGB"), dtype=int) - ACCENT).max(axis=2) < 30
    return [
        int((is_bar[:, 170 + 180 * at] if is_upright else is_bar[160 + 90 * at]).sum()) for at in range(4)
    ]


def bottle(ground="white", size=(300, 480)):
    """Green glass with a white label."""
    picture = Image.new("RGBA" if ground is None else "RGB", size, ground or (0, 0, 0, 0))
    pen = ImageDraw.Draw(picture)
    pen.rectangle((125, 30, 175, 150), (20, 90, 60))
    pen.rounded_rectangle((60, 130, 240, 450), 30, (20, 90, 60))
    pen.rectangle((70, 230, 230, 370), "white")
    pen.text((150, 290), "ALPINE", "black", font(40, "Noto Sans:bold"), "ms")
    pen.text((150, 340), "WATER", "black", font(36, "Noto Sans:bold"), "ms")
    return picture
