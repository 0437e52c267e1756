"""Each kind of chat failure ends in the right wait, or in a stop that says what to do."""

import pytest
from support import provider_scenes as scenes
from support.chat_services import CHATS, GIVE_UP, Anthropic, Compat, Gemini, Ollama, OpenAi, OpenRouter
from support.server import HANG_UP, Reply


def test_a_rate_limit_is_waited_out_as_told(veduta, chat):
    # Longer than the first wait that Veduta would choose by itself.
    chat.faults, chat.script = [chat.rate_limit(1)], [GIVE_UP]
    assert scenes.ask(veduta, chat.spec)["stopped"] is None
    assert (len(chat.requests), chat.too_early) == (2, 0)


@pytest.mark.parametrize(("seconds", "requests"), [(0, 4), (3600, 1)], ids=["endless", "an-hour"])
def test_a_rate_limit_that_does_not_pass_stops_the_run(veduta, connect, seconds, requests):
    chat = connect(OpenAi)
    chat.faults = [chat.slow_down(seconds)] * 10
    assert "Rate limit reached" in scenes.ask(veduta, chat.spec)["message"]
    assert len(chat.requests) == requests


@pytest.mark.parametrize(
    ("kind", "fault"),
    [
        (Anthropic, Reply({"type": "error", "error": {"type": "overloaded_error", "message": "Busy"}}, 529)),
        (OpenAi, Reply("<html>Bad gateway</html>", 502)),
        (OpenRouter, Reply({"error": {"code": 502, "message": "Provider returned error"}})),
        (Compat, HANG_UP),
    ],
    ids=["overloaded", "gateway", "error-in-a-200", "hang-up"],
)
def test_a_passing_fault_is_retried(veduta, connect, kind, fault):
    chat = connect(kind)
    chat.faults, chat.script = [fault], [GIVE_UP]
    manifest = scenes.ask(veduta, chat.spec)
    assert manifest["stopped"] is None, manifest["message"]


def test_an_empty_balance_stops_at_once_and_the_run_can_be_resumed(veduta, chat):
    chat.faults, chat.script = [chat.empty_balance()], [GIVE_UP]
    manifest = scenes.ask(veduta, chat.spec)
    assert "no balance or quota" in manifest["message"] and len(chat.requests) == 1
    assert veduta.json("resume", manifest["run"], "--json")["stopped"] is None


@pytest.mark.parametrize("kind", [kind for kind in CHATS if kind is not Ollama])
def test_a_refusal_is_shown_and_not_retried(veduta, connect, kind):
    chat = connect(kind)
    chat.faults = [chat.refusal("this is about weapons")] * 9
    manifest = scenes.ask(veduta, chat.spec)
    assert (manifest["stopped"], len(chat.requests)) == ("refused", 1)
    assert "this is about weapons" in manifest["message"]


def test_a_prompt_that_gemini_blocks_is_a_refusal(veduta, connect):
    chat = connect(Gemini)
    chat.faults = [chat.response(promptFeedback={"blockReason": "BLOCKLIST"})] * 9
    manifest = scenes.ask(veduta, chat.spec)
    assert (manifest["stopped"], len(chat.requests)) == ("refused", 1)
    assert "BLOCKLIST" in manifest["message"]


def test_a_call_that_gemini_garbles_is_not_a_refusal(veduta, connect):
    chat = connect(Gemini)
    chat.faults = [chat.response(candidates=[{"finishReason": "MALFORMED_FUNCTION_CALL"}])]
    chat.script = [GIVE_UP]
    manifest = scenes.ask(veduta, chat.spec)
    assert manifest["stopped"] is None, manifest["message"]


def test_a_full_context_stops_with_a_remedy(veduta, chat):
    chat.script = [scenes.research()[0], chat.context_full()]
    message = scenes.ask(veduta, chat.spec)["message"]
    assert "context is full" in message and "--policy" in message
    assert len(chat.requests) == 2


def test_a_context_that_fills_up_during_the_reply_stops_too(veduta, connect):
    chat = connect(Anthropic)
    chat.faults = [chat.response([{"type": "text", "text": "I wi"}], "model_context_window_exceeded")]
    assert "context is full" in scenes.ask(veduta, chat.spec)["message"]


def test_ollama_is_given_room_and_told_not_to_truncate(veduta, connect):
    chat = connect(Ollama)
    # A server that ignores this, and cuts the prompt to fit.
    chat.script = [chat.write(GIVE_UP, [], "") | {"prompt_eval_count": 32768}]
    assert "context is full" in scenes.ask(veduta, chat.spec)["message"]
    body = chat.heard[0].body
    assert (body["options"]["num_ctx"], body["truncate"], body["shift"]) == (32768, False, False)


def test_a_conversation_beyond_the_configured_context_is_not_sent(veduta, connect):
    chat = connect(Compat)
    scenes.configure(veduta, chat, "context = 1024")
    assert "1024 tokens" in scenes.ask(veduta, chat.spec)["message"]
    assert chat.requests == []


def test_a_wrong_address_is_named_as_the_likely_cause(veduta, chat):
    message = scenes.ask(veduta, f"{chat.spec}/wrong")["message"]
    assert "check the model's name and address" in message and len(chat.requests) == 1


def test_a_server_that_is_down_is_named(veduta, chat):
    chat.server.close()
    message = scenes.ask(veduta, chat.spec)["message"]
    assert f"cannot reach {chat.name}" in message and chat.key not in message
