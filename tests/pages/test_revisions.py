"""A follow-up changes the stored page, and `refresh` draws it from the files as they now are."""

import csv
import itertools
from pathlib import Path

import pytest
from support.careless_painter import Painter
from support.deliveries import pdf_text, picture
from support.easel import Easel

SALES = "Region,Sales,Staff\nNorth,120,4\nSouth,95,3\nEast,148,6\nWest,61,2\n"
CHANGES = {"title": 'Call it "Takings"', "row": "Remove South", "theme": "Make it dark"}


@pytest.fixture
def library(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/sales.csv").write_text(SALES)
    return tmp_path / "data"


@pytest.fixture
def chart(veduta, library):
    def make(author):
        options = ["--library", library, "--size", "640x400"]
        if author == "builtin":
            return veduta.make("Bar chart of sales by region", *options)
        run = veduta.start("Something for the Monday crowd, re: how everyone did", *options)
        veduta.step(run, "query", sql="SELECT Region, Sales, Staff FROM sales")
        veduta.step(run, "query", sql="SELECT Region, Sales FROM q1 ORDER BY Sales DESC")
        veduta.step(run, "compose", layout="bars", title="Sales", data="q2", highlight="South")
        return veduta.step(run, "finish", images="i1")["manifest"]

    return make


@pytest.fixture
def revise(veduta):
    return lambda run, request: veduta.json("revise", run["run"], request, "--json")


def rows(manifest):
    image = manifest["images"][0]
    with (Path(image["path"]).parent / image["blocks"][0]["data"]).open() as file:
        return dict(list(csv.reader(file))[1:])


def made(manifest):
    is_dark = picture(manifest).convert("L").getpixel((3, 200)) < 100
    states = {
        "title": "Takings" in pdf_text(manifest),
        "row": "South" not in rows(manifest),
        "theme": is_dark,
    }
    return {change for change, is_made in states.items() if is_made}


@pytest.mark.parametrize("author", ["builtin", "agent"])
@pytest.mark.parametrize("order", list(itertools.permutations(CHANGES))[::2], ids="-".join)
def test_follow_ups_and_undos_work_in_any_order(chart, revise, author, order):
    run = chart(author)
    for count, change in enumerate(order, 1):
        run = revise(run, CHANGES[change])
        assert made(run) == set(order[:count])
    assert made(revise(run, "Undo")) == set(order[:2])
    run = revise(run, f"Undo the {order[0]}")
    assert made(run) == set(order[1:])
    assert made(revise(run, "Redo")) == set(order)


def test_an_agents_page_is_not_read_anew_without_a_model(chart, revise):
    assert "--policy" in revise(chart("agent"), "By staff instead")["message"]


def test_a_follow_up_keeps_the_painting(veduta, serve, library, revise):
    easel = Easel(serve)
    veduta.settings.write_text(easel.settings)
    veduta.env["VEDUTA_OCR"] = "0"
    run = veduta.make("Bar chart of sales by region", "--library", library, "--painter", easel.spec)
    for request in [*CHANGES.values(), "Undo the title"]:
        run = revise(run, request)
    (library / "sales.csv").write_text(SALES.replace("120", "133"))
    run = veduta.json("refresh", run["run"], "--json")
    assert (made(run), rows(run)["North"], run["images"][0]["ai_generated"]) == (
        {"row", "theme"},
        "133",
        True,
    )
    assert len(easel.billed) == 1


@pytest.mark.parametrize("author", ["builtin", "agent"])
def test_refresh_draws_the_same_page_and_lists_what_changed(veduta, chart, revise, library, author):
    run = revise(revise(chart(author), CHANGES["title"]), CHANGES["theme"])
    (library / "sales.csv").write_text(SALES.replace("120", "133").replace("South,95", "Isles,20"))
    fresh = veduta.json("refresh", run["run"], "--json")
    assert (made(fresh), fresh["status"]) == ({"title", "theme", "row"}, run["status"])
    assert [(own["subject"], own["before"], own["after"]) for own in fresh["changes"]] == [
        ("North", "120", "133"),
        ("Isles", None, "20"),
        ("South", "95", None),
    ]
    assert "No value changed" in veduta("refresh", fresh["run"]).stdout
    assert rows(revise(fresh, "Remove West")) == {"East": "148", "North": "133", "Isles": "20"}


def test_refresh_needs_no_model_and_takes_a_newer_file(veduta, library, tmp_path, nowhere):
    run = veduta.start(
        "Sales by region", "--library", library, "--vision", f"compat:eye@{nowhere.url}/v1", "--mode", "bare"
    )
    veduta.step(run, "query", sql='SELECT Region, Sales FROM "sales"')
    veduta.step(run, "compose", layout="bars", data="q1")
    veduta.step(run, "finish", images="i1")
    (tmp_path / "March sales.csv").write_text(SALES.replace("61", "75"))
    done = veduta("refresh", run, "--library", tmp_path / "March sales.csv")
    assert "changed: West, Sales: 61 → 75" in done.stdout and not nowhere.requests


def test_a_renamed_column_is_named(veduta, chart, library):
    run = chart("builtin")
    (library / "sales.csv").write_text(SALES.replace("Sales", "Takings"))
    done = veduta("refresh", run["run"])
    assert done.returncode == 1 and '"Sales"' in done.stderr and '"Takings"' in done.stderr


def test_refresh_quotes_a_page_again(veduta, library):
    page = library / "mars.md"
    page.write_text("# Mars\n\n- Moons: 2\n\nIts base has 40 beds today.\n")
    run = veduta.start("Mars at a glance", "--library", library)
    source = veduta.step(run, "read_page", source="Mars")["evidence"][0]["id"]
    facts = [
        {"label": label, "value": value, "source": source}
        for label, value in [("Moons", "2"), ("Beds", "40")]
    ]
    veduta.step(run, "compose", layout="profile", items=[{"subject": "Mars", "facts": facts}])
    veduta.step(run, "finish", images="i1")
    page.write_text(page.read_text().replace("2", "3").replace("40", "55"))
    assert [fact["value"] for fact in veduta.json("refresh", run, "--json")["facts"]] == ["3", "55"]


def test_an_outside_agent_drives_a_revision(veduta, chart):
    parent = chart("builtin")
    started = veduta.json("start", "Call it Takings", "--revises", parent["run"])
    assert '"layout":"ranking"' in started["instructions"] and "q1: SELECT" in started["instructions"]
    page = veduta.step(started["run"], "compose", layout="bars", title="Takings", data="q1")["evidence"][0][
        "id"
    ]
    manifest = veduta.step(started["run"], "finish", images=page)["manifest"]
    assert (manifest["revises"], made(manifest)) == (parent["run"], {"title"})


def test_the_last_months_move_on_with_the_file(veduta, library):
    def write(months):
        days = "".join(
            f"2026-{month:02}-{day},{month}\n" for month in range(1, months + 1) for day in (10, 20)
        )
        (library / "sales.csv").write_text("Date,Sales\n" + days)

    write(6)
    run = veduta.make("Sales by month for the last 3 months", "--library", library)
    assert list(rows(run).values()) == ["8", "10", "12"]
    write(7)
    assert list(rows(veduta.json("refresh", run["run"], "--json")).values()) == ["10", "12", "14"]


def test_a_follow_up_says_that_the_file_has_changed(chart, revise, library):
    run = chart("builtin")
    (library / "sales.csv").write_text(SALES.replace("120", "300"))
    dark = revise(run, "Make it dark")
    assert rows(dark)["North"] == "120" and "veduta refresh" in dark["message"]
    assert rows(revise(dark, "Update it with the new data"))["North"] == "300"


def test_an_edit_of_the_painting_is_undone_under_later_changes(veduta, serve, library, revise):
    veduta.env["VEDUTA_PAINTER"] = f"compat:brush@{serve(Painter()).url}/v1"
    first = veduta.make(
        "Sales by region, with a painting of a red barn", "--library", library, "--size", "768x512"
    )
    edited = revise(revise(first, "Make the painting blue"), "Remove South")
    undone, never = revise(edited, "Undo the blue"), revise(first, "Remove South")
    assert picture(edited).tobytes() != picture(undone).tobytes() == picture(never).tobytes()
