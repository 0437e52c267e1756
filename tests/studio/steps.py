"""What a user does in the studio."""

import os
from pathlib import Path

from PIL import Image
from playwright.sync_api import expect

COMIC = "A comic, 600x400. Panel 1: a fox wakes. Panel 2: the fox sees the sea."
PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True}


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def make(page, request, ask_first=None):
    page.get_by_label("Request", exact=True).fill(request)
    if ask_first is not None:
        page.get_by_label("Ask before painting").set_checked(ask_first)
    button(page, "Make").click()


def expect_status(page, words):
    expect(page.locator(".desk .status")).to_have_text(words)


def expect_result(page, title):
    expect(page.locator(".desk h1, .desk .latest").last).to_have_text(title)
    expect(page.get_by_role("link", name="PNG")).to_be_visible()


def download(page, kind):
    if kind != "PNG":
        button(page, "Other formats").click()
    with page.expect_download() as started:
        page.get_by_role("link", name=kind, exact=True).click()
    return started.value.path()


def pixels(page):
    return Image.open(download(page, "PNG")).convert("RGB")


def drop(page, name, text):
    expect(page.get_by_label("Request", exact=True)).to_be_visible()
    script = """([name, text]) => {
        const transfer = new DataTransfer();
        transfer.items.add(new File([text], name, { type: "text/plain" }));
        return transfer;
    }"""
    page.dispatch_event("body", "drop", {"dataTransfer": page.evaluate_handle(script, [name, text])})


def control(page, key):
    return page.locator(f'[data-key="{key}"]')


def change(page, act):
    """Does something that leads to another version, and waits for its picture."""
    before = page.locator(".run").get_attribute("data-run")
    act()
    expect(page.locator(".run")).not_to_have_attribute("data-run", before)
    expect(page.locator(".downloads")).to_be_visible()


def click_on(page, name):
    """With the mouse, since a mark's outline is not its box."""
    spot = page.locator(f'.spot[aria-label*="{name}"]').first
    spot.scroll_into_view_if_needed()
    box = spot.bounding_box()
    page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)


def expect_accessible(page):
    page.evaluate(Path(os.environ["VEDUTA_AXE"]).read_text())
    found = page.evaluate("axe.run()")["violations"]
    serious = [own for own in found if own["impact"] in ("serious", "critical")]
    assert [(own["id"], own["nodes"][0]["html"]) for own in serious] == []
    assert page.evaluate("document.documentElement.scrollWidth") == page.viewport_size["width"]
