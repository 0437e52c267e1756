"""Stores that earlier versions wrote must open whole. `make_store.py` adds one for a new format."""

import json
import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from PIL import Image
from support.careless_painter import COLOURS, colours_of
from support.desk import failed_checks, printed
from support.easel import opened
from support.pages import colours_in
from support.served import Served
from support.stores import KEYED, TOTALS, Models, digest, drawn, exported, listed

STORES = sorted(
    path for path in Path(__file__).parent.iterdir() if path.is_dir() and path.name[0] not in "_."
)
RECORDS = {store: json.loads((store / "record.json").read_text()) for store in STORES}
LAYOUTS = ["comparison", "ranking", "profile", "timeline", "chart", "panels", "poster", "labels", "sheet"]
SHEETS = ["table", "revised table", "decimal commas", "chinese", "given figures"]
PAGES = [*LAYOUTS, *SHEETS, "code", "translated", "read from a picture", "web"]

every_store = pytest.mark.parametrize("record", STORES, ids=lambda path: path.name, indirect=True)


def holding(name):
    """Runs a test on the stores that hold this run, and so the others of its group."""
    stores = [store for store in STORES if name in RECORDS[store]["runs"]]
    return pytest.mark.parametrize("record", stores, ids=lambda path: path.name, indirect=True)


@pytest.fixture
def record(request, veduta, models, monkeypatch):
    """Puts a copy of the store in place, and gives what its own version read from it."""
    shutil.copytree(request.param, veduta.folder, dirs_exist_ok=True)
    # The stored paths start from the working folder.
    monkeypatch.chdir(veduta.folder)
    return RECORDS[request.param]


@pytest.fixture
def models(veduta, serve):
    return Models(veduta, serve)


@pytest.fixture
def server(veduta, record, models):
    with closing(Served(veduta, *models.flags("painter"))) as server:
        yield server


def as_recorded(now, then):
    """`now`, without the fields that were added since `then`."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: as_recorded(now[key], then[key]) for key in then if key in now}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(as_recorded, now, then))
    return now


def assert_whole(veduta, record):
    for name, run in record["runs"].items():
        now = exported(veduta, run["run"])
        then = {part: run[part] for part in now}
        assert as_recorded(now, then) == then, name


def colours(manifest):
    return [colours_of(Image.open(image["path"])) for image in manifest["images"]]


def is_dark(manifest):
    picture = Image.open(manifest["images"][0]["path"]).convert("L")
    return picture.getpixel((1, picture.height // 2)) < 80


def values(manifest):
    return [(fact["subject"], fact["label"], fact["value"], fact["basis"]) for fact in manifest["facts"]]


def words(manifest):
    return sorted(printed(manifest).split())


def shown(veduta, run):
    return veduta.json("show", run["run"], "-o", veduta.folder / "shown", "--json")


def revised(veduta, run, request, *options):
    # The addresses that a run has stored lead nowhere now.
    manifest = veduta.json("revise", run["run"], request, "--no-web", *options, "--json")
    assert manifest["images"], manifest["message"]
    return manifest


def resumed(veduta, run, models):
    """How many pictures it delivers, and how many paintings that took."""
    done = veduta("resume", run["run"], *run["resume"], *models.flags(*run["roles"]), "--json")
    assert done.returncode == 0, done.stderr
    return len(json.loads(done.stdout)["images"]), len(models.painter.orders)


def last_page(veduta, run):
    """The arguments of a run's last `compose` call, and the id that the next picture will get."""
    events = veduta.events(run["run"])
    calls = [event["call"] for event in events if event["event"] == "called"]
    count = sum(event["event"] == "picture_added" for event in events)
    page = [call["arguments"] for call in calls if call["tool"] == "compose"][-1]
    return page, f"i{count + 1}"


def files(veduta):
    folders = [veduta.folder / "home" / name for name in ("blobs", "uploads")]
    return {path for folder in folders for path in folder.rglob("*") if path.is_file()}


def test_the_current_format_has_a_store(veduta):
    veduta("runs")
    with closing(sqlite3.connect(veduta.folder / "home" / "runs.sqlite")) as database:
        [version] = database.execute("PRAGMA user_version").fetchone()
    assert f"v{version}" in [path.name for path in STORES]


@every_store
def test_every_run_is_listed_shown_and_exported_as_it_was(veduta, record):
    assert as_recorded(listed(veduta), record["listed"]) == record["listed"]
    for run in record["listed"]:
        assert run["request"] in veduta("show", run["run"]).stdout
    assert_whole(veduta, record)


