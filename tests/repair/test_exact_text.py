"""Words are set from fonts over the painting, or, where the painter draws them, read back."""

import re

import pytest
from PIL import Image, ImageDraw, ImageFont
from support.careless_painter import colours_of, ground, with_discs, with_words
from support.chat_mocks import read
from support.deliveries import checks, pdf_text, picture, pixels, read_back
from support.program import SOLAR_SYSTEM

LINES = ["Harvest Festival", "Saturday 14 October", "Tickets 12.50"]
POSTER = 'A poster with a red ball, titled "{}", with "{}" and "{}"'.format(*LINES)
TITLE = "二十四节气·惊蛰"
BODY = (
    "惊蛰是二十四节气中的第三个节气，此时气温已经回升，春雷开始响起，"
    "冬眠的动物纷纷醒来，农民也忙着下田耕种，大地一片生机。"
)


def stripes():
    lines = Image.new("L", (768, 512))
    for x in range(0, 768, 24):
        lines.paste(255, (x, 0, x + 12, 512))
    return lines


def test_quoted_wording_reads_back_exactly_over_a_garbling_painter(make, painter):
    vars(painter).update(garbles=True, repaints=True, tint=(10, 0, -10), drops=("red",))
    manifest = make(POSTER, size="768x512")
    assert (manifest["status"], read_back(manifest), pdf_text(manifest)) == ("passed", LINES, " ".join(LINES))
    assert "Harvest" not in painter.orders[0].prompt
    # The ball was dropped, and its repair was painted under the words.
    assert colours_of(picture(manifest)) == {"red"}
    assert "Harvest" not in read(painter.orders[1].images[0])


@pytest.mark.parametrize(
    ("theme", "art"),
    [("light", "black"), ("dark", "white"), ("paper", "stripes"), ("bright", "stripes")],
)
def test_words_are_legible_on_whatever_was_painted(veduta, make, painter, theme, art):
    veduta.env["VEDUTA_OCR"] = "false"
    painter.script = [stripes() if art == "stripes" else Image.new("RGB", (768, 512), art)]
    manifest = make(POSTER, "--theme", theme, "--vision", "none", size="768x512")
    assert read_back(manifest) == LINES


def test_words_that_the_painter_adds_under_an_overlay_fail(make, painter):
    painter.scribbles = ("Harvst Festval",)
    manifest = make(POSTER, "--max-paints", 1, size="768x512")
    assert "Harvst" in checks(manifest, "fail")["The painting has no stray text"]


def test_chinese_that_the_painter_adds_under_an_overlay_fails(make, painter):
    art = Image.new("RGB", (768, 512), "ivory")
    painter.script = [art.copy()]
    request = "一张茶园的海报，标题“新茶上市”"
    assert not checks(make(request, "--max-paints", 1, "--vision", "none", size="768x512"), "fail")
    ImageDraw.Draw(art).text(
        (120, 380), "高山云雾出好茶", "black", ImageFont.truetype("NotoSansCJK-Regular.ttc", 56)
    )
    painter.script = [art]
    manifest = make(request, "--max-paints", 1, "--vision", "none", size="768x512")
    assert "云雾" in checks(manifest, "fail")["The painting has no stray text"]


def test_words_on_a_transparent_painting_leave_it_transparent(make, painter):
    art = Image.new("RGBA", (768, 512))
    ImageDraw.Draw(art).ellipse((234, 106, 534, 406), "red")
    painter.script = [art]
    request = 'A sticker of a red ball with the title "Play Time", on a transparent background'
    manifest = make(request, "--vision", "none", size="768x512")
    assert (len(painter.orders), checks(manifest, "fail"), pdf_text(manifest)) == (1, {}, "Play Time")
    assert Image.open(manifest["images"][0]["path"]).getpixel((2, 509))[3] == 0


def test_facts_go_on_top_of_the_painting_by_default(make, painter):
    painter.garbles = True
    manifest = make("Compare the diameter of Mars and Venus", "--library", SOLAR_SYSTEM, size="768x512")
    assert (manifest["status"], len(painter.orders), len(manifest["facts"])) == ("passed", 1, 2)
    for fact in manifest["facts"]:
        assert fact["value"] in pdf_text(manifest) and fact["value"] in read_back(manifest)


def test_a_locked_picture_keeps_its_own_colours(agent, save, painter):
    painter.tint, logo = (30, 30, 30), (201, 77, 13)
    run = agent("A poster", "-i", save(Image.new("RGB", (90, 60), logo)), size="384x256")
    carrier = run.compose(layout="poster", title="Fair", items=[{"subject": "Acme", "image": "i1"}])
    run.plan('The title reads "Fair"')
    result = pixels(picture(run.finish(run.paint(overlay=carrier["id"]))))
    assert (result[..., :3] == logo).all(axis=2).sum() > 500


def test_each_label_over_a_scene_is_checked_against_its_subject(agent, painter):
    painter.drops = ("green",)
    run = agent("Label the balls", size="768x512")
    items = [{"subject": "red ball", "at": [0.25, 0.45]}, {"subject": "green ball", "at": [0.5, 0.45]}]
    carrier = run.compose(layout="labels", title="Balls", items=items)
    run.plan("There are balls")
    manifest = run.finish(run.paint("a red and a green ball", overlay=carrier["id"]))
    assert ["green ball" in text for text in checks(manifest, "fail")] == [True]


def test_panels_carry_the_dialogue_exactly(make, painter):
    painter.garbles = True
    request = 'A comic. Panel 1: a red ball says "Anyone there?" Panel 2: a blue ball says "Behind you."'
    manifest = make(request, size="512x384")
    assert manifest["status"] == "passed"
    assert (pdf_text(manifest, 1), pdf_text(manifest, 2)) == ("Anyone there?", "Behind you.")


