"""Words in a picture are changed with no painter, in matching type."""

import json

import numpy as np
import pytest
from PIL import Image, ImageChops, ImageDraw
from support.deliveries import changed_outside, checks, notes, picture, pixels
from support.flyers import ACCENT, INK, PAPER, flyer, font, line_region, lines_of, texture

LINES = ("Summer Fair", "Saturday, June 5", "Tickets $49 each")


def ink_box(image, row):
    x, y, width, height = line_region(row)
    strip = image.convert("RGB").crop((x, y, x + width, y + height))
    return (
        ImageChops.difference(strip, Image.new("RGB", strip.size, PAPER))
        .convert("L")
        .point(lambda off: off > 60)
        .getbbox()
    )


@pytest.mark.parametrize("command", ["edit", "make"])
def test_a_price_is_changed_and_nothing_else(veduta, save, painter, vision, command):
    source, request = flyer(*LINES), "On this flyer change $49 to $39 and nothing else"
    arguments = [save(source), request] if command == "edit" else [request, "-i", save(source)]
    manifest = veduta.json(command, *arguments, "--json")
    assert (manifest["status"], painter.orders, vision.questions) == ("passed", [], [])
    assert lines_of(picture(manifest)) == ["Summer Fair", "Saturday, June 5", "Tickets $39 each"]
    left = 60 + round(font(44).getlength("Tickets "))
    assert changed_outside(source, picture(manifest), (left - 6, 255, 90, 65)) == 0
    assert manifest["images"][0]["ai_generated"] is False


@pytest.mark.parametrize("name", ["Noto Serif", "Noto Sans:bold", "Noto Serif:bold:italic"])
@pytest.mark.parametrize("anchor", ["ls", "ms", "rs"])
def test_new_words_lie_as_their_own_font_would_set_them(edit, save, name, anchor):
    drawn = lambda title: flyer(title, *LINES[1:], anchor=anchor, name=name, ink=ACCENT)  # noqa: E731
    manifest = edit(save(drawn("Summer Fair")), 'Change "Summer Fair" to "Harvest Market Day"')
    assert ink_box(picture(manifest), 1) == pytest.approx(ink_box(drawn("Harvest Market Day"), 1), abs=4)
    assert name.split(":")[0] in notes(manifest) and ("700" in notes(manifest)) == ("bold" in name)
    assert "#c83c28" in notes(manifest)


def test_the_rest_of_a_line_makes_room(edit, save):
    manifest = edit(save(flyer(*LINES)), "Change $49 to $1,249.50")
    assert lines_of(picture(manifest))[2] == "Tickets $1,249.50 each"
    assert ink_box(picture(manifest), 3) == pytest.approx(
        ink_box(flyer("", "", "Tickets $1,249.50 each"), 3), abs=4
    )


def test_words_that_cannot_fit_are_refused(edit, save):
    manifest = edit(save(flyer(*LINES)), f'Change "$49" to "{"very " * 12}cheap"')
    assert manifest["status"] == "failed" and "does not fit" in manifest["message"]


def test_chinese(edit, save):
    source = flyer("春季读书会", "每位49元，儿童免费", name="Noto Serif CJK SC")
    manifest = edit(save(source), "把海报上的49元改成128元，把春季改成秋季，其他不变")
    assert lines_of(picture(manifest), "chi_sim")[0].startswith("秋季读书")
    assert "每位128元" in lines_of(picture(manifest), "chi_sim")[1]
    assert manifest["status"] == "passed"


@pytest.mark.parametrize(
    ("request_", "expected"),
    [
        ("Change the price to 39", ["Summer Fair", "Saturday, June 5", "Tickets $39 each"]),
        ("change summer to winter", ["Winter Fair", "Saturday, June 5", "Tickets $49 each"]),
        ('Remove "$49"', ["Summer Fair", "Saturday, June 5", "Tickets each"]),
        ("Change Saturday to Friday and June 5 to July 14", ["Summer Fair", "Friday, July 14", LINES[2]]),
    ],
)
def test_words_are_named_as_people_name_them(edit, save, painter, request_, expected):
    assert (lines_of(picture(edit(save(flyer(*LINES)), request_))), painter.orders) == (expected, [])


@pytest.mark.parametrize("old", ["$48", "$4", "$490"])
def test_absent_words_are_asked_about(edit, save, painter, old):
    manifest = edit(save(flyer(*LINES)), f"Change {old} to $39")
    assert (manifest["status"], painter.orders) == ("failed", [])
    assert "Tickets $49 each" in manifest["message"] and "Which words" in manifest["message"]


@pytest.mark.parametrize(
    ("request_", "options", "expected"),
    [
        ("Change $49 to $39", [], None),
        ("Change the second $49 to $39", [], ["Adults $49", "Students $39"]),
        ("Change $49 to $39 for adults", [], ["Adults $39", "Students $49"]),
        ("Change $49 to $39 everywhere", [], ["Adults $39", "Students $39"]),
        ("Change $49 to $39", ["--region", "0,150,800,80"], ["Adults $49", "Students $39"]),
    ],
)
def test_words_in_two_places(edit, save, request_, options, expected):
    manifest = edit(save(flyer("Adults $49", "Students $49")), request_, *options)
    if expected:
        assert lines_of(picture(manifest)) == expected
    else:
        assert (
            not manifest["images"] and "2 places" in manifest["message"] and "Students" in manifest["message"]
        )


def test_words_that_are_no_words_go_to_the_painter(edit, save, painter):
    edit(save(flyer(*LINES)), "Change red to blue")
    assert len(painter.orders) == 1


def test_without_tesseract_it_says_how_to_install_it(veduta, edit, save, painter):
    veduta.env["PATH"] = str(veduta.folder)
    manifest = edit(save(flyer(*LINES)), "Change $49 to $39")
    assert "apt install tesseract-ocr" in manifest["message"] and not painter.orders


