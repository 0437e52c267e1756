"""Several processes on one store."""

import json
import signal
import sqlite3
import threading
from contextlib import closing

from PIL import Image
from support.careless_painter import colours_of
from support.easel import until
from support.hardship import KB, assert_refused, finished
from support.served import SHEET, SHOPS

STALLS = 6000


def fill(library):
    """More files than are indexed in one transaction."""
    for number in range(STALLS):
        (library / f"stall {number:04}.md").write_text(f"# Stall {number}\n\n- Rent: {number} EUR\n")


def indexed(veduta):
    [index] = (veduta.folder / "home" / "libraries").glob("*.sqlite")
    with closing(sqlite3.connect(index)) as database:
        return database.execute("SELECT count(*) FROM records WHERE title LIKE 'Stall %'").fetchone()[0]


def values(manifest):
    return [fact["value"] for fact in manifest["facts"]]


def test_processes_that_paint_at_once_each_get_their_own_picture(veduta, painter):
    colours = ["red", "green", "blue", "yellow", "purple", "cyan"]
    together = threading.Barrier(len(colours), timeout=120)

    def wait_for_all(_):
        together.wait()

    painter.before = wait_for_all
    processes = [veduta.spawn("make", f"a {colour} ball", "-o", "out", "--json") for colour in colours]
    for colour, done in zip(colours, list(map(finished, processes)), strict=True):
        assert colours_of(Image.open(json.loads(done.stdout)["images"][0]["path"])) == {colour}
    assert [run["status"] for run in veduta.json("runs", "--json")] == ["unchecked"] * len(colours)


def test_a_run_at_work_can_be_read_but_neither_driven_nor_removed_by_another_process(veduta, painter):
    may_paint = threading.Event()
    painter.before = lambda _: may_paint.wait(120) and None
    first = veduta.spawn("make", "a red ball", "--json")
    until(lambda: painter.orders)
    assert veduta.json("show", "last", "--json")["status"] == "unfinished"
    assert_refused(veduta("resume", "last", "--repaint"), 1, "another process", "wait")
    assert "Removed 0 runs" in veduta("gc", "--keep", 0).stdout
    may_paint.set()
    assert json.loads(finished(first).stdout)["images"]
    assert len(painter.orders) == 1


def test_a_second_process_takes_over_the_indexing_of_one_that_is_killed(veduta, library):
    fill(library)
    first = veduta.spawn("serve", "--port", 0)
    # The log reaches this size as the first transaction is written.
    until(lambda: any(log.stat().st_size > 512 * KB for log in veduta.folder.glob("home/libraries/*-wal")))
    first.send_signal(signal.SIGSTOP)
    second = veduta.spawn("make", f"Rent of Stall {STALLS - 1}", "--json")
    first.kill()
    first.communicate()
    assert values(json.loads(finished(second).stdout)) == [f"{STALLS - 1} EUR"]
    assert indexed(veduta) == STALLS


def test_a_server_and_a_command_both_notice_that_a_library_has_grown(veduta, library, launch):
    server = launch()
    fill(library)
    [lock] = (veduta.folder / "home" / "libraries").glob("*.lock")
    opened = lock.stat().st_mtime_ns
    command = veduta.spawn("make", f"Rent of Stall {STALLS - 1}", "--json")
    until(lambda: lock.stat().st_mtime_ns != opened)
    assert values(server.make(SHOPS, size=SHEET)) == ["340", "120"]
    done = finished(command)
    assert done.returncode == 0, done.stderr
    assert values(json.loads(done.stdout)) == [f"{STALLS - 1} EUR"]
    assert indexed(veduta) == STALLS
