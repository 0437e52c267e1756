"""A painter and a vision model that run on loopback, cost nothing, and do as a test tells them."""

import base64
import contextlib
import email
import io
import json
import random
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from PIL import Image, ImageDraw
from support.probe import number_in


def landscape(size, seed):
    """Hills under a sky, different for each seed, so that a repaint shows."""
    chance = random.Random(seed)
    width, height = size
    sky = [tuple(chance.randint(low, low + 90) for _ in range(3)) for low in (70, 160)]
    fade = Image.linear_gradient("L").resize(size)
    picture = Image.composite(Image.new("RGB", size, sky[1]), Image.new("RGB", size, sky[0]), fade)
    pen = ImageDraw.Draw(picture)
    pen.circle((chance.uniform(0.2, 0.8) * width, 0.3 * height), height / 9, fill=(255, 240, 200))
    for depth in (0.55, 0.7, 0.85):
        ridge = [(width * step / 6, height * (depth + chance.uniform(-0.1, 0.1))) for step in range(7)]
        shade = tuple(int(part * (1.3 - depth)) for part in sky[0])
        pen.polygon([(0, height), *ridge, (width, height)], fill=shade)
    return picture


class StandIn(ThreadingHTTPServer):
    def __init__(self, port=0):
        super().__init__(("127.0.0.1", port), Handler)
        self.lock = threading.Lock()
        self.may_paint = threading.Event()
        self.was_asked = threading.Event()
        self.painted = 0
        self.reset()

    def reset(self):
        self.prompts = []
        # What the vision model will find wrong, one fault for each of the next claims.
        self.faults = []
        self.refused_word = None
        self.may_paint.set()
        self.was_asked.clear()

    @property
    def spec(self):
        return f"compat:stand-in@http://127.0.0.1:{self.server_port}/v1"

    def paint(self, fields):
        with self.lock:
            self.prompts.append(fields["prompt"])
            self.painted += 1
            seed = self.painted
        self.was_asked.set()
        self.may_paint.wait(60)
        size = re.fullmatch(r"(\d+)x(\d+)", fields.get("size", ""))
        file = io.BytesIO()
        landscape(tuple(map(int, size.groups())) if size else (768, 512), seed).save(file, "PNG")
        return {"data": [{"b64_json": base64.b64encode(file.getvalue()).decode()}]}

    def look(self, body):
        parts = body["messages"][-1]["content"]
        question = " ".join(part.get("text", "") for part in parts)
        if claimed := re.search(r"The picture shows the number (\d+)", question):
            address = next(part["image_url"]["url"] for part in parts if "image_url" in part)
            picture = Image.open(io.BytesIO(base64.b64decode(address.partition(",")[2])))
            answer = "yes" if int(claimed[1]) == number_in(picture) else "no"
        elif "Copy out all text" in question:
            answer = "NONE"
        else:
            with self.lock:
                answer = f"No. {self.faults.pop(0)}" if self.faults else "yes"
        message = {"role": "assistant", "content": answer}
        return {"choices": [{"message": message, "finish_reason": "stop"}], "usage": {}}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        status = 200
        if self.path.endswith("/chat/completions"):
            reply = self.server.look(json.loads(body))
        elif self.server.refused_word and self.server.refused_word in self.fields(body)["prompt"]:
            status, reply = 400, {"error": {"code": "moderation_blocked", "message": "Request rejected."}}
        else:
            reply = self.server.paint(self.fields(body))
        reply = json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        # A server that is shut down hangs up before its painting arrives.
        with contextlib.suppress(ConnectionError):
            self.wfile.write(reply)

    def fields(self, body):
        kind = self.headers["Content-Type"]
        if not kind.startswith("multipart/"):
            return json.loads(body)
        form = email.message_from_bytes(f"Content-Type: {kind}\r\n\r\n".encode() + body)
        return {
            part.get_param("name", header="Content-Disposition"): part.get_payload(decode=True).decode()
            for part in form.get_payload()
            if not part.get_filename()
        }

    def log_message(self, *_):
        pass