def test_accepted_panels_make_one_page_with_captions_and_bubbles(agent):
    run, names = agent("A comic", size="768x512"), ["red", "green", "blue"]
    slots = [{"id": name, "goal": name, "checkpoints": f"A {name} ball", "size": "256x256"} for name in names]
    run("plan", slots=slots)
    drafts = run("paint", jobs=[{"slot": name, "prompt": f"a {name} ball"} for name in names])["evidence"]
    run.accept(*(draft["id"] for draft in drafts))
    items = [
        {
            "image": draft["id"],
            "caption": f"Later, {name}",
            "speech": [{"text": f"I am {name}!", "at": [x, 0.45]}],
        }
        for name, draft, x in zip(names, drafts, [0.25, 0.5, 0.75], strict=True)
    ]
    manifest = run.finish(run.compose(layout="panels", title="Three balls", items=items)["id"])
    assert (manifest["status"], colours_of(picture(manifest))) == ("passed", set(names))
    assert all(
        f"I am {name}!" in pdf_text(manifest) and f"Later, {name}" in pdf_text(manifest) for name in names
    )


def test_painted_words_are_not_cut_to_fit_a_size(agent, painter):
    painter.script = [with_words(with_discs(ground((768, 512)), ["red"]), ["Harvest Festival"])]
    run = agent("A banner", size="900x300")
    run.plan('The title reads "Harvest Festival"')
    assert run.finish(run.paint())["status"] == "passed"


def test_wording_must_stand_whole_in_the_text_layer(agent):
    run = agent("A sign: Tickets $50", size="384x256")
    carrier = run.compose(layout="poster", title="Tickets $50")
    run.plan('It reads "Tickets $5"')
    answer = run.attempt("paint", jobs=[{"slot": "a", "prompt": "a scene", "overlay": carrier["id"]}])
    assert '"Tickets $5" and its overlay lacks them' in answer["observation"]


def test_a_sets_own_title_is_not_lost(make):
    manifest = make('A comic titled "Lost Ball". Panel 1: a ball says "Help". Panel 2: a cat says "Here".')
    assert "Lost Ball" in pdf_text(manifest)


def test_a_damaged_chinese_glyph_fails_and_an_overlay_mends_it(agent, painter):
    run = agent("节气海报", size="768x512")
    right, wrong = (
        run.compose(layout="poster", title=title, subtitle=BODY)
        for title in (TITLE, TITLE.replace("节", "苇"))
    )
    painter.script = [Image.open(wrong["path"]), ground((768, 512))]
    run.plan(f"标题写着“{TITLE}”")
    first = run("paint", jobs=[{"slot": "a", "prompt": "春天"}])
    assert f"FAIL: 标题写着“{TITLE}”" in first["observation"]
    run.paint("春天", overlay=right["id"])
    manifest = run.finish(first["evidence"][0]["id"])
    assert manifest["status"] == "passed"
    assert TITLE + BODY in pdf_text(manifest).replace(" ", "")


def test_scripts_mix_with_no_fonts_from_the_system(veduta, make, tmp_path):
    (tmp_path / "fonts.conf").write_text("<fontconfig/>")
    veduta.env["FONTCONFIG_FILE"] = str(tmp_path / "fonts.conf")
    manifest = make('A poster titled "CO₂ 排放 −3.5% ≥ 2020"', size="384x256")
    assert manifest["status"] == "passed"
    assert pdf_text(manifest).replace(" ", "") == "CO₂排放−3.5%≥2020"


def test_a_missing_glyph_is_reported_before_any_painting(make, painter):
    manifest = make('A poster titled "Fair \U0010fffd"')
    assert manifest["status"] in ("partial", "failed") and not painter.orders
    assert "\U0010fffd" in manifest["message"]


NAMES = ["Amber", "Birch", "Cedar", "Delta", "Ember", "Fjord", "Grove", "Heath", "Inlet", "Juniper"]
ROWS = [(name, f"{23 + 7 * n} votes") for n, name in enumerate(NAMES)]


def swapped(rows):
    return [*rows[:2], rows[6], *rows[3:6], rows[2], *rows[7:]]


@pytest.mark.parametrize(
    ("painted", "failing"),
    [
        pytest.param(ROWS, None, id="faithful"),
        pytest.param(ROWS[:5] + ROWS[4:], "as often as", id="repeated"),
        pytest.param(swapped(ROWS), "order", id="swapped"),
        pytest.param(
            [(a, b) for (a, _), (_, b) in zip(ROWS, swapped(ROWS), strict=True)],
            "own subject",
            id="mispaired",
        ),
        pytest.param([*ROWS, ("Lorem ipsum", "")], "no text beyond", id="unasked"),
    ],
)
def test_a_redrawn_carrier_is_checked_for_count_order_pairing_and_strays(agent, painter, painted, failing):
    lines = ["Results", "Count", *(f"{name}    {value}" for name, value in painted)]
    page = Image.new("RGB", (512, 768), "white")
    for row, line in enumerate(lines):
        page.paste(with_words(Image.new("RGB", (512, 330), "white"), [line], top=0), (0, 20 + row * 54))
    painter.script = [page]
    run = agent("Results\n" + "\n".join(f"{name}: {value}" for name, value in ROWS), size="512x768")
    items = [{"subject": a, "facts": [{"label": "Count", "value": b, "source": "request"}]} for a, b in ROWS]
    carrier = run.compose(layout="ranking", title="Results", items=items, order="given")
    run.plan('The title reads "Results"')
    failed = checks(run.finish(run.paint(references=[carrier["id"]])), "fail")
    assert [bool(re.search(failing, text)) for text in failed] == [True] if failing else not failed, failed
