"""An OpenAI-style painter of coloured discs, with the bad habits of real image models."""

import base64
import io
import re
from dataclasses import dataclass, field

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from support.server import Reply

COLOURS = {
    "red": (220, 30, 30),
    "green": (30, 170, 50),
    "blue": (30, 60, 220),
    "yellow": (240, 220, 20),
    "purple": (150, 30, 190),
    "cyan": (20, 210, 220),
}
SIZES = ["128x128", "256x256", "384x256", "256x384", "512x384", "768x512", "512x768"]


def colours_in(text):
    return re.findall(rf"\b({'|'.join(COLOURS)})\b", text.lower())


def colours_of(picture):
    """The colours that fill a patch of the picture."""
    seen = np.asarray(picture.convert("RGB").resize((128, 128), Image.NEAREST), dtype=int)
    return {name for name, rgb in COLOURS.items() if (abs(seen - rgb).max(axis=2) < 35).sum() >= 16}


def decode(data):
    return Image.open(io.BytesIO(data))


def encode(picture, kind="PNG"):
    file = io.BytesIO()
    picture.save(file, kind, compress_level=1)
    return file.getvalue()


def ground(size, seed=0):
    """Soft clouds, which give an alignment something to hold on to."""
    shades = np.random.default_rng(seed).integers(110, 215, (12, 16, 1)) + np.array([8, 0, -8])
    return Image.fromarray(shades.astype("uint8")).resize(size, Image.BICUBIC)


def with_discs(picture, colours):
    """Each colour has its own place."""
    picture = picture.convert("RGB")
    for colour in colours:
        row, column = divmod(list(COLOURS).index(colour), 3)
        centre = (picture.width * (1 + column) / 4, picture.height * (0.45 + row * 0.3))
        ImageDraw.Draw(picture).circle(centre, min(picture.size) / 11, fill=COLOURS[colour])
    return picture


def with_words(picture, lines, top=0.04):
    picture, height = picture.convert("RGB"), picture.height // 11
    pen, font = ImageDraw.Draw(picture), ImageFont.load_default(height)
    for row, line in enumerate(lines):
        y = picture.height * top + row * height * 1.6
        pen.rectangle((0, y, picture.width, y + height * 1.6), fill="white")
        pen.text((height, y + height * 0.2), line, font=font, fill="black")
    return picture


def garbled(text):
    return re.sub(r"(\w\w)(\w)(\w)", r"\1\3", text, count=1)


@dataclass
class Order:
    prompt: str
    size: tuple
    seed: int
    background: str | None
    images: list
    mask: Image.Image | None


@dataclass
class Painter:
    """What it paints follows from the request alone, unless `script` or `before` says otherwise."""

    # Left out, unless the prompt asks for a repair.
    drops: tuple = ()
    garbles: bool = False
    # Painted though nobody asked.
    scribbles: tuple = ()
    shift: tuple = (0, 0)
    zoom: float = 1.0
    tint: tuple = (0, 0, 0)
    # Changes every pixel a little, whatever the mask says.
    repaints: bool = False
    most_images: int = 3
    # Answers in turn, the last for ever: a picture, a file's bytes, or the colours to paint.
    script: list = field(default_factory=list)
    # Hears each order first. What it returns, if anything, is the reply.
    before: object = None
    orders: list = field(default_factory=list)

    def __call__(self, request):
        if request.path == "/v1/images/generations":
            fields, files = request.json, []
        elif request.path == "/v1/images/edits":
            parts = request.parts
            fields = {name: data.decode() for name, file, _, data in parts if not file}
            files = [(name, decode(data)) for name, file, _, data in parts if file]
        else:
            return Reply(status=404)
        order = Order(
            prompt=fields["prompt"],
            size=tuple(map(int, fields["size"].split("x"))),
            seed=int(fields["seed"]),
            background=fields.get("background"),
            images=[picture for name, picture in files if name.startswith("image")],
            mask=dict(files).get("mask"),
        )
        if objection := self.objection(order):
            return Reply({"error": {"message": objection}}, status=400)
        self.orders.append(order)
        scripted = self.script[min(len(self.orders), len(self.script)) - 1] if self.script else None
        if self.before and (reply := self.before(order)) is not None:
            return reply
        if isinstance(scripted, list):
            scripted = with_discs(ground(order.size), scripted)
        painting = scripted or self.spoil(self.paint(order), order.seed)
        data = painting if isinstance(painting, bytes) else encode(painting)
        usage = {"input_tokens": 50, "output_tokens": 1000}
        return {"data": [{"b64_json": base64.b64encode(data).decode()}], "usage": usage}

    def objection(self, order):
        if "{}x{}".format(*order.size) not in SIZES:
            return "unsupported dimensions"
        if len(order.images) > self.most_images:
            return "too many pictures"
        if order.mask and (order.mask.size != order.images[0].size or order.mask.mode != "RGBA"):
            return "the hole must be transparent, in a picture as large as the first"
        return None

    def paint(self, order):
        colours = colours_in(order.prompt)
        if order.mask:
            picture = order.images[0].convert("RGB")
            left, top, right, bottom = order.mask.getchannel("A").point(lambda alpha: alpha < 128).getbbox()
            across, down = (right - left) / 4, (bottom - top) / 4
            if colours:
                patch = (left + across, top + down, right - across - 1, bottom - down - 1)
                ImageDraw.Draw(picture).rectangle(patch, fill=COLOURS[colours[-1]])
            return picture
        is_edit = order.images and not re.search("Image 1: (?!the picture to edit)", order.prompt)
        if not re.search("mend only|special care", order.prompt):
            colours = [colour for colour in colours if colour not in self.drops]
        picture = with_discs(order.images[0] if is_edit else ground(order.size, order.seed), colours)
        wording = dict.fromkeys(re.findall('["“](.+?)["”]', order.prompt.split("(but now")[0]))
        picture = with_words(picture, [garbled(line) if self.garbles else line for line in wording])
        return with_words(picture, self.scribbles, top=0.45)

    def spoil(self, picture, seed):
        if self.zoom != 1 or any(self.shift):
            x, y = (
                side / 2 - (side / 2 + shift) / self.zoom
                for side, shift in zip(picture.size, self.shift, strict=True)
            )
            matrix = (1 / self.zoom, 0, x, 0, 1 / self.zoom, y)
            picture = picture.transform(picture.size, Image.AFFINE, matrix, Image.BICUBIC, fillcolor="grey")
        values = np.asarray(picture, dtype=int) + self.tint
        if self.repaints:
            values += np.random.default_rng(seed).choice([-3, 3], values.shape)
        return Image.fromarray(values.clip(0, 255).astype("uint8"))
