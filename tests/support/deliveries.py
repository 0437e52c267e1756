"""Reading what a run delivered."""

import re
import subprocess
from pathlib import Path

import numpy as np
from PIL import Image

from support.chat_mocks import read

SIX_PANELS = (
    "A storyboard. Panel 1: a red ball. Panel 2: a green ball. Panel 3: a blue ball. "
    "Panel 4: a yellow ball. Panel 5: a purple ball. Panel 6: a cyan ball."
)


def picture(manifest, number=1):
    return Image.open(manifest["images"][number - 1]["path"])


def files(manifest):
    return [Path(image["path"]).read_bytes() for image in manifest["images"]]


def checks(manifest, verdict, number=1):
    checkpoints = manifest["images"][number - 1]["checkpoints"]
    return {check["text"]: check.get("detail", "") for check in checkpoints if check["verdict"] == verdict}


def notes(manifest, number=1):
    return "\n".join(manifest["images"][number - 1]["notes"])


def pdf_text(manifest, number=1):
    command = ["pdftotext", manifest["images"][number - 1]["pdf"], "-"]
    return " ".join(subprocess.run(command, capture_output=True, text=True, check=True).stdout.split())


def read_back(manifest):
    """What Tesseract sees on the picture at each of its PDF's lines, cut out from the art around them."""
    command = ["pdftotext", "-bbox-layout", manifest["images"][0]["pdf"], "-"]
    layout = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    boxes = re.findall(r'<line xMin="(.+?)" yMin="(.+?)" xMax="(.+?)" yMax="(.+?)"', layout)
    lines = [picture(manifest).crop(tuple(map(float, box))) for box in boxes]
    page = Image.new("RGB", (900, 90 * len(lines)), lines[0].getpixel((0, 0))[:3])
    for row, line in enumerate(lines):
        page.paste(line.resize((line.width * 48 // line.height, 48), Image.BICUBIC), (20, 20 + 90 * row))
    return [line for line in read(page, segmentation=6).splitlines() if line.strip()]


def pixels(image):
    return np.asarray(image.convert("RGBA"), dtype=int)


def changed_outside(before, after, *regions):
    """How many pixels differ outside every region, each x, y, width, height."""
    assert before.size == after.size
    differs = (pixels(before) != pixels(after)).any(axis=2)
    for x, y, width, height in regions:
        differs[y : y + height, x : x + width] = False
    return int(differs.sum())
