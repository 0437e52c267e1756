"""Seeded flyers and tables, each with one change to make."""

import random
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from rewording.grounds import GROUNDS, Colour, colour

# Debian's packages. Veduta never sees these fonts, so it has to find the nearest of its own.
FONTS = {
    "practice": {
        "fonts-liberation2": [
            "LiberationSans-Regular.ttf",
            "LiberationSans-Bold.ttf",
            "LiberationSerif-Regular.ttf",
            "LiberationSerif-BoldItalic.ttf",
        ],
        "fonts-lato": ["Lato-Light.ttf", "Lato-Regular.ttf", "Lato-Black.ttf"],
        "fonts-open-sans": ["OpenSans-CondBold.ttf", "OpenSans-Italic.ttf"],
        "fonts-firacode": ["FiraCode-Regular.ttf"],
        "fonts-quicksand": ["Quicksand-Bold.ttf"],
        "fonts-roboto-slab": ["RobotoSlab-Bold.otf"],
        "fonts-wqy-microhei": ["wqy-microhei.ttc"],
        "fonts-arphic-uming": ["uming.ttc"],
    },
    "held-out": {
        "fonts-crosextra-carlito": ["Carlito-Regular.ttf", "Carlito-Bold.ttf"],
        "fonts-crosextra-caladea": ["Caladea-Regular.ttf", "Caladea-Italic.ttf"],
        "fonts-cabin": ["Cabin-SemiBold.otf"],
        "fonts-cantarell": ["Cantarell-Regular.otf", "Cantarell-ExtraBold.otf"],
        "fonts-clear-sans": ["ClearSans-Medium.ttf"],
        "fonts-karla": ["Karla-Regular.otf"],
        "fonts-league-spartan": ["LeagueSpartan-Bold.otf"],
        "fonts-go": ["Go-Regular.ttf", "Go-Mono.ttf"],
        "fonts-sil-charis": ["CharisSIL-Bold.ttf"],
        "fonts-wqy-zenhei": ["wqy-zenhei.ttc"],
        "fonts-arphic-ukai": ["ukai.ttc"],
    },
}
MONTHS = ["January", "March", "April", "June", "July", "September", "October", "December"]
NAMES = ["Anna Berg", "Luis Ortega", "Priya Nair", "Tom Walsh", "Mei Chen", "Omar Haddad"]
TITLES = ["Summer Fair", "Jazz Night", "BOOK SALE", "Open Studio", "YOGA WEEKEND", "Harvest Market"]
GOODS = ["Espresso", "Flat white", "Green tea", "Croissant", "Bagel", "Soup", "Salad", "Brownie", "Lemonade"]
CHINESE = {
    "names": ["王小明", "李华", "张伟", "陈静", "刘洋"],
    "titles": ["春季读书会", "新茶上市", "周末音乐节", "开业大酬宾", "亲子运动会"],
    "goods": ["拿铁", "绿茶", "面包", "蛋糕", "果汁", "沙拉", "牛肉面", "饺子", "豆浆"],
}


@dataclass(frozen=True)
class Line:
    text: str
    place: tuple[float, float]
    anchor: str
    font: ImageFont.FreeTypeFont
    ink: Colour

    def box(self) -> tuple[float, float, float, float]:
        left, top, right, bottom = self.font.getbbox(self.text, anchor=self.anchor)
        return left + self.place[0], top + self.place[1], right + self.place[0], bottom + self.place[1]


@dataclass(frozen=True)
class Case:
    blank: Image.Image
    lines: list[Line]
    at: int
    old: str
    new: str
    is_chinese: bool
    # Of its JPEG file, if it is one.
    quality: int | None = None

    def changed(self) -> Line:
        return replace(self.lines[self.at], text=self.lines[self.at].text.replace(self.old, self.new))

    def drawn(self, is_changed: bool = False) -> Image.Image:
        picture = self.blank.copy()
        for at, own in enumerate(self.lines):
            line = self.changed() if is_changed and at == self.at else own
            ImageDraw.Draw(picture).text(line.place, line.text, line.ink, line.font, line.anchor)
        return picture

    def request(self) -> str:
        if self.is_chinese:
            return f"把“{self.old}”改成“{self.new}”，其他不变"
        return f'Change "{self.old}" to "{self.new}" and nothing else'


