"""Times a painted A2 poster and a masked edit of a 48-megapixel photo, less the painter (Linux).

The painter is a mock on this machine, and the time that it takes to answer is subtracted. Each result is
checked. Needs Pillow, and Tesseract if painted text is to be looked for, as it is for a user who has it.
"""

import argparse
import email
import email.policy
import io
import json
import os
import statistics
import tempfile
import threading
import time
from collections.abc import Callable
from http.server import HTTPServer
from pathlib import Path
from typing import Any

from paintings import Mock, answer_with, grainy
from PIL import ExifTags, Image, ImageChops, ImageDraw
from processes import cost_of

POSTER = 'A poster of a lighthouse at dusk, with the title "Harbour Lights" and the line "12 to 14 June"'
A2 = (4961, 7016)


class Painter(Mock):
    """It paints clouds, and edits by tinting what the mask leaves open."""

    seconds = 0.0

    def painting(self, body: bytes) -> Image.Image:
        if self.path.endswith("/generations"):
            return grainy(json.loads(body)["size"])
        header = f"Content-Type: {self.headers['Content-Type']}\r\n\r\n".encode()
        form: Any = email.message_from_bytes(header + body, policy=email.policy.HTTP)
        files = [part for part in form.iter_parts() if part.get_filename()]
        source, mask = (Image.open(io.BytesIO(file.get_content())).convert("RGBA") for file in files)
        tinted = Image.blend(source, Image.new("RGBA", source.size, "red"), 0.5)
        return Image.composite(source, tinted, mask.getchannel("A")).convert("RGB")

    def answer(self, body: bytes) -> bytes:
        start = time.perf_counter()
        answer = answer_with(self.painting(body))
        Painter.seconds += time.perf_counter() - start
        return answer


Work = tuple[list[str], Callable[[Image.Image], bool]]


def poster(_folder: Path) -> Work:
    return ["make", POSTER, "--size", "A2"], lambda made: made.size == A2


def masked_edit(folder: Path) -> Work:
    """The photo has a camera's tags, so it cannot be stored as it came."""
    photo, tags = grainy("8000x6000", grain=0.08), Image.Exif()
    tags[ExifTags.Base.Model] = "A phone"
    photo.save(folder / "photo.jpg", quality=92, exif=tags)
    mask, hole = Image.new("L", photo.size), (3000, 2000, 4800, 4200)
    ImageDraw.Draw(mask).ellipse(hole, fill=255)
    mask.save(folder / "mask.png")

    def is_right(made: Image.Image) -> bool:
        # Two JPEG decoders may differ by a few levels.
        apart = ImageChops.difference(made.convert("RGB"), Image.open(folder / "photo.jpg")).convert("L")
        changed = apart.point(lambda level: 255 * (level > 8)).getbbox()
        return changed is not None and all(abs(a - b) < 20 for a, b in zip(changed, hole, strict=True))

    return ["edit", str(folder / "photo.jpg"), "make it red", "--mask", str(folder / "mask.png")], is_right


def measure(command: list[str], is_right: Callable[[Image.Image], bool]) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        Painter.seconds = 0.0
        cost = cost_of([*command, "-o", "out"], folder)
        made = Path(folder, "out", "1.png")
        if not is_right(Image.open(made)):
            raise SystemExit(f"{' '.join(command)} gave the wrong picture")
        return cost._replace(seconds=cost.seconds - Painter.seconds)._asdict() | {
            "png_megabytes": made.stat().st_size / 1e6
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=os.path.abspath, help="the veduta program, built for release")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    server = HTTPServer(("127.0.0.1", 0), Painter)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    painter = ["--painter", f"compat:gpt-image-2@http://127.0.0.1:{server.server_port}/v1"]
    for work in (poster, masked_edit):
        with tempfile.TemporaryDirectory() as folder:
            arguments, is_right = work(Path(folder))
            runs = [measure([options.binary, *arguments, *painter], is_right) for _ in range(options.runs)]
        medians = {name: round(statistics.median(run[name] for run in runs), 2) for name in runs[0]}
        print(work.__name__, json.dumps(medians), flush=True)


if __name__ == "__main__":
    main()
