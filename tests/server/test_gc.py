"""`gc` frees space, and whatever it keeps still opens whole."""

import os
import re
import sqlite3
import time
from contextlib import closing

import pytest
from support.easel import assert_only_the_hole_changed, data_url, mask, pixels, scene
from support.served import SHEET, SHOPS, SHOPS_CSV


@pytest.fixture
def home(veduta):
    return veduta.folder / "home"


@pytest.fixture
def gc(veduta):
    def run(*options):
        done = veduta("gc", *options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


def stored(home):
    return {file for part in ("blobs", "uploads") for file in (home / part).rglob("*") if file.is_file()}


def age(home):
    """New files are spared whatever else is true, which would hide a wrong removal."""
    then = time.time() - 2 * 24 * 3600
    for path in home.rglob("*"):
        os.utime(path, (then, then))


def whole(server, run):
    """All that can be fetched of a run: its manifest, its files and each blob that an event names."""
    made = server.show(run)
    blobs = re.findall(r"\b[0-9a-f]{64}\.\w+", "".join(message["data"] for message in server.stream(run)))
    paths = [image[kind] for image in made["images"] for kind in ("path", "pdf") if image[kind]]
    paths += [f"/api/runs/{run}/files/report.html", *(f"/api/blobs/{blob}" for blob in blobs)]
    return made, {path: server.get(path).raise_for_status().content for path in paths}


def listed(server):
    return [run["run"] for run in server.runs()]


def test_with_no_option_every_run_stays_and_only_strays_go(server, home, gc):
    files = [("image", ("fox.png", scene(1))), ("mask", ("mask.png", mask()))]
    runs = [server.make("add a hat", files, edit=True)["run"], server.make("a fox", review=True)["run"]]
    before, needed = [whole(server, run) for run in runs], stored(home)
    # Its first picture is stored before its second is found wrong.
    assert server.send("a fox", images=[data_url(scene(2)), data_url(b"junk")]).status_code == 400
    assert stored(home) > needed
    age(home)
    assert "Removed 0 runs" in gc()
    assert stored(home) == needed
    assert [whole(server, run) for run in runs] == before


def test_a_kept_revision_and_a_saved_name_outlive_the_runs_they_came_from(server, home, gc):
    server.make("a badger")
    badger = stored(home)
    portrait = server.make("a girl in a yellow coat")
    face = pixels(server.picture(portrait))
    server.post("/api/cast", json={"name": "Mara", "run": portrait["run"]}).raise_for_status()
    kept = server.make("add a hat", revises=server.make("a fox")["run"], mask=data_url(mask()))
    before = whole(server, kept["run"])
    age(home)

    assert "Removed 3 runs" in gc("--keep", 1)
    assert listed(server) == [kept["run"]] and not badger & stored(home)
    assert whole(server, kept["run"]) == before
    [saved] = server.get("/api/cast").json()
    assert pixels(server.get(f"/api/blobs/{saved['pictures'][0]['blob']}").content) == face
    assert server.make("Mara on a beach")["images"]
    again = server.make("add a scarf", revises=kept["run"], mask=data_url(mask()))
    assert_only_the_hole_changed(server.picture(kept), server.picture(again))


def test_documents_stay_as_long_as_their_run_and_no_longer(plain, home, gc):
    made = plain.make(SHOPS, [("document", ("shops.csv", SHOPS_CSV))], size=SHEET)
    age(home)
    gc("--keep", 1)
    assert plain.make("Make it dark", size=None, revises=made["run"])["facts"] == made["facts"]
    gc("--keep", 0)
    assert [file for file in home.rglob("*") if file.is_file() and b"Birch" in file.read_bytes()] == []


def test_a_dry_run_says_the_same_and_removes_nothing(server, home, gc):
    run = server.make("a fox")["run"]
    files = stored(home)
    promised = gc("--keep", 0, "--dry-run")
    assert (listed(server), stored(home)) == ([run], files)
    assert gc("--keep", 0) == promised.replace("Would remove", "Removed")
    assert (listed(server), stored(home)) == ([], set())


def test_with_both_limits_a_run_goes_only_when_past_both(server, home, gc):
    oldest, old, new = (server.make(request)["run"] for request in ("a fox", "a hare", "an owl"))
    with closing(sqlite3.connect(home / "runs.sqlite")) as database, database:
        database.execute(
            "UPDATE runs SET started = '2020-01-01T00:00:00.000Z' WHERE id IN (?, ?)", (oldest, old)
        )
    gc("--older-than", 7, "--keep", 2)
    assert listed(server) == [new, old]
    gc("--older-than", 7)
    assert listed(server) == [new]


def test_a_run_at_work_is_never_removed(server, easel, home, gc):
    easel.hold()
    run = server.start("add a hat", edit=True, images=[data_url(scene(1))], mask=data_url(mask()))
    easel.wait_for(1)
    age(home)
    assert "Removed 0 runs" in gc("--keep", 0)
    easel.release()
    assert_only_the_hole_changed(scene(1), server.picture(server.wait(run)))
    whole(server, run)


def test_a_new_store_has_nothing_to_free(gc):
    assert "0 runs and 0 files" in gc("--keep", 0)
