"""A server that dies or is stopped loses no run and repeats no painting."""

import signal
from collections import Counter

import pytest
from support.easel import until
from support.served import AT_ONCE, SHEET, SHOPS, SHOPS_CSV


def test_after_a_kill_waiting_runs_finish_and_paintings_in_doubt_are_not_resent(launch, server, easel):
    done = server.make("a finished fox")
    picture = server.picture(done)
    in_review = server.make("a fox in review", review=True)
    easel.hold()
    runs = [server.start(f"fox number {number}") for number in range(AT_ONCE + 3)]
    easel.wait_for(1 + AT_ONCE)
    sheet = server.start(SHOPS, [("document", ("shops.csv", SHOPS_CSV))], size=SHEET, review=True)
    server.kill()
    easel.release()

    restarted = launch("--painter", easel.spec)
    after = [restarted.wait(run) for run in runs]
    assert Counter((made["stopped"], len(made["images"])) for made in after) == {
        ("unknown_outcome", 0): AT_ONCE,
        (None, 1): 3,
    }
    assert (restarted.show(done["run"]), restarted.picture(done)) == (done, picture)
    assert restarted.show(in_review["run"]) == in_review
    assert any("Birch" in message["data"] for message in restarted.stream(sheet))
    assert len(easel.prompts) == len(set(easel.prompts)) == 1 + len(runs)

    # Only the user's word pays for another.
    assert restarted.resume(runs[0])["stopped"] == "unknown_outcome"
    assert restarted.resume(runs[0], repaint=True)["images"]
    assert len(easel.billed) == 2 + len(runs)


def test_a_server_with_another_painter_leaves_an_unfinished_run_alone(launch, server, easel):
    easel.hold()
    run = server.start("a fox")
    easel.wait_for(1)
    server.kill()
    assert launch().wait(run)["status"] == "unfinished"


def test_a_second_server_does_not_take_a_run_from_the_first(launch, server, easel):
    easel.hold()
    run = server.start("a fox")
    easel.wait_for(1)
    second = launch("--painter", easel.spec)
    assert second.post(f"/api/runs/{run}/resume").status_code == 409
    easel.release()
    assert (server.wait(run)["status"], len(easel.billed)) == ("unchecked", 1)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM], ids=lambda stop: stop.name)
def test_a_polite_stop_waits_for_the_painting_under_way(launch, server, easel, stop):
    easel.hold()
    run = server.start("a fox")
    easel.wait_for(1)
    server.process.send_signal(stop)
    until(lambda: "Stopping" in server.said() or server.process.poll() is not None)
    easel.release()
    assert server.process.wait(60) == 0
    assert launch("--painter", easel.spec).resume(run)["status"] == "unchecked"
    assert len(easel.billed) == 1
