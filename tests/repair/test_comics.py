"""Each panel has its own words, and no painting is paid for that could not help."""

import json
import subprocess

import numpy as np
import pytest
from PIL import Image, ImageDraw
from support.careless_painter import COLOURS, colours_of, ground
from support.deliveries import checks, files, pdf_text, picture, pixels

pytestmark = pytest.mark.usefixtures("without_tesseract")
COMIC = (
    'A comic. In panel 1 Mara holds a red ball and says "Look!", '
    'in panel 2 she holds a blue ball and says "Catch", in panel 3 she holds a green ball.'
)


@pytest.fixture
def revise(veduta):
    return lambda run, request, *options: veduta.json(
        "revise", run["run"], request, "--json", "--seed", 2, *options
    )


@pytest.fixture
def comic(make):
    return make(COMIC, size="512x384")


def texts(manifest):
    return [
        pdf_text(manifest, number) if image["pdf"] else ""
        for number, image in enumerate(manifest["images"], 1)
    ]


@pytest.mark.parametrize(
    ("request_", "expected"),
    [
        (COMIC, ["Look!", "Catch", ""]),
        ('A three-panel comic. Mara says "One", then "Two", then "Three".', ["One", "Two", "Three"]),
        ('A two-panel comic about a cat called "Tom". In panel 2 it says "Meow".', ["", "Meow"]),
        ('A comic titled "Keys". Panel 1: a door. Panel 2: Mara says "Hi"', ["Keys", "Hi"]),
        ("两格漫画。第一格里小明说“你好”，第二格里小红说“再见”。", ["你好", "再见"]),
    ],
)
def test_each_line_is_in_its_own_panel(make, painter, request_, expected):
    manifest = make(request_, size="512x384")
    assert (texts(manifest), manifest["status"], len(painter.orders)) == (expected, "passed", len(expected))


def test_a_quotation_is_not_taken_for_the_title(veduta, make):
    manifest = make('A poster with the quote "Be kind", titled "Our rules"', size="512x384")
    assert pdf_text(manifest) == "Our rules Be kind"
    spoken = make('A fox who says "Hello"', size="512x384")
    page = next(event["page"] for event in veduta.events(spoken["run"]) if event["event"] == "composed")
    assert (page["title"], page["blocks"][0]["layout"]) == ("", "panels")


@pytest.mark.parametrize("line", ["Yay ❤️", "Party 🎉", "Hi ☺"])
def test_an_emoji_costs_no_further_painting(make, painter, line):
    manifest = make(f'A comic. Panel 1: a cat. Panel 2: the cat says "{line}"', size="512x384")
    assert len(painter.orders) == (2 if manifest["status"] == "passed" else 0)
    assert manifest["status"] == "passed" or "font" in manifest["message"]


def test_words_that_do_not_fit_are_not_painted_again(make, painter):
    manifest = make(f'A poster of a red ball, titled "{"Endless words " * 40}"', size="128x128")
    assert (manifest["status"], len(painter.orders)) == ("partial", 1)


def test_a_word_that_the_overlay_lacks_is_refused_before_paying(agent, painter):
    run = agent("A poster", size="512x384")
    run.plan('It reads "Winter"')
    answer = run.attempt(
        "paint",
        jobs=[{"slot": "a", "prompt": "snow", "overlay": run.compose(layout="poster", title="Summer")["id"]}],
    )
    assert (answer["ok"], painter.orders) == (False, []) and "compose" in answer["observation"]


@pytest.mark.parametrize("request_", ["Redo the third panel", "Redo the last picture", "重画第三格"])
def test_one_panel_is_redone(comic, revise, painter, request_):
    again = revise(comic, request_)
    assert [old == new for old, new in zip(files(comic), files(again), strict=True)] == [True, True, False]
    assert len(painter.orders) == 4
    assert pixels(picture(revise(again, "Undo"), 3)).tolist() == pixels(picture(comic, 3)).tolist()


@pytest.mark.parametrize(
    "request_",
    [
        'Change "Catch" to "Yours"',
        "Change Catch to Yours",
        'In panel 2 she should say "Yours"',
        'Change the dialogue in the second panel to "Yours"',
    ],
)
def test_a_change_of_wording_paints_nothing(comic, revise, painter, request_):
    changed = revise(comic, request_)
    assert (texts(changed), changed["status"], len(painter.orders)) == (["Look!", "Yours", ""], "passed", 3)


def test_a_line_that_could_be_either_is_asked_about(comic, revise, painter):
    assert "Which line" in revise(comic, 'Make her say "Yours"')["message"] and len(painter.orders) == 3


def test_an_inserted_panel_is_undone_and_redone(comic, revise):
    longer = revise(comic, "Insert a panel after 1: a cyan ball")
    undone = revise(longer, "Undo")
    assert (files(undone), files(revise(undone, "Redo"))) == (files(comic), files(longer))


