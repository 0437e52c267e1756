"""`veduta doctor` tries each role, and says what to fix."""

import pytest
from support import provider_scenes as scenes
from support.chat_services import Anthropic, Compat, HeldOllama, LlamaCpp, Ollama, Say, call
from support.paint_services import HOSTED_PAINTERS, ComfyUi, OpenAiImages


def doctor(veduta, *options):
    """The lines that ask for a fix, by what they are about."""
    done = veduta("doctor", *options, *([] if "--web" in options else ["--no-web"]))
    lines = [line.removeprefix("FIX  ") for line in done.stdout.splitlines() if line.startswith("FIX")]
    assert done.returncode == (1 if lines else 0), done.stderr
    return dict(line.split(": ", 1) for line in lines)


def test_a_policy_that_calls_tools_is_healthy(veduta, chat):
    chat.script = [call("search_text", queries=["Venice"])]
    assert doctor(veduta, "--policy", chat.spec) == {} and chat.heard[0].tools


def test_a_policy_that_makes_no_call_gets_advice(veduta, connect):
    assert "--jinja" in doctor(veduta, "--policy", connect(Compat).spec)["policy"]


@pytest.mark.parametrize("kind", [LlamaCpp, HeldOllama])
def test_a_server_that_keeps_to_a_schema_needs_no_tool_parser(veduta, connect, kind):
    chat = connect(kind)
    assert "held to a schema" in veduta("doctor", "--no-web", "--policy", chat.spec).stdout
    assert len(chat.heard) == 1


def test_the_way_of_calling_that_works_is_named(veduta, connect):
    unknown = connect(LlamaCpp)
    unknown.owner = "organization_owner"
    assert 'calls = "schema"' in doctor(veduta, "--policy", unknown.spec)["policy"]
    scenes.configure(veduta, unknown, 'calls = "schema"')
    assert doctor(veduta, "--policy", unknown.spec) == {}

    ignoring = connect(Compat)
    ignoring.owner, ignoring.script = (
        "vllm",
        [Say('{"word": "hello"}'), call("search_text", queries=["Venice"])],
    )
    assert 'calls = "tools"' in doctor(veduta, "--policy", ignoring.spec)["policy"]


def test_a_vision_model_must_really_look(veduta, connect):
    chat = connect(Ollama)
    chat.improvise = scenes.reads_numbers
    assert doctor(veduta, "--vision", chat.spec) == {} and len(chat.heard) == 2
    chat.improvise = lambda _: Say("Yes.")
    assert "true claim from a false one" in doctor(veduta, "--vision", chat.spec)["vision"]


def test_a_painter_is_tried_without_painting(veduta, painter):
    assert doctor(veduta, "--painter", painter.spec) == {}
    assert [request.method for request in painter.requests] == ["GET"]


def test_a_painting_is_made_on_request(veduta, connect):
    painter = connect(OpenAiImages)
    assert doctor(veduta, "--painter", painter.spec, "--paint") == {} and len(painter.orders) == 1


@pytest.mark.parametrize("kind", [*HOSTED_PAINTERS, ComfyUi])
def test_a_painter_at_the_wrong_address_is_not_called_healthy(veduta, connect, kind):
    assert "address" in doctor(veduta, "--painter", f"{connect(kind).spec}/wrong").get("painter", "")


def test_one_fault_does_not_hide_the_next(veduta, connect):
    policy, vision, painter = connect(Anthropic), connect(Ollama), connect(OpenAiImages)
    policy.faults = [policy.empty_balance()]
    vision.server.close()
    veduta.env |= {"OPENAI_API_KEY": "secret-mistyped", "VEDUTA_JUDGE": "nobody:x"}
    roles = ["--policy", policy.spec, "--vision", vision.spec, "--painter", painter.spec]
    fixes = doctor(veduta, *roles, "--library", "absent", "--web")
    assert "top it up" in fixes.pop("policy")
    assert "check that it is running" in fixes.pop("vision")
    assert "secret-mistyped" not in fixes["painter"] and "OPENAI_API_KEY" in fixes.pop("painter")
    assert "no provider `nobody`" in fixes.pop("judge")
    assert [what.split()[0].lower() for what in fixes] == ["library", "wikimedia"]
