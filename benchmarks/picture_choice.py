"""How often the right library photo is chosen, with the picture encoder and without it.

    python benchmarks/picture_choice.py BINARY [--encoder MODEL_OR_FOLDER] [--home DIR]

The photos are Tux Paint's animals and food, less the cartoons. They are copied to scratch libraries as
JPEGs on white, with numbered names in seeded order and no metadata. A subject is one caption, and any
photo with that caption is right. A near relative is wrong, even "A little penguin." for "A penguin.".

uncaptioned  The library is all the photos and no text. `search_images` is given each caption.
decoys       Each subject has a page that shows its photo and four of other subjects, in seeded order and all
             under its caption, so chance is 20%. `search_images` is given each caption.
builtin      On the same pages, `make` is asked to compare a sample of the subjects, five at a time, with
             their pictures. The picture that it sets for each is counted.

The first result counts, and none counts as wrong. English uses every subject. Chinese uses a seeded sample,
with Tux Paint's translations as they are, though a few are mistaken (its lion is "an onion").
Each language is printed as one line of JSON as soon as it ends.

The encoder is downloaded into `--home` on first need, and embeddings are kept there, so name a folder to
make a second run quick. Needs Pillow, and Debian's tuxpaint-stamps-default and fonts-noto-cjk.
"""

import argparse
import io
import json
import re
import tempfile
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from random import Random
from typing import Any

from PIL import Image
from stepping import Veduta, batches, rate

STAMPS = Path("/usr/share/tuxpaint/stamps")
DECOYS = 4
QUERIES_PER_CALL = 30
SUBJECTS_PER_SHEET = 5
# A line that gives each page one fact, and a request for it.
WORDING = {
    "en": ("Shelf: {}", ", ", "Compare {} by shelf, with their pictures"),
    "zh": ("编号：{}", "、", "比较{}的编号，配上图片"),
}

# The photos that have each caption.
Subjects = dict[str, list[Path]]
# The photo that each file of a library is a copy of.
Originals = dict[str, Path]


def find_photos() -> list[Path]:
    files = sorted(file for folder in ("animals", "food") for file in (STAMPS / folder).rglob("*.png"))
    return [file for file in files if "cartoon" not in file.parts and file.with_suffix(".txt").exists()]


def find_subjects(photos: Sequence[Path], language: str) -> Subjects:
    subjects: Subjects = {}
    for photo in photos:
        english, *translations = photo.with_suffix(".txt").read_text(encoding="utf-8").splitlines()
        chinese = [line.partition("=")[2] for line in translations if line.startswith("zh_CN.utf8=")]
        for caption in [english] if language == "en" else chinese:
            subjects.setdefault(caption.strip(), []).append(photo)
    return subjects


def title(caption: str) -> str:
    return re.sub(r"^An? ", "", caption).rstrip(" .!。！")


@cache
def as_jpeg(photo: Path) -> bytes:
    picture, file = Image.open(photo).convert("RGBA"), io.BytesIO()
    ground = Image.new("RGB", picture.size, "white")
    ground.paste(picture, mask=picture)
    ground.save(file, "JPEG", quality=95, subsampling=0)
    return file.getvalue()


def copy(photo: Path, library: Path, originals: Originals) -> str:
    name = f"IMG_{len(originals):04}.jpg"
    library.mkdir(exist_ok=True)
    (library / name).write_bytes(as_jpeg(photo))
    originals[name] = photo
    return name


def write_uncaptioned(library: Path, photos: Sequence[Path], random: Random) -> Originals:
    originals: Originals = {}
    for photo in random.sample(photos, len(photos)):
        copy(photo, library, originals)
    return originals


def write_pages(
    library: Path, photos: Sequence[Path], subjects: Subjects, language: str, random: Random
) -> Originals:
    originals: Originals = {}
    for number, (caption, right) in enumerate(subjects.items(), 1):
        shown = [random.choice(right), *random.sample([one for one in photos if one not in right], DECOYS)]
        random.shuffle(shown)
        links = [f"![{caption}]({copy(photo, library, originals)})" for photo in shown]
        page = [f"# {title(caption)}", WORDING[language][0].format(number), *links]
        (library / f"page-{number}.md").write_text("\n\n".join(page) + "\n", encoding="utf-8")
    return originals


