"""The studio's main journeys, in a real browser against the real binary.

They need VEDUTA_BIN, and VEDUTA_AXE for the script of axe-core. `./check` sets both.
"""

import re
import shutil
from pathlib import Path

import pytest
from PIL import ImageChops
from playwright.sync_api import expect
from studio.stand_in import landscape
from studio.steps import COMIC, PHONE, button, download, drop, expect_result, expect_status, make, pixels

HOSTILE = "<img src=x onerror=window.hacked=1><script>window.hacked=1</script>"

needs_tesseract = pytest.mark.skipif(
    not shutil.which("tesseract"), reason="the stand-in vision model reads its test picture with Tesseract"
)


def expect_change_within(before, after, box):
    changed = ImageChops.difference(before, after).getbbox()
    assert changed, "nothing changed"
    left, top, right, bottom = (edge / side for edge, side in zip(changed, before.size * 2, strict=True))
    assert box[0] <= left and box[1] <= top and right <= box[2] and bottom <= box[3]


def test_an_example_gives_a_cited_picture_with_nothing_configured(visit, plain_studio):
    page = visit(plain_studio)
    expect(page.get_by_text("An image model would add")).to_be_visible()
    page.locator(".examples button").first.click()
    page.keyboard.press("Enter")
    expect_status(page, "All checks pass")
    expect(page.get_by_text("Cost $0.00")).to_be_visible()

    page.get_by_role("tab", name="Facts").click()
    fact = page.locator("details.fact").first
    expect(fact.locator("mark")).to_be_hidden()
    fact.locator("summary").click()
    expect(fact.locator("mark")).to_be_visible()
    expect(fact.locator("mark")).to_contain_text(fact.locator("strong").inner_text())

    assert pixels(page).size == (1536, 1024)
    assert download(page, "PDF").read_bytes().startswith(b"%PDF")
    expect(button(page, "Brush")).to_have_count(0)

    page.get_by_role("tab", name="Facts").press("ArrowRight")
    expect(page.get_by_role("tabpanel")).to_contain_text("All text fits")
    page.reload()
    expect_status(page, "All checks pass")


def test_a_follow_up_keeps_the_example_library(visit, plain_studio):
    page = visit(plain_studio)
    page.locator(".examples button").first.click()
    make(page, "Compare the diameter of Earth and Mars")
    page.get_by_label("Ask for a change").fill("Add Venus")
    page.keyboard.press("Enter")
    expect_result(page, "Add Venus")
    page.get_by_role("tab", name="Facts").click()
    expect(page.locator(".subject h3")).to_have_text(["Earth", "Mars", "Venus"])


def test_a_request_that_cannot_be_met_says_why_and_can_be_reworded(visit, plain_studio):
    page = visit(plain_studio)
    drop(page, "teas.csv", "Tea,Price\nSencha,12\nAssam,9\n")
    make(page, "a fox in snow")
    expect(page.locator(".notices")).to_contain_text("--painter")
    expect(page.get_by_label("Change the request")).to_have_value("a fox in snow")
    page.get_by_label("Change the request").fill("Rank the teas by price")
    button(page, "Send again").click()
    expect_result(page, "Rank the teas by price")


def test_a_refused_upload_keeps_the_request(visit, plain_studio):
    page = visit(plain_studio)
    broken = {"name": "broken.png", "mimeType": "image/png", "buffer": b"not a picture"}
    page.locator("input[type=file]").set_input_files(broken)
    make(page, "a poster of this")
    expect(page.get_by_role("alert")).to_contain_text("broken.png")
    expect(page.get_by_label("Request", exact=True)).to_have_value("a poster of this")


def test_an_unknown_run_is_explained(visit, plain_studio):
    page = visit(f"{plain_studio}/#/runs/nothing")
    expect(page.get_by_role("alert")).to_contain_text("nothing")


