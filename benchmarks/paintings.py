"""Made-up pictures that cost as much to encode as real ones."""

import base64
import io
import json

from PIL import Image


def grainy(size: str, grain: float = 0.15) -> Image.Image:
    """Clouds of colour under noise, at a size such as 1536x1024."""
    width, height = map(int, size.split("x"))
    clouds = [
        Image.effect_noise((24, 16), 60).resize((width, height), Image.Resampling.BICUBIC) for _ in "RGB"
    ]
    noise = Image.effect_noise((width, height), 40).convert("RGB")
    return Image.blend(Image.merge("RGB", clouds), noise, grain)


def answer_with(picture: Image.Image) -> bytes:
    """The body of an Images API reply."""
    file = io.BytesIO()
    picture.save(file, "PNG", compress_level=1)
    return json.dumps({"data": [{"b64_json": base64.b64encode(file.getvalue()).decode()}]}).encode()
