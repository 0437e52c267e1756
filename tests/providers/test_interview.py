"""A model that is held to a schema answers closed questions, where the reader cannot parse the request."""

import csv
from pathlib import Path

import jsonschema
import pytest
from support.chat_services import GIVE_UP, Compat, HeldOllama, LlamaCpp, answer, call
from support.desk import square, write_library
from support.shop import ledger

LOOSE = "the boss is nagging again, so how much dosh has each outlet raked in"
DRAWN = [call("compose", layout="bars", title="Net sales", data="q1"), call("finish", images=["i1"])]
PROSE = {
    "Tern": "The Tern is a ferry. Launched by Orsk Yard in 1998, she carries 620 passengers.",
    "Skua": "The Skua is a ferry for 95 passengers.",
    "Orsk Yard": "Orsk Yard is a shipyard with a staff of 340. It built the Tern and the Skua.",
    "Ida Marsh": "Ida Marsh is captain of the Tern. She has spent 37 years at sea.",
}
TOWNS = {"Arden": ("Brill; Corve", 900), "Brill": ("Arden", 400), "Corve": ("Arden", 650), "Dunn": ("", 70)}
TOWNS |= {f"Hamlet {letter}": ("Dunn", 20) for letter in "ABCDEFGHJ"}


@pytest.fixture(params=[LlamaCpp, HeldOllama])
def held(request, connect):
    return connect(request.param)


def library(veduta, pages):
    files = {}
    for at, (title, text) in enumerate(pages.items()):
        files[f"{at}.md"] = f"# {title}\n\n![{title}]({at}.svg)\n\n{text}\n"
        files[f"{at}.svg"] = square(f"#{at:x}{at:x}8")
    return write_library(veduta.folder / "places", files)


def towns(veduta):
    def page(borders, people):
        return f"- Borders: {borders}\n- Residents 2023: {people - 9}\n- Residents 2024: {people}"

    return library(veduta, {name: page(*own) for name, own in TOWNS.items()})


def play(veduta, chat, script, request, source, *options):
    chat.script = list(script)
    return veduta.make(request, "--library", source, "--policy", chat.spec, *options)


def figure(sql="", for_each=("Shop Name",), only=(), keep="all"):
    return answer(sql=sql, figure="SUM Net Sales", for_each=for_each, only=only, keep=keep)


def query_of(made):
    return made["images"][0]["blocks"][0]["query"].replace('"', "")


def rows_of(made):
    [image] = made["images"]
    data = Path(image["path"]).parent / image["blocks"][0]["data"]
    return list(csv.reader(data.read_text("utf-8-sig").splitlines()))[1:]


def shown_pictures(veduta, made):
    return [event["shows"] for event in veduta.events(made["run"]) if event["event"] == "composed"][-1]


def test_an_answer_on_a_loose_request_is_played_as_a_query_that_is_not_doubted(veduta, held):
    said = figure("SELECT shop, SUM(sales) WHERE goods = 'Jam'", only=["Goods = Jam"])
    made = play(veduta, held, [said, *DRAWN], f"{LOOSE} from the sticky stuff", ledger(veduta.folder))
    assert (made["status"], made["usage"]["turns"]) == ("unchecked", 3)
    assert "WHERE Goods = 'Jam' GROUP BY 1" in query_of(made)
    schema = jsonschema.Draft202012Validator(held.schema_in(held.heard[0].body))
    fits = {"sql": "", "figure": "COUNT", "for_each": ["Goods"], "only": [], "keep": "all"}
    wrong = [{"for_each": []}, {"only": ["Units > 5"]}, {"only": ["Goods = Ale"]}, {"keep": "top 3"}]
    assert schema.is_valid(fits) and not any(schema.is_valid(fits | own) for own in wrong)


@pytest.mark.parametrize(
    ("more", "said", "has", "lacks"),
    [
        ("", figure("SELECT shop, SUM(sales)", only=["Goods = Tea"]), "GROUP BY", "WHERE"),
        (", bar the sticky stuff", figure("… WHERE goods != 'Jam'"), "Goods <> 'Jam'", "Tea"),
        (" on orders over 50", figure("… WHERE Units > 50", only=["Goods = Tea"]), "Units > '50'", "Tea"),
        (" since june", figure("… WHERE Day >= '2024-06-01'"), "Day >= '2024-06'", "Tea"),
        (", best two", figure("'Mill'", only=["Shop Name = Mill"], keep="top 2"), "LIMIT 2", "Mill"),
    ],
)
def test_conditions_follow_the_models_own_draft(veduta, connect, more, said, has, lacks):
    query = query_of(play(veduta, connect(LlamaCpp), [said, *DRAWN], LOOSE + more, ledger(veduta.folder)))
    assert has in query and lacks not in query


