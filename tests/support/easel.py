"""A small painter with OpenAI's Images API, whose answers a test can hold back."""

import base64
import io
import random
import threading
import time

from PIL import Image, ImageChops

from support.server import Reply

SIDE = 128
SIZE = f"{SIDE}x{SIDE}"
PRICE = 0.04
HOLE = (32, 32, 96, 96)


def until(condition):
    """Waits for a true value, and gives it."""
    deadline = time.monotonic() + 120
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.03)
    return value


def png(picture):
    file = io.BytesIO()
    picture.save(file, "PNG")
    return file.getvalue()


def opened(data):
    return Image.open(io.BytesIO(base64.b64decode(data) if isinstance(data, str) else data))


def pixels(data):
    return opened(data).convert("RGB").tobytes()


def data_url(data):
    return f"data:image/png;base64,{base64.b64encode(data).decode()}"


def scene(seed, side=SIDE):
    """Soft patches of colour, different for each seed."""
    patches = Image.frombytes("RGB", (8, 8), random.Random(seed).randbytes(8 * 8 * 3))
    return png(patches.resize((side, side), Image.Resampling.BICUBIC))


def mask():
    picture = Image.new("RGBA", (SIDE, SIDE), "black")
    picture.paste((0, 0, 0, 0), HOLE)
    return png(picture)


def assert_only_the_hole_changed(before, after):
    box = ImageChops.difference(opened(before).convert("RGB"), opened(after).convert("RGB")).getbbox()
    assert box, "nothing changed"
    assert HOLE[0] <= box[0] and HOLE[1] <= box[1] and box[2] <= HOLE[2] and box[3] <= HOLE[3], box


def rejection(status, code, message):
    return Reply({"error": {"message": message, "type": "invalid_request_error", "code": code}}, status)


def fields(request):
    if request.path.endswith("/generations"):
        return request.json
    return {name: value.decode() for name, file, _, value in request.parts if file is None}


def pictures(request):
    return [value for name, _, _, value in request.parts if name in ("image", "image[]")]


class Easel:
    def __init__(self, serve):
        self.gate = threading.Event()
        self.gate.set()
        self.delay = 0
        # An answer to give in place of a painting.
        self.fault = None
        # The requests that a provider would have billed.
        self.billed = []
        self.server = serve(self.respond)
        self.spec = f"compat:easel@{self.server.url}/v1"
        self.settings = f'[models."compat:easel"]\nsizes = ["{SIZE}"]\nimage_price = {PRICE}\n'

    def hold(self):
        self.gate.clear()

    def release(self):
        self.gate.set()

    def wait_for(self, paintings):
        until(lambda: len(self.billed) >= paintings)

    @property
    def prompts(self):
        return [fields(request)["prompt"] for request in self.billed]

    def respond(self, request):
        if request.path not in ("/v1/images/generations", "/v1/images/edits"):
            return rejection(404, "not_found", "Unknown address.")
        sent = fields(request)
        if not sent.get("prompt") or sent.get("size") != SIZE:
            return rejection(400, "invalid_value", f"Give a prompt, and paint at {SIZE}.")
        if isinstance(self.fault, Reply):
            return self.fault
        self.billed.append(request)
        self.gate.wait()
        time.sleep(self.delay)
        if self.fault:
            return self.fault
        painting = opened(scene(f"{sent['prompt']} {sent.get('seed')}"))
        if request.path.endswith("/edits"):
            # Like a real model, it keeps the scene but touches every pixel, mask or no mask.
            base = opened(pictures(request)[0]).convert("RGB").resize(painting.size)
            edited = base.point(lambda level: min(level + 3, 255))
            edited.paste(painting.crop(HOLE), HOLE)
            painting = edited
        return {"created": 0, "data": [{"b64_json": base64.b64encode(png(painting)).decode()}]}
