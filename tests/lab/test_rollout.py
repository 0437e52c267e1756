import base64
import hashlib
from statistics import mean, stdev

import pytest
from PIL import Image
from support.desk import write_library
from support.easel import opened, png, until
from support.lab import Model, rows, write_rows


def outcome(played):
    return [(row["task"], row["index"], row["reward"], row["scores"]) for row in played]


def pictures(row):
    return sorted(row["record"]["blobs"])


def test_the_seed_decides_everything_whatever_the_concurrency(lab):
    lab.tasks(3, "--sim")
    tasks = lab.file
    first, again, other = (
        lab.write("rollout", tasks, "--group", 1, "--seed", seed, "--concurrency", at_once)
        for seed, at_once in [(1, 1), (1, 8), (2, 8)]
    )
    assert first == again
    assert list(map(pictures, first)) != list(map(pictures, other))


def test_a_killed_rollout_goes_on_to_the_same_file(lab, veduta):
    whole = lab.rollout(12, "--scores-only", group=2)
    command = ["rollout", "--sim", 12, "--group", 2, "--scores-only", "--concurrency", 1, "-o", "cut.jsonl"]
    file, process = lab.folder / "cut.jsonl", veduta.spawn(*command)
    until(lambda: file.exists() and file.stat().st_size)
    process.kill()
    process.communicate()
    assert veduta(*command).returncode == 0
    assert outcome(rows(file)) == outcome(whole)


@pytest.mark.parametrize(("lines", "more"), [(2, 3), (2, 200), (3, 0), (3, 200)])
def test_a_half_written_line_or_group_is_played_again(lab, veduta, lines, more):
    whole = lab.rollout(2, group=2)
    data = lab.file.read_bytes()
    lab.file.write_bytes(data[: sum(map(len, data.splitlines(keepends=True)[:lines])) + more])
    assert veduta.json("rollout", "--sim", 2, "--group", 2, "-o", lab.file)["groups"] == 1
    assert outcome(rows(lab.file)) == outcome(whole)


@pytest.mark.parametrize("change", ["seed", "noise", "judge"])
def test_a_file_is_not_continued_under_other_settings(lab, veduta, serve, change):
    lab.rollout(1, "--pixels")
    before = lab.file.read_bytes()
    value = {"seed": 1, "noise": "all=0", "judge": Model(serve).spec}[change]
    done = veduta("rollout", "--sim", 2, "--group", 1, "--pixels", f"--{change}", value, "-o", lab.file)
    assert done.returncode == 2 and lab.file.read_bytes() == before


def test_the_tasks_file_is_not_overwritten(lab, veduta):
    tasks = lab.tasks(1, "--sim")
    assert veduta("rollout", lab.file, "-o", lab.file).returncode == 2
    assert rows(lab.file) == tasks


def test_shards_add_up(lab):
    whole = outcome(lab.rollout(5))
    assert [outcome(lab.rollout(5, "--shard", f"{k}/3")) for k in (1, 2, 3)] == [
        whole[k::3] for k in range(3)
    ]


def test_equal_play_under_shared_seeds_has_no_advantage(lab):
    played = lab.rollout(2, "--noise", "all=2", group=3)
    assert {row["advantage"] for row in played} == {0} and lab.summary["flat_share"] == 1
    assert pictures(played[0]) == pictures(played[1]) == pictures(played[2])


def test_independent_seeds_turn_luck_into_advantage(lab):
    played = lab.rollout(1, "--noise", "all=3", "--independent-seeds", group=5)
    rewards = [row["reward"] for row in played]
    assert stdev(rewards) > 0 and lab.summary["flat_share"] == 0
    expected = [(reward - mean(rewards)) / (stdev(rewards) + 1e-6) for reward in rewards]
    assert [row["advantage"] for row in played] == pytest.approx(expected)


def test_without_noise_the_expert_is_perfect_at_every_kind_and_depth(lab):
    played = lab.rollout(36, "--noise", "all=0")
    assert [row["reward"] for row in played] == pytest.approx([1] * 36)
    assert lab.summary["paintings"] == sum(row["record"]["task"]["count"] for row in played)
    assert lab.summary["simulated"] is True


def test_false_alarms_of_vision_cause_needless_repairs(lab):
    lab.rollout(3, "--noise", "all=0,vision=0.3")
    assert lab.summary["reflection"]["over"] > 0


def test_the_placeholder_is_judged_on_what_it_was_given(lab):
    for row in lab.rollout(3, "--placeholder", "--noise", "all=0"):
        scores = row["scores"]
        assert (scores["picture"], scores["reflect"], scores["input"]) == (None, None, 1)
        assert row["reward"] == pytest.approx(0.4 + 0.3 * scores["process"] + 0.2 * 0.5 + 0.1)
        assert row["usage"]["paintings"] == row["record"]["task"]["count"]


@pytest.mark.parametrize("temporary", [".", "no such folder"])
def test_large_photos_reach_the_record_whole_and_leave_no_file(lab, veduta, temporary):
    photos = {f"{name}.png": png(Image.effect_noise((400, 400), 60)) for name in ("Alder", "Birch")}
    library = write_library(
        lab.folder / "library", {"shops.csv": "Shop,Revenue\nAlder,1\nBirch,3\n"} | photos
    )
    request = "Compare Alder and Birch by revenue, with their pictures"
    write_rows(lab.folder / "tasks.jsonl", [{"id": "shops", "request": request, "count": 1}])
    (lab.folder / "tmp").mkdir()
    veduta.env["TMPDIR"] = str(lab.folder / "tmp" / temporary)
    options = "--library", library, "--group", 1, "--reward", "weagent", "--weights", "0,0,0,1"
    [row] = lab.write("rollout", "tasks.jsonl", *options)
    files = {name: base64.b64decode(digits) for name, digits in row["record"]["blobs"].items()}
    assert sum(len(file) > 100_000 for file in files.values()) == 3
    assert all(name.startswith(hashlib.sha256(file).hexdigest()) for name, file in files.items())
    assert not list((lab.folder / "tmp").iterdir())


def test_drawn_pictures_score_as_their_tokens_do(lab):
    tokens, drawn = lab.rollout(3), lab.rollout(3, "--pixels")
    assert outcome(drawn) == outcome(tokens)
    assert {
        opened(blob).size for name, blob in drawn[0]["record"]["blobs"].items() if not name.endswith(".csv")
    } == {(32, 32)}


@pytest.mark.parametrize(
    "option",
    [
        ["--noise", "count=2"],
        ["--noise", "colour=0.1"],
        ["--shard", "3/2"],
        ["--slips", "5"],
        ["--policy", "direct", "--slips", "0.5"],
        ["--reward", "paired"],
        ["--policy", "cheat:bribes"],
        ["--reward", "weagent", "--weights", "1,1"],
    ],
    ids=lambda option: option[-2][2:],
)
def test_a_wrong_option_is_refused_before_anything_is_written(lab, veduta, option):
    assert veduta("rollout", "--sim", 1, *option, "-o", "out.jsonl").returncode == 2
    assert not (lab.folder / "out.jsonl").exists()
