import base64
import io
from pathlib import Path
from typing import IO

from PIL import Image, ImageOps


def open_picture(source: Path | IO[bytes]) -> Image.Image:
    """Upright, and on white where it was transparent."""
    with Image.open(source) as stored:
        upright = ImageOps.exif_transpose(stored)
    # Pillow would clip sixteen bits of grey to white.
    upright = (
        upright.convert("I").point(lambda level: level / 257) if upright.mode.startswith("I") else upright
    ).convert("RGBA")
    return Image.alpha_composite(Image.new("RGBA", upright.size, "white"), upright).convert("RGB")


def from_base64(digits: str) -> Image.Image:
    return open_picture(io.BytesIO(base64.b64decode(digits)))


def to_base64(picture: Image.Image) -> str:
    file = io.BytesIO()
    picture.save(file, "PNG", compress_level=1)
    return base64.b64encode(file.getvalue()).decode()
