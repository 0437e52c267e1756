"""Whole recipes, through the command."""

import json
import subprocess
import time

import pytest
import torch
from PIL import Image
from safetensors.torch import load_file
from support import tiny_models
from support.lab import Lab, rows
from support.trainer import two_processes
from support.worlds import ledger
from veduta_train.policy.models import load_format

TOP = """trains = "policy"
episodes = { compact = true, max_turns = 10, turn_tokens = 24, max_tokens = 200 }
tasks.train = { count = 120, suite = "easy", where = { hops = [1] } }
tasks.few = { count = 4, suite = "easy", where = { hops = [1] } }
tasks.test = { count = 6, suite = "easy", split = "held_out", where = { hops = [1] } }
"""
WHOLE = f"""{TOP}
model.scratch = {{ width = 64, layers = 2 }}
tasks.nested = {{ count = 12, suite = "nested", where = {{ count = [1] }} }}
[[stage]]
name = "sft"
method = "sft"
taught = [{{ tasks = "train", slips = 0.5, threshold = 0 }}]
learning_rate = 5e-3
batch = 8
steps = 150
every = 75

[[stage]]
name = "rl"
method = "gspo"
tasks = "train"
learning_rate = 1e-4
rounds = 4
tasks_per_round = 2
every = 1

[[stage]]
name = "control"
method = "sft"
start = "sft"
taught = [{{ tasks = "few", teacher = "rl", threshold = 0, group = 4 }}]
learning_rate = 1e-4
batch = 8
compute_of = "rl"

[[stage]]
name = "rejection"
method = "rejection"
compute_of = "rl"
learning_rate = 1e-4
batch = 2

[evaluation]
tasks = ["test"]
temperatures = [0]
baselines.painter.policy = "direct"

[variance]
policy = "sft"
tasks = "nested"
noise = [0, 1]
actions = 3
draws = 3
"""


def weights(folder):
    return load_file(folder / "model" / "model.safetensors")


@pytest.fixture(scope="module")
def whole(shared_trainer):
    return shared_trainer.metrics(WHOLE), shared_trainer.folder / "run"


def test_a_recipe_trains_each_stage_and_scores_each_held_out_task(whole):
    metrics, folder = whole
    assert metrics["simulated"]
    assert metrics["held_out"]["untrained"] == 0 < metrics["held_out"]["painter"] < metrics["held_out"]["sft"]
    (summary,) = metrics["evaluation"]
    gains = [scores["rl"] - scores["control"] for scores in summary["per_task"].values()]
    assert summary["gains"]["rl - control"]["picture"]["mean"] == pytest.approx(sum(gains) / 6)
    learnt, tested = (
        {name for task in rows(folder / f"data/tasks/{own}.jsonl") for name in task["subjects"]}
        for own in ("train", "test")
    )
    assert not learnt & tested
    assert Image.open(folder / "curves.png").height > Image.open(folder / "variance.png").height / 2


def test_rl_clips_and_its_control_spends_the_same_compute(whole):
    stages = whole[0]["stages"]
    assert any(point.get("clipped_share") for point in stages["rl"]["curve"])
    spent, steps = stages["control"]["compute"], stages["control"]["steps"]
    assert spent - spent / steps < stages["rl"]["compute"] <= spent
    # It plays whole rounds, of which RL had four.
    assert 1 <= stages["rejection"]["compute"] / stages["rl"]["compute"] < 1.3
    assert 0 < stages["rejection"]["demonstrations"] <= stages["rejection"]["sampled"] / 8
    assert {"rl - rejection", "rejection - sft"} <= whole[0]["evaluation"][0]["gains"].keys()


def test_the_variance_study_has_a_cell_for_each_level_of_noise(whole):
    assert [(cell["noise"], cell["plan"]["actions"]["count"] > 0) for cell in whole[0]["variance"]] == [
        (0, True),
        (1, True),
    ]


def test_a_killed_run_resumes_to_the_same_weights_and_a_folder_takes_no_other_recipe(whole, trainer):
    recipe = WHOLE[: WHOLE.index('[[stage]]\nname = "control"')]
    with trainer.spawn(trainer.write(recipe, "run"), "-o", "run", stderr=subprocess.DEVNULL) as process:
        while not list(trainer.folder.glob("run/rl/checkpoints/*/trainer_state.json")):
            assert process.poll() is None
            time.sleep(0.02)
        process.kill()
    assert trainer.metrics(recipe)["stages"]["rl"]["resumed"]
    torch.testing.assert_close(weights(trainer.folder / "run/rl"), weights(whole[1] / "rl"))
    other = trainer(recipe, "--seed", 1)
    assert other.returncode == 2 and "give -o a new folder" in other.stderr


