"""Made-up pictures that cost as much to encode as real ones, and the server that answers with them."""

import base64
import io
import json
from http.server import BaseHTTPRequestHandler
from typing import Any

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


class Mock(BaseHTTPRequestHandler):
    """Answers each POST with JSON, and logs nothing."""

    def answer(self, body: bytes) -> bytes:
        raise NotImplementedError

    def do_POST(self) -> None:
        answer = self.answer(self.rfile.read(int(self.headers["Content-Length"])))
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(answer)))
        self.end_headers()
        self.wfile.write(answer)

    def log_message(self, format: str, *args: Any) -> None:
        pass
