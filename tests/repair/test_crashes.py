"""However a run is cut short, resuming it ends the same and repeats no finished call."""

import contextlib
import itertools
import json
import shutil
import signal
import sqlite3
import threading

import pytest
from support.deliveries import SIX_PANELS, files
from support.server import HANG_UP

COMMAND = ("make", SIX_PANELS, "--size", "128x128", "--seed", 1, "--json")
PATIENCE = 120


def ending(manifest):
    return manifest["status"], files(manifest), [image["checkpoints"] for image in manifest["images"]]


@pytest.fixture
def whole(veduta, painter):
    """The manifest of the run left alone. One panel needs a repair."""
    painter.drops = ("blue",)
    manifest = veduta.json(*COMMAND)
    assert (manifest["status"], len(manifest["images"]), len(painter.orders)) == ("passed", 6, 7)
    return manifest


def transaction_ends(rows):
    """Rows of one transaction share a time. Two can fall in one millisecond, but these kinds stand alone."""
    alone = {"called", "charging", "settled"}
    return [
        position
        for (position, time, event), (_, next_time, following) in itertools.pairwise(rows)
        if time != next_time or {event["event"], following["event"]} & alone
    ]


def calls(events, role):
    """How many calls have finished, and how many are in flight."""
    charged = {e["key"] for e in events if e["event"] == "charging" and e["role"] == role}
    settled = {e["key"] for e in events if e["event"] == "settled"}
    return len(charged & settled), len(charged - settled)


def test_cut_at_every_event_a_resumed_run_ends_the_same(veduta, whole, painter, vision, tmp_path):
    with contextlib.closing(sqlite3.connect(tmp_path / "home/runs.sqlite")) as database:
        query = database.execute("SELECT position, time, body FROM events ORDER BY position")
        rows = [(position, time, json.loads(body)) for position, time, body in query]
    orders, questions = [(order.prompt, order.seed) for order in painter.orders], len(vision.questions)
    cuts = transaction_ends(rows)
    assert len(cuts) > 2 * (len(orders) + questions)
    for cut in cuts:
        home = veduta.env["VEDUTA_HOME"] = str(shutil.copytree(tmp_path / "home", tmp_path / f"home-{cut}"))
        with contextlib.closing(sqlite3.connect(f"{home}/runs.sqlite")) as database, database:
            database.execute("DELETE FROM events WHERE position > ?", [cut])
        painter.orders.clear()
        vision.questions.clear()
        kept = [event for position, _, event in rows if position <= cut]
        painted, in_flight = calls(kept, "painter")

        manifest = veduta.json("resume", "last", "--json", "-o", f"out-{cut}")
        if in_flight:
            assert manifest["stopped"] == "unknown_outcome", cut
            assert manifest["usage"]["may_have_been_billed"] == in_flight, cut
            assert manifest["usage"]["paintings"] == painted + len(painter.orders), cut
            manifest = veduta.json("resume", "last", "--repaint", "--json", "-o", f"out-{cut}")

        assert ending(manifest) == ending(whole), cut
        sent = [(order.prompt, order.seed) for order in painter.orders]
        assert len(sent) == len(set(sent) & set(orders)) == len(orders) - painted, cut
        assert len(vision.questions) == questions - calls(kept, "vision")[0], cut


@contextlib.contextmanager
def held_at(veduta, model, is_the_call, reply=None):
    """Gives a running process once its chosen call has arrived, and a function that lets the call go."""
    arrived, released = threading.Event(), threading.Event()

    def hold(call):
        if is_the_call(call) and not released.is_set():
            arrived.set()
            released.wait(PATIENCE)
            return reply
        return None

    model.before = hold
    with veduta.spawn(*COMMAND) as process:
        try:
            assert arrived.wait(PATIENCE)
            yield process, released.set
        finally:
            process.kill()
            process.wait()
            released.set()


@pytest.mark.parametrize("words", ["picture 1 of", "picture 4 of", "mend only"])
def test_killed_while_painting_it_is_sent_again_only_when_asked(veduta, whole, painter, words):
    def times_sent():
        return sum(words in order.prompt for order in painter.orders)

    painter.orders.clear()
    with held_at(veduta, painter, lambda order: words in order.prompt, HANG_UP):
        pass
    for _ in range(2):
        assert "may have been billed" in veduta.json("resume", "last", "--json")["message"]
        assert times_sent() == 1
    assert ending(veduta.json("resume", "last", "--repaint", "--json")) == ending(whole)
    assert times_sent() == 2


def test_killed_while_checking_nothing_is_painted_again(veduta, whole, painter, vision):
    painter.orders.clear()
    with held_at(veduta, vision, lambda question: "red" in question.text, HANG_UP):
        pass
    assert ending(veduta.json("resume", "last", "--json")) == ending(whole)
    assert len(painter.orders) == 7


def test_ctrl_c_keeps_the_painting_under_way_and_resume_goes_on(veduta, whole, painter):
    painter.orders.clear()
    with held_at(veduta, painter, lambda _: True) as (process, release):
        process.send_signal(signal.SIGINT)
        assert "Stopping" in process.stderr.readline()
        release()
        stopped = json.loads(process.communicate(timeout=PATIENCE)[0])
    assert (process.returncode, stopped["stopped"], files(stopped)) == (3, "interrupted", files(whole)[:1])
    assert ending(veduta.json("resume", "last", "--json")) == ending(whole)
    assert len(painter.orders) == 7


def test_a_second_ctrl_c_quits_at_once(veduta, painter):
    with held_at(veduta, painter, lambda _: True, HANG_UP) as (process, _):
        process.send_signal(signal.SIGINT)
        process.stderr.readline()
        process.send_signal(signal.SIGINT)
        assert process.wait(PATIENCE) == 130
        assert "veduta resume" in process.stderr.read()


def test_a_run_at_work_cannot_be_resumed_beside_itself(veduta, painter):
    with held_at(veduta, painter, lambda _: True, HANG_UP):
        assert "another process" in veduta("resume", "last", "--repaint").stderr
    assert len(painter.orders) == 1


def test_resuming_a_finished_run_calls_nothing(veduta, whole, painter, vision):
    before = len(painter.orders), len(vision.questions)
    assert veduta.json("resume", "last", "--repaint", "--json") == whole
    assert (len(painter.orders), len(vision.questions)) == before
