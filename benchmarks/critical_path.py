"""Times a six-picture set against its critical path, with models that answer after fixed delays.

The first picture is painted and checked, then the other five together, so the path is two paintings and
two checks. Whatever the run takes beyond that is Veduta's own. Needs Pillow.
"""

import argparse
import base64
import functools
import io
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from http.server import ThreadingHTTPServer
from pathlib import Path
from typing import Any

from paintings import Mock, answer_with, grainy
from PIL import Image

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.probe import number_in

REQUEST = "A storyboard. " + " ".join(
    f"Panel {number}: a fox {doing}."
    for number, doing in enumerate(["wakes", "stretches", "hunts", "swims", "eats", "sleeps"], 1)
)


def opened(data_url: str) -> Image.Image:
    return Image.open(io.BytesIO(base64.b64decode(data_url.split(",")[1])))


def verdict(request: dict[str, Any]) -> bytes:
    """Yes to everything, except that the probe is answered truthfully."""
    *pictures, question = request["messages"][-1]["content"]
    probe = re.search(r"shows the number (\d+)", question["text"])
    holds = not probe or int(probe[1]) == number_in(opened(pictures[0]["image_url"]["url"]))
    message = {"role": "assistant", "content": "Yes." if holds else "No."}
    choice = {"index": 0, "message": message, "finish_reason": "stop"}
    return json.dumps({"id": "1", "created": 0, "model": "m", "choices": [choice]}).encode()


class Models(Mock):
    painting = b""
    paint_seconds = 0.0
    vision_seconds = 0.0

    def answer(self, body: bytes) -> bytes:
        paints = "/images/" in self.path
        due = time.monotonic() + (self.paint_seconds if paints else self.vision_seconds)
        answer = self.painting if paints else verdict(json.loads(body))
        time.sleep(max(0, due - time.monotonic()))
        return answer


class Server(ThreadingHTTPServer):
    request_queue_size = 128


def seconds_to_make(binary: str, port: int, size: str) -> float:
    model = f"compat:m@http://127.0.0.1:{port}/v1"
    options = ["--painter", model, "--vision", model, "--size", size, "--seed", "1", "--no-web", "--json"]
    with tempfile.TemporaryDirectory() as folder:
        env = {"PATH": os.environ["PATH"], "VEDUTA_HOME": folder, "VEDUTA_ENCODER": "none"}
        start = time.monotonic()
        done = subprocess.run([binary, "make", REQUEST, *options], cwd=folder, env=env, capture_output=True)
        seconds = time.monotonic() - start
    manifest = json.loads(done.stdout or "{}")
    if manifest.get("status") != "passed" or manifest["usage"]["paintings"] != 6:
        raise SystemExit(f"The run did not pass in six paintings:\n{(done.stdout + done.stderr).decode()}")
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=os.path.abspath, help="the veduta program, built for release")
    parser.add_argument("--paint-seconds", type=float, default=10)
    parser.add_argument("--vision-seconds", type=float, default=1)
    parser.add_argument("--size", default="1536x1024")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()

    Models.painting = answer_with(grainy(options.size))
    server = Server(("127.0.0.1", 0), Models)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    run = functools.partial(seconds_to_make, options.binary, server.server_port, options.size)
    print(f"with no delays: {run():.2f} s")

    Models.paint_seconds, Models.vision_seconds = options.paint_seconds, options.vision_seconds
    path = 2 * (options.paint_seconds + options.vision_seconds)
    taken = statistics.median(run() for _ in range(options.runs))
    print(f"critical path:  {path:.2f} s")
    print(f"median of {options.runs}:    {taken:.2f} s")
    print(f"ratio:          {taken / path:.3f}")


if __name__ == "__main__":
    main()
