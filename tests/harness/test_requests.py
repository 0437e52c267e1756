"""The built-in policy against answers that a model wrote down before any request was run."""

import json

import pytest
from support.desk import failed_checks, library_named
from support.program import ROOT

CASES = [
    pytest.param(
        case,
        id=f"{path.stem}-{number}",
        marks=[pytest.mark.shared_data] if case["library"] == "countries" else [],
    )
    for path in sorted((ROOT / "tests" / "requests").glob("*.json"))
    for number, case in enumerate(json.loads(path.read_text()), 1)
]


def pairs(facts):
    return {(fact["subject"], fact["value"]) for fact in facts}


@pytest.mark.parametrize("case", CASES)
def test_a_request_is_answered_completely_with_no_wrong_value(veduta, request, case):
    name = case["library"]
    library = request.getfixturevalue("countries") if name == "countries" else library_named(name)
    manifest = veduta.make(case["request"], "--library", library, "--size", "900x600")
    said = f"{case['request']}: {manifest['message']}"
    shown, expected = pairs(manifest["facts"]), pairs(case["facts"])

    if case.get("answered_by_a_ranking"):
        # "Which has the most" is shown above its rivals; the written answer is the winner alone.
        assert pairs(manifest["facts"][:1]) == expected, said
        return

    # A request may leave open what else is shown, but never a subject, nor another value under a label.
    assert {subject for subject, _ in shown} <= set(case["subjects"]), f"wrong subject. {said}"
    asked = {fact["label"] for fact in manifest["facts"] if pairs([fact]) <= expected}
    wrong = pairs(fact for fact in manifest["facts"] if fact["label"] in asked) - expected
    assert not wrong, f"wrong value. {said}"
    assert not expected - shown, f"incomplete. {said}"

    if case["ordered"]:
        order = list(dict.fromkeys(fact["subject"] for fact in manifest["facts"]))
        assert order == [subject for subject in case["subjects"] if subject in order]
    missing = json.dumps(manifest["missing"], ensure_ascii=False).lower()
    assert [gap for gap in case["missing"] if gap.lower() not in missing] == [], said
    assert manifest["status"] == ("partial" if case["missing"] else "passed"), (said, missing)
    assert failed_checks(manifest) == []
    if case["pictures"]:
        *_, carrier = (event for event in veduta.events(manifest["run"]) if event["event"] == "composed")
        assert len(carrier["shows"]) == len(case["subjects"])
