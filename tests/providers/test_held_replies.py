"""A policy whose server holds each reply to a schema of the calls that can be made at that turn."""

import jsonschema
import pytest
from support import provider_scenes as scenes
from support.chat_services import Compat, HeldOllama, LlamaCpp, OpenAi, call
from support.shop import ledger

SUMS = call("query", columns=["Net Sales", "Shop Name"], summary="SUM(Net Sales)")
BARS = call("compose", layout="bars", title="Net sales by shop name", data="q1")
FINISH = call("finish", images=["i1"])


@pytest.fixture(params=[LlamaCpp, HeldOllama])
def held(request, connect):
    return connect(request.param)


def play(veduta, chat, script, *options, request="total net sales by shop name"):
    chat.script = list(script)
    return veduta.make(request, "--library", ledger(veduta.folder), "--policy", chat.spec, *options)


def allows(chat, turn, say):
    [(tool, arguments)] = say.calls
    schema = chat.schema_in(chat.heard[turn].body)
    return jsonschema.Draft202012Validator(schema).is_valid({"name": tool, "arguments": arguments})


def test_a_chart_takes_three_turns_and_the_history_only_grows(veduta, held):
    made = play(veduta, held, [SUMS, BARS, FINISH])
    assert (made["status"], made["usage"]["turns"]) == ("passed", 3)
    first, _, last = (heard.body for heard in held.heard)
    assert "tools" not in first and last["messages"][:2] == first["messages"]
    assert first.get("options", first)["temperature"] == 0


def test_only_what_would_be_taken_can_be_said(veduta, held):
    play(veduta, held, [SUMS, BARS, FINISH])
    assert [allows(held, turn, BARS) for turn in range(3)] == [False, True, True]
    assert [allows(held, turn, FINISH) for turn in range(3)] == [False, False, True]
    unasked = [{"column": "Goods", "test": "is", "values": ["Tea"]}]
    for turn, never in [
        (0, call("query", columns=["Profit"], summary="none")),
        (0, call("query", columns=["Goods"], summary="SUM(Goods)")),
        (0, call("query", columns=["Goods"], summary="COUNT(*)", where=unasked)),
        (0, call("search_text", queries=["shops"])),
        (1, call("compose", layout="scatter", title="Sales", data="q1")),
        (1, call("compose", layout="bars", title="Sales", data="q2")),
    ]:
        assert not allows(held, turn, never), never


def test_the_number_of_a_top_few_is_a_limit_and_no_condition(veduta, held):
    top = {"columns": ["Shop Name"], "summary": "SUM(Net Sales)", "limit": 2}
    play(veduta, held, [call("query", **top), BARS, FINISH], request="the two shops with the most net sales")
    assert not allows(
        held, 0, call("query", **top, where=[{"column": "Units", "test": "is", "values": ["2"]}])
    )


def test_help_widens_what_can_be_said(veduta, held):
    sql = call("query", sql="SELECT `Shop Name`, SUM(`Net Sales`) FROM till GROUP BY 1")
    assert play(veduta, held, [call("help", topic="sql"), sql, BARS, FINISH])["status"] == "passed"
    assert not allows(held, 0, sql)


def test_a_doubted_query_is_mended_or_confirmed_before_it_is_drawn(veduta, held):
    raw = call("query", columns=["Net Sales", "Shop Name"], summary="none")
    drawn = call("compose", layout="bars", title="Net sales", data="q2")
    assert play(veduta, held, [raw, SUMS, drawn, FINISH])["status"] == "passed"
    assert allows(held, 1, raw) and not allows(
        held, 1, call("compose", layout="table", title="Sales", data="q1")
    )


def test_a_model_that_cannot_see_goes_on_without_previews(veduta, connect):
    made = play(veduta, connect(LlamaCpp), [SUMS, BARS, FINISH], "--mode", "bare")
    assert (made["status"], made["usage"]["turns"]) == ("passed", 3)


def test_a_model_that_stalls_delivers_its_best_page(veduta, connect):
    worse = [call("compose", layout="pie", title=f"Up {number}%", data="q1") for number in range(7, 20)]
    chat = connect(Compat)
    first = call("compose", layout="pie", title="Net sales", data="q1")
    made = play(veduta, chat, [SUMS, first, *worse], request="bar chart of total net sales by shop name")
    assert (made["status"], made["stopped"], len(chat.heard)) == ("partial", "repetition", 6)
    assert veduta.events(made["run"])[-1]["images"] == ["i1"]


def test_a_schema_is_refused_for_a_provider_that_takes_none(veduta, connect):
    chat = connect(OpenAi)
    scenes.configure(veduta, chat, 'calls = "schema"')
    assert "is for ollama and compat" in veduta("make", "A fox", "--policy", chat.spec).stderr