class Studio:
    def __init__(self, folder: Path, split: str, seed: int) -> None:
        self.rng, self.seed = random.Random(f"{split} {seed}"), seed
        self.is_chinese, self.is_dark = seed % 4 == 3, self.rng.random() < 0.4
        names = [name for names in FONTS[split].values() for name in names]
        self.files = [next(folder.rglob(name)) for name in names if name.endswith(".ttc") == self.is_chinese]
        self.ground = self.rng.choice(GROUNDS[split])

    def paper(self) -> Colour:
        return colour(self.rng, (0.06, 0.24) if self.is_dark else (0.82, 0.98))

    def ink(self) -> Colour:
        return colour(self.rng, (0.75, 1.0) if self.is_dark else (0.0, 0.26))

    def blank(self, size: tuple[int, int]) -> Image.Image:
        return self.ground(size, self.paper(), self.paper(), self.seed)

    def two(self, choices: list[str]) -> tuple[str, str]:
        old, new = self.rng.sample(choices, 2)
        return old, new

    def wording(self) -> list[tuple[str, tuple[str, str]]]:
        """Each line's frame, with the words that it has and might have."""
        prices = [str(self.rng.randint(5, 10 ** self.rng.randint(1, 3) + 9)) for _ in range(9)]
        days = [(self.rng.randint(0, 7), self.rng.randint(1, 28)) for _ in range(9)]
        phones = [f"{self.rng.randint(200, 999)}-{self.rng.randint(1000, 9999)}" for _ in range(2)]
        if self.is_chinese:
            return [
                ("{}", self.two(CHINESE["titles"])),
                ("时间：{} 下午两点", self.two(sorted({f"{month + 1}月{day}日" for month, day in days}))),
                (
                    self.rng.choice(["{}", "每位{}，儿童免费"]),
                    self.two(sorted({f"{price}元" for price in prices})),
                ),
                ("主讲人：{}", self.two(CHINESE["names"])),
                ("电话 {}", self.two(phones)),
            ]
        return [
            ("{}", self.two([title for title in TITLES if title.isupper() == (self.seed % 3 == 0)])),
            (
                self.rng.choice(["Saturday, {}", "{} at the Town Hall"]),
                self.two(sorted({f"{MONTHS[month]} {day}" for month, day in days})),
            ),
            (
                self.rng.choice(["{}", "Only {}", "Tickets {} per person"]),
                self.two(sorted({f"${price}" for price in prices})),
            ),
            ("Hosted by {}", self.two(NAMES)),
            ("Call {} to book", self.two(phones)),
        ]

    def flyer(self) -> Case:
        rng = self.rng
        width = rng.randint(700, 1500)
        height = round(width * rng.choice([0.75, 1, 1.4]))
        blank, wording, lines = self.blank((width, height)), self.wording(), []
        x, anchor = rng.choice([(0.08, "ls"), (0.5, "ms"), (0.5, "ms"), (0.92, "rs")])
        heading, body = rng.choice(self.files), rng.choice(self.files)
        ImageDraw.Draw(blank).rectangle((0, 0, width, 0.04 * height), fill=self.ink())
        for row, ((frame, (old, _)), size) in enumerate(
            zip(wording, (0.085, 0.04, 0.055, 0.032, 0.022), strict=True)
        ):
            font = ImageFont.truetype(
                heading if row in (0, 2) else body, round(size * width * rng.uniform(0.85, 1.1))
            )
            lines.append(
                Line(frame.format(old), (x * width, height * (0.22 + 0.17 * row)), anchor, font, self.ink())
            )
        at = rng.randrange(len(lines))
        case = Case(blank, lines, at, *wording[at][1], self.is_chinese)
        if rng.random() < 0.4:
            # The price stands on a button, which has room for either.
            boxes = [
                lines[2].box(),
                replace(case, at=2, old=wording[2][1][0], new=wording[2][1][1]).changed().box(),
            ]
            margin = lines[2].font.size * 0.5
            button = [
                pick(box[side] for box in boxes) + way * margin
                for side, (pick, way) in enumerate([(min, -1), (min, -1), (max, 1), (max, 1)])
            ]
            ImageDraw.Draw(blank).rounded_rectangle(button, margin, fill=lines[2].ink)
            lines[2] = replace(lines[2], ink=self.paper())
        return case

    def table(self) -> Case:
        rng = self.rng
        size, rows = rng.randint(15, 30), rng.randint(4, 9)
        font, pitch, cell, ink = (
            ImageFont.truetype(rng.choice(self.files), size),
            2.1 * size,
            8 * size,
            self.ink(),
        )
        blank = self.blank((4 * cell + 80, round(pitch * (rows + 1)) + 80))
        pen, style = ImageDraw.Draw(blank), rng.choice(["grid", "rules", "stripes"])
        inset, anchor = rng.choice(
            [(cell - size / 2, "rm"), (cell - size / 2, "rm"), (cell / 2, "mm"), (size / 2, "lm")]
        )
        forms: list[Callable[[], str]] = [
            lambda: f"{rng.randint(3, 990)}",
            lambda: f"{rng.uniform(1, 60):.2f}",
            lambda: f"{rng.randint(900, 40_000):,}",
        ]
        heads = ["品名", "数量", "单价", "金额"] if self.is_chinese else ["Item", "Sold", "Price", "Takings"]
        names = rng.sample(CHINESE["goods"] if self.is_chinese else GOODS, rows)
        stripe, lines = self.paper(), []
        for row, texts in enumerate([heads, *([name, *(form() for form in forms)] for name in names)]):
            top = 40 + row * pitch
            if style == "stripes" and row % 2:
                pen.rectangle((40, top, 40 + 4 * cell, top + pitch), fill=stripe)
            if style == "rules":
                pen.line((40, top + pitch, 40 + 4 * cell, top + pitch), fill=ink)
            for column, text in enumerate(texts):
                left = 40 + column * cell
                if style == "grid":
                    pen.rectangle((left, top, left + cell, top + pitch), outline=ink)
                x, own = (inset, anchor) if column else (size / 2, "lm")
                lines.append(Line(text, (left + x, top + pitch / 2), own, font, ink))
        texts = [line.text for line in lines]
        at = rng.choice([at for at in range(5, len(lines)) if at % 4 and texts.count(texts[at]) == 1])
        new = next(new for new in iter(forms[at % 4 - 1], None) if new != texts[at])
        return Case(blank, lines, at, texts[at], new, self.is_chinese)


def case(folder: Path, split: str, seed: int) -> Case:
    studio = Studio(folder, split, seed)
    made = studio.table() if seed % 5 < 2 else studio.flyer()
    return replace(made, quality=studio.rng.randint(70, 92) if studio.rng.random() < 0.4 else None)
