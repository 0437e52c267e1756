"""How often the checker catches a planted defect or typo, and how often it fails a good picture.

    python benchmarks/checker.py BINARY [--vision compat:MODEL@URL/v1]

Each picture goes through `plan` and `paint` in a slot with one checkpoint. A stand-in painter on loopback
hands it back, and the verdict is read from the run's events. Pictures are 512 pixels square and come in
seeded pairs under one checkpoint: one meets it, and the other has one defect.

probe    Whether the vision model passes the probe, under each `--seed` from 1 up. The parts below that need
         the model run under the first seed that it passes, so they overstate a model that often fails it.
         If it passes none, they run under seed 1 and come out unchecked.
defects  Tux Paint's photos on a plain ground, with the wrong subject, colour, count or position.
typos    A phrase in one of four fonts, dark on light or light on dark, beside a photo and tilted by up to
         3 degrees. In English a letter is swapped, dropped, doubled or replaced; in Chinese a character
         gives way to a look-alike. Tesseract reads both languages, and the vision model reads English.

A hit is `fail` on a defective picture, a miss is `pass` on one, and a false alarm is `fail` on a good one.
Real painters' defects and lettering are harder than these. Without `--vision`, only Tesseract is measured.
Each part is printed as one line of JSON as soon as it ends.

Needs Pillow, and Debian's tuxpaint-stamps-default, tesseract-ocr, tesseract-ocr-chi-sim, fonts-dejavu-core
and fonts-noto-cjk.
"""

import argparse
import base64
import io
import json
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from random import Random
from typing import Any

from PIL import Image, ImageDraw, ImageFont, ImageOps
from stepping import Veduta, batches, rate

SIDE = 512
# Slots are checked at the same time, and a server on a CPU must answer the last before its request times out.
SLOTS_PER_RUN = 12
STAMPS = Path("/usr/share/tuxpaint/stamps")
PHOTOS = {
    "avocado": "food/fruit/avocado.png",
    "camel": "animals/mammals/camel/camel.png",
    "cow": "animals/mammals/bovines/cow.png",
    "dog": "animals/mammals/dogs/dog.png",
    "duck": "animals/birds/duck.png",
    "elephant": "animals/mammals/elephant.png",
    "frog": "animals/amphibians/frog.png",
    "giraffe": "animals/mammals/giraffe.png",
    "horse": "animals/mammals/equines/horse.png",
    "lemon": "food/fruit/lemon.png",
    "owl": "animals/birds/owl.png",
    "penguin": "animals/birds/penguin.png",
    "pig": "animals/mammals/pig.png",
    "rabbit": "animals/mammals/rodents/rabbit.png",
}
COLOURS = {"red": "#d81e1e", "green": "#1ea032", "blue": "#1e50dc", "yellow": "#f0d214", "purple": "#8c28c8"}
NUMBERS = {2: "two", 3: "three", 4: "four", 5: "five"}
LIGHT = ["#ffffff", "#f4efe2", "#e6eef5", "#ececec"]
DARK = ["#14213d", "#3d1420", "#12332a", "#222222"]
FONTS = {
    "en": ["DejaVuSans.ttf", "DejaVuSans-Bold.ttf", "DejaVuSerif.ttf", "DejaVuSerif-Bold.ttf"],
    "zh": [f"Noto{face}CJK-{weight}.ttc" for face in ("Sans", "Serif") for weight in ("Regular", "Bold")],
}
SIMPLIFIED_CHINESE_FACE = 2
ENGLISH = [
    *("Grand Opening", "Fresh Bread Daily", "Summer Festival", "Happy Birthday", "Farmers Market"),
    *("Welcome Home", "Science Museum", "Morning Coffee", "Library Closed", "Winter Concert"),
    *("Garden Party", "Protect Wildlife", "Family Restaurant", "Mountain Railway", "Weekend Special"),
    *("Chocolate Factory", "Evening Classes", "National Gallery", "Organic Vegetables", "Annual Meeting"),
    *("Visitor Centre", "Autumn Harvest", "Swimming Lessons", "Wedding Invitation", "Ocean Adventure"),
    *("Private Property", "Community Theatre", "Breakfast Menu", "Emergency Exit", "Beautiful Morning"),
]
# Each phrase, then the same with a look-alike character.
CHINESE = [
    *("欢迎光临 欢迎光监", "生日快乐 生目快乐", "新年大吉 新年太吉", "开业大吉 开亚大吉"),
    *("保护动物 保户动物", "新鲜水果 新鲜永果", "科学博物馆 科学搏物馆", "周末特价 周未特价"),
    *("冬季音乐会 冬李音乐会", "图书馆闭馆 图书馆闲馆", "安全出口 安金出口", "早餐菜单 旱餐菜单"),
    *("中秋团圆 中秋团园", "有机蔬菜 有机疏菜", "游客中心 游容中心", "海洋世界 海详世界"),
    *("节约用水 节钓用水", "禁止吸烟 禁正吸烟", "天天向上 天夭向上", "春暖花开 春暧花开"),
    *("家常小炒 家常小抄", "免费入场 兔费入场", "请勿拍照 请勿柏照", "健康生活 建康生活"),
    *("手工面包 手土面包", "城市公园 诚市公园", "热烈欢迎 热列欢迎", "今日休息 今日体息"),
    *("绿色出行 缘色出行", "读书之夜 续书之夜"),
]


