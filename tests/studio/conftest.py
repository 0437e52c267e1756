"""Starts the binary named by VEDUTA_BIN, and a browser that fails a test on any script error."""

import contextlib
import os
import re
import shutil
import subprocess
import threading
from urllib.parse import urljoin

import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright
from studio.stand_in import StandIn

TOKEN = "for-the-studio-tests"
expect.set_options(timeout=30_000)


@contextlib.contextmanager
def serve(folder, *flags):
    """Yields the address of a server that sees none of the developer's settings, and not the web."""
    binary = os.path.abspath(os.environ["VEDUTA_BIN"])
    environment = {"PATH": os.environ["PATH"], "HOME": str(folder), "VEDUTA_HOME": str(folder / "store")}
    environment["VEDUTA_TOKEN"] = TOKEN
    command = [binary, "serve", "--port", "0", "--no-web", *flags]
    with subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"http://\S+", server.stdout.readline())[0].rstrip("/")
        finally:
            server.kill()


@pytest.fixture(scope="session")
def plain_studio(tmp_path_factory):
    """Nothing is configured."""
    with serve(tmp_path_factory.mktemp("plain")) as address:
        yield address


@pytest.fixture
def empty_studio(tmp_path):
    """It has no other test's runs."""
    with serve(tmp_path) as address:
        yield address


@pytest.fixture(scope="session")
def model_server():
    with StandIn() as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def models(model_server):
    yield model_server
    model_server.reset()


@pytest.fixture(scope="session")
def painting_studio(tmp_path_factory, model_server):
    flags = ["--painter", model_server.spec, "--vision", model_server.spec]
    with serve(tmp_path_factory.mktemp("painting"), *flags) as address:
        yield address


@pytest.fixture
def frugal_studio(tmp_path, model_server):
    """It may paint once, and nothing looks at the result."""
    with serve(tmp_path, "--painter", model_server.spec, "--max-paints", "1") as address:
        yield address


@pytest.fixture
def library_studio(tmp_path):
    """Its library has one good picture, and one that is cut short."""
    library = tmp_path / "library"
    library.mkdir()
    for name, height in [("Alder", "20 m"), ("Birch", "25 m")]:
        (library / f"{name}.md").write_text(f"# {name}\n\n![{name}]({name}.png)\n\n- Height: {height}\n")
        Image.effect_noise((400, 400), 60).save(library / f"{name}.png")
    (library / "Birch.png").write_bytes((library / "Birch.png").read_bytes()[:200])
    with serve(tmp_path, "--library", str(library)) as address:
        yield address


@pytest.fixture(scope="module")
def browser():
    """For one file only: while it lives, its event loop keeps any other test's from running."""
    names = ["chromium", "chromium-browser", "google-chrome"]
    path = next(filter(None, map(shutil.which, names)), None)
    assert path, "these tests need chromium on PATH"
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update"]
        yield playwright.chromium.launch(executable_path=path, args=quiet)


@pytest.fixture
def visit(browser):
    """Opens an address in a fresh profile, with any of Playwright's context options."""
    pages, faults = [], []

    def note_blocked(message):
        if "Content Security Policy" in message.text:
            faults.append(message.text)

    def open_page(address, **options):
        page = browser.new_page(**{"viewport": {"width": 1440, "height": 900}, "locale": "en-GB", **options})
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", note_blocked)
        pages.append(page)
        page.request.get(urljoin(address, f"/?token={TOKEN}"))
        page.goto(address)
        return page

    yield open_page
    for page in pages:
        page.context.close()
    assert faults == []
