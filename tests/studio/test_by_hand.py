"""Seeing the data and the reading, and changing a page by hand."""

import re

import pillow_heif
import pytest
from PIL import Image
from playwright.sync_api import expect
from studio.stand_in import landscape
from studio.steps import (
    PHONE,
    button,
    change,
    click_on,
    control,
    download,
    drop,
    expect_accessible,
    expect_result,
    expect_status,
    make,
    pixels,
)

SALES = "Region,Product,Sales\nNorth,Tea,10\nNorth,Cocoa,30\nSouth,Tea,50\nSouth,Cocoa,70\nWest,Tea,5\n"
SHOPS = "城市,销售额\n北京,120\n上海,340\n广州,275\n"


def drawn(page):
    rows = download(page, "Its data, as CSV").read_text(encoding="utf-8-sig").splitlines()[1:]
    return {row.split(",")[0]: float(row.split(",")[1]) for row in rows}


def chart(page, request="sales by region"):
    drop(page, "sales.csv", SALES)
    make(page, request)
    expect_result(page, request)
    return page


def runs(page, address, words):
    return page.request.get(f"{address}/api/runs", params={"q": words}).json()


@pytest.mark.parametrize("device", [{}, PHONE], ids=["desktop", "phone"])
def test_controls_and_clicks_change_the_rows(visit, plain_studio, device):
    page = visit(plain_studio, **device)
    drop(page, "sales.csv", SALES)
    expect(page.locator(".table-card")).to_contain_text("Cocoa")
    expect_accessible(page)
    make(page, "total sales by region")
    expect(page.locator(".reading")).to_contain_text("Region")
    change(page, lambda: control(page, "aggregate/0").select_option("mean"))
    assert drawn(page) == {"North": 20, "South": 60, "West": 5}

    click_on(page, "South")
    expect(page.locator(".mark-card")).to_contain_text("2 rows")
    expect_accessible(page)
    change(page, button(page, "Remove").click)
    assert drawn(page) == {"North": 20, "West": 5}
    change(page, lambda: page.keyboard.press("Control+z"))
    assert "South" in drawn(page)
    change(page, lambda: page.keyboard.press("Control+Shift+z"))
    assert "South" not in drawn(page)


def test_by_keyboard_alone(visit, plain_studio):
    page = visit(plain_studio)

    def tab_to(selector):
        for _ in range(60):
            if page.evaluate("selector => document.activeElement.matches(selector)", selector):
                return
            page.keyboard.press("Tab")
        pytest.fail(f"Tab never reaches {selector}")

    drop(page, "sales.csv", SALES)
    expect(page.locator(".table-card")).to_be_visible()
    tab_to("textarea")
    page.keyboard.type("sales by reg")
    page.keyboard.press("Tab")
    expect(page.get_by_label("Request", exact=True)).to_have_value(re.compile("sales by Region"))
    page.keyboard.press("Enter")
    expect(page.locator(".spot").first).to_be_attached()
    tab_to(".spot")
    page.keyboard.press("Enter")
    page.keyboard.type("Takings")
    change(page, lambda: page.keyboard.press("Enter"))
    expect(control(page, "title")).to_have_value("Takings")


def test_typed_figures_can_be_drawn_another_way(visit, plain_studio):
    page = visit(plain_studio)
    make(page, "Bar chart: Apples 12, Pears 7, Plums 3")
    click_on(page, "Pears")
    change(page, button(page, "Remove").click)
    change(page, lambda: control(page, "kind").select_option("pie"))
    expect(control(page, "kind")).to_have_value("pie")
    expect(page.locator(".spot.mark")).to_have_count(2)


def test_an_unknown_word_is_one_click_from_its_meaning(visit, plain_studio):
    page = visit(plain_studio)
    drop(page, "sales.csv", SALES)
    make(page, "wibbles by region")
    expect(page.locator(".unknown mark")).to_have_text("wibbles")
    change(page, button(page, "Sales").click)
    assert drawn(page) == {"North": 40, "South": 120, "West": 5}


def test_a_newer_file_refreshes_the_page(visit, plain_studio):
    page = chart(visit(plain_studio))
    newer = {"name": "june.csv", "mimeType": "text/csv", "buffer": f"{SALES}West,Cocoa,4\n".encode()}
    change(page, lambda: page.locator("input[name=newer]").set_input_files(newer))
    assert drawn(page)["West"] == 9


@pytest.mark.parametrize("how", ["clicks", "keys"])
def test_sending_twice_makes_one_run(visit, plain_studio, how):
    page = visit(plain_studio)
    request = f"Bar chart: Figs 2, Double{how} 3"
    page.get_by_label("Request", exact=True).fill(request)
    if how == "clicks":
        button(page, "Make").dblclick()
    else:
        page.keyboard.press("Enter")
        page.keyboard.press("Enter")
    expect_result(page, request)
    assert len(runs(page, plain_studio, f"Double{how}")) == 1


