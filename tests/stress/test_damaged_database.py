"""`runs.sqlite` overwritten, cut short or missing, or with one record spoilt."""

import os
import sqlite3
from contextlib import closing

import pytest
from support.hardship import assert_refused

PAGE = 4096
HARMS = {
    "overwritten": lambda data: b"damaged " * (len(data) // 8),
    "cut short": lambda data: data[: len(data) // 2],
    "zeroed pages": lambda data: data[:PAGE].ljust(len(data), b"\0"),
}


@pytest.fixture
def run(veduta, painter):
    """A finished run, with blobs old enough for `gc` to consider."""
    run = veduta.make("a red ball")["run"]
    for blob in blobs(veduta):
        os.utime(blob, (0, 0))
    return run


@pytest.fixture
def database(veduta):
    return veduta.folder / "home" / "runs.sqlite"


def blobs(veduta):
    return set((veduta.folder / "home" / "blobs").rglob("*.*"))


def spoil(database, run, which):
    with closing(sqlite3.connect(database)) as connection, connection:
        position = f"SELECT {which}(position) FROM events WHERE run = :run"
        change = f"UPDATE events SET body = substr(body, 1, 20) WHERE run = :run AND position = ({position})"
        connection.execute(change, {"run": run})


@pytest.mark.parametrize("harm", HARMS.values(), ids=HARMS)
def test_a_damaged_database_is_left_alone_and_a_backup_brings_all_back(veduta, painter, run, database, harm):
    backup, before = database.read_bytes(), blobs(veduta)
    database.write_bytes(harm(backup))
    for command in (["runs"], ["show", run], ["make", "a blue ball"], ["gc"], ["serve", "--port", 0]):
        assert_refused(veduta(*command), 1, "database", "VEDUTA_HOME")
    assert (database.read_bytes(), blobs(veduta), len(painter.orders)) == (harm(backup), before, 1)
    database.write_bytes(backup)
    assert veduta("show", run, "-o", "again").returncode == 0


def test_the_error_names_the_damaged_database_and_says_to_restore_it(veduta, run, database):
    database.write_bytes(HARMS["cut short"](database.read_bytes()))
    assert_refused(veduta("runs"), 1, "runs.sqlite", "backup")


def test_an_unreadable_event_costs_only_its_own_run(veduta, run, database):
    spoil(database, run, "max")
    for command in (["show", run], ["resume", run], ["revise", run, "Add a blue ball"]):
        assert_refused(veduta(*command), 1, run, "unreadable event")
    before = blobs(veduta)
    assert veduta("gc").returncode == 0
    assert blobs(veduta) == before
    veduta.make("a blue ball")
    assert [each["status"] for each in veduta.json("runs", "--json")] == ["unchecked", "unreadable"]


@pytest.mark.parametrize("which", ["min", "max"], ids=["first", "last"])
def test_a_server_starts_beside_a_run_with_an_unreadable_event(run, database, launch, which):
    spoil(database, run, which)
    server = launch()
    assert run in server.get(f"/api/runs/{run}").json()["error"]["message"]
    assert server.make("a blue ball")["images"]
