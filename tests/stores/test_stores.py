"""Stores that earlier versions wrote must open whole. `make_store.py` adds one for a new format."""

import json
import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from PIL import Image
from support.careless_painter import colours_of
from support.desk import printed
from support.easel import opened
from support.served import Served
from support.stores import KEYED, Models, digest, exported

STORES = sorted(
    path for path in Path(__file__).parent.iterdir() if path.is_dir() and path.name[0] not in "_."
)


@pytest.fixture(params=STORES, ids=lambda path: path.name)
def record(request, veduta, models, monkeypatch):
    """Puts a copy of the store in place, and gives what its own version read from it."""
    shutil.copytree(request.param, veduta.folder, dirs_exist_ok=True)
    # The stored paths start from the working folder.
    monkeypatch.chdir(veduta.folder)
    return json.loads((request.param / "record.json").read_text())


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
        assert as_recorded(now["manifest"], run["manifest"]) == run["manifest"], name
        assert (now["files"], now["events"]) == (run["files"], run["events"]), name


def colours(manifest):
    return [colours_of(Image.open(image["path"])) for image in manifest["images"]]


def files(veduta):
    folders = [veduta.folder / "home" / name for name in ("blobs", "uploads")]
    return {path for folder in folders for path in folder.rglob("*") if path.is_file()}


def test_the_current_format_has_a_store(veduta):
    veduta("runs")
    with closing(sqlite3.connect(veduta.folder / "home" / "runs.sqlite")) as database:
        [version] = database.execute("PRAGMA user_version").fetchone()
    assert f"v{version}" in [path.name for path in STORES]


def test_every_run_is_listed_shown_and_exported_as_it_was(veduta, record):
    assert as_recorded(veduta.json("runs", "--json"), record["listed"]) == record["listed"]
    for run in record["listed"]:
        assert run["request"] in veduta("show", run["run"]).stdout
    assert_whole(veduta, record)


@pytest.mark.parametrize(
    ("name", "paintings"), [("in review", 1), ("in doubt", 1), ("out of turns", 0)], ids=str
)
def test_a_halted_run_resumes(veduta, record, models, name, paintings):
    run = record["runs"][name]
    done = veduta("resume", run["run"], *run["resume"], *models.flags(*run["roles"]), "--json")
    assert done.returncode == 0, done.stderr
    assert (len(json.loads(done.stdout)["images"]), len(models.painter.orders)) == (1, paintings)


def test_an_outside_agent_goes_on_with_the_evidence_that_it_had(veduta, record):
    run = record["runs"]["open"]["run"]
    facts = [{"label": "Height", "value": "42 m", "source": "t1"}]
    items = [{"subject": "Arden", "image": "i1", "facts": facts}]
    [sheet] = veduta.step(run, "compose", layout="profile", title="Arden", items=items)["evidence"]
    manifest = veduta.step(run, "finish", images=[sheet["id"]])["manifest"]
    assert "42 m" in printed(manifest)
    assert "red" in colours(manifest)[0]


def test_a_fact_sheet_is_revised(veduta, record):
    manifest = veduta.json("revise", record["runs"]["fact sheet"]["run"], "add width", "--json")
    assert {fact["value"] for fact in manifest["facts"]} == {"42 m", "31 m", "7 m", "9 m"}


def test_one_picture_of_a_revision_is_revised_and_the_other_is_kept(veduta, record, models):
    run, flags = record["runs"]["revision"], models.flags("painter", "vision")
    manifest = veduta.json("revise", run["run"], "Add a cyan ball", "--only", 1, *flags, "--json")
    assert colours(manifest) == [{"red", "cyan"}, {"blue", "green"}]
    assert digest(Path(manifest["images"][1]["path"])) == run["files"]["2.png"]


def test_the_cast_reaches_the_painter(veduta, record, models):
    assert veduta("cast", "list").stdout == record["cast"]
    veduta.make("Mara and a blue ball", "--with", "Teal", "--size", "128x128", *models.flags("painter"))
    assert [colours_of(image) for image in models.painter.orders[0].images] == [{"red"}, set()]


def test_a_server_revises_from_an_upload_and_remembers_an_idempotency_key(record, models, server):
    answer = server.post("/v1/images/generations", **KEYED).raise_for_status()
    assert answer.headers["x-request-id"] == record["runs"]["keyed"]["run"]
    assert colours_of(opened(answer.json()["data"][0]["b64_json"])) == {"purple"}
    assert models.painter.orders == []
    manifest = server.make("remove Alder", revises=record["runs"]["upload"]["run"], size=None)
    assert [fact["subject"] for fact in manifest["facts"]] == ["Birch", "Cedar"]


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
