import json
import re

import pytest
from support.lab import Model, full_marks, rows
from support.server import Reply

PROCESS, INPUT, PICTURE, PLAN = "how an agent", "what an image model", "a finished picture", "an agent's plan"
CALM = ["--noise", "all=0"]


def test_rescoring_needs_only_the_file(lab):
    played = lab.rollout(3, "--independent-seeds", group=2)
    file = lab.file
    assert lab.write("score", file) == played
    for row in lab.write("score", file, "--reward", "visioncreator", "--weights", "1,0,0,0,0"):
        assert row["reward"] == pytest.approx(row["scores"]["reflect"])


def test_each_judge_sees_only_its_own_layer(lab, serve):
    judge = Model(serve)
    [row] = lab.rollout(1, *CALM, "--pixels", "--judge", judge.spec)
    assert row["reward"] == pytest.approx(1)
    # What gives away the research, the painter's prompt and the draft.
    marks = {"research": '"result":', "prompt": "Paint ", "plan": '"checkpoints":'}
    allowed = {PROCESS: {"research", "plan"}, INPUT: {"prompt"}, PICTURE: set(), PLAN: {"plan"}}
    for layer, own in allowed.items():
        for question in judge.about(layer):
            assert {name for name, mark in marks.items() if mark in question.text} == own, layer
            assert len(question.messages) == 1
    [painting] = {picture.tobytes() for question in judge.about(PICTURE) for picture in question.pictures}
    [given] = judge.about(INPUT)
    assert given.pictures and painting not in [picture.tobytes() for picture in given.pictures]
    assert not any(question.pictures for question in judge.about(PROCESS) + judge.about(PLAN))


@pytest.mark.parametrize(
    "failure",
    ["It looks fine to me.", [2, 2], [2, 2, 7], Reply({"error": {"message": "Too long."}}, 400)],
    ids=["prose", "one short", "off the scale", "error"],
)
def test_a_failed_judgement_is_absent_and_leaves_its_group(lab, serve, failure):
    lab.rollout(1, *CALM, group=4)
    failures = [failure]
    judge = Model(
        serve, lambda asked: failures.pop() if asked.is_about(PLAN) and failures else full_marks(asked)
    )
    scored = lab.write("score", lab.file, "--judge", judge.spec)
    [failed] = [row for row in scored if row["invalid"]]
    assert (failed["scores"]["plan"], failed["reward"], failed["advantage"]) == (None, None, None)
    assert [row["advantage"] for row in scored if row is not failed] == [0, 0, 0]
    assert (lab.summary["invalid"], lab.summary["mean_reward"]) == (1, pytest.approx(1))


def test_a_policys_own_failure_is_valid_and_scores_low(lab, serve):
    [row] = lab.rollout(1, "--policy", Model(serve, lambda _: "I would rather not.").spec)
    assert (row["invalid"], row["reward"]) == (None, pytest.approx(0, abs=0.1))


def test_an_outage_stops_the_rollout_and_its_tasks_stay_due(lab, veduta, serve):
    policy = Model(serve, lambda _: Reply({"error": {"message": "No such key."}}, 401))
    done = veduta("rollout", "--sim", 9, "--group", 1, "--policy", policy.spec, "-o", "out.jsonl")
    assert done.returncode != 0 and json.loads(done.stdout)["mean_reward"] is None
    assert rows(lab.folder / "out.jsonl") == []


def test_a_missing_key_stops_the_run_at_its_start(lab, veduta, nowhere):
    lab.veduta.settings.write_text('[models."compat:judge"]\nkey_env = "JUDGE_KEY"\n')
    done = veduta("rollout", "--sim", 1, "--judge", f"compat:judge@{nowhere.url}", "-o", "out.jsonl")
    assert done.returncode != 0 and "JUDGE_KEY" in done.stderr
    assert not (lab.folder / "out.jsonl").exists()


def test_a_judge_that_cannot_be_reached_says_why(lab, veduta, serve):
    lab.rollout(1)
    judge = Model(serve, lambda _: Reply({"error": {"message": "That model was retired."}}, 404))
    done = veduta("score", lab.file, "--judge", judge.spec)
    assert done.returncode == 1 and "retired" in done.stderr


def test_a_model_judge_is_never_shown_tokens(lab, serve):
    judge = Model(serve)
    lab.rollout(1, *CALM, "--judge", judge.spec)
    assert {picture.size for question in judge.about(PICTURE) for picture in question.pictures} == {(32, 32)}


def test_a_configured_judge_does_not_make_a_simulation_cost_money(lab, veduta, serve):
    judge = Model(serve)
    veduta.env["VEDUTA_JUDGE"] = judge.spec
    lab.rollout(1)
    assert judge.questions == []


def test_rows_without_episodes_cannot_be_judged_again(lab, veduta, serve):
    lab.rollout(1, "--scores-only")
    done = veduta("score", lab.file, "--judge", Model(serve).spec)
    assert done.returncode == 2 and "--scores-only" in done.stderr


def test_a_judge_is_told_what_each_score_means(lab, serve):
    judge = Model(serve)
    lab.rollout(1, *CALM, "--judge", judge.spec)
    assert all(len(re.findall(r"(?m)^\d+: \w", question.text)) >= 2 for question in judge.questions)


def test_the_relative_term_is_the_judges_comparison_and_like_attempts_tie(lab, serve):
    lab.rollout(4, "--placeholder", "--slips", 0.5, "--noise", "stale=1,decoy=1", group=12)

    def answer(question):
        if not question.is_about("what several attempts"):
            return full_marks(question)
        return list(range(question.items))

    judge = Model(serve, answer)
    ranks = [row["scores"]["relative"] for row in lab.write("score", lab.file, "--judge", judge.spec)]
    kinds = [len(set(ranks[start : start + 12])) for start in range(0, 48, 12)]
    assert [own.items for own in judge.about("what several attempts")] == [own for own in kinds if own > 1]


def test_a_judge_that_cannot_see_still_judges_what_the_painter_was_given(lab, serve):
    blind = Reply({"error": {"message": "image input is not supported"}}, 500)
    judge = Model(serve, lambda question: blind if question.pictures else full_marks(question))
    [row] = lab.rollout(1, "--placeholder", "--judge", judge.spec)
    assert row["scores"]["input"] == 1
