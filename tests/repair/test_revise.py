"""A follow-up works on the latest pictures, and every version stays."""

import pytest
from support.careless_painter import colours_of, ground
from support.deliveries import SIX_PANELS, files, pdf_text, picture
from support.program import SOLAR_SYSTEM

pytestmark = pytest.mark.usefixtures("without_tesseract")


@pytest.fixture
def revise(veduta):
    # The seed picks the probe's number, and the stand-in misreads a few.
    return lambda run, request, *options: veduta.json(
        "revise", run["run"], request, "--json", "--seed", 2, *options
    )


def kept(before, after):
    return [old == new for old, new in zip(before, files(after), strict=True)]


def test_a_follow_up_lands_on_the_result_and_not_the_upload(veduta, edit, revise, save):
    first = edit(save(ground((256, 256))), "Add a red ball")
    second = revise(first, "Now add a blue hat")
    assert (second["revises"], colours_of(picture(second))) == (first["run"], {"red", "blue"})
    assert colours_of(picture(revise(second, "Now add a cyan hat"))) == {"red", "blue", "cyan"}
    assert colours_of(picture(revise(first, "Add a green hat instead"))) == {"red", "green"}
    assert colours_of(picture(first)) == {"red"}
    assert first["run"] in veduta("revise", first["run"], "Add a hat").stderr


def test_the_first_edits_region_does_not_bind_a_follow_up(edit, revise, save):
    first = edit(save(ground((256, 256))), "Add a red ball", region=(0, 0, 64, 64))
    assert colours_of(picture(revise(first, "Now add a blue hat"))) == {"red", "blue"}


@pytest.mark.parametrize(
    ("request_", "options", "changed"),
    [
        ("Add a red hat", ["--only", "5"], 5),
        ("Add a cyan hat", ["--only", "1"], 1),
        ("Redo panel 5 only", [], 5),
    ],
)
def test_the_other_files_keep_their_bytes(make, revise, painter, request_, options, changed):
    first = make(SIX_PANELS)
    before = files(first)
    second = revise(first, request_, *options)
    assert kept(before, second) == [number != changed for number in range(1, 7)]
    assert (second["status"], second["usage"]["paintings"], len(painter.orders)) == ("passed", 1, 7)
    assert files(first) == before


def test_only_holds_against_a_policy_that_ignores_it(make, revise, policy, painter):
    first = make("a red ball", "--count", 2)
    server = policy(
        ("paint", {"jobs": [{"slot": "1", "prompt": "a blue ball"}]}), ("finish", {"images": ["i2"]})
    )
    second = revise(first, "Make it blue", "--only", "2", "--policy", server.spec)
    assert (len(painter.orders), files(second)[0]) == (2, files(first)[0])
    assert len(second["images"]) == 2


@pytest.mark.parametrize("driver", ["builtin", "model"])
def test_a_panel_is_inserted_and_no_other_is_painted(veduta, make, revise, policy, painter, driver):
    first = make(SIX_PANELS)
    if driver == "model":
        slots = next(event["slots"] for event in veduta.events(first["run"]) if event["event"] == "planned")
        slots.insert(2, {"id": "new", "goal": "both", "checkpoints": ["A red and a cyan ball"]})
        driver = policy(
            ("plan", {"slots": slots}),
            ("paint", {"jobs": [{"slot": "new", "prompt": "a red and a cyan ball"}]}),
            ("finish", {"images": ["i1", "i2", "i7", "i3", "i4", "i5", "i6"]}),
        ).spec
    second = revise(first, "Insert a panel after panel 2: a red and a cyan ball", "--policy", driver)
    assert files(second)[:2] + files(second)[3:] == files(first)
    assert (colours_of(picture(second, 3)), len(painter.orders)) == ({"red", "cyan"}, 7)


def test_new_art_keeps_the_words_exact(make, revise):
    second = revise(make('A poster of a red ball, titled "Spring Fair"', size="384x256"), "Add a blue ball")
    assert (second["status"], pdf_text(second)) == ("passed", "Spring Fair")
    assert colours_of(picture(second)) == {"red", "blue"}


def test_new_wording_replaces_the_old_in_the_text_layer(make, revise, painter):
    painter.garbles = True
    first = make('A poster of a red ball, titled "Spring Fair"', size="384x256")
    second = revise(first, 'Change "Spring Fair" to "Summer Fair"')
    assert (second["status"], pdf_text(second)) == ("passed", "Summer Fair")
    assert len(painter.orders) == 1


def test_a_fact_sheet_takes_a_further_subject(make, revise):
    first = make("Compare the diameter of Mars and Venus", "--library", SOLAR_SYSTEM, size="768x512")
    second = revise(first, "Add Earth")
    assert {fact["subject"] for fact in second["facts"]} == {"Mars", "Venus", "Earth"}
    assert "Earth" in pdf_text(second)


def test_an_unknown_slot_is_a_wrong_call(veduta, make):
    done = veduta("revise", make("a red ball")["run"], "Add a hat", "--only", "9")
    assert done.returncode == 2 and "its slots are 1" in done.stderr
