"""Usage, from `benchmarks/`: python -m rewording VEDUTA FONTS [--split held-out] [--count 100] [--keep DIR]

FONTS is a folder for the fonts, which are fetched with `apt-get download` and not installed.
"""

import argparse
import io
import json
import os
import statistics
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from rewording.cases import FONTS, Case, case


def fetch_fonts(folder: Path, split: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for package in (package for package in FONTS[split] if not (folder / package).exists()):
        subprocess.run(["apt-get", "download", "-qq", package], cwd=folder, check=True)
        subprocess.run(["dpkg", "-x", next(folder.glob(f"{package}_*.deb")), folder / package], check=True)


def line_box(own: Case) -> tuple[int, int, int, int]:
    """The line before and after, as its own font would set it, with a third of an em around."""
    old, new, margin = own.lines[own.at].box(), own.changed().box(), own.changed().font.size / 3 + 3
    # Another font is a little wider or narrower.
    slack = margin + 0.1 * (new[2] - new[0])
    sides = (
        min(old[0], new[0]) - slack,
        min(old[1], new[1]) - margin,
        max(old[2], new[2]) + slack,
        max(old[3], new[3]) + margin,
    )
    left, top, right, bottom = (max(0, round(side)) for side in sides)
    return left, top, min(right, own.blank.width), min(bottom, own.blank.height)


def readings(picture: Image.Image, own: Case) -> Iterator[str]:
    """The line, less the ground that it was drawn on, at several sizes."""
    box = line_box(own)
    seen, ground = (np.asarray(image.convert("L").crop(box), dtype=int) for image in (picture, own.blank))
    strip = ImageOps.invert(ImageOps.autocontrast(Image.fromarray(abs(seen - ground).astype("uint8"))))
    for height, mode in ((48, "7"), (36, "7"), (64, "13"), (80, "7"), (28, "13")):
        file = io.BytesIO()
        ImageOps.expand(strip.resize((strip.width * height // strip.height, height)), 8, "white").save(
            file, "PNG"
        )
        for language in ("chi_sim", "eng") if own.is_chinese else ("eng",):
            command = ["tesseract", "stdin", "stdout", "--psm", mode, "-l", language]
            yield subprocess.run(
                command, input=file.getvalue(), capture_output=True, check=True
            ).stdout.decode()


def reads_right(picture: Image.Image, own: Case) -> bool:
    def plain(text: str) -> str:
        return "".join(c for c in text if c.isalnum() or c in "$.")

    wanted, gone = plain(own.changed().text), plain(own.old)
    before, _, after = wanted.partition(plain(own.new))
    # The words that were not touched may be misread, but those next to the new ones must be there.
    near = before[-1:] + plain(own.new) + after[:1]
    texts = (plain(text).strip(".") for text in readings(picture, own))
    return any(
        text == wanted
        or (len(text) == len(wanted) > len(near) and near in text and (gone in near or gone not in text))
        for text in texts
    )


def attempt(program: str, own: Case, folder: Path) -> tuple[str, float, int]:
    """The outcome, the seconds taken, and how many pixels changed outside the line."""
    source = folder / ("before.jpg" if own.quality else "before.png")
    own.drawn().save(source, quality=own.quality)
    command = [
        program,
        "edit",
        str(source),
        own.request(),
        "--no-web",
        "--painter",
        "none",
        "--vision",
        "none",
        "--json",
        "-o",
        str(folder / "out"),
    ]
    started = time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    seconds = time.perf_counter() - started
    images = json.loads(done.stdout)["images"]
    if not images:
        return "asked", seconds, 0
    result = Image.open(images[0]["path"]).convert("RGB")
    # JPEG decoders differ by a level or two, so a JPEG is compared with Veduta's own decoding of it.
    if own.quality:
        undo = [program, "revise", "last", "undo", "-o", str(folder / "undone")]
        subprocess.run(undo, capture_output=True, check=True)
    before = np.asarray(
        Image.open(folder / "undone/1.png" if own.quality else source).convert("RGB"), dtype=int
    )
    assert abs(before - np.asarray(Image.open(source).convert("RGB"))).mean() < 1
    differs = (before != np.asarray(result)).any(axis=2)
    left, top, right, bottom = line_box(own)
    differs[top:bottom, left:right] = False
    verdict = ("right" if reads_right(result, own) else "wrong") + (
        "" if done.returncode == 0 else ", flagged"
    )
    return verdict, seconds, int(differs.sum())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program")
    parser.add_argument("fonts", type=Path)
    parser.add_argument("--split", choices=FONTS, default="practice")
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--keep", type=Path, help="a folder for each case's pictures")
    options = parser.parse_args()
    fetch_fonts(options.fonts, options.split)
    outcomes, times, strays = Counter[str](), [], 0
    with tempfile.TemporaryDirectory() as scratch:
        os.environ |= {"VEDUTA_HOME": f"{scratch}/home", "OMP_THREAD_LIMIT": "1"}
        for seed in range(options.first, options.first + options.count):
            own, folder = (
                case(options.fonts, options.split, seed),
                (options.keep or Path(scratch)) / str(seed),
            )
            folder.mkdir(parents=True)
            outcome, seconds, elsewhere = attempt(options.program, own, folder)
            outcomes[outcome] += 1
            times.append(seconds)
            strays += elsewhere > 0
            if outcome != "right" or elsewhere or seconds >= 2:
                print(
                    f"{seed}: {outcome}, {elsewhere} pixels elsewhere, {seconds:.2f} s: {own.request()}",
                    flush=True,
                )
    print(f"{dict(outcomes)}; {strays} changed pixels elsewhere")
    print(f"median {statistics.median(times):.2f} s, slowest {max(times):.2f} s")


main()
