"""Repairs go on while they help, and the best draft is the one delivered."""

import random

import pytest
from support.careless_painter import colours_of
from support.deliveries import checks, picture

FIVE = ["red", "green", "blue", "yellow", "purple"]
REQUEST = " ".join(f"A {colour} ball." for colour in FIVE)


def test_a_dropped_object_is_repaired_and_everything_is_checked_again(make, painter, vision):
    painter.drops = ("green",)
    manifest = make(REQUEST)
    assert (manifest["status"], len(painter.orders)) == ("passed", 2)
    assert colours_of(picture(manifest)) == set(FIVE)
    assert "green" in painter.orders[1].prompt and "yellow" not in painter.orders[1].prompt
    assert sorted(vision.claims[:5]) == sorted(vision.claims[5:])


def test_repairs_that_do_harm_stop_and_the_first_draft_is_delivered(make, painter):
    painter.script = [FIVE[:4], FIVE[2:], FIVE[:2]]
    manifest = make(REQUEST)
    assert (manifest["status"], len(painter.orders)) == ("partial", 3)
    assert colours_of(picture(manifest)) == set(FIVE[:4])
    assert ["purple" in text for text in checks(manifest, "fail")] == [True]


@pytest.mark.parametrize("seed", range(4))
def test_the_delivered_draft_is_the_best_that_was_painted(make, painter, seed):
    dice = random.Random(seed)
    painter.script = [dice.sample(FIVE, dice.randint(1, 4)) for _ in range(6)]
    delivered = colours_of(picture(make(REQUEST)))
    assert delivered == set(max(painter.script[: len(painter.orders)], key=len))


def test_a_picture_that_others_build_on_gets_more_repairs(make, painter):
    painter.script = [[]]
    make("A story. Panel 1: a red ball. Panel 2: a green ball.")
    first, second = (
        sum(f"picture {n} of" in o.prompt or c in o.prompt for o in painter.orders)
        for n, c in ((1, "red"), (2, "green"))
    )
    assert first > second > 1


@pytest.fixture
def worsened(agent, painter):
    """A run whose second draft is worse than its first."""
    painter.script = [FIVE[:4], FIVE[:1]]
    run = agent(REQUEST)
    run.plan(*(f"There is a {colour} ball" for colour in FIVE))
    first = run.paint()
    return run, first, run.paint(base=first)


def test_a_policy_cannot_deliver_the_worse_draft(worsened):
    run, first, second = worsened
    run.accept(second)
    assert run.finish(second)["images"][0]["id"] == first


def test_a_repair_starts_from_the_cleanest_draft(worsened, painter):
    run, _, second = worsened
    run.paint(base=second)
    assert colours_of(painter.orders[-1].images[0]) == set(FIVE[:4])


def test_a_new_plan_cannot_drop_a_failed_checkpoint(worsened):
    answer = worsened[0].attempt(
        "plan", slots=[{"id": "a", "goal": "g", "checkpoints": ["There is a red ball"]}]
    )
    assert not answer["ok"] and "must keep" in answer["observation"]


def test_a_draft_that_passes_is_not_painted_again(agent, painter):
    run = agent("a red ball")
    run.plan("There is a red ball")
    run.paint("a red ball")
    assert not run.attempt("paint", jobs=[{"slot": "a", "prompt": "again"}])["ok"]
    assert len(painter.orders) == 1


def test_a_painter_that_takes_no_pictures_repaints_instead(make, configure, painter):
    configure(references=0)
    painter.drops, painter.most_images = ("green",), 0
    assert make(REQUEST)["status"] == "passed"
    assert len(painter.orders) == 2
