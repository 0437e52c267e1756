"""Times changes by hand in a browser, from the click until the new picture is on the page.

python benchmarks/studio.py BINARY
"""

import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

TOKEN = "for-the-benchmark"
ROUNDS = 10
# For each kind of change, its control and two values to go between.
CHANGES = {
    "title": ("Takings", "Our takings"),
    "aggregate/0": ("mean", "sum"),
    "group/0": ("Product", "Region"),
    "kind": ("pie", "bars"),
    "theme": ("dusk", "paper"),
}
TIMED = """async ([key, value]) => {
    const control = document.querySelector(`[data-key="${key}"]`);
    const shown = new Promise((done) => addEventListener("shown", done, { once: true }));
    const start = performance.now();
    control.value = value;
    control.dispatchEvent(new Event("change", { bubbles: true }));
    await shown;
    await new Promise(requestAnimationFrame);
    return performance.now() - start;
}"""


def ledger(rows: int) -> Iterator[str]:
    chance = random.Random(rows)
    yield "Region,Product,Sales\n"
    for _ in range(rows):
        region = chance.choice(["North", "South", "East", "West", "Coast", "Hills"])
        yield f"{region},{chance.choice(['Tea', 'Cocoa', 'Coffee', 'Juice'])},{chance.randint(1, 900)}\n"


def time_changes(page: Page, file: Path) -> Iterator[tuple[str, list[float]]]:
    page.locator("input[type=file]").set_input_files(file)
    page.get_by_label("Request", exact=True).fill("total sales by region")
    page.keyboard.press("Enter")
    for key, values in CHANGES.items():
        times = []
        for turn in range(ROUNDS):
            page.locator(".spot").first.wait_for(state="attached")
            times.append(page.evaluate(TIMED, [key, values[turn % 2]]))
        yield key, times


def main(binary: str) -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        settings = {"PATH": os.environ["PATH"], "HOME": folder, "VEDUTA_TOKEN": TOKEN}
        command = [os.path.abspath(binary), "serve", "--port", "0", "--no-web", "--no-open"]
        with subprocess.Popen(command, cwd=folder, env=settings, stdout=subprocess.PIPE, text=True) as server:
            try:
                assert server.stdout
                address = server.stdout.readline().strip()
                browser = playwright.chromium.launch(
                    executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
                )
                for rows in (500, 200_000):
                    file = Path(folder, f"ledger{rows}.csv")
                    file.write_text("".join(ledger(rows)))
                    page = browser.new_page(viewport={"width": 1440, "height": 900}, locale="en-GB")
                    page.goto(f"{address}/?token={TOKEN}")
                    for key, times in time_changes(page, file):
                        print(
                            f"{rows} rows, {key}: {statistics.median(times):.0f} ms, at most {max(times):.0f}"
                        )
                    page.close()
            finally:
                server.kill()


if __name__ == "__main__":
    main(sys.argv[1])