def test_a_comic_is_also_one_page_and_one_pdf(comic):
    page = Image.open(comic["comic"]["png"])
    assert colours_of(page.crop((0, 0, page.width // 3, page.height))) == {"red"}
    assert colours_of(page) == {"red", "blue", "green"}
    text = subprocess.run(
        ["pdftotext", comic["comic"]["pdf"], "-"], capture_output=True, text=True, check=True
    ).stdout
    assert (text.split(), text.count("\f")) == (["Look!", "Catch"], 1)


def test_a_brush_on_a_panel_lands_where_it_was_drawn(comic, revise):
    changed = revise(comic, "Add a yellow hat", "--only", 2, "--region", "180,220,100,100")
    rows, columns = np.nonzero(abs(pixels(picture(changed, 2))[..., :3] - COLOURS["yellow"]).max(axis=2) < 40)
    assert [columns.min(), rows.min(), columns.max(), rows.max()] == pytest.approx(
        [205, 245, 254, 294], abs=4
    )
    assert texts(changed) == texts(comic)


def test_bubbles_point_at_their_speakers_and_cover_no_face(make, painter, vision):
    scene = ground((768, 512))
    faces = {"red": (90, 20, 290, 220), "blue": (520, 30, 700, 210)}
    for colour, box in faces.items():
        ImageDraw.Draw(scene).rectangle(box, COLOURS[colour])
    painter.script = [scene]
    seen = [
        {"box": [1000 * side / (768, 512)[at % 2] for at, side in enumerate(box)], "says": says}
        for box, says in zip(faces.values(), ([2], [1]), strict=True)
    ]
    vision.before = lambda question: json.dumps(seen) if "List every face" in question.text else None
    manifest = make(
        'A comic. Panel 1: Tom says "Where is the key?" and Mara says "In my pocket". Panel 2: a door',
        size="768x512",
    )
    assert "No bubble covers a face" in checks(manifest, "pass")
    assert any("1. Tom: Where is the key?" in question.text for question in vision.questions)
    words = subprocess.run(
        ["pdftotext", "-bbox", manifest["images"][0]["pdf"], "-"], capture_output=True, text=True, check=True
    ).stdout
    left = {
        line.split(">")[1].split("<")[0]: float(line.split('"')[1])
        for line in words.splitlines()
        if "<word" in line
    }
    assert left["pocket"] < left["key?"]
    for colour in faces:
        is_face = abs(pixels(picture(manifest))[..., :3] - COLOURS[colour]).max(axis=2) < 30
        rows, columns = np.nonzero(is_face)
        assert is_face[rows.min() + 2 : rows.max() - 1, columns.min() + 2 : columns.max() - 1].mean() > 0.995


def test_panels_that_were_checked_whole_are_shown_whole(agent, painter):
    scene = ground((768, 512))
    ImageDraw.Draw(scene).rectangle((0, 200, 50, 300), COLOURS["red"])
    painter.script = [scene]
    run = agent("Two panels", size="600x1000")
    run("plan", slots=[{"id": "a", "goal": "one", "checkpoints": "It has red", "size": "768x512"}])
    run.accept(draft := run.paint())
    page = run.compose(layout="panels", items=[{"image": draft}] * 2)
    assert colours_of(Image.open(page["path"])) == {"red"}


def test_a_name_in_use_is_asked_about_and_the_old_one_is_kept(veduta, make, painter):
    for colour in ("red", "blue"):
        make(f"a {colour} ball")
        done = veduta("cast", "save", "Mara", "--from", "last")
    assert done.returncode == 2 and "--replace" in done.stderr
    assert "Mara-1" in veduta("cast", "save", "Mara", "--from", "last", "--replace").stderr
    for request, options, colour in [
        ("Mara at sea", [], "blue"),
        ("At sea", ["--with", "Mara-1"], "red"),
        ("Mara-1 at sea", [], "red"),
    ]:
        make(request, *options)
        assert [colours_of(image) for image in painter.orders[-1].images] == [{colour}]


@pytest.mark.parametrize(
    ("request_", "expected"),
    [
        ("Remove panel 1", ["Catch", ""]),
        ("Swap panels 1 and 2", ["Catch", "Look!", ""]),
        ('In panel 3 Mara should say "Mine"', ["Look!", "Catch", "Mine"]),
        ("Remove the speech bubble in panel 2", ["Look!", "", ""]),
    ],
)
def test_panels_and_bubbles_are_rearranged_for_nothing(comic, revise, painter, request_, expected):
    assert (texts(revise(comic, request_)), len(painter.orders)) == (expected, 3)


@pytest.mark.parametrize("request_", ["Make the text bigger", 'Change "Catch" to "Catch"'])
def test_what_no_painting_can_do_is_not_paid_for(comic, revise, painter, request_):
    assert (revise(comic, request_)["status"], len(painter.orders)) == ("failed", 3)
