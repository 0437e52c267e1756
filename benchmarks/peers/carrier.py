"""A 1536×1024 carrier with four photos, by a warm Veduta and a warm Chromium.

Each carrier has new photos, names and values. Both sides start from JPEG files and end with a PNG. Veduta's
`compose` also passes each value through the fact gate, checks the layout and writes a PDF.
"""

import base64
import io
import os
import shutil
import subprocess
from dataclasses import dataclass

from PIL import Image
from playwright.sync_api import sync_playwright

from peers import photos, programs
from peers.figures import Bench, Figure, require
from peers.library import title

WIDTH, HEIGHT = 1536, 1024
WARM_UP = 3
# Tesseract's threads spin when cores are few.
ONE_THREAD = os.environ | {"OMP_THREAD_LIMIT": "1"}
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
# The arrangement and sizes that Veduta's comparison layout chooses for these items.
PAGE = """<!doctype html><style>
body { margin: 56px 64px 0; background: #f6f5f1; color: #16213a; font: 28px sans-serif }
h1 { font-size: 58px; margin: 0 0 34px } h2 { font-size: 48px; margin: 0 0 12px } small { font-size: 14px }
main { display: grid; grid: 380px 380px / 1fr 1fr; gap: 20px }
section { display: flex; align-items: center; gap: 40px; padding: 28px; background: white;
          border: 1px solid #e4e2dc; border-radius: 10px }
img { width: 236px }
p { display: inline-block; width: 180px; margin: 10px 0; color: #566074 }
b { display: block; font: 46px sans-serif; color: #16213a }
p:nth-of-type(-n + 2) b { width: 156px; border-bottom: 8px solid #2060a0 }
</style><body>"""
SHOW = """html => {
    document.body.innerHTML = html;
    return Promise.all([...document.images].map(image => image.decode()));
}"""


@dataclass(frozen=True)
class Item:
    serial: int

    @property
    def name(self) -> str:
        return title(self.serial)

    @property
    def facts(self) -> dict[str, str]:
        return {
            "Height": f"{120 + self.serial} m",
            "Steps": str(431 + 3 * self.serial),
            "Built": str(1500 + self.serial),
        }


def items_of(number: int) -> list[Item]:
    return [Item(4 * number + position) for position in range(4)]


def heading(number: int) -> str:
    return f"Four towers near {items_of(number)[0].name}"


def check(name: str, pictures: dict[int, bytes], bench: Bench) -> None:
    """Every picture has its own four photos, and the last one's values can be read."""
    for number, png in pictures.items():
        picture = Image.open(io.BytesIO(png))
        require(picture.size == (WIDTH, HEIGHT), f"{name}'s carrier is {picture.size}")
        hues, saturation, _ = picture.convert("RGB").reduce(4).convert("HSV").split()
        counts = hues.histogram(mask=saturation.point(lambda level: 255 * (level > 100)))
        for item in items_of(number):
            centre = round(255 * photos.hue(item.serial % photos.SCENES))
            share = sum(counts[(centre + off) % 256] for off in range(-8, 9)) / sum(hues.histogram())
            require(share > 0.02, f"{name}'s carrier {number} lacks the photo of {item.name}")
    if bench.pictures:
        bench.pictures.mkdir(parents=True, exist_ok=True)
        (bench.pictures / f"{name.lower()}.png").write_bytes(png)
    command = ["tesseract", "stdin", "stdout", "--psm", "11"]
    read = subprocess.run(command, input=png, capture_output=True, check=True, env=ONE_THREAD).stdout.decode()
    for value in (value for item in items_of(number) for value in item.facts.values()):
        require(value.split()[0] in read, f"{value} cannot be read in {name}'s carrier")


def by_veduta(bench: Bench, numbers: range) -> tuple[float, float]:
    """CPU seconds in `compose`, and in the rest of each episode: taking in the photos, and finishing."""
    composing = rest = 0.0
    pictures = {}
    with programs.veduta(bench, "serve", "--port", 0, "--no-web") as server:
        environment = programs.Environment(server.line())
        for number in numbers:
            items = items_of(number)
            lines = [
                f"{item.name} {label}: {value}." for item in items for label, value in item.facts.items()
            ]
            inputs = [base64.b64encode(photos.photo(item.serial)).decode() for item in items]
            placed = [
                {
                    "subject": item.name,
                    "image": f"i{position}",
                    "facts": [{"label": k, "value": v, "source": "request"} for k, v in item.facts.items()],
                }
                for position, item in enumerate(items, 1)
            ]
            with programs.metered(server.pid) as whole:
                episode = environment.begin("\n".join(["Compare these towers.", *lines]), inputs)
                with programs.metered(server.pid) as cost:
                    said = environment.step(
                        episode,
                        "compose",
                        layout="comparison",
                        title=heading(number),
                        items=placed,
                        size=f"{WIDTH}x{HEIGHT}",
                    )
                environment.step(episode, "finish", images=["i5"])
            require("Its checks pass." in said, " ".join(said.split()))
            if number >= WARM_UP:
                composing += cost.cpu_seconds
                rest += whole.cpu_seconds - cost.cpu_seconds
            blobs = environment.record(episode)["blobs"]
            [pictures[number]] = [base64.b64decode(blobs[name]) for name in blobs if name.endswith(".png")]
    check("Veduta", pictures, bench)
    return composing, rest


def by_chromium(bench: Bench, numbers: range) -> float:
    """CPU seconds in the browser's processes alone. One page stays open, and its PNG is the quick kind."""
    seconds, pictures = 0.0, {}
    (bench.folder / "page.html").write_text(PAGE)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        members = browser.new_browser_cdp_session().send("SystemInfo.getProcessInfo")["processInfo"]
        [pid] = [member["id"] for member in members if member["type"] == "browser"]
        page = browser.new_page(viewport={"width": WIDTH, "height": HEIGHT})
        page.goto((bench.folder / "page.html").as_uri())
        session = page.context.new_cdp_session(page)
        # The browser goes on starting for a while after its first page.
        page.wait_for_timeout(3000)
        for number in numbers:
            cards = ""
            for item in items_of(number):
                (bench.folder / f"{item.serial}.jpg").write_bytes(photos.photo(item.serial))
                facts = f"<h2>{item.name}</h2>"
                facts += "".join(f"<p>{label}<b>{value}</b></p>" for label, value in item.facts.items())
                cards += f'<section><img src="{item.serial}.jpg"><div>{facts}</div></section>'
            with programs.metered(pid) as cost:
                page.evaluate(SHOW, f"<h1>{heading(number)}</h1><main>{cards}</main><small>Sources</small>")
                shot = session.send("Page.captureScreenshot", {"format": "png", "optimizeForSpeed": True})
            seconds += cost.cpu_seconds * (number >= WARM_UP)
            pictures[number] = base64.b64decode(shot["data"])
        browser.close()
    check("Chromium", pictures, bench)
    return seconds


def measure(bench: Bench) -> list[Figure]:
    require(shutil.which("chromium") and shutil.which("tesseract"), "chromium and tesseract must be on PATH")
    count = bench.scaled(30, least=3)
    numbers = range(WARM_UP + count)
    composing, rest = (seconds * 1000 / count for seconds in by_veduta(bench, numbers))
    chromium = "Chromium", by_chromium(bench, numbers) * 1000 / count
    return [
        Figure("A 1536×1024 carrier with four photos: `compose`", composing, "CPU ms", chromium, 0.25),
        Figure("Its whole episode, with the photos' upload", composing + rest, "CPU ms", chromium),
    ]