def test_evidence_shows_a_rejected_picture_and_why(visit, library_studio):
    page = visit(library_studio)
    make(page, "Compare the height of Alder and Birch, with pictures")
    page.get_by_role("tab", name="Process").click()
    expect(page.locator(".steps .thumbnails img")).to_have_count(1)
    expect(page.locator(".rejected")).to_contain_text("Birch.png")
    expect(page.locator(".rejected p")).not_to_be_empty()


def test_hostile_text_stays_text(visit, plain_studio):
    page = visit(plain_studio)
    drop(page, "<b onclick=x>teas.csv", f"Name,Price,Origin\nSencha,$12,{HOSTILE}\nAssam,$9,India\n")
    expect(page.locator(".chip")).to_contain_text("<b onclick=x>teas.csv")
    request = f'Compare the price and origin of Sencha and Assam. Call it "{HOSTILE}"'
    make(page, request)
    expect_result(page, request)
    page.get_by_role("tab", name="Facts").click()
    fact = page.locator("details.fact", has_text="onerror")
    fact.locator("summary").click()
    expect(fact.locator("blockquote")).to_contain_text(HOSTILE)
    button(page, "History").click()
    expect(page.get_by_role("dialog")).to_contain_text(HOSTILE)
    expect(page.locator("body script, img[src=x], b")).to_have_count(0)
    assert page.evaluate("window.hacked") is None


@needs_tesseract
def test_nothing_is_painted_before_approval_and_a_repair_can_be_compared(visit, painting_studio, models):
    models.faults = [f"The fox is missing. {HOSTILE}"]
    page = visit(painting_studio)
    expect(page.get_by_label("Ask before painting")).to_be_checked()
    make(page, "a fox in snow, 600x400")
    expect_status(page, "Awaiting approval")
    expect(page.locator(".jobs")).to_contain_text("a fox in snow")
    expect(page.locator(".estimate")).to_contain_text("1 painting, at no known cost")
    assert models.prompts == []

    button(page, "Approve and paint").click()
    expect_status(page, "All checks pass")
    expect(page.locator(".usage")).to_have_text("Cost unknown · 2 paintings")
    page.get_by_role("tab", name="Process").click()
    expect(page.locator(".work")).to_have_count(2)
    expect(page.locator(".work [data-verdict=fail]")).to_contain_text(f"The fox is missing. {HOSTILE}")

    button(page, "Compare").click()
    page.get_by_role("slider", name="Before and after").press("End")
    expect(page.locator(".compare")).to_have_css("--split", "100%")
    first_draft = page.locator(".work img").first.get_attribute("src")
    expect(page.get_by_alt_text("Before")).to_have_attribute("src", first_draft)


def test_a_run_is_watched_stopped_and_resumed(visit, painting_studio, models):
    models.may_paint.clear()
    page = visit(painting_studio)
    make(page, COMIC, ask_first=False)
    expect(page.locator(".planned")).to_have_count(2)
    expect(page.locator(".waiting")).to_have_text("Painting")
    assert models.was_asked.wait(30)
    button(page, "Stop").click()
    expect_status(page, "Stopping after this step")
    models.may_paint.set()
    expect_status(page, "Stopped")

    button(page, "Resume").click()
    expect(page.locator(".set button")).to_have_count(2)
    expect(page.locator(".planned")).to_have_count(2)
    assert len(models.prompts) == 2


def test_a_cap_can_be_raised(visit, frugal_studio, models):
    page = visit(frugal_studio)
    make(page, COMIC, ask_first=False)
    page.get_by_label("New limit").fill("2")
    button(page, "Resume").click()
    expect_status(page, "Not fully checked")
    assert len(models.prompts) == 2


