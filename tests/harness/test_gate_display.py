"""A display form restates a value; it cannot change it."""

import pytest
from support.desk import Desk, fact, item, printed


def restate(veduta, value, display, column="Figure"):
    desk = Desk(veduta, {"table.csv": f'Name,{column}\nArden,"{value}"\nBrill,\n'})
    return desk, desk.compose(item("Arden", fact(column.split(" (")[0], value, display=display)))


@pytest.mark.parametrize(
    ("value", "display"),
    [
        ("9,174,390", "9.2 million"),
        ("83,871 sq km", "8.4万平方公里"),
        ("12 November 1918", "1918年11月12日"),
    ],
)
def test_a_rounding_is_printed_and_the_manifest_keeps_the_sources_value(veduta, value, display):
    desk, answer = restate(veduta, value, display)
    manifest = desk.deliver(answer)
    assert display.replace(" ", "") in printed(manifest).replace(" ", "")
    assert (manifest["facts"][0]["value"], manifest["facts"][0]["display"]) == (value, display)


@pytest.mark.parametrize(
    ("value", "display"),
    [
        ("9,174,390", "9.1 million"),
        ("83,871 sq km", "83,871 sq mi"),
    ],
)
def test_a_display_that_says_something_else_is_refused(veduta, value, display):
    assert not restate(veduta, value, display)[1]["ok"]


@pytest.mark.parametrize(
    ("display", "allowed"),
    [("€3.2 million", True), ("3.2", True), ("€3.2 billion", False), ("$3.2 million", False)],
)
def test_a_cell_is_restated_in_the_scale_and_unit_of_its_column(veduta, display, allowed):
    assert restate(veduta, "3.21", display, "Revenue (€m)")[1]["ok"] == allowed


def test_a_display_with_its_own_scale_drops_the_columns(veduta):
    desk, answer = restate(veduta, "8526", "0.85亿", "人口 (万人)")
    assert "万人" not in printed(desk.deliver(answer))


def test_a_translation_is_marked_and_shown_with_the_sources_words(veduta):
    desk = Desk(veduta, {"austria.md": "# Austria\n\n- Capital: Vienna\n"})
    manifest = desk.deliver(
        desk.compose(item("Austria", fact("Capital", "Vienna", display="维也纳"), display="奥地利"))
    )
    assert manifest["facts"][0]["policy_wording"]
    for words in ("维也纳", "Vienna", "奥地利", "Austria", "model's wording"):
        assert words in printed(manifest)


def test_a_display_cannot_stand_without_a_value_or_bring_a_number_into_a_name(veduta):
    desk = Desk(veduta, {"arden.md": "# Arden\n\n- Height: 42 m\n"})
    assert not desk.compose(item("Arden", {"label": "Age", "display": "300 years"}))["ok"]
    assert not desk.compose(item("Arden", fact("Height", "42 m"), display="Arden, 300 years old"))["ok"]
