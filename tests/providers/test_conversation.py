"""What a chat provider is sent, turn after turn."""

import json
from itertools import pairwise

import pytest
from PIL import Image
from support import provider_scenes as scenes
from support.chat_services import (
    CHATS,
    GIVE_UP,
    INPUT,
    OUTPUT,
    THOUGHT,
    Anthropic,
    Compat,
    Gemini,
    Ollama,
    OpenAi,
    OpenRouter,
    Say,
    call,
)
from support.paint_services import PAINT, VllmOmni


def assert_only_grows(chat):
    assert len(chat.heard) > 1
    for earlier, later in pairwise(dict(heard.body) for heard in chat.heard):
        before, after = earlier[chat.history], later[chat.history]
        assert after[: len(before)] == before and len(after) > len(before)
        assert earlier | {chat.history: None} == later | {chat.history: None}


def test_calls_results_and_signed_reasoning_are_replayed_intact(veduta, chat):
    chat.script = scenes.two_searches()
    manifest = scenes.ask(veduta, chat.spec)
    last = chat.heard[-1]
    assert [made[1:] for made in last.calls] == [say.calls[0] for say in scenes.two_searches()[:2]]
    assert "47 m" in last.results[0]
    assert last.signatures == chat.signed[:2]
    assert_only_grows(chat)
    assert THOUGHT in json.dumps(veduta.events(manifest["run"]), ensure_ascii=False)


def test_a_run_resumed_by_another_process_sends_the_same_history(veduta, chat):
    chat.script = scenes.two_searches()
    run = scenes.ask(veduta, chat.spec, "--max-turns", 2)["run"]
    veduta("resume", run, "--max-turns", 5)
    assert chat.heard[2].signatures == chat.signed[:2]
    assert_only_grows(chat)


@pytest.mark.parametrize(("first", "second"), list(pairwise([*CHATS, CHATS[0]])))
def test_another_provider_can_take_over_and_gets_no_foreign_signature(veduta, connect, first, second):
    first, second = connect(first), connect(second)
    first.script, second.script = scenes.two_searches()[:1], scenes.two_searches()[1:]
    run = scenes.ask(veduta, first.spec, "--max-turns", 1)["run"]
    veduta("resume", run, "--max-turns", 5, "--policy", second.spec)
    assert len(second.heard) == 2
    assert "47 m" in "".join(second.heard[0].results + second.heard[0].texts)


def test_previews_reach_the_policy_and_stay_as_they_were(veduta, chat, connect):
    painter = connect(VllmOmni)
    # A compat policy shares its key variable with this painter.
    chat.key = veduta.env[chat.variable]
    chat.script = [
        call("plan", slots=[{"id": "fox", "goal": "a fox", "checkpoints": ["a fox"]}]),
        call("paint", jobs=[{"slot": "fox", "prompt": "a fox"}]),
        call("reflect", decisions=[{"image": "i2", "decision": "accept"}]),
        call("finish", images=["i2"]),
    ]
    options = ["--policy", chat.spec, "--mode", "bare", "-i", scenes.swatch(veduta, "red")]
    assert scenes.paint(veduta, painter.spec, *options)["images"]
    assert [scenes.centre(picture) for picture in chat.heard[-1].pictures] == [(255, 0, 0), PAINT]
    assert_only_grows(chat)


def test_each_of_several_calls_in_a_turn_is_answered_and_only_the_first_is_run(veduta, chat):
    search, _, finish = scenes.two_searches()
    chat.script = [Say(calls=search.calls + finish.calls), finish]
    scenes.ask(veduta, chat.spec)
    found, skipped = chat.heard[1].results
    assert "47 m" in found and "one call a turn" in skipped


@pytest.mark.parametrize("say", [Say("It is tall."), Say(cut_off=True)], ids=["prose", "only-reasoning"])
def test_a_turn_with_no_call_is_answered_and_the_run_goes_on(veduta, chat, say):
    chat.script = [say, *scenes.two_searches()]
    scenes.ask(veduta, chat.spec)
    assert "47 m" in chat.heard[-1].results[0]
    assert "call" in chat.heard[1].texts[-1]


