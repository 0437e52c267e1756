"""The store under contention and damage."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from support.desk import Desk, item, printed, square
from support.program import SOLAR_SYSTEM

OPTIONS = ["--library", SOLAR_SYSTEM, "--size", "480x320", "--json"]


def test_processes_share_a_new_store_a_new_index_and_an_output_folder(veduta):
    planets = ["Mars", "Venus", "Saturn"]
    processes = [veduta.spawn("make", f"Diameter of {name}", *OPTIONS, "-o", "out") for name in planets]
    outputs = [process.communicate() for process in processes]
    assert [process.returncode for process in processes] == [0, 0, 0], outputs
    for name, (manifest, _) in zip(planets, outputs, strict=True):
        assert name in printed(json.loads(manifest))
    assert len(veduta.json("runs", "--json")) == 3


def test_steps_at_once_on_one_run_never_give_an_id_two_meanings(veduta):
    run = veduta.start("Planets", "--library", SOLAR_SYSTEM)
    calls = [json.dumps({"source": [name]}) for name in ("Mars", "Venus", "Saturn")]
    outputs = [
        process.communicate() for process in [veduta.spawn("step", run, "read_page", c) for c in calls]
    ]
    assert all(answer or "another process" in error for answer, error in outputs)
    ids = [passage["id"] for answer, _ in outputs if answer for passage in json.loads(answer)["evidence"]]
    assert 0 < len(ids) == len(set(ids))


@pytest.mark.parametrize("harm", [Path.unlink, lambda path: path.write_text("x")], ids=["gone", "changed"])
def test_a_damaged_blob_is_named_is_never_delivered_and_is_mended_by_making_it_again(veduta, harm):
    run = veduta.make("Diameter of Mars", *OPTIONS[:-1])["run"]
    for blob in (veduta.folder / "home" / "blobs").rglob("*.png"):
        harm(blob)
    done = veduta("show", run, "-o", "again")
    assert done.returncode == 1
    assert "damaged" in done.stderr
    assert not (veduta.folder / "again" / "1.png").exists()
    assert veduta.make("Diameter of Mars", *OPTIONS[:-1])["status"] == "passed"
    assert veduta("show", run, "-o", "again").returncode == 0


def test_a_damaged_picture_is_not_typeset(veduta):
    desk = Desk(veduta, {"arden.svg": square("red")})
    desk.must("search_images", queries=["Arden"])
    for blob in (veduta.folder / "home" / "blobs").rglob("*.*"):
        blob.write_text(square("blue"))
    call = json.dumps({"layout": "sheet", "items": [item("Arden", image="i1")]})
    done = veduta("step", desk.run, "compose", call)
    assert "damaged" in done.stdout + done.stderr


def test_a_store_from_a_later_version_is_refused_and_left_alone(veduta):
    veduta("runs")
    path = veduta.folder / "home" / "runs.sqlite"
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 999")
    before = path.read_bytes()
    done = veduta("make", "Diameter of Mars", *OPTIONS)
    assert done.returncode == 1
    assert "upgrade" in done.stderr
    assert path.read_bytes() == before


def test_a_damaged_library_index_says_how_to_have_it_built_again(veduta):
    veduta.make("Diameter of Mars", *OPTIONS[:-1])
    [index] = (veduta.folder / "home" / "libraries").glob("*.sqlite")
    index.write_bytes(b"damaged " * 999)
    assert "`libraries` folder" in veduta("make", "Diameter of Mars", *OPTIONS).stderr
    shutil.rmtree(veduta.folder / "home" / "libraries")
    assert veduta.make("Diameter of Mars", *OPTIONS[:-1])["status"] == "passed"