@holding("in review")
@pytest.mark.parametrize(
    ("name", "paintings"), [("in review", 1), ("in doubt", 1), ("out of turns", 0)], ids=str
)
def test_a_halted_run_resumes(veduta, record, models, name, paintings):
    assert resumed(veduta, record["runs"][name], models) == (1, paintings)


@holding("killed")
@pytest.mark.parametrize(
    ("name", "images", "paintings"),
    [
        ("out of paintings", 2, 1),
        ("out of money", 2, 1),
        ("interrupted", 2, 1),
        ("declined", 1, 1),
        ("broken painter", 1, 1),
        ("killed", 1, 1),
        ("repeating", 1, 0),
    ],
)
def test_a_run_that_was_cut_short_pays_only_for_the_rest(veduta, record, models, name, images, paintings):
    assert resumed(veduta, record["runs"][name], models) == (images, paintings)


@holding("open")
def test_an_outside_agent_goes_on_with_the_evidence_that_it_had(veduta, record):
    run = record["runs"]["open"]["run"]
    facts = [{"label": "Height", "value": "42 m", "source": "t1"}]
    items = [{"subject": "Arden", "image": "i1", "facts": facts}]
    [sheet] = veduta.step(run, "compose", layout="profile", title="Arden", items=items)["evidence"]
    manifest = veduta.step(run, "finish", images=[sheet["id"]])["manifest"]
    assert "42 m" in printed(manifest)
    assert colours_in(manifest)["#ff0000"] > 0.05


@holding("fact sheet")
def test_a_fact_sheet_is_revised(veduta, record):
    manifest = veduta.json("revise", record["runs"]["fact sheet"]["run"], "add width", "--json")
    assert {fact["value"] for fact in manifest["facts"]} == {"42 m", "31 m", "7 m", "9 m"}


@holding("revision")
def test_one_picture_of_a_revision_is_revised_and_the_other_is_kept(veduta, record, models):
    run, flags = record["runs"]["revision"], models.flags("painter", "vision")
    manifest = veduta.json("revise", run["run"], "Add a cyan ball", "--only", 1, *flags, "--json")
    assert colours(manifest) == [{"red", "cyan"}, {"blue", "green"}]
    assert digest(Path(manifest["images"][1]["path"])) == run["files"]["2.png"]


@holding("revision")
def test_the_cast_reaches_the_painter(veduta, record, models):
    assert veduta("cast", "list").stdout == record["cast"]
    veduta.make("Mara and a blue ball", "--with", "Teal", "--size", "128x128", *models.flags("painter"))
    assert [colours_of(image) for image in models.painter.orders[0].images] == [{"red"}, set()]


@holding("upload")
def test_a_server_revises_from_an_upload_and_remembers_an_idempotency_key(record, models, server):
    answer = server.post("/v1/images/generations", **KEYED).raise_for_status()
    assert answer.headers["x-request-id"] == record["runs"]["keyed"]["run"]
    assert colours_of(opened(answer.json()["data"][0]["b64_json"])) == {"purple"}
    assert models.painter.orders == []
    manifest = server.make("remove Alder", revises=record["runs"]["upload"]["run"], size=None)
    assert [fact["subject"] for fact in manifest["facts"]] == ["Birch", "Cedar"]


@holding("chart")
@pytest.mark.parametrize("name", PAGES)
def test_a_model_composes_a_page_again_from_its_evidence(veduta, record, models, name):
    run = record["runs"][name]
    page, image = last_page(veduta, run)
    change = {"code": page["code"] + " Again"} if name == "code" else {"title": "Again"}
    models.policy.calls = [("compose", page | change), ("finish", {"images": [image]})]
    before, after = (
        shown(veduta, run),
        revised(veduta, run, "Call it Again", *models.flags("policy"), "--vision", "none"),
    )
    assert (after["images"][0]["id"], values(after)) == (image, values(before))
    assert "Again" in printed(after)


@holding("chart")
# Free code and a painter's reference sheet have no theme.
@pytest.mark.parametrize("name", [name for name in PAGES if name not in ("code", "sheet")])
def test_a_page_is_made_dark_and_keeps_its_content(veduta, record, name):
    run = record["runs"][name]
    before, after = shown(veduta, run), revised(veduta, run, "make it dark", "--vision", "none")
    assert is_dark(after) and not is_dark(before)
    assert values(after) == values(before)


