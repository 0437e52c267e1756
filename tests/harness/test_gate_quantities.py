"""Sorting and formulas work on parsed quantities, and refuse to mix units."""

import pytest
from support.desk import Desk, fact, item

NAMES = ["Arden", "Brill", "Corve"]
TOWN = "# Arden\n\n- Population: 1.2 million\n- Area: 400 sq km\n- Before: 800,000\n- Lakes: 0\n- Mayor: Ada"
INPUTS = {"now": "1.2 million", "area": "400 sq km", "before": "800,000", "lakes": "0", "mayor": "Ada"}


def arrange(veduta, values, layout="ranking", **more):
    rows = list(zip(NAMES, values, strict=False))
    desk = Desk(veduta, {"table.csv": "Name,Figure\n" + "".join(f'{n},"{v}"\n' for n, v in rows)})
    items = [item(name, fact("Figure", value, f"t{at}")) for at, (name, value) in enumerate(rows, 1)]
    return desk, desk.compose(*items, layout=layout, **more)


@pytest.mark.parametrize(
    "rising",
    [
        ["95", "900,000", "1.2 million"],
        ["99 km²", "912,050 sq km", "1.267 million sq km"],
        ["9000万", "1.2亿", "1万亿"],
        ["$950k", "$12m", "$1.1bn"],
        ["-110 °C", "−65 °C", "15 °C"],
        ["9 × 10^3 kg", "1.2e5 kg", "2 × 10^6 kg"],
    ],
    ids=" < ".join,
)
def test_a_ranking_goes_by_size_and_not_by_spelling(veduta, rising):
    desk, answer = arrange(veduta, [rising[1], rising[0], rising[2]])
    assert [shown["value"] for shown in desk.deliver(answer)["facts"]] == rising[::-1]


def test_a_timeline_goes_by_date(veduta):
    desk, answer = arrange(veduta, ["3 May 1918", "44 BC", "12 April 1918"], "timeline")
    assert [shown["subject"] for shown in desk.deliver(answer)["facts"]] == ["Brill", "Corve", "Arden"]


@pytest.mark.parametrize("layout", ["ranking", "chart"])
@pytest.mark.parametrize(
    "values", [["890 g", "1.5 kg"], ["$5", "€7"], ["5%", "7"], ["5 °C", "7 °F"]], ids=str
)
def test_units_are_not_mixed(veduta, layout, values):
    _, answer = arrange(veduta, values, layout)
    assert not answer["ok"]
    assert "unit" in answer["observation"]


def compute(veduta, formula, *names, **more):
    desk = Desk(veduta, {"arden.md": TOWN})
    inputs = {name: {"value": INPUTS.get(name, "7"), "source": "t1"} for name in names}
    return desk, desk.compose(item("Arden", {"label": "Result", "formula": formula, "inputs": inputs} | more))


@pytest.mark.parametrize(
    ("formula", "names", "result"),
    [
        ("now - before", ["now", "before"], "400,000"),
        ("before - now", ["now", "before"], "−400,000"),
        ("(now - before) / before * 100", ["now", "before"], "50"),
        ("(now + before) / 2", ["now", "before"], "1,000,000"),
        ("now / area", ["now", "area"], "3,000/km²"),
    ],
)
def test_the_harness_computes_a_formula_and_records_its_inputs(veduta, formula, names, result):
    desk, answer = compute(veduta, formula, *names)
    [shown] = desk.deliver(answer)["facts"]
    assert (shown["value"], shown["basis"]) == (result, "computed")
    assert {given["quote"] for given in shown["inputs"]} == {INPUTS[name] for name in names}


@pytest.mark.parametrize(
    ("formula", "names", "more"),
    [
        ("now * 37", ["now"], {}),
        ("now * 1.5", ["now"], {}),
        ("1000", ["now"], {}),
        ("now + invented", ["now", "invented"], {}),
        ("now + unnamed", ["now"], {}),
        ("now + area", ["now", "area"], {}),
        ("now / lakes", ["now", "lakes"], {}),
        ("mayor * 10", ["mayor"], {}),
        ("(now", ["now"], {}),
        ("(" * 5000 + "now" + ")" * 5000, ["now"], {}),
        ("now - before", ["now", "before"], {"value": "500,000", "source": "t1"}),
        ("now - before", ["now", "before"], {"display": "500,000"}),
        ("now / area", ["now", "area"], {"display": "3,000 per sq mi"}),
        # Allowed constants must not add up to a number of the policy's choosing.
        ("now - now + 100 + 10 + 10 + 1", ["now"], {}),
        ("now * (1 + 1 + 1)", ["now"], {}),
    ],
    ids=lambda part: str(part)[:32],
)
def test_a_formula_cannot_bring_in_a_number_or_hide_a_mistake(veduta, formula, names, more):
    assert not compute(veduta, formula, *names, **more)[1]["ok"]
