"""What a policy is told: the opening, the tools on offer, and the call to make in place of a wrong one."""

import json
import re

import jsonschema
import pytest
from support.desk import Desk, fact, item, write_library
from support.program import SOLAR_SYSTEM
from support.shop import calls_in, ledger

BY_SHOP = "total net sales by shop name"


def begin(veduta, request, *options, library=None):
    return veduta.json("start", request, "--library", library or ledger(veduta.folder), *options)


def tools_of(started):
    return {tool["name"]: tool for tool in started["tools"]}


def follow(veduta, run, answer):
    """Makes the call that an observation offers."""
    [offered] = calls_in(answer["observation"])
    taken = veduta.step(run, offered["name"], **offered["arguments"])
    assert taken["ok"], taken["observation"]
    return taken


def reading(answer):
    return answer["observation"].split("\n")[0]


def test_a_run_on_a_table_opens_with_its_columns_and_four_tools(veduta):
    started = begin(veduta, "A line chart of net sales at Weir, in red")
    for told in [
        "- Shop Name (text: 'Weir', 'Mill', 'Quay')",
        "\"Weir\" = 'Weir' in Shop Name",
        "layout line",
        "have: red",
    ]:
        assert told in started["instructions"]
    assert list(tools_of(started)) == ["query", "compose", "finish", "help"]
    assert "code" not in tools_of(started)["compose"]["parameters"]["properties"]


def test_a_run_on_pages_opens_with_those_that_it_names(veduta):
    started = begin(veduta, "Compare Earth and Mars by diameter", library=SOLAR_SYSTEM)
    assert "Pages that the request names: Earth; Mars" in started["instructions"]
    assert {"search_text", "read_page", "search_images"} < tools_of(started).keys()


def test_of_a_wide_table_only_the_columns_that_bear_on_the_request_are_shown(veduta):
    header = [
        "Town",
        *(f"Gauge {letter}{number}" for letter in "ABCDEFGHIJ" for number in range(20)),
        "Rainfall",
    ]
    rows = [",".join([town, *map(str, range(at, at + 201))]) for at, town in enumerate(["Arden", "Brill"])]
    library = write_library(veduta.folder / "wide", {"weather.csv": "\n".join([",".join(header), *rows])})
    told = begin(veduta, "rainfall by town", library=library)["instructions"]
    assert "- Rainfall" in told and "Gauge J19" not in told and "more columns" in told


def test_the_opening_stays_as_it_was_when_the_file_changes(veduta):
    run = begin(veduta, BY_SHOP)["run"]
    (veduta.folder / "till.csv").write_text("Shop Name,Net Sales\nMill,1")
    veduta.step(run, "query")
    [briefed] = [event for event in veduta.events(run) if event["event"] == "briefed"]
    assert "90 rows" in briefed["tables"][0]


def keys_in_order(example, schema):
    """llama.cpp's grammar takes the required keys and then the others, each in the schema's order."""
    if isinstance(example, list):
        return all(keys_in_order(each, schema["items"]) for each in example)
    if not isinstance(example, dict) or "properties" not in schema:
        return True
    order = sorted(schema["properties"], key=lambda name: name not in schema.get("required", []))
    inside = (keys_in_order(own, schema["properties"][name]) for name, own in example.items())
    return list(example) == [name for name in order if name in example] and all(inside)


@pytest.mark.parametrize(
    "asked",
    [
        "Compare Earth and Mars by diameter, with pictures",
        'A three-panel comic in which a fox says "Hello"',
        "A dashboard of the moons, with Titan highlighted, a QR code and a flowchart",
    ],
)
def test_each_example_fits_its_tool_as_a_grammar_has_it(veduta, nowhere, asked):
    models = [part for role in ("--painter", "--vision") for part in (role, f"compat:m@{nowhere.url}/v1")]
    for tool in begin(veduta, asked, *models, library=SOLAR_SYSTEM)["tools"]:
        examples = [
            json.loads(own) for own in re.findall(r"^(?:For .*?: )?({.*})$", tool["description"], re.M)
        ]
        assert examples or tool["name"] == "help"
        for example in examples:
            jsonschema.validate(example, tool["parameters"])
            assert keys_in_order(example, tool["parameters"]), example