def test_one_panel_is_redone_and_an_earlier_version_is_brushed(visit, painting_studio, models):
    page = visit(painting_studio)
    make(page, COMIC, ask_first=False)
    first = pixels(page)
    button(page, "Picture 2").click()
    expect(button(page, "Picture 2")).to_have_attribute("aria-current", "true")
    second = pixels(page)

    button(page, "Repaint").click()
    page.keyboard.press("Enter")
    expect_result(page, "Redo")
    assert pixels(page) != second
    button(page, "Picture 1").click()
    expect(button(page, "Picture 1")).to_have_attribute("aria-current", "true")
    assert pixels(page) == first

    page.get_by_role("link", name="Version 1").click()
    expect_result(page, COMIC)
    button(page, "Brush").click()
    area = page.locator("canvas").bounding_box()
    page.mouse.move(area["x"] + area["width"] * 0.2, area["y"] + area["height"] * 0.3)
    page.mouse.down()
    page.mouse.move(area["x"] + area["width"] * 0.4, area["y"] + area["height"] * 0.3, steps=4)
    page.mouse.up()
    page.get_by_label("What should change there?").fill("add a bird")
    button(page, "Edit").click()
    expect_result(page, "add a bird")
    expect_change_within(first, pixels(page), (0.15, 0.22, 0.45, 0.38))
    expect(page.get_by_role("link", name="Version 3, from 1")).to_have_attribute("aria-current", "page")


def test_an_upload_is_brushed_by_keyboard(visit, painting_studio, models, tmp_path):
    photo = landscape((500, 400), "photo")
    photo.save(tmp_path / "photo.png")
    page = visit(painting_studio)
    page.get_by_label("Ask before painting").uncheck()
    page.locator("input[type=file]").set_input_files(tmp_path / "photo.png")
    button(page, "Brush a region").click()
    page.get_by_label("What should change there?").fill("add a kite")
    button(page, "Edit").click()
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("First brush")

    for _ in range(5):
        page.locator("canvas").press("Shift+ArrowRight")
    button(page, "Edit").click()
    expect_result(page, "add a kite")
    expect_change_within(photo, pixels(page), (0.45, 0.43, 0.65, 0.57))


def test_a_saved_character_is_offered_for_the_next_request(visit, painting_studio, models):
    page = visit(painting_studio)
    make(page, "a red fox, 600x400", ask_first=False)
    button(page, "Save character").click()
    page.get_by_label("Name", exact=True).fill("Rusty")
    button(page, "Save").click()
    expect(page.locator("#toast")).to_contain_text("Rusty")

    page.get_by_role("link", name="New picture").click()
    button(page, "Rusty").click()
    make(page, "asleep in a barn, 600x400")
    expect_result(page, "asleep in a barn, 600x400")
    assert "Rusty" in models.prompts[-1]


def test_chinese_and_dark_on_a_phone(visit, plain_studio):
    page = visit(plain_studio, locale="zh-CN", color_scheme="dark", **PHONE)
    expect(page.locator("body")).to_have_css("background-color", "rgb(17, 22, 31)")
    page.locator(".examples button").first.tap()
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    button(page, "生成").tap()
    expect_status(page, "检查全部通过")
    assert page.evaluate("document.documentElement.scrollWidth") == 360

    button(page, "深色模式").tap()
    button(page, "English").tap()
    page.reload()
    expect_status(page, "All checks pass")
    expect(page.locator("body")).to_have_css("background-color", "rgb(246, 245, 241)")


def test_every_phrase_is_translated_and_none_is_set_as_markup():
    folder = Path(__file__).parents[2] / "crates/veduta/studio"
    code = "".join(file.read_text(encoding="utf-8") for file in folder.rglob("*.js"))
    phrases = re.findall(r'\b(?:t\(|counted\([^"]+"[^"]+",)\s*"([^"]+)"', code)
    chinese = (folder / "wording/chinese.js").read_text(encoding="utf-8")
    assert [phrase for phrase in phrases if not re.search(rf'  "?{re.escape(phrase)}"?:', chinese)] == []
    assert not re.search(r"innerHTML|outerHTML|insertAdjacentHTML|document\.write", code)
