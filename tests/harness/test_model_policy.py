"""Whole episodes against a scripted chat and image server."""

import json

import pytest
from PIL import Image
from support.desk import fact, item, printed
from support.program import SOLAR_SYSTEM
from support.scripted import PAINT, Scripted, call

READ = call("read_page", source=["Mars"], focus=["diameter"])
POSTER = {"layout": "poster", "title": "Mars"}
FINISH = call("finish", images=["i1"])


def card(value):
    return call("compose", layout="profile", title="Mars", items=[item("Mars", fact("Diameter", value))])


def plan(*slots):
    return call("plan", slots=[{"id": id, "goal": "Mars", "checkpoints": ["It is red"]} for id in slots])


def paint(slot, **more):
    return call("paint", jobs=[{"slot": slot, "prompt": "A red desert", **more}])


def play(veduta, server, *options):
    options = ["--library", SOLAR_SYSTEM, "--size", "512x384", *server.options("policy"), *options]
    done = veduta("make", "A card on Mars", "--json", *options)
    assert done.stdout, done.stderr
    return done.returncode, json.loads(done.stdout)


def last_heard(chat):
    return json.dumps(chat["messages"][-1])


def test_a_model_researches_mends_a_refusal_and_has_the_carrier_painted(veduta, serve):
    turns = [READ, card("6,800 km"), card("6,779 km"), paint("card"), plan("card")]
    server = Scripted(serve, [*turns, paint("card", overlay="i1"), call("finish", images=["i2"])])
    code, manifest = play(veduta, server, *server.options("painter"))

    assert "6,779 km" in last_heard(server.chats[1])
    assert "Refused" in last_heard(server.chats[2])
    assert "call plan first" in last_heard(server.chats[4])
    for earlier, later in zip(server.chats, server.chats[1:], strict=False):
        assert later["messages"][: len(earlier["messages"])] == earlier["messages"]
        assert later["tools"] == earlier["tools"]

    # No vision model was named, so nothing can vouch for the planned checkpoint.
    assert (code, manifest["status"]) == (0, "unchecked")
    [image] = manifest["images"]
    assert {check["text"]: check["verdict"] for check in image["checkpoints"]}["It is red"] == "unchecked"
    picture = Image.open(image["path"]).convert("RGB")
    assert picture.size == (512, 384)
    assert PAINT in {colour for _, colour in picture.getcolors(512 * 384)}
    assert "6,779 km" in printed(manifest)
    assert [shown["value"] for shown in manifest["facts"]] == ["6,779 km"]
    usage = manifest["usage"]
    assert (usage["turns"], usage["input_tokens"], usage["paintings"]) == (7, 700, 1)
    assert len(server.paintings) == 1


def test_a_carrier_among_the_references_goes_to_the_edits_endpoint(veduta, serve):
    turns = [call("compose", **POSTER), plan("card"), paint("card", references=["i1"])]
    server = Scripted(serve, [*turns, call("finish", images=["i2"])])
    play(veduta, server, *server.options("painter"))
    [sent] = server.paintings
    assert sent.path == "/v1/images/edits"
    assert [name for name, file_name, *_ in sent.parts if file_name] == ["image"]


NAMED = json.dumps({"name": "compose", "arguments": POSTER})


@pytest.mark.parametrize(
    "text",
    [
        NAMED,
        f"<tool_call>\n{NAMED}\n</tool_call>",
        f"I will set it {{now}}.\n```json\n{NAMED}\n```",
        json.dumps({"function": {"name": "compose", "arguments": json.dumps(POSTER)}}),
        f"compose({json.dumps(POSTER)})",
        f"<function=compose>{json.dumps(POSTER)}</function>",
    ],
    ids=["bare", "tagged", "fenced", "encoded", "called", "function-tag"],
)
def test_a_call_written_as_text_is_recovered(veduta, serve, text):
    code, manifest = play(veduta, Scripted(serve, [text, FINISH]))
    assert (code, manifest["usage"]["turns"]) == (0, 2)


@pytest.mark.parametrize(
    "turn",
    [
        f"Either {NAMED} or {NAMED.replace('Mars', 'Venus')}",
        "Mars is a red planet.",
        call("draw", what="Mars"),
        call("compose", layout="pie", title="Mars"),
        {"tool_calls": [{"type": "function", "function": {"name": "compose", "arguments": '{"layout": '}}]},
    ],
    ids=["two-calls", "no-call", "unknown-tool", "unknown-layout", "broken-json"],
)
def test_an_unusable_turn_is_refused_and_the_model_can_go_on(veduta, serve, turn):
    server = Scripted(serve, [turn, call("compose", **POSTER), FINISH])
    code, manifest = play(veduta, server)
    assert (code, manifest["usage"]["turns"]) == (0, 3), manifest["message"]
    assert "Refused" in last_heard(server.chats[1])


@pytest.mark.parametrize("turn", [READ, card("1 km"), "Let me think."], ids=["read", "refused", "no-call"])
def test_a_call_repeated_without_progress_is_stopped(veduta, serve, turn):
    server = Scripted(serve, [turn])
    code, manifest = play(veduta, server)
    assert (code, manifest["status"], manifest["stopped"]) == (1, "failed", "repetition")
    assert len(server.chats) <= 5


@pytest.mark.parametrize(("options", "cap"), [([], 40), (["--max-turns", 3], 3)])
def test_turns_are_capped_and_the_work_so_far_is_delivered(veduta, serve, options, cap):
    searches = [call("search_text", queries=[f"zebra {number}"]) for number in range(50)]
    server = Scripted(serve, [call("compose", **POSTER), *searches])
    code, manifest = play(veduta, server, *options)
    assert (len(server.chats), manifest["stopped"], len(manifest["images"])) == (cap, "turn_cap", 1)
    assert code == 3
    assert "--max-turns" in manifest["message"]


def test_paintings_are_capped(veduta, serve):
    server = Scripted(serve, [plan("a", "b"), paint("a"), paint("b")])
    _, manifest = play(veduta, server, *server.options("painter"), "--max-paints", 1)
    assert (len(server.paintings), manifest["stopped"], len(manifest["images"])) == (1, "paint_cap", 1)
