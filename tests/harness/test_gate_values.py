"""A value must stand whole, with its sign and unit, in the passage that it cites."""

import pytest
from support.desk import Desk, fact, item, printed


def claim(veduta, written, value, label="Figure"):
    desk = Desk(veduta, {"arden.md": f"# Arden\n\n- Figure: {written}\n"})
    return desk, desk.compose(item("Arden", fact(label, value)))


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("9,174,390", "9,174,391"),
        ("-12 °C", "12 °C"),
        ("180万平方公里", "180万"),
    ],
)
def test_an_invented_value_or_a_fragment_is_refused(veduta, written, value):
    _, answer = claim(veduta, written, value)
    assert not answer["ok"]
    assert value in answer["observation"]
    assert answer["evidence"] == []


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("9,174,390 (2025 est.)", "9,174,390"),
        ("−12 °C", "−12 °C"),
        ("**42 km**", "42 km"),
        ("42 km[3]", "42 km"),
        ("5.97 × 10^24 kg", "5.97 × 10^24 kg"),
        ("约180万平方公里", "180万平方公里"),
        ("St. John's", "St. John's"),
    ],
)
def test_a_whole_value_is_typeset_and_quoted(veduta, written, value):
    desk, answer = claim(veduta, written, value)
    [shown] = desk.deliver(answer)["facts"]
    assert (shown["value"], shown["quote"], shown["source"]) == (value, value, "arden.md")


@pytest.mark.parametrize(
    ("written", "value"), [("−12 °C", "-12 °C"), ("42\u00a0km", "42 km"), ("5 mW", "5 MW")]
)
def test_a_value_retyped_with_plain_characters_is_kept_as_the_source_writes_it(veduta, written, value):
    desk, answer = claim(veduta, written, value)
    assert desk.deliver(answer)["facts"][0]["value"].split() == written.split()


@pytest.mark.parametrize(
    ("written", "value", "qualifier"),
    [
        ("less than 5%", "5%", "less than"),
        ("not toxic", "toxic", "not"),
        ("never toxic", "toxic", "never"),
        ("no more than 40 kg", "40 kg", "no more than"),
        ("9,174,390 (2025 est.)", "9,174,390", "2025 est."),
        ("超过500米", "500米", "超过"),
        ("不超过500米", "500米", "不超过"),
        ("500米以下", "500米", "以下"),
    ],
)
def test_words_that_change_a_values_meaning_are_printed_with_it(veduta, written, value, qualifier):
    desk, answer = claim(veduta, written, value)
    assert qualifier in printed(desk.deliver(answer))


@pytest.mark.parametrize(
    ("page", "label", "value", "theirs"),
    [
        ("## Area\n\n- total: 83,871 sq km", "Population", "83,871 sq km", "Area"),
        ("## Area\n\n- total: 83,871 sq km\n- water: 1,426 sq km", "Area", "1,426 sq km", "water"),
        ("## Electricity\n\n- exports: 20 kWh", "Exports", "20 kWh", "Electricity"),
        ("- Population in 1950: 4,000", "Population", "4,000", "1950"),
        ("The flood of that spring killed 4,000 people in a week.", "Population", "4,000 people", "killed"),
        ("- 面积：48.6万平方公里", "人口", "48.6万平方公里", "面积"),
    ],
)
def test_the_sources_own_label_is_printed_where_it_differs(veduta, page, label, value, theirs):
    desk = Desk(veduta, {"arden.md": f"# Arden\n\n{page}\n"})
    assert theirs in printed(desk.deliver(desk.compose(item("Arden", fact(label, value)))))


@pytest.mark.parametrize("source", ["t9", "i9", "arden.md", "memory", "request", None])
def test_a_true_value_needs_the_passage_that_gives_it(veduta, source):
    desk = Desk(veduta, {"arden.md": "# Arden\n\n- Height: 42 m\n"})
    assert not desk.compose(item("Arden", fact("Height", "42 m", source)))["ok"]


def test_one_refusal_is_explained_at_a_time_and_a_wrong_citation_is_pointed_to_the_right_passage(veduta):
    desk = Desk(veduta, {"a.md": "# Arden\n\n- Height: 42 m\n", "b.md": "# Brill\n\n- Height: 17 m\n"})
    brill = item("Brill", fact("Height", "17 m"))
    said = desk.compose(item("Arden", fact("Height", "43 m")), brill)["observation"]
    assert "43 m" in said and "Also refused: Brill, Height." in said
    assert "it does in t2" in desk.compose(item("Arden", fact("Height", "42 m")), brill)["observation"]