@pytest.mark.parametrize(
    "text",
    [
        '<tool_call>\n{"name": "search_text", "arguments": {"queries": ["Harbour Light"]}}\n</tool_call>',
        '<think>Or finish({"images": []})?</think>search_text({"queries": ["Harbour Light"]})',
    ],
)
def test_a_call_written_as_text_is_run(veduta, connect, text):
    chat = connect(Compat)
    chat.script = [Say(text), GIVE_UP]
    scenes.ask(veduta, chat.spec)
    assert "47 m" in chat.heard[1].texts[-1]


@pytest.mark.parametrize("kind", [Anthropic, OpenRouter])
def test_caching_is_asked_for_where_it_is_not_automatic(veduta, connect, kind):
    chat = connect(kind)
    chat.script = scenes.two_searches()
    scenes.ask(veduta, chat.spec)
    assert [heard.body["cache_control"] for heard in chat.heard] == [{"type": "ephemeral"}] * 3


def test_cached_and_reasoning_tokens_are_counted_once_and_priced_by_the_config(veduta, chat):
    scenes.configure(veduta, chat, "input_price = 3\noutput_price = 15.0\nmax_output_tokens = 999")
    chat.script = [GIVE_UP]
    usage = scenes.ask(veduta, chat.spec)["usage"]
    assert (usage["input_tokens"], usage["output_tokens"]) == (INPUT, OUTPUT)
    assert usage["cost"] == pytest.approx((3 * INPUT + 15 * OUTPUT) / 1e6)
    assert chat.heard[0].room == 999


@pytest.mark.parametrize(
    ("kind", "extra", "field", "expected"),
    [
        (OpenAi, 'reasoning.effort = "low"', "reasoning", {"effort": "low"}),
        (Anthropic, 'output_config.effort = "low"', "output_config", {"effort": "low"}),
        (
            Compat,
            "chat_template_kwargs.enable_thinking = false",
            "chat_template_kwargs",
            {"enable_thinking": False},
        ),
        (Gemini, "generationConfig.seed = 3", "generationConfig", {"seed": 3, "maxOutputTokens": 8192}),
        # Losing num_ctx would bring back Ollama's 4,096 tokens.
        (Ollama, "options.seed = 3", "options", {"seed": 3, "num_ctx": 32768, "num_predict": 8192}),
    ],
)
def test_extra_fields_join_the_request(veduta, connect, kind, extra, field, expected):
    chat = connect(kind)
    scenes.configure(veduta, chat, f"extra.{extra}")
    chat.script = [GIVE_UP]
    scenes.ask(veduta, chat.spec)
    assert chat.heard[0].body[field] == expected


def test_an_answer_that_was_cut_off_is_asked_again_with_more_room(veduta, chat):
    chat.script = [Say("It is re", cut_off=True), Say("It is red.")]
    assert "It is red." in scenes.inspect(veduta, chat.spec, scenes.swatch(veduta, "red"))["observation"]
    assert chat.heard[1].room > chat.heard[0].room


@pytest.mark.parametrize(
    "make",
    [
        lambda: Image.new("L", (8000, 6000), 90),
        lambda: Image.new("L", (500, 20000), 90),
        lambda: Image.merge("RGBA", [Image.effect_noise((1536, 1536), 99) for _ in range(4)]),
    ],
    ids=["48-megapixels", "strip", "noise-with-alpha"],
)
def test_an_oversized_picture_is_sent_within_the_limits(veduta, connect, make):
    chat, picture = connect(Anthropic), make()
    picture.save(veduta.folder / "large.png", compress_level=1)
    assert scenes.inspect(veduta, chat.spec, "large.png")["ok"]
    [sent] = chat.heard[0].pictures
    assert max(sent.size) <= 2000
    assert sent.width / sent.height == pytest.approx(picture.width / picture.height, rel=0.03)


def test_a_picture_that_the_vision_model_rejects_does_not_end_the_run(veduta, connect):
    policy, vision = connect(OpenAi), connect(Anthropic)
    policy.script = [call("inspect", images=["i1"], question="What is it?"), *scenes.two_searches()]
    vision.improvise = lambda _: vision.error(400, "Could not process image")
    manifest = scenes.ask(veduta, policy.spec, "--vision", vision.spec, "-i", scenes.swatch(veduta, "red"))
    assert manifest["stopped"] is None
    assert "Could not process image" in policy.heard[-1].results[0]
