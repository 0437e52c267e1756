"""In bare mode the policy looks and decides, and the harness changes nothing."""

from support.careless_painter import colours_of, ground
from support.chat_mocks import pictures_in
from support.deliveries import changed_outside, picture

PLAN = {"slots": [{"id": "a", "goal": "balls", "checkpoints": ["A red ball", "A green ball"]}]}


def test_the_policy_sees_previews_and_gets_exactly_the_draft_that_it_names(make, policy, painter, vision):
    painter.script = [["red", "green"], ["red"]]
    server = policy(
        ("plan", PLAN),
        ("paint", {"jobs": [{"slot": "a", "prompt": "two balls"}]}),
        ("reflect", {"decisions": [{"image": "i1", "decision": "redo", "defects": ["dull"]}]}),
        ("paint", {"jobs": [{"slot": "a", "prompt": "two bright balls"}]}),
        ("finish", {"images": ["i2"]}),
    )
    manifest = make("two balls", "--mode", "bare")
    last = server.requests[-1]
    assert [colours_of(preview) for preview in pictures_in(last)] == [{"red", "green"}, {"red"}]
    assert b"checks pass" not in last.body and not vision.questions
    assert (manifest["status"], colours_of(picture(manifest))) == ("unchecked", {"red"})


def test_an_edit_is_delivered_as_the_painter_made_it(agent, save, painter):
    painter.script = [ground((256, 256), seed=9)]
    run = agent("add a ball", "--mode", "bare", "-i", save(ground((256, 256))))
    run("plan", **PLAN)
    manifest = run.finish(run.paint(base="i1", region=[10, 10, 40, 40]))
    assert changed_outside(painter.script[0], picture(manifest)) == 0


def test_an_overlay_is_refused_before_anything_is_painted(agent, painter):
    run = agent("a poster", "--mode", "bare")
    carrier = run.compose(layout="poster", title="Fair")["id"]
    run("plan", **PLAN)
    answer = run.attempt("paint", jobs=[{"slot": "a", "prompt": "a fair", "overlay": carrier}])
    assert not answer["ok"] and "references" in answer["observation"] and not painter.orders