@dataclass
class Case:
    kind: str
    checkpoint: str
    picture: Image.Image
    defective: bool


# A checkpoint, a picture that meets it, and one that does not.
Pair = tuple[str, Image.Image, Image.Image]


def photo(name: str) -> Image.Image:
    return Image.open(STAMPS / PHOTOS[name]).convert("RGBA")


def scene(ground: str, size: int, placed: Sequence[tuple[Image.Image, tuple[int, int]]]) -> Image.Image:
    """Each photo is fitted to a square of `size` around its point."""
    canvas = Image.new("RGB", (SIDE, SIDE), ground)
    for original, (x, y) in placed:
        fitted = ImageOps.contain(original, (size, size), Image.Resampling.LANCZOS)
        canvas.paste(fitted, (x - fitted.width // 2, y - fitted.height // 2), fitted)
    return canvas


def subject(random: Random, ground: str) -> Pair:
    names = random.sample(list(PHOTOS), 2)
    good, bad = (scene(ground, 360, [(photo(name), (256, 256))]) for name in names)
    return f"The picture shows {'an' if names[0][0] in 'aeiou' else 'a'} {names[0]}", good, bad


def colour(random: Random, ground: str) -> Pair:
    name, colours = random.choice(list(PHOTOS)), random.sample(list(COLOURS), 2)

    def dyed(dye: str) -> Image.Image:
        grey = ImageOps.equalize(photo(name).convert("L"), photo(name).getchannel("A"))
        picture = ImageOps.colorize(grey, "black", "white", COLOURS[dye], blackpoint=0, midpoint=128)
        picture = Image.blend(picture, Image.new("RGB", picture.size, COLOURS[dye]), 0.5)
        picture.putalpha(photo(name).getchannel("A"))
        return scene(ground, 360, [(picture, (256, 256))])

    return f"The {name} is {colours[0]}", dyed(colours[0]), dyed(colours[1])


def count(random: Random, ground: str) -> Pair:
    name, wanted = random.choice(list(PHOTOS)), random.choice(list(NUMBERS))
    points = random.sample([(x, y) for x in (90, 256, 422) for y in (150, 362)], 6)
    good, bad = (
        scene(ground, 150, [(photo(name), point) for point in points[:shown]])
        for shown in (wanted, wanted + random.choice([-1, 1]))
    )
    return f"There are exactly {NUMBERS[wanted]} {name}s", good, bad


def position(random: Random, ground: str) -> Pair:
    names = random.sample(list(PHOTOS), 2)
    relation, points = random.choice(
        [("to the left of", [(130, 256), (382, 256)]), ("above", [(256, 130), (256, 382)])]
    )
    good, bad = (
        scene(ground, 220, list(zip(map(photo, order), points, strict=True)))
        for order in (names, names[::-1])
    )
    return f"The {names[0]} is {relation} the {names[1]}", good, bad


def both(kind: str, pair: Pair) -> list[Case]:
    checkpoint, good, bad = pair
    return [Case(kind, checkpoint, good, False), Case(kind, checkpoint, bad, True)]


def defects(random: Random, pairs: int) -> list[Case]:
    kinds: list[Callable[[Random, str], Pair]] = [subject, colour, count, position]
    planters = [kinds[number % len(kinds)] for number in range(pairs)]
    return [case for plant in planters for case in both(plant.__name__, plant(random, random.choice(LIGHT)))]


def misspelt(random: Random, phrase: str) -> str:
    inner = [at for at in range(len(phrase) - 1) if all(map(str.islower, phrase[at : at + 2]))]
    at = random.choice([at for at in inner if phrase[at] != phrase[at + 1]])
    letter, following = phrase[at], phrase[at + 1]
    other = random.choice([other for other in "aceilnorsu" if other != letter])
    slips = [following + letter, following, letter * 2 + following, other + following]
    return phrase[:at] + random.choice(slips) + phrase[at + 2 :]


def signs(random: Random, language: str, right: str, wrong: str) -> Pair:
    ground, ink = random.sample([random.choice(LIGHT), random.choice(DARK)], 2)
    face = SIMPLIFIED_CHINESE_FACE if language == "zh" else 0
    font = ImageFont.truetype(random.choice(FONTS[language]), random.randint(36, 64), face)
    while max(font.getlength(right), font.getlength(wrong)) > SIDE * 0.9:
        font = font.font_variant(size=font.size - 2)
    name, tilt = random.choice(list(PHOTOS)), random.uniform(-3, 3)

    def sign(text: str) -> Image.Image:
        canvas = scene(ground, 260, [(photo(name), (256, 330))])
        ImageDraw.Draw(canvas).text((256, 100), text, ink, font, anchor="mm")
        return canvas.rotate(tilt, Image.Resampling.BICUBIC, fillcolor=ground)

    return f'The text reads "{right}"', sign(right), sign(wrong)


def typos(random: Random, language: str, pairs: int) -> list[Case]:
    if language == "zh":
        phrases = [entry.split() for entry in CHINESE]
    else:
        phrases = [[phrase, misspelt(random, phrase)] for phrase in ENGLISH]
    return [case for texts in phrases[:pairs] for case in both("typo", signs(random, language, *texts))]


class Painter(ThreadingHTTPServer):
    """An Images API that answers the prompt "case-3" with the picture of `cases[3]`."""

    request_queue_size = SLOTS_PER_RUN

    def __init__(self, cases: Sequence[Case]) -> None:
        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                prompt = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["prompt"]
                file = io.BytesIO()
                cases[int(prompt.partition("case-")[2].split()[0])].picture.save(file, "PNG")
                body = json.dumps({"data": [{"b64_json": base64.b64encode(file.getvalue()).decode()}]})
                self.send_response(200)
                self.send_header("Content-Type", "application/json")
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body.encode())

            def log_message(self, format: str, *args: object) -> None:
                pass

        super().__init__(("127.0.0.1", 0), Handler)
        self.spec = f"compat:prepared@http://127.0.0.1:{self.server_port}/v1"
        threading.Thread(target=self.serve_forever, daemon=True).start()


def paint(veduta: Veduta, cases: Sequence[Case], seed: int) -> str:
    """The run in which `cases` were painted and checked."""
    slots = {f"case-{number}": case for number, case in enumerate(cases)}
    with Painter(cases) as painter:
        options = ["--no-web", "--size", f"{SIDE}x{SIDE}", "--seed", seed, "--painter", painter.spec]
        run = veduta.start("Paint the prepared pictures", *options)
        plan = [{"id": slot, "goal": slot, "checkpoints": [case.checkpoint]} for slot, case in slots.items()]
        veduta.step(run, "plan", slots=plan)
        veduta.step(run, "paint", jobs=[{"slot": slot, "prompt": slot} for slot in slots])
        painter.shutdown()
    return run


def passes_probe(veduta: Veduta, seed: int) -> bool:
    """A model that fails the probe is asked nothing more."""
    run = paint(veduta, defects(Random(0), 1)[:1], seed)
    asked = [event["key"] for event in veduta.events(run, "charging") if event["role"] == "vision"]
    return any(":probe:" not in key for key in asked)


def rates(judged: Sequence[tuple[Case, str]]) -> dict[str, Any]:
    return {
        "hits": rate([verdict == "fail" for case, verdict in judged if case.defective]),
        "misses": rate([verdict == "pass" for case, verdict in judged if case.defective]),
        "false_alarms": rate([verdict == "fail" for case, verdict in judged if not case.defective]),
        "unchecked": rate([verdict == "unchecked" for _, verdict in judged]),
    }


def measure(veduta: Veduta, cases: Sequence[Case], seed: int, checker: str) -> dict[str, Any]:
    judged, errors = [], []
    for batch in batches(cases, SLOTS_PER_RUN):
        run = paint(veduta, batch, seed)
        drafts = {draft["job"]["slot"]: draft for draft in veduta.events(run, "drafted")}
        for number, case in enumerate(batch):
            checks = drafts[f"case-{number}"]["checks"]
            check = next(check for check in checks if check["text"] == case.checkpoint)
            if check.get("checker") != checker:
                raise RuntimeError(f"this was not checked by {checker}: {check}")
            judged.append((case, check["verdict"]))
            if check["verdict"] != ("fail" if case.defective else "pass"):
                errors.append({"defective": case.defective} | check)
    figures = rates(judged)
    if len(kinds := sorted({case.kind for case in cases})) > 1:
        figures["by_kind"] = {kind: rates([one for one in judged if one[0].kind == kind]) for kind in kinds}
    return figures | {"errors": errors}


def parts(options: argparse.Namespace, folder: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    veduta = Veduta(options.binary, folder)
    for language in FONTS:
        cases = typos(Random(options.seed), language, options.ocr_typos)
        yield f"typos_tesseract_{language}", measure(veduta, cases, 1, "ocr")
    if not options.vision:
        return
    veduta = Veduta(options.binary, folder, vision=options.vision, ocr="false")
    probes = {seed: passes_probe(veduta, seed) for seed in range(1, options.probes + 1)}
    passed = [seed for seed in probes if probes[seed]]
    seed = passed[0] if passed else 1
    yield "probe", {"passes": rate(list(probes.values())), "passed": passed, "seed_used": seed}
    yield "defects", measure(veduta, defects(Random(options.seed), options.defects), seed, "vision")
    cases = typos(Random(options.seed), "en", options.vision_typos)
    yield "typos_vision_en", measure(veduta, cases, seed, "vision")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--vision", metavar="SPEC", help="the vision model, as veduta takes it")
    parser.add_argument("--seed", type=int, default=0, help="for the pictures")
    parser.add_argument("--probes", type=int, default=10, help="how many seeds to try the probe under")
    parser.add_argument("--defects", type=int, default=30, help="pairs of pictures")
    parser.add_argument("--ocr-typos", type=int, default=30, help="pairs in each language, at most 30")
    parser.add_argument("--vision-typos", type=int, default=10, help="pairs, at most 30")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for part, figures in parts(options, Path(scratch)):
            print(json.dumps({"part": part} | figures, ensure_ascii=False), flush=True)


if __name__ == "__main__":
    main()