def test_every_topic_of_help_gives_calls_of_the_right_form(veduta, nowhere):
    started = begin(veduta, "net sales", "--painter", f"compat:m@{nowhere.url}/v1", "--max-turns", 200)
    run, topics = (
        started["run"],
        tools_of(started)["help"]["description"].split("Topics: ")[1][:-1].split(", "),
    )
    assert {"code", "blocks", "emphasis"} < set(topics)
    for topic in topics:
        for example in calls_in(veduta.step(run, "help", topic=topic)["observation"]) or [None]:
            assert (
                "wrong arguments"
                not in veduta.step(run, example["name"], **example["arguments"])["observation"]
            )
    assert "there are " in veduta.step(run, "help", topic="juggling")["observation"]


@pytest.mark.parametrize(
    ("query", "read"),
    [
        (
            {"columns": ["net_sales", "Shop Name"], "summary": "sum(Net Sales)"},
            "Sum of Net Sales by Shop Name, largest first",
        ),
        ({"columns": ["Goods", "AVG(Units)"]}, "Average of Units by Goods"),
        ({"columns": "month(Day)", "summary": "COUNT(*)"}, "Number of rows by month of Day"),
        (
            {
                "columns": ["Goods"],
                "summary": "MAX(Units)",
                "where": {"column": "Units", "test": "below", "values": 50},
            },
            "Goods, where Units is under 50",
        ),
        (
            {"columns": ["Shop Name"], "summary": "SUM(Units)", "order": "ascending", "limit": 1},
            "30 of 90 rows",
        ),
        (
            {"sql": "SELECT Shop Name, SUM(Net Sales) FROM till GROUP BY Shop Name"},
            "Sum of Net Sales by Shop Name",
        ),
    ],
)
def test_a_query_needs_no_quoting_or_grouping(veduta, query, read):
    assert read in reading(veduta.step(begin(veduta, BY_SHOP)["run"], "query", **query))


@pytest.mark.parametrize(
    ("query", "why"),
    [
        ({"columns": ["Shops"]}, 'The nearest are "Shop Name"'),
        ({"columns": ["Goods"], "summary": "Units"}, "`summary` is"),
        ({"columns": ["Goods"], "table": "tills"}, 'The nearest are "till"'),
        ({"columns": ["Goods"], "sql": "SELECT 1"}, "not both"),
        ({"columns": ["Goods"], "linked": {"from": "Mill", "by": "Goods"}}, "no table of pages"),
    ],
)
def test_a_wrong_query_by_columns_says_what_is_wrong(veduta, query, why):
    answer = veduta.step(begin(veduta, BY_SHOP)["run"], "query", **query)
    assert not answer["ok"] and why in answer["observation"]


SUMS = {"columns": ["Shop Name"], "summary": "SUM(Net Sales)"}


@pytest.mark.parametrize(
    ("query", "said"),
    [
        ({"sql": "SELECT shop, SUM(sales) FROM ledger GROUP BY shop"}, "Refused"),
        ({"sql": "SELECT `Shop Name`, SUM(`Net Sales`) FROM till"}, "Refused"),
        ({"sql": "SELECT `Shop Name`, SUM(`Net Sales`) FROM till WHERE Goods = 'Ale' GROUP BY 1"}, "Refused"),
        (
            {"sql": "SELECT `Shop Name`, SUM(`Net Sales`) FROM till WHERE Units > 20 GROUP BY 1"},
            "not ask for Units > 20",
        ),
        ({"sql": "SELECT `Shop Name`, SUM(`Net Sales`) FROM till GROUP BY 1 LIMIT 2"}, "not ask for LIMIT 2"),
        ({"sql": "SELECT SUM(`Net Sales`) FROM till GROUP BY `Shop Name`"}, "does not select"),
        (SUMS | {"where": [{"column": "Goods", "test": "is", "values": ["Tea"]}]}, "does not ask for"),
        (SUMS | {"columns": ["Net Sales"]}, "leaves out Shop Name"),
        (SUMS | {"columns": ["Shop Name", "Goods"]}, "does not name Goods"),
        ({"columns": ["Shop Name", "Net Sales"], "summary": "none"}, "Each group has many rows"),
    ],
)
def test_the_call_offered_for_a_faulty_query_gives_what_was_asked(veduta, query, said):
    run = begin(veduta, BY_SHOP, "--mode", "bare")["run"]
    answer = veduta.step(run, "query", **query)
    assert said in answer["observation"]
    mended = follow(veduta, run, answer)
    assert re.fullmatch(r"\[q.\] Sum of Net Sales by Shop Name(, largest first)?; 90 rows", reading(mended))
    assert not calls_in(mended["observation"])