def test_a_served_checkpoint_plays_as_it_did_in_training(whole, trainer, veduta):
    folder = whole[1]
    with trainer.serving(folder / "rl") as url:
        options = ["--policy", f"compat:rl@{url}", "--compact", "--group", 1, "--max-turns", 10]
        served = Lab(veduta).write("rollout", folder / "data/tasks/test.jsonl", *options)
    evaluated = rows(folder / "held_out/test/rl-at-0.jsonl")
    assert [row["scores"] for row in served] == [row["scores"] for row in evaluated]
    assert any(row["scores"]["result"] for row in served)


def test_two_processes_make_the_same_updates_as_one(whole, trainer):
    def recipe(launch):
        # Adam and clipping would hide a gradient of the wrong size.
        plain = 'trainer = { optim = "sgd", max_grad_norm = 0, warmup_steps = 0 }'
        shared = f'start = "untrained"\nlearning_rate = 0.05\n{plain}\n{launch}'
        return f"""{TOP}
            model.name = "{whole[1] / "sft/model"}"
            [[stage]]
            name = "sft"
            method = "sft"
            taught = [{{ tasks = "few", group = 2, slips = 0.5, threshold = 0 }}]
            batch = 8
            steps = 2
            {shared}
            [[stage]]
            name = "rl"
            method = "grpo"
            tasks = "train"
            rounds = 2
            tasks_per_round = 2
            updates_per_round = 1
            {shared}"""

    trainer.metrics(recipe(""), name="one")
    trainer.metrics(recipe(two_processes()), name="two")
    start = weights(whole[1] / "sft")
    for stage in ("sft", "rl"):
        one, two = (
            torch.cat([(own[key] - start[key]).flatten() for key in start])
            for own in (weights(trainer.folder / name / stage) for name in ("one", "two"))
        )
        assert one.norm() > 1e-3
        assert (one - two).norm() < 1e-3 * one.norm()


def test_a_vision_model_trains_with_lora_on_an_export_and_with_the_placeholder(trainer, veduta):
    lab, model = Lab(veduta), tiny_models.save_policy(tiny_models.smolvlm, trainer.folder / "model")
    lab.rollout(3, "--pixels")
    assert veduta("export", lab.file, "--compact", "-o", "export").returncode == 0
    top = TOP.replace("max_turns = 10", "max_turns = 2, pixels = true").replace("200", "4000")
    metrics = trainer.metrics(f"""{top}
        model.name = "model"
        [[stage]]
        name = "sft"
        method = "sft"
        exported = [{{ folder = "export" }}]
        learning_rate = 1e-2
        lora.rank = 2
        batch = 2
        steps = 3
        [[stage]]
        name = "rl"
        method = "gspo"
        tasks = "few"
        reward = "weagent"
        placeholder = true
        learning_rate = 1e-3
        lora.rank = 2
        rounds = 1
        tasks_per_round = 2""")
    assert metrics["stages"]["rl"]["invalid_share"] == 0
    before, after = load_file(model / "model.safetensors"), weights(trainer.folder / "run/sft")
    changed = [key for key in before if not before[key].equal(after[key])]
    assert len(changed) == 7 and all("text_model" in key for key in changed)
    assert json.loads((trainer.folder / "run/sft/adapter/adapter_config.json").read_text())["r"] == 2


def test_a_policy_that_has_learnt_the_tools_is_served_with_the_tokens_of_its_training(trainer, veduta):
    (trainer.folder / "tables").mkdir()
    for number in range(3):
        ledger(trainer.folder / "tables" / f"shop{number}.csv", number)
    model = tiny_models.save_policy(tiny_models.llama, trainer.folder / "model")
    metrics = trainer.metrics(f"""trains = "policy"
        harness.collection = "tables"
        model.name = "{model}"
        episodes = {{ learnt = true, max_turns = 3, turn_tokens = 8, max_tokens = 2000 }}
        tasks.train = {{ count = 4, suite = "charts" }}
        tasks.test = {{ count = 2, suite = "charts", split = "held_out" }}
        [[stage]]
        name = "sft"
        method = "sft"
        taught = [{{ tasks = "train" }}]
        learning_rate = 1e-3
        batch = 2
        steps = 1
        [evaluation]
        tasks = ["test"]
        score = "exact"
        reward = "weagent"
        baselines.expert.policy = "expert"
    """)
    assert metrics["held_out"] == {"untrained": 0, "sft": 0, "expert": 1}
    row, task = (
        next(iter(rows(*trainer.folder.glob(f"run/data/{own}"))))
        for own in ("*/sft/*.jsonl", "tasks/train.jsonl")
    )
    with trainer.serving(trainer.folder / "run/sft") as url:
        options = ["--library", *task["world"]["library"], "--mode", "bare", "--max-turns", 1]
        manifest = veduta.make(task["request"], "--policy", f"compat:own@{url}", *options)
    opening = load_format(model).opening(row["messages"][:2], None, [])
    assert (manifest["usage"]["input_tokens"], manifest["usage"]["output_tokens"]) == (len(opening.ids), 8)
