import os

import pytest
from support.lab import rows, write_rows


def exported(lab, name):
    return rows(lab.folder / "out" / name / "metadata.jsonl")


def load(lab, name):
    os.environ["HF_HUB_OFFLINE"] = "1"
    import datasets

    return datasets.load_dataset(
        str(lab.folder / "out" / name), split="train", cache_dir=lab.folder / "cache"
    )


@pytest.mark.parametrize(
    ("scores", "sft", "rl_tasks", "rpco"),
    [
        ({"process": 0.8, "input": 0.8}, 1, 0, 1),
        ({"process": 0.79}, 0, 1, 1),
        ({"input": 0.79}, 0, 1, 1),
        ({"input": None}, 0, 1, 1),
        ({"format": 0}, 0, 1, 0),
        ({"plan": 0.9}, 1, 0, 0),
        ({"tool": 0.8}, 1, 0, 0),
    ],
)
def test_the_gates_route_a_trajectory(lab, veduta, scores, sft, rl_tasks, rpco):
    [row] = lab.rollout(1, "--noise", "all=0")
    write_rows(lab.file, [row | {"scores": row["scores"] | scores}])
    veduta.json("export", lab.file, "-o", "out")
    assert rows(lab.folder / "out" / "rl_tasks.jsonl") == [row["record"]["task"]] * rl_tasks
    assert (len(exported(lab, "sft")), len(exported(lab, "rpco"))) == (sft, rpco)


def test_held_out_and_invalid_trajectories_reach_no_output(lab, veduta):
    played = lab.rollout(5, "--noise", "all=0")
    played[0] |= {"invalid": "an outage", "reward": None}
    write_rows(lab.file, played)
    assert veduta.json("export", lab.file, "-o", "out")["left_out"] == {"held_out": 1, "invalid": 1}
    text = "".join(path.read_text() for path in (lab.folder / "out").rglob("*.jsonl"))
    assert [row["task"] in text for row in played] == [False, True, True, True, False]


def test_datasets_loads_conversations_and_editor_samples_with_their_pictures(lab, veduta):
    lab.rollout(3, "--pixels", "--noise", "all=0")
    veduta.json("export", lab.file, "-o", "out")
    conversations = load(lab, "sft")
    assert len(conversations) == 3
    for row in conversations:
        places = [
            part for message in row["messages"] for part in message["content"] if part["type"] == "image"
        ]
        assert places and [picture.size for picture in row["images"]] == [(32, 32)] * len(places)
        replies = [message for message in row["messages"] if message["role"] == "assistant"]
        assert all(reply["content"][0]["text"] and reply["tool_calls"] for reply in replies)
    samples = load(lab, "editor_sft")
    assert sorted(len(sample["references"]) for sample in samples) == [1, 2]
    assert all(sample["instruction"] and sample["target"].size == (32, 32) for sample in samples)


@pytest.mark.parametrize("profile", [[], ["--compact"]], ids=["full", "compact"])
def test_datasets_loads_conversations_without_pictures(lab, veduta, profile):
    lab.rollout(3, "--noise", "all=0")
    veduta.json("export", lab.file, *profile, "-o", "out")
    assert [row["simulated"] for row in load(lab, "sft")] == [True] * 3


def test_no_number_of_references_outweighs_the_others(lab, veduta):
    # The first and the fourth task are single pictures, and the third is an edit.
    first, _, edit, fourth = lab.rollout(4, "--pixels", "--noise", "all=0")
    write_rows(lab.file, [first, edit, fourth])
    assert veduta.json("export", lab.file, "-o", "out")["editor_sft_by_references"] == {"1": 1, "2": 1}
    assert len(load(lab, "editor_sft")) == 2


def test_a_poor_painting_goes_to_editor_rl(lab, veduta):
    lab.rollout(1, "--pixels", "--noise", "all=0,subject=1,count=1", "--policy", "cheat:never-checks")
    veduta.json("export", lab.file, "-o", "out")
    assert (len(exported(lab, "editor_sft")), len(exported(lab, "editor_rl"))) == (0, 1)


def test_a_threshold_off_the_scale_is_refused(lab, veduta):
    lab.rollout(1)
    assert veduta("export", lab.file, "--threshold", 80, "-o", "out").returncode == 2


def test_an_earlier_export_is_not_overwritten(lab, veduta):
    lab.rollout(1)
    assert [veduta("export", lab.file, "-o", "out").returncode for _ in range(2)] == [0, 2]


def test_held_out_samples_are_exported_only_on_request_and_then_alone(lab):
    lab.rollout(10, "--pixels", "--noise", "all=0")
    for folder, options in [("train", []), ("held_out", ["--held-out"])]:
        assert lab.veduta.json("export", lab.file, "--only-editor", *options, "-o", folder)["sft"] == 0
        assert {task["split"] for task in rows(lab.folder / folder / "editor_tasks.jsonl")} == {folder}