def files_of(veduta: Veduta, run: str) -> dict[str, str]:
    """The library file behind each picture id."""
    pictures = enumerate(veduta.events(run, "picture_added"), 1)
    return {f"i{number}": picture["origin"].get("location", "") for number, picture in pictures}


def search(veduta: Veduta, library: Path, captions: Sequence[str]) -> dict[str, list[str]]:
    """The files that `search_images` gives for each caption, best first."""
    found = {}
    # The first query has the library encoded, and the rest share its embeddings.
    for batch in [captions[:1], *batches(captions[1:], QUERIES_PER_CALL)]:
        run = veduta.start("Find the pictures", "--library", library)
        observation = veduta.step(run, "search_images", queries=batch)
        if "not compared by content" in observation:
            raise RuntimeError(observation)
        files = files_of(veduta, run)
        for caption, section in zip(batch, re.split(r"^## .*", observation, flags=re.M)[1:], strict=True):
            found[caption] = [files[image] for image in re.findall(r"^(i\d+):", section, flags=re.M)]
    return found


def make(veduta: Veduta, library: Path, captions: Sequence[str], language: str) -> dict[str, list[str]]:
    """The file that `builtin` sets for each caption, if any."""
    _, comma, request = WORDING[language]
    found: dict[str, list[str]] = {}
    for batch in batches(captions, SUBJECTS_PER_SHEET):
        names = comma.join(map(title, batch))
        options = ["--library", library, "--size", "900x600", "--json"]
        run = json.loads(veduta("make", request.format(names), *options))["run"]
        files = files_of(veduta, run)
        items = [item for carrier in veduta.events(run, "composed") for item in carrier["spec"]["items"]]
        shown = {item["subject"]: [files[item["image"]]] for item in items if item.get("image")}
        found |= {caption: shown.get(title(caption), []) for caption in batch}
    return found


def score(found: dict[str, list[str]], subjects: Subjects, originals: Originals) -> dict[str, Any]:
    photos = {caption: [originals[file] for file in files] for caption, files in found.items()}
    right = {caption: [photo in subjects[caption] for photo in photos[caption]] for caption in photos}
    wrong = [caption for caption in photos if photos[caption] and not right[caption][0]]
    return {
        "first_is_right": rate([any(marks[:1]) for marks in right.values()]),
        "right_in_first_three": rate([any(marks[:3]) for marks in right.values()]),
        "nothing_found": rate([not marks for marks in right.values()]),
        "wrong": {caption: photos[caption][0].stem for caption in wrong},
    }


def measure(options: argparse.Namespace, folder: Path, language: str) -> dict[str, Any]:
    random, photos = Random(options.seed), find_photos()
    subjects = find_subjects(photos, language)
    captions = random.sample(list(subjects), len(subjects))[: options.chinese if language == "zh" else None]
    loose, pages = folder / f"uncaptioned-{language}", folder / f"pages-{language}"
    in_loose = write_uncaptioned(loose, photos, random)
    in_pages = write_pages(pages, photos, subjects, language, random)
    home = str((options.home or folder / "home").resolve())
    figures: dict[str, Any] = {"language": language, "photos": len(photos)}
    for setting, encoder in [("with_encoder", options.encoder), ("without_encoder", "none")]:
        veduta = Veduta(options.binary, folder, home=home, encoder=encoder)
        figures[setting] = {
            "uncaptioned": score(search(veduta, loose, captions), subjects, in_loose),
            "decoys": score(search(veduta, pages, captions), subjects, in_pages),
            "builtin": score(make(veduta, pages, captions[: options.builtin], language), subjects, in_pages),
        }
    for part in figures["without_encoder"].values():
        # These are chance's mistakes, and would fill pages.
        del part["wrong"]
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--encoder", default="google/siglip-base-patch16-224", help="a model, or its folder")
    parser.add_argument("--home", type=Path, help="the store; a scratch one by default")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--chinese", type=int, default=50, help="how many subjects to search for in Chinese")
    parser.add_argument("--builtin", type=int, default=30, help="how many subjects to give to `make`")
    options = parser.parse_args()
    if Path(options.encoder).is_dir():
        options.encoder = str(Path(options.encoder).resolve())
    with tempfile.TemporaryDirectory() as scratch:
        for language in WORDING:
            print(json.dumps(measure(options, Path(scratch), language), ensure_ascii=False), flush=True)


if __name__ == "__main__":
    main()
