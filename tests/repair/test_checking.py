"""A verdict comes from a checker that has earned it, or there is none."""

import json

import numpy as np
import pytest
from PIL import Image
from support.careless_painter import colours_of, encode, ground, with_discs, with_words
from support.chat_mocks import cut_off
from support.deliveries import checks, picture, pixels
from support.server import Reply

BALL = "a red ball"


def test_a_true_picture_passes_after_one_painting(make, painter):
    manifest = make(BALL)
    assert (manifest["status"], len(painter.orders)) == ("passed", 1)
    assert colours_of(picture(manifest)) == {"red"}


def test_the_probe_is_one_true_and_one_false_claim_asked_first(make, vision):
    make(BALL)
    assert [question.is_probe for question in vision.questions] == [True, True, False]
    assert sorted(map(vision.look, vision.questions[:2])) == ["No.", "Yes."]


def test_a_slot_called_probe_has_each_draft_checked(agent, painter):
    painter.script = [[], ["red"]]
    run = agent(BALL)
    run("plan", slots=[{"id": "probe", "goal": "the picture", "checkpoints": ["There is a red ball"]}])
    run.paint(slot="probe")
    assert run.finish(run.paint(slot="probe"))["status"] == "passed"


def test_an_outside_agent_pays_for_the_probe_once(agent, painter, vision):
    painter.script = [[], ["red"]]
    run = agent(BALL)
    run.plan("There is a red ball")
    run.paint()
    run.paint()
    assert sum(question.is_probe for question in vision.questions) == 2


@pytest.mark.parametrize(
    ("answer", "tries"),
    [
        pytest.param(cut_off('{"verdict": "pass", "reas'), 2, id="half an object"),
        pytest.param(cut_off("Yes"), 2, id="yes, but cut off"),
        pytest.param("{}", 1, id="empty object"),
        pytest.param("The picture is a lovely study in light.", 1, id="prose"),
        pytest.param("Yes and no.", 1, id="both"),
        pytest.param(Reply({"error": {"message": "bad"}}, status=400), 1, id="error"),
    ],
)
def test_an_unusable_verdict_keeps_the_picture_unchecked(veduta, painter, vision, answer, tries):
    vision.before = lambda question: None if question.is_probe else answer
    done = veduta("make", BALL, "--size", "256x256", "--seed", 1)
    manifest = veduta.json("show", "last", "--json")
    assert (done.returncode, manifest["status"]) == (3, "partial")
    assert "passed" not in done.stdout + done.stderr
    assert [BALL in text for text in checks(manifest, "unchecked")] == [True]
    assert (len(painter.orders), len(vision.claims)) == (1, tries)


def test_a_cut_off_verdict_is_asked_again_with_more_room(make, vision):
    vision.before = lambda question: cut_off("<think>Hm") if question.room < 1000 else None
    assert make(BALL)["status"] == "passed"


@pytest.mark.parametrize("word", ["Yes.", "No.", json.dumps({"verdict": "pass"})])
def test_a_model_with_one_answer_decides_nothing(make, painter, vision, word):
    vision.before = lambda _: word
    manifest = make(BALL)
    assert manifest["status"] == "partial"
    assert ["does not count" in why for why in checks(manifest, "unchecked").values()] == [True]
    assert len(painter.orders) == 1


@pytest.mark.parametrize("ocr", ["true", "false"])
def test_always_yes_passes_neither_an_edit_nor_painted_words(veduta, edit, save, vision, ocr):
    vision.before = lambda _: "Yes."
    veduta.env["VEDUTA_OCR"] = ocr
    assert edit(save(ground((384, 256))), 'Add a sign that says "Welcome"')["status"] == "partial"


def test_with_no_vision_model_the_run_is_unchecked_and_succeeds(veduta):
    done = veduta("make", BALL, "--size", "256x256", "--vision", "none", "--json")
    assert (done.returncode, json.loads(done.stdout)["status"]) == (0, "unchecked")


def test_a_webp_reaches_the_vision_model_in_a_format_that_it_reads(agent, save, vision):
    run = agent("What is this?", "-i", save(with_discs(ground((256, 256)), ["blue"]), "ball.webp"))
    run("inspect", images=["i1"], question="What is it?")
    assert colours_of(vision.questions[-1].pictures[0]) == {"blue"}


@pytest.mark.parametrize("ocr", ["true", "false"], ids=["tesseract", "vision"])
@pytest.mark.parametrize(("painted", "status"), [("Photosynthesis", "passed"), ("Photosynthsis", "partial")])
def test_text_is_read_blind_and_compared_in_code(veduta, agent, painter, vision, ocr, painted, status):
    veduta.env["VEDUTA_OCR"] = ocr
    painter.script = [with_words(Image.new("RGB", (384, 256), "white"), [painted])]
    run = agent("A title card", size="384x256")
    run.plan('The title reads "Photosynthesis"')
    manifest = run.finish(run.paint())
    assert manifest["status"] == status
    assert all(painted in why for why in checks(manifest, "fail").values())
    assert not any("Photosynth" in question.text for question in vision.questions)


def test_a_painted_chequerboard_is_not_transparency(make, painter):
    squares = (np.indices((256, 256)) // 16).sum(axis=0) % 2 * 50 + 200
    painter.script = [encode(with_discs(Image.fromarray(squares.astype("uint8")), ["red"]), "JPEG")]
    manifest = make("A red ball. It has a transparent background")
    assert painter.orders[0].background == "transparent"
    assert list(checks(manifest, "fail")) == ["It has a transparent background"]
    assert picture(manifest).format == "PNG"


def test_real_transparency_passes_and_is_kept(make, painter):
    cutout = Image.new("RGBA", (256, 256))
    cutout.paste((220, 30, 30, 255), (64, 64, 192, 192))
    painter.script = [cutout]
    manifest = make("A red ball. It has a transparent background", size="200x200")
    assert manifest["status"] == "passed"
    assert list(pixels(picture(manifest))[[0, 100], [0, 100], 3]) == [0, 255]


def test_the_subject_is_still_checked_when_one_sentence_also_asks_for_transparency(make, painter):
    painter.script = [Image.new("RGBA", (256, 256))]
    painter.script[0].paste("blue", (64, 64, 192, 192))
    assert make("A red ball on a transparent background")["status"] == "partial"


def test_too_few_pictures_fail_the_count(agent):
    run = agent(BALL, "--count", 2)
    run.plan("There is a red ball")
    assert list(checks(run.finish(run.paint(BALL)), "fail")) == ["2 pictures are delivered"]


@pytest.mark.parametrize(
    "request_",
    [
        "A field. It is dawn. Mist rises. Crows circle. A path winds away. On it lies a green ball.",
        "A green ball is in every picture. Panel 1: a red ball. Panel 2: a blue ball.",
    ],
    ids=["sixth sentence", "said once for a set"],
)
def test_no_part_of_a_request_goes_unchecked(make, painter, request_):
    painter.script = [["red", "blue"]]
    assert make(request_, "--max-paints", 2)["status"] == "partial"


def test_a_size_in_a_checkpoint_does_not_settle_the_rest_of_it(agent):
    run = agent(BALL)
    run.plan("A red ball, 256x256")
    assert run.finish(run.paint("nothing"))["status"] == "partial"


def test_a_no_elsewhere_in_the_sentence_does_not_cancel_transparency(make):
    assert make("A ball on a transparent background, no shadow", "--max-paints", 1)["status"] == "partial"