@holding("table")
@pytest.mark.parametrize(
    ("name", "request_", "expected"),
    [
        ("table", "add staff", {"120", "340", "4", "9"}),
        ("revised table", "remove Fir", {"120", "275"}),
        ("chinese", "加上面积", {"12万", "8万", "40平方公里", "25平方公里"}),
    ],
    ids=["a column more", "a row less", "in Chinese"],
)
def test_a_fact_sheet_from_a_table_is_revised(veduta, record, name, request_, expected):
    manifest = revised(veduta, record["runs"][name], request_)
    assert {fact["value"] for fact in manifest["facts"]} == expected


@holding("chart over a painting")
@pytest.mark.parametrize("name", ["chart over a painting", "code over a painting", "painted table"])
def test_a_page_is_set_again_over_a_new_painting(veduta, record, models, name):
    run = record["runs"][name]
    before, (_, image) = shown(veduta, run), last_page(veduta, run)
    events = veduta.events(run["run"])
    job = [event["job"] for event in events if event["event"] == "drafted"][-1]
    job = {"slot": job["slot"], "prompt": "a cyan ball", "overlay": job["overlay"]}
    slot = {"id": job["slot"], "goal": "a ball", "checkpoints": ["A cyan ball"]}
    models.policy.calls = [
        ("plan", {"slots": [slot]}),
        ("paint", {"jobs": [job]}),
        ("finish", {"images": [image]}),
    ]
    models.painter.script = [Image.new("RGB", (384, 256), COLOURS["cyan"])]
    after = revised(veduta, run, "Paint a cyan ball instead", *models.flags("policy", "painter"))
    assert (after["images"][0]["id"], len(models.painter.orders)) == (image, 1)
    assert "cyan" in colours(after)[0]
    assert (values(after), failed_checks(after)) == (values(before), [])
    # A later version may choose other ticks for an axis.
    kept = {word for word in words(before) if not word[0].isdigit()}
    assert kept and kept <= set(words(after))


@holding("reworded")
@pytest.mark.parametrize(
    ("request_", "text", "seen", "paintings"),
    [
        ("Add a blue ball", "Summer Fair", {"red", "blue"}, 1),
        ('Change "Summer" to "Autumn"', "Autumn Fair", {"red"}, 0),
    ],
    ids=["art", "words"],
)
def test_a_painted_poster_is_revised(veduta, record, models, request_, text, seen, paintings):
    manifest = revised(veduta, record["runs"]["reworded"], request_, *models.flags("painter"))
    assert (printed(manifest), colours(manifest), len(models.painter.orders)) == (text, [seen], paintings)


@holding("inset")
@pytest.mark.parametrize("name", ["inset", "bare", "region", "whole edit"])
def test_a_painting_is_revised(veduta, record, models, name):
    run = record["runs"][name]
    [before] = colours(shown(veduta, run))
    assert colours(revised(veduta, run, "Add a cyan ball", *models.flags("painter"))) == [before | {"cyan"}]


@holding("inset")
@pytest.mark.parametrize("name", ["inset", "region", "whole edit"])
def test_a_painting_is_a_base_with_no_layers(veduta, record, models, name):
    run = record["runs"][name]
    before = shown(veduta, run)
    assert before["images"][0]["layers"] == []
    assert "no layers" in veduta("revise", run["run"], "Undo", *models.flags("painter")).stderr
    undone = revised(veduta, revised(veduta, run, "Add a cyan ball", *models.flags("painter")), "Undo")
    pixels = [Image.open(own["images"][0]["path"]).convert("RGBA").tobytes() for own in (before, undone)]
    assert (pixels[0] == pixels[1], len(models.painter.orders)) == (True, 1)


@holding("bound chart")
def test_a_bound_chart_gives_its_data_and_is_revised(veduta, record):
    run = record["runs"]["bound chart"]
    assert "data-1.csv" in run["files"]
    assert drawn(shown(veduta, run)) == TOTALS
    manifest = revised(veduta, run, "make it dark")
    assert (manifest["status"], is_dark(manifest), drawn(manifest)) == ("passed", True, TOTALS)


@every_store
def test_gc_removes_a_stray_file_and_nothing_that_is_needed(veduta, record):
    needed = files(veduta)
    stray = next((veduta.folder / "home" / "blobs").iterdir()) / f"{'0' * 64}.png"
    stray.write_bytes(b"stray")
    # New files are spared whether or not they are needed.
    for path in (veduta.folder / "home").rglob("*"):
        os.utime(path, (0, 0))
    assert veduta("gc").returncode == 0
    assert files(veduta) == needed
    assert_whole(veduta, record)