def test_on_a_texture_the_painter_fills_the_hole_and_we_set_the_type(edit, save, painter):
    blank = texture((768, 512))
    source, painter.script = (
        flyer(*LINES, ground=blank.copy(), name="Noto Sans:bold"),
        [flyer("", *LINES[1:], ground=blank.copy(), name="Noto Sans:bold")],
    )
    manifest = edit(save(source), 'Change "Summer Fair" to "Jazz"')
    assert (manifest["status"], len(painter.orders), manifest["usage"]["paintings"]) == ("passed", 1, 1)
    assert "Summer" not in "".join(
        lines_of(painter.orders[0].images[0].point(lambda level: 255 * (level > 100)))
    )
    assert abs(pixels(picture(manifest)) - pixels(blank))[50:120, 190:400].max() < 12
    assert changed_outside(source, picture(manifest), line_region(1)) == 0

    unpainted = edit(save(source), 'Change "Summer Fair" to "Jazz"', "--painter", "none")
    assert unpainted["status"] == "partial" and "--painter" in str(checks(unpainted, "fail"))


def test_a_tilted_scan_gets_tilted_words(edit, save):
    def tilted(*lines):
        return flyer(*lines).rotate(2.5, Image.BICUBIC, fillcolor=PAPER)

    result = picture(edit(save(tilted(*LINES)), 'Change "Saturday, June 5" to "Thursday, June 17"'))
    assert ink_box(result, 2) == pytest.approx(
        ink_box(tilted(LINES[0], "Thursday, June 17", LINES[2]), 2), abs=4
    )


def test_words_on_transparency_leave_it_transparent(edit, save):
    source = flyer(*LINES, ground=Image.new("RGBA", (800, 360)), ink=(10, 10, 10, 255))
    result = pixels(picture(edit(save(source), 'Change "Summer Fair" to "Jazz"')))
    assert result[50:120, 170:, 3].max() == 0 and result[50:120, :170, 3].max() == 255


def test_light_words_on_a_button_stay_inside_it(edit, save):
    source = Image.new("RGB", (800, 260), PAPER)
    ImageDraw.Draw(source).rounded_rectangle((290, 40, 510, 130), 20, ACCENT)
    manifest = edit(
        save(flyer("Buy now", ground=source, anchor="ms", ink="white")), 'Change "Buy now" to "Order today"'
    )
    assert manifest["status"] == "passed"
    assert changed_outside(source, picture(manifest), (294, 44, 212, 82)) == 0


def test_the_folder_does_not_say_what_was_erased(edit, save, tmp_path):
    manifest = edit(save(flyer("Call 555-0142 now")), "Remove the phone number", "-o", "out")
    assert lines_of(picture(manifest)) == ["Call now"]
    assert all(b"555-0142" not in file.read_bytes() for file in (tmp_path / "out").iterdir())
    assert (
        json.loads((tmp_path / "out/manifest.json").read_text())["images"][0]["layers"][0]["request"] is None
    )


def test_a_policy_lists_the_text_and_replaces_some(agent, save):
    run = agent("Lower the price", "-i", save(flyer(*LINES)), size=None)
    assert '"Tickets $49 each"' in run("retouch", image="i1")["observation"]
    draft = run("retouch", image="i1", replace={"old": "$49", "new": "$39"})["evidence"][0]["id"]
    assert not np.array_equal(picture(run.finish(draft)).convert("RGB"), flyer(*LINES))


def test_words_beside_others_are_not_taken_from_another_row(edit, save):
    source = save(flyer("Mug $9", "Notebook $5"))
    manifest = edit(source, "Change $9 for Notebook to $6")
    assert manifest["status"] == "failed" and "notebook" in manifest["message"]


def test_a_price_at_the_end_of_a_leader_leaves_the_dots_and_the_dish(edit, save):
    def menu(price):
        sheet = flyer(price, "$7.50", anchor="rs", ground=flyer("Latte", "Tomato soup"))
        for x in range(330, 600, 9):
            for y in (97, 197):
                ImageDraw.Draw(sheet).ellipse((x, y, x + 2, y + 2), INK)
        return sheet

    manifest = edit(save(menu("$4.50")), "Change the latte price to $4.75")
    assert manifest["status"] == "passed"
    assert changed_outside(menu("$4.50"), picture(manifest), (620, 55, 130, 60)) == 0
    assert lines_of(picture(manifest).crop((615, 40, 800, 130))) == ["$4.75"]


def test_words_in_a_field_of_a_form_are_found_once(edit, save):
    source = flyer("Jennifer Walsh", size=24)
    ImageDraw.Draw(source).rounded_rectangle((45, 68, 400, 116), 6, outline="#999")
    manifest = edit(save(source), "Replace Jennifer Walsh with Jane Doe")
    assert manifest["status"] == "passed"
    assert changed_outside(source, picture(manifest), (52, 72, 200, 40)) == 0
    assert lines_of(picture(manifest).crop((52, 72, 390, 112))) == ["Jane Doe"]


def test_a_line_through_a_price_stays_and_does_not_tint_it(edit, save):
    source = flyer("Was $49 now $30")
    ImageDraw.Draw(source).line((150, 86, 240, 86), "red", 3)
    manifest = edit(save(source), "Change $49 to $59")
    assert "#1e2846" in notes(manifest)
    assert (pixels(picture(manifest))[86, 150:240, 0] > 200).mean() > 0.5


def test_erased_words_take_their_label_and_one_parting(edit, save):
    source = flyer("High Street | Tel: 555-0142 | Open daily", size=34)
    assert lines_of(picture(edit(save(source), "Remove the phone number"))) == ["High Street | Open daily"]
