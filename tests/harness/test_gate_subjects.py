"""A true value may not be put under another subject."""

import pytest
from support.desk import Desk, fact, item, printed, square

# The page's title, its text, the value, its owner, and a subject that must not get it.
CASES = [
    ("Arden", "- Height: 42 m", "42 m", "Arden", "Brill"),
    ("Arden", "- borders: Brill 402 km; Corve 801 km", "801 km", "Corve", "Brill"),
    ("Towers", "Arden is 42 m tall and Brill is 17 m tall.", "17 m", "Brill", "Arden"),
    ("河流", "长江全长6300公里，黄河全长5464公里。", "5464公里", "黄河", "长江"),
]
NAMES = [f"{text} {other}" for _, text, _, _, other in CASES]


@pytest.mark.parametrize(("title", "text", "value", "owner", "other"), CASES, ids=NAMES)
def test_a_value_is_refused_for_another_subject(veduta, title, text, value, owner, other):
    desk = Desk(veduta, {"page.md": f"# {title}\n\n{text}\n"})
    assert not desk.compose(item(other, fact("Figure", value)), item(owner))["ok"]


@pytest.mark.parametrize(("title", "text", "value", "owner", "other"), CASES, ids=NAMES)
def test_a_value_is_allowed_for_its_owner(veduta, title, text, value, owner, other):
    desk = Desk(veduta, {"page.md": f"# {title}\n\n{text}\n"})
    answer = desk.compose(item(owner, fact("Figure", value)), item(other))
    assert answer["ok"], answer["observation"]


@pytest.mark.parametrize(
    ("title", "text", "label", "value", "owner", "other"),
    [
        ("Arden", "- partners: Brill 25%, Corve 9%", "Partners", "9%", "Corve", "Arden"),
        ("Towers", "Arden is 42 m tall and Brill is 17 m tall.", "Height", "17 m", "Brill", "Arden"),
        ("Towers", "New Arden has a height of 42 m.", "Height", "42 m", "New Arden", "Arden"),
        ("Arden", "Arden is old. Brill has a height of 17 m.", "Height", "17 m", "Brill", "Arden"),
        ("河流", "长江全长6300公里，黄河全长5464公里。", "全长", "5464公里", "黄河", "长江"),
    ],
)
def test_an_owner_that_the_run_has_not_met_is_not_hidden(veduta, title, text, label, value, owner, other):
    # The gate cannot know every name, but where it is unsure the reader must see the source's words.
    desk = Desk(veduta, {"page.md": f"# {title}\n\n{text}\n"})
    answer = desk.compose(item(other, fact(label, value)))
    assert not answer["ok"] or owner in printed(desk.deliver(answer))


@pytest.mark.parametrize(("subject", "allowed"), [("Arden", True), ("Brill", False), ("Corve", False)])
def test_a_cell_belongs_to_its_row(veduta, subject, allowed):
    desk = Desk(veduta, {"towers.csv": "Tower,Twin,Height\nArden,Brill,42 m\nBrill,Arden,17 m\n"})
    assert desk.compose(item(subject, fact("Height", "42 m")))["ok"] == allowed


@pytest.mark.parametrize(("subject", "allowed"), [("Ada", True), ("Bob", False)])
def test_the_users_own_words_are_a_source_under_the_same_rules(veduta, subject, allowed):
    desk = Desk(veduta, {}, request="Chart our scores: Ada 31, Bob 27")
    assert desk.compose(item(subject, fact("Score", "31", "request")))["ok"] == allowed


@pytest.mark.parametrize(("subject", "allowed"), [("Arden", True), ("Brill", False)])
def test_a_picture_stays_with_the_subject_that_shows_it(veduta, subject, allowed):
    files = {"a.md": "# Arden\n\n![Front](1.svg)\n\nOld.", "b.md": "# Brill\n\nNew.", "1.svg": square("red")}
    desk = Desk(veduta, files)
    desk.must("search_images", queries=["Arden"])
    assert desk.compose(item(subject, image="i1"), layout="sheet")["ok"] == allowed


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("She was born on Brill in 1968.", "1968"),
        ("Arden is a yard on Brill, opened in 1954.", "1954"),
        ("Launched by Brill in 1998, she cruises at 16 knots.", "16 knots"),
        ("She sails under the flag of Brill, with room for 74 cars.", "74 cars"),
        ("He built Brill and held it for 44 years, until his death in 1131.", "1131"),
    ],
)
def test_a_name_in_passing_does_not_take_a_value_from_the_pages_subject(veduta, text, value):
    desk = Desk(veduta, {"page.md": f"# Arden\n\n{text}\n"})
    answer = desk.compose(item("Arden", fact("Figure", value)), item("Brill"))
    assert answer["ok"], answer["observation"]