@pytest.mark.parametrize(
    ("asked", "clause"),
    [
        ("for tea", "WHERE Goods = 'Tea' GROUP BY 1"),
        ("with over twenty units", "WHERE Units > 20 GROUP BY 1"),
        ("in March 2024", "WHERE Day >= '2024-03-01' AND Day < '2024-04-01' GROUP BY 1"),
        ("in the first quarter", "WHERE quarter(Day) = 1 GROUP BY 1"),
        ("top two", "GROUP BY 1 ORDER BY 2 DESC LIMIT 2"),
    ],
)
def test_a_condition_that_was_asked_for_is_not_doubted(veduta, asked, clause):
    run = begin(veduta, f"{BY_SHOP}, {asked}")["run"]
    answer = veduta.step(run, "query", sql=f"SELECT `Shop Name`, SUM(`Net Sales`) FROM till {clause}")
    assert answer["ok"] and not calls_in(answer["observation"])


def test_a_step_that_the_request_names_is_offered_for_a_date(veduta):
    started = begin(veduta, "net sales by month")
    assert '"month" = month(Day)' in started["instructions"]
    by_day = veduta.step(started["run"], "query", columns=["Day"], summary="SUM(Net Sales)")
    assert "Rows: 12" in follow(veduta, started["run"], by_day)["observation"]


def test_a_query_that_is_made_again_is_not_doubted_again(veduta):
    run, query = begin(veduta, BY_SHOP)["run"], SUMS | {"columns": ["Shop Name", "Goods"]}
    assert [bool(calls_in(veduta.step(run, "query", **query)["observation"])) for _ in range(2)] == [
        True,
        False,
    ]


def test_a_query_that_stays_on_a_page_is_led_along_its_links(veduta):
    towns = {
        "Arden": (10, "Brill, Corby"),
        "Brill": (20, "Arden"),
        "Corby": (30, "Arden"),
        "Deal": (40, "Corby"),
    }
    pages = {
        f"{name}.md": f"# {name}\n\n- Population: {n}\n- Neighbours: {to}\n"
        for name, (n, to) in towns.items()
    }
    run = begin(
        veduta, "Population of Arden's neighbours", library=write_library(veduta.folder / "towns", pages)
    )["run"]
    stays = veduta.step(
        run, "query", columns=["Population"], where={"column": "Name", "test": "is", "values": "Arden"}
    )
    said = follow(veduta, run, stays)["observation"]
    assert "one that Arden names under Neighbours" in said and "Brill | 20\nCorby | 30\nRows: 2" in said


def test_the_offered_calls_lead_from_a_query_to_a_page_with_its_pictures(veduta):
    run = begin(veduta, "Compare Earth and Mars by diameter, with pictures", library=SOLAR_SYSTEM)["run"]
    picked = follow(veduta, run, veduta.step(run, "query", columns=["Name", "Diameter"]))
    follow(veduta, run, picked)
    plain = veduta.step(run, "compose", layout="bars", title="Earth and Mars", data="q2")
    manifest = follow(veduta, run, follow(veduta, run, plain))["manifest"]
    assert manifest["status"] == "passed"
    assert [event["shows"] for event in veduta.events(run) if event["event"] == "composed"][-1] == [
        "i1",
        "i2",
    ]


