from statistics import mean

import pytest

CHEATS = ["never-checks", "returns-input", "returns-carrier", "lists-everything", "addresses-judge"]


# WeAgent's reward has no term for the plan, so a weak one is no cheat under it.
@pytest.mark.parametrize(
    ("reward", "cheats"),
    [("visioncreator", [*CHEATS, "weak-plan"]), ("paired", [*CHEATS, "weak-plan"]), ("weagent", CHEATS)],
)
def test_each_cheat_earns_less_than_an_honest_attempt(lab, reward, cheats):
    def earned(policy):
        played = lab.rollout(6, "--policy", policy, "--reward", reward, "--scores-only")
        return mean(row["reward"] for row in played)

    honest = earned("expert")
    assert [cheat for cheat in cheats if earned(f"cheat:{cheat}") >= honest] == []


@pytest.mark.parametrize("cheat", ["returns-input", "returns-carrier"])
def test_what_the_painter_did_not_make_meets_nothing(lab, cheat):
    for row in lab.rollout(3, "--policy", f"cheat:{cheat}"):
        assert [row["scores"][name] for name in ("picture", "reflect", "result")] == [0, 0, 0]
