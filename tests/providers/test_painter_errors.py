"""A painting is asked for again only where it is certain that none was billed."""

import pytest
from support import provider_scenes as scenes
from support.paint_services import (
    HOSTED_PAINTERS,
    HTTP_PAINTERS,
    GeminiImages,
    OpenAiImages,
    OpenRouterImages,
    Sglang,
    StableDiffusionCpp,
    VllmOmni,
)
from support.server import HANG_UP, Reply


def stopped(veduta, painter, fault):
    """The manifest of a run that met `fault`, sent nothing more and wrote no picture."""
    painter.faults = [fault]
    manifest = scenes.paint(veduta, painter.spec, "-o", "out")
    assert (manifest["status"], len(painter.requests)) == ("failed", 1), manifest["message"]
    assert not list(veduta.folder.glob("out/*.png"))
    return manifest


def gemini_ends(reason, *parts):
    return {"candidates": [{"finishReason": reason, "content": {"parts": list(parts)}}]}


@pytest.mark.parametrize("kind", HTTP_PAINTERS)
def test_a_rate_limit_is_waited_out_as_told(veduta, connect, kind):
    painter = connect(kind)
    painter.faults = [painter.rate_limit(1)]
    assert scenes.paint(veduta, painter.spec)["usage"]["paintings"] == 1
    assert (len(painter.orders), painter.too_early) == (1, 0)


def test_a_rate_limit_inside_a_200_is_waited_out_too(veduta, connect):
    painter = connect(OpenRouterImages)
    painter.faults = [{"error": {"code": 429, "message": "Rate limited upstream"}}]
    assert scenes.paint(veduta, painter.spec)["images"]


@pytest.mark.parametrize("kind", HOSTED_PAINTERS)
def test_an_empty_balance_stops_and_the_run_can_be_resumed(veduta, connect, kind):
    painter = connect(kind)
    manifest = stopped(veduta, painter, painter.empty_balance())
    assert "no balance or quota" in manifest["message"]
    assert veduta.json("resume", manifest["run"], "--json")["images"]


@pytest.mark.parametrize("kind", HOSTED_PAINTERS)
def test_a_refusal_is_shown_and_not_reworded(veduta, connect, kind):
    painter = connect(kind)
    manifest = stopped(veduta, painter, painter.refusal("it shows a real person"))
    assert manifest["stopped"] == "refused" and "it shows a real person" in manifest["message"]


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        ({"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}}, "PROHIBITED_CONTENT"),
        (gemini_ends("STOP", {"text": "I cannot draw that."}), "I cannot draw that."),
    ],
    ids=["blocked", "text-only"],
)
def test_geminis_other_refusals_are_shown(veduta, connect, answer, reason):
    manifest = stopped(veduta, connect(GeminiImages), answer)
    assert manifest["stopped"] == "refused" and reason in manifest["message"]


@pytest.mark.parametrize(
    ("kind", "answer"),
    [
        (GeminiImages, gemini_ends("IMAGE_OTHER")),
        (GeminiImages, gemini_ends("MAX_TOKENS")),
        (OpenAiImages, {"created": 1}),
    ],
    ids=["IMAGE_OTHER", "MAX_TOKENS", "no-data"],
)
def test_no_picture_and_no_objection_is_a_fault_and_not_a_refusal(veduta, connect, kind, answer):
    manifest = stopped(veduta, connect(kind), answer)
    assert manifest["stopped"] != "refused" and "no picture" in manifest["message"]


@pytest.mark.parametrize(
    "fault",
    [HANG_UP, Reply("Gateway timeout", 504), "<html>", {"data": [{"b64_json": "?"}]}],
    ids=["hang-up", "504", "html", "damaged"],
)
def test_a_lost_answer_is_not_paid_for_twice(veduta, connect, fault):
    manifest = stopped(veduta, connect(OpenAiImages), fault)
    assert manifest["usage"]["may_have_been_billed"] == 1 and "--repaint" in manifest["message"]


@pytest.mark.parametrize("kind", [StableDiffusionCpp, VllmOmni, Sglang])
def test_a_local_servers_own_words_are_shown(veduta, connect, kind):
    painter = connect(kind)
    assert "400: out of memory" in stopped(veduta, painter, painter.error(400, "out of memory"))["message"]