def test_in_chinese_no_message_is_english(visit, empty_studio):
    page = visit(empty_studio, locale="zh-CN", **PHONE)

    def expect_chinese():
        # A flag such as `--library PATH` is no sentence.
        assert re.findall(r"[A-Za-z]{2,} [a-z]{2,}", page.locator("main").inner_text()) == []
        expect_accessible(page)

    page.locator("input[type=file]").set_input_files(
        {"name": "门店.csv", "mimeType": "text/csv", "buffer": SHOPS.encode()}
    )
    expect(page.locator(".table-card")).to_be_visible()
    expect_chinese()
    page.locator(".composer textarea").fill("各城市的销售额")
    button(page, "生成").tap()
    expect_status(page, "检查全部通过")
    control(page, "kind").select_option("scatter")
    expect(page.locator(".problem.floating")).not_to_be_empty()
    expect_chinese()
    page.get_by_role("tab", name="检查").tap()
    expect(page.get_by_role("tabpanel")).to_contain_text("通过")
    expect_chinese()


def test_a_file_that_changed_on_disk_is_asked_for_again(visit, plain_studio, tmp_path):
    page, file = visit(plain_studio), tmp_path / "sales.csv"
    file.write_text(SALES)
    page.locator("input[type=file]").set_input_files(file)
    expect(page.locator(".table-card")).to_be_visible()
    file.write_text(f"{SALES}East,Tea,8\n")
    make(page, "sales by region")
    expect(page.get_by_role("alert").filter(has_text="sales.csv")).to_contain_text("again")
    page.locator("input[type=file]").set_input_files(file)
    button(page, "Make").click()
    assert drawn(page)["East"] == 8


def test_history_reaches_past_sixty_runs(visit, empty_studio):
    page = visit(empty_studio)
    for number in range(63):
        order = {"request": f"Bar chart: Lot{number}x 2, Figs 3", "size": "320x240", "wait": True}
        answer = page.request.post(f"{empty_studio}/api/runs", data=order)
        assert answer.ok, answer.text()
    button(page, "History").click()
    history = page.get_by_role("dialog")
    expect(history).to_contain_text("Lot62x")
    expect(history).not_to_contain_text("Lot0x")
    for oldest_shown in ("Lot3x", "Lot0x"):
        button(page, "Show older runs").click()
        expect(history).to_contain_text(oldest_shown)
    history.get_by_role("searchbox").fill("lot1x")
    expect(history.get_by_role("link")).to_have_count(1)
    expect_accessible(page)


def test_a_refused_request_is_kept_to_send_again(visit, frugal_studio, models):
    models.refused_word = "brawl"
    page = visit(frugal_studio)
    make(page, "a brawl of foxes, 600x400", ask_first=False)
    expect(page.get_by_label("Change the request")).to_have_value("a brawl of foxes, 600x400")
    page.get_by_label("Change the request").fill("a den of foxes, 600x400")
    button(page, "Send again").click()
    expect_result(page, "a den of foxes, 600x400")
    assert "den of foxes" in models.prompts[-1]


def test_a_heic_photo_is_brushed_and_its_layer_undone(visit, frugal_studio, models, tmp_path):
    pillow_heif.from_pillow(landscape((600, 400), "photo")).save(tmp_path / "IMG.HEIC")
    page = visit(frugal_studio)
    page.get_by_label("Ask before painting").uncheck()
    page.locator("input[type=file]").set_input_files(tmp_path / "IMG.HEIC")
    button(page, "Brush a region").click()
    page.locator("canvas").click()
    page.get_by_label("What should change there?").fill("add a kite")
    button(page, "Edit").click()
    expect_result(page, "add a kite")
    edited = pixels(page)
    change(page, button(page, "Undo layer 1").click)
    assert pixels(page) != edited
    change(page, button(page, "Redo layer 1").click)
    assert pixels(page) == edited
    assert len(models.prompts) == 1


def test_a_logo_is_placed_and_another_picture_is_remarked_on(visit, plain_studio, tmp_path):
    magenta = (250, 0, 250)
    for name, is_placed in [("logo.png", True), ("holiday.png", False)]:
        Image.new("RGB", (200, 200), magenta).save(tmp_path / name)
        page = visit(plain_studio)
        page.locator("input[type=file]").set_input_files(tmp_path / name)
        chart(page)
        assert (magenta in {colour for _, colour in pixels(page).getcolors(1 << 20)}) == is_placed
    expect(page.locator(".notices")).to_contain_text("holiday.png")
