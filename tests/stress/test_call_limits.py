"""Each stated limit on a command or a tool call: at it, and one past it."""

import json

import pytest
from PIL import Image
from support.desk import Desk, fact, item
from support.hardship import KB, assert_refused

# What the refusal says, the last amount allowed, the first one refused, and the arguments for an amount.
COMMANDS = {
    "request": ("20000 characters", 20_000, 20_001, lambda count: ["狐" * count]),
    "pictures in": ("24", 24, 25, lambda count: ["a fox", *["-i", "dot.png"] * count]),
    "pictures out": ("24", 24, 25, lambda count: ["a fox", "--count", count]),
    "long side": ("32 to 8192", 8192, 8193, lambda side: ["a fox", "--size", f"{side}x32"]),
    "short side": ("32 to 8192", 32, 31, lambda side: ["a fox", "--size", f"64x{side}"]),
}


@pytest.mark.parametrize(("said", "last", "past", "arguments"), COMMANDS.values(), ids=COMMANDS)
def test_a_command_is_taken_at_its_limit_and_refused_past_it(veduta, said, last, past, arguments):
    Image.new("RGB", (32, 32)).save(veduta.folder / "dot.png")
    assert_refused(veduta("start", *arguments(past), "--no-web"), 2, said)
    assert veduta.json("runs", "--json") == []
    assert veduta.start(*arguments(last), "--no-web")


@pytest.mark.parametrize("unit", ["a red ball, ", "狐狸和雪，", '"Stall 7" 12 '])
def test_the_builtin_policy_ends_on_a_request_of_the_greatest_length(veduta, library, unit):
    assert veduta.make((unit * 20_000)[:20_000])["stopped"] is None


def test_a_size_past_the_limit_in_the_requests_own_words_is_not_passed_over_in_silence(veduta):
    assert_refused(veduta("make", 'A sign that says "Open", 8193x400', "--no-web"), 2, "32 to 8192")


def name(number):
    return f"Stall {chr(ord('A') + number)}"


YEARS = [str(year) for year in range(2001, 2026)]
TABLE = "\n".join([",".join(["Stall", *YEARS])] + [",".join([name(row)] + ["7"] * 25) for row in range(21)])


def sheet(layout, items=1, labels=1, **more):
    facts = [[fact(year, "7", f"t{row + 1}") for year in YEARS[:labels]] for row in range(items)]
    items = [item(name(row), *each, **more) for row, each in enumerate(facts)]
    return "compose", {"layout": layout, "title": "Rents", "items": items}


def plan(slots=1, checkpoints=1):
    claims = [f"Claim {number}" for number in range(checkpoints)]
    return "plan", {"slots": [{"id": name(n), "goal": "a ball", "checkpoints": claims} for n in range(slots)]}


def of_size(size):
    empty = len(json.dumps({"images": [], "message": ""}, separators=(",", ":")))
    return "finish", {"images": [], "message": "x" * (size - empty)}


CALLS = {
    "items": ("1 to 20", 20, lambda count: sheet("ranking", items=count)),
    "labels": ("room for 12", 12, lambda count: sheet("profile", labels=count)),
    "chart points": ("room for 24", 24, lambda count: sheet("chart", labels=count)),
    "title": ("600 characters", 600, lambda count: ("compose", {"layout": "poster", "title": "é" * count})),
    "caption": ("600 characters", 600, lambda count: sheet("profile", caption="é" * count)),
    "queries": ("1 to 40", 40, lambda count: ("search_text", {"queries": ["Stall"] * count})),
    "slots": ("1 to 24", 24, lambda count: plan(slots=count)),
    "checkpoints": ("1 to 40", 40, lambda count: plan(checkpoints=count)),
    "arguments": ("256 kB", 256 * KB, of_size),
}


@pytest.mark.parametrize(("said", "last", "call"), CALLS.values(), ids=CALLS)
def test_a_call_past_its_limit_is_refused_and_the_run_takes_one_at_it(veduta, said, last, call):
    desk = Desk(veduta, {"rents.csv": TABLE})
    tool, arguments = call(last + 1)
    answer = desk.step(tool, **arguments)
    assert (answer["ok"], answer["evidence"]) == (False, [])
    assert said in answer["observation"]
    tool, arguments = call(last)
    desk.must(tool, **arguments)


def test_too_many_jobs_are_refused_before_any_is_painted(veduta, painter):
    run = veduta.start("balls", "--max-paints", 100)
    answer = veduta.step(run, "paint", jobs=[{"slot": str(n), "prompt": "a ball"} for n in range(41)])
    assert "1 to 40" in answer["observation"]
    assert painter.orders == []


def test_a_form_is_taken_with_300_parts_and_refused_with_more(launch):
    server = launch()
    notes = [("document", (f"{number}.md", b"# Note\n\nText.")) for number in range(300)]
    # The order is a part too.
    answer = server.send("A sheet", notes)
    assert answer.status_code == 400
    assert "300 parts" in answer.json()["error"]["message"]
    assert server.start("A sheet", notes[:-1])


def test_a_piped_call_far_past_its_limit_is_refused_and_not_stored(veduta):
    run = veduta.start("a fox", "--no-web")
    before = veduta.events(run)
    answer = veduta.step(run, "search_text", queries=["狐" * 8_000_000])
    assert not answer["ok"] and "256 kB" in answer["observation"]
    assert veduta.events(run) == before