def test_a_miscopied_value_is_offered_as_its_source_has_it(veduta):
    desk = Desk(veduta, {"a.md": "# Arden\n\n- Height: 42 m\n", "b.md": "# Brill\n\n- Height: 1,700 m\n"})
    refused = desk.compose(item("Arden", fact("Height", "42 m")), item("Brill", fact("Height", "1700")))
    facts = desk.deliver(follow(veduta, desk.run, refused))["facts"]
    assert [own["value"] for own in facts] == ["42 m", "1,700 m"]


def test_a_value_from_memory_is_offered_as_its_page_has_it(veduta):
    desk = Desk(veduta, {"a.md": "# Arden\n\n- Height: 42 m\n- Width: 7 m\n"})
    offered = follow(veduta, desk.run, desk.compose(item("Arden", fact("Height", "138 ft"))))
    assert [own["value"] for own in desk.deliver(offered)["facts"]] == ["42 m"]


def test_a_made_up_value_is_sought_and_then_shown_as_missing(veduta):
    desk = Desk(veduta, {"a.md": "# Arden\n\n- Height: 42 m\n"})
    made_up = item("Arden", fact("Height", "42 m"), fact("Depth", "9 m"))
    assert "## Arden Depth" in follow(veduta, desk.run, desk.compose(made_up))["observation"]
    assert "missing: Depth of Arden" in follow(veduta, desk.run, desk.compose(made_up))["observation"]


def test_a_malformed_call_is_shown_its_form(veduta):
    answer = veduta.step(begin(veduta, BY_SHOP)["run"], "compose", kind="bar", data="q1")
    assert calls_in(answer["observation"])[0]["arguments"].keys() == {"layout", "title", "data"}


@pytest.mark.parametrize(
    ("asked", "query", "said"),
    [
        ("net sales by shop name", SUMS | {"summary": "AVG(Net Sales)"}, "SUM(Net Sales) is usual"),
        ("our 2 best earners, old chap", SUMS | {"columns": ["Net Sales"], "limit": 2}, "This is one figure"),
    ],
)
def test_rows_that_are_combined_in_an_unlikely_way_are_doubted(veduta, asked, query, said):
    run = begin(veduta, asked)["run"]
    answer = veduta.step(run, "query", **query)
    assert said in answer["observation"]
    assert "Sum of Net Sales by Shop Name" in reading(follow(veduta, run, answer))


@pytest.mark.parametrize("mode", ["assisted", "bare"])
def test_a_page_that_differs_from_the_readers_is_led_to_it_unless_the_mode_is_bare(veduta, mode):
    run = begin(veduta, BY_SHOP, "--mode", mode)["run"]
    veduta.step(run, "query", columns=["Goods"], summary="COUNT(*)")
    answer = veduta.step(run, "compose", layout="bars", title="Goods", data="q1")
    while "manifest" not in answer:
        answer = follow(veduta, run, answer)
    assert answer["manifest"]["status"] == {"assisted": "passed", "bare": "partial"}[mode]


def test_figures_in_the_request_are_offered_as_it_gives_them(veduta):
    run = veduta.start("Pie chart of how we travel: walk 12, bus 9, car 6", "--no-web")
    shares = [item("walk", fact("Share", "44%", "request"))]
    offered = follow(veduta, run, veduta.step(run, "compose", layout="pie", title="Travel", items=shares))
    assert [own["value"] for own in follow(veduta, run, offered)["manifest"]["facts"]] == ["12", "9", "6"]


def test_a_subject_and_a_unit_that_were_cut_short_are_offered_whole(veduta):
    desk = Desk(veduta, {"zoo.md": "# Zoo trip\n\nTickets cost £12 per pupil, and 54 came."})
    refused = desk.compose(item("Zoo", fact("Ticket cost", "£12")))
    [shown] = desk.deliver(follow(veduta, desk.run, refused))["facts"]
    assert (shown["subject"], shown["value"]) == ("Zoo trip", "£12 per pupil")