def test_a_larger_model_or_a_bare_run_makes_its_own_calls(veduta, connect):
    for kind, options in [(Compat, []), (LlamaCpp, ["--mode", "bare"])]:
        chat = connect(kind)
        play(veduta, chat, [GIVE_UP], LOOSE, ledger(veduta.folder), *options)
        assert [heard.system.split(".")[0] for heard in chat.heard] == ["You make pictures that are right"]


def test_steps_lead_from_a_page_to_rows_of_the_latest_year(veduta, connect):
    script = [
        answer(**{"from": ["Arden"]}, follow=["borders"], facts=["folk", "photo"], keep="all, largest first"),
        answer(names=["Brill", "Corve"]),
        answer(column="Residents 2023"),
    ]
    request = "whatever abuts Arden, ranked by how many folk dwell there, with photos"
    made = play(veduta, connect(LlamaCpp), script, request, towns(veduta))
    assert rows_of(made) == [["Corve", "650"], ["Brill", "400"]]
    assert len(shown_pictures(veduta, made)) == 2


def test_prose_is_followed_both_ways_and_each_value_passes_the_gate(veduta, held):
    script = [
        answer(wanted="its captain", names=["Ida Marsh"], facts=["years at sea", "age"], keep="all"),
        answer(**{"years at sea": "37 years", "age": "58"}),
    ]
    made = play(veduta, held, script, "Who skippers the Tern? A card, with a photo", library(veduta, PROSE))
    assert [(fact["subject"], fact["value"]) for fact in made["facts"]] == [("Ida Marsh", "37 years")]
    assert (made["status"], made["missing"]) == ("partial", [{"subject": "Ida Marsh", "label": "Age"}])
    assert len(shown_pictures(veduta, made)) == 1
    names = held.schema_in(held.heard[0].body)["properties"]["names"]["items"]["enum"]
    assert set(names) == PROSE.keys()


def test_figures_are_found_as_they_are_written_and_put_in_the_order_asked_for(veduta, connect):
    castles = {
        "Harwick": "A ticket costs £6. It has six towers.",
        "Dunmere": "It has just two towers.",
        "Stokeley": "Its 4 towers are old.",
    }
    script = [answer(wanted="", names=list(castles), facts=["towers"], keep="all, largest first")]
    script += [answer(towers=count) for count in "624"]
    request = "Rank the castles by towers, fewest first"
    made = play(veduta, connect(LlamaCpp), script, request, library(veduta, castles))
    assert rows_of(made) == [["Dunmere", "2"], ["Stokeley", "4"], ["Harwick", "6"]]
    assert {fact["value"] for fact in made["facts"]} == {"two", "4", "six"}


def test_pictures_that_are_declined_are_not_sought(veduta, connect):
    script = [answer(wanted="", names=["Skua"], facts=["seats"], keep="all"), answer(seats="95")]
    made = play(veduta, connect(LlamaCpp), script, "The Skua's seats. No pictures", library(veduta, PROSE))
    assert (made["usage"]["turns"], shown_pictures(veduta, made)) == (4, [])


def test_the_model_takes_over_where_its_answers_lead_nowhere(veduta, connect):
    chat, script = connect(LlamaCpp), [answer(wanted="", names=["Skua"], facts=["cost"], keep="all")]
    made = play(veduta, chat, [*script, answer(cost=""), GIVE_UP], "The Skua's cost", library(veduta, PROSE))
    assert (made["status"], made["message"]) == ("failed", "Nothing to draw.")
    assert any("Already called: search_text" in text for text in chat.heard[-1].texts)


def test_a_page_without_the_pictures_that_were_asked_for_does_not_pass(veduta):
    request = "Compare Brill and Corve by residents 2024, with pictures"
    run = veduta.json("start", request, "--library", towns(veduta))["run"]
    sql = "SELECT Name, `Residents 2024` FROM places WHERE Name IN ('Brill', 'Corve')"
    veduta.step(run, "query", sql=sql)
    veduta.step(run, "compose", layout="comparison", title="Brill and Corve", data="q1")
    brief = veduta.step(run, "finish", images=["i1"])["manifest"]["brief"]
    failed = [check["text"] for check in brief if check["verdict"] == "fail"]
    assert failed == ["The pictures that were asked for are shown"]
