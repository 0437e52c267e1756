import json
import re

import pytest
from PIL.Image import Resampling
from support.easel import opened
from support.lab import rows
from support.model_service import b64, encoded
from support.served import Served


@pytest.fixture
def server(veduta, lab):
    server = Served(veduta)
    yield server
    said = server.said()
    server.close()
    assert "panicked" not in said


def ask(server, path, **body):
    answer = server.post(f"/api/env/{path}", json=body)
    assert answer.status_code == 200, answer.text
    [value] = answer.json().values()
    return value


def reset(server, tasks, **options):
    return [[episode["id"] for episode in group] for group in ask(server, "reset", tasks=tasks, **options)]


def lessons(lab, count, *options):
    """Easy tasks, the expert's rollouts of them, and those as conversations."""
    tasks = lab.tasks(count, "--sim", "--suite", "easy")
    played = lab.write("rollout", lab.file, "--group", 1)
    assert lab.veduta.json("export", lab.file, *options, "--threshold", 0, "-o", "out")["sft"] == count
    return tasks, played, [row["messages"] for row in rows(lab.folder / "out" / "sft" / "metadata.jsonl")]


def test_compact_lessons_replay_to_the_same_observations_and_reward(lab, server):
    tasks, played, conversations = lessons(lab, 4, "--compact")
    groups = ask(server, "reset", tasks=tasks, group=2, compact=True)
    for group, messages in zip(groups, conversations, strict=True):
        seen = [group[0]["observation"]]
        for action in messages[1::2]:
            first, second = ask(
                server, "step", steps=[{"id": e["id"], "text": action["content"]} for e in group]
            )
            assert first["observation"] == second["observation"]
            seen.append(first["observation"])
        assert first["done"] and seen[:-1] == [message["content"] for message in messages[::2]]
    scored = ask(server, "score", groups=[[episode["id"] for episode in group] for group in groups])
    assert [group[0]["reward"] for group in scored] == [row["reward"] for row in played]


def test_full_lessons_replay_as_calls_or_as_text(lab, server):
    tasks, [played], [messages] = lessons(lab, 1)
    [[parsed, written]] = reset(server, tasks, group=2)
    for message in messages:
        for call in message.get("tool_calls") or []:
            name, arguments = call["function"]["name"], call["function"]["arguments"]
            arguments = json.loads(arguments) if isinstance(arguments, str) else arguments
            text = f"<tool_call>{json.dumps({'name': name, 'arguments': arguments})}</tool_call>"
            steps = [
                {"id": parsed, "call": {"tool": name, "arguments": arguments}},
                {"id": written, "text": text},
            ]
            assert [step["ok"] for step in ask(server, "step", steps=steps)] == [True, True]
    [group] = ask(server, "score", groups=[[parsed, written]], records=True)
    assert [row["reward"] for row in group] == [played["reward"]] * 2
    assert group[0]["record"]["task"] == tasks[0]


def test_an_easy_compact_episode_stays_small(lab):
    *_, conversations = lessons(lab, 4, "--compact")
    for messages in conversations:
        # A token for each word, digit and mark, and one for each turn.
        tokens = sum(1 + len(re.findall(r"[A-Za-z]+|\S", message["content"])) for message in messages)
        assert tokens <= 330


def test_reset_shows_the_inputs_and_hides_the_answers(lab, server):
    task = next(task for task in lab.tasks(9, "--sim") if task["is_edit"] and task["hops"] == 2)
    [[episode]] = ask(server, "reset", tasks=[task], conditions={"pixels": True})
    assert [opened(image).size for image in episode["images"]] == [(32, 32)]
    assert task["request"] in episode["observation"]
    assert task["dag"][0]["answer"] not in json.dumps(episode)


def test_nonsense_is_the_policys_fault_and_ends_at_the_cap(lab, server):
    [[own]] = reset(server, lab.tasks(1, "--sim"), compact=True, conditions={"max_turns": 3})
    steps = [
        ask(server, "step", steps=[{"id": own, "text": text}])[0] for text in ("", "accept i99", "fix 1")
    ]
    assert [(step["ok"], step["done"]) for step in steps] == [(False, False), (False, False), (False, True)]
    [[row]] = ask(server, "score", groups=[[own]])
    assert (row["invalid"], row["reward"]) == (None, 0)
    assert server.post("/api/env/score", json={"groups": [[own]]}).status_code == 404


def test_a_finished_episode_in_a_batch_does_not_cost_the_others_their_observations(lab, server):
    [[ended, going]] = reset(
        server, lab.tasks(1, "--sim"), group=2, compact=True, conditions={"max_turns": 2}
    )
    for text in ("find q rating", "images q"):
        ask(server, "step", steps=[{"id": ended, "text": text}])
    first, second = ask(
        server, "step", steps=[{"id": own, "text": "find q rating"} for own in (ended, going)]
    )
    assert (first["ok"], first["done"], second["ok"], second["done"]) == (False, True, True, False)


def test_a_wrong_scoring_request_closes_nothing(lab, server):
    [[first], [second]] = groups = reset(server, lab.tasks(2, "--sim"))
    for body, status in [
        ({"groups": [[first], [first]]}, 404),
        ({"groups": groups, "reward": "weagent", "weights": [1]}, 400),
        ({"groups": groups, "weights": [1, 0, 0, 0, 0]}, 400),
        ({"groups": [[first, second]]}, 400),
    ]:
        assert server.post("/api/env/score", json=body).status_code == status, body
    assert len(ask(server, "score", groups=groups)) == 2


def test_single_pictures_are_scored_from_their_pixels(lab, server):
    [row] = lab.rollout(1, "--pixels", "--noise", "all=0")
    task, blobs = row["record"]["task"], list(row["record"]["blobs"].values())
    scores = [picture["score"] for picture in ask(server, "score-pictures", task=task, images=blobs)]
    # The photo and the carrier earn nothing.
    assert sorted(scores) == pytest.approx([0] * (len(blobs) - 1) + [1])
    best = opened(blobs[scores.index(max(scores))])
    larger = [b64(encoded(best.resize((128, 128), way))) for way in (Resampling.NEAREST, Resampling.BICUBIC)]
    sharp, blurred = (own["dimensions"] for own in ask(server, "score-pictures", task=task, images=larger))
    assert set(sharp.values()) == {1}
    assert blurred.pop("quality") < 1 and set(blurred.values()) == {1}


def test_episodes_branch_at_a_reseed_and_share_their_luck_under_the_same_one(lab, server):
    [ids] = reset(server, lab.tasks(1, "--sim"), group=4, compact=True, conditions={"noise": "all=5"})
    ask(server, "step", steps=[{"id": own, "text": "plan one red ink"} for own in ids])
    steps = [
        {"id": own, "text": "paint 1 one red ink", "reseed": seed}
        for own, seed in zip(ids, [None, 1, 1, 2], strict=True)
    ]
    plain, first, same, other = (step["observation"] for step in ask(server, "step", steps=steps))
    assert first == same and len({plain, first, other}) == 3


def test_notes_before_a_compact_action_are_kept_as_its_reasoning(lab, server):
    [[own]] = reset(server, lab.tasks(1, "--sim"), compact=True)
    assert ask(server, "step", steps=[{"id": own, "text": "red blue no : find q rating"}])[0]["ok"]
    [[row]] = ask(server, "score", groups=[[own]], records=True)
    assert '"reasoning": "red blue no"' in json.dumps(row["record"]["events"])
