"""Run by test_cluster.py under the interpreter that has verl.

Only the token server and the queue are fakes.
"""

import asyncio
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
import verl
from hydra import compose, initialize_config_dir
from omegaconf import OmegaConf
from support import tiny_models
from support.lab import Model, full_marks
from support.program import ROOT
from support.server import Reply, Server
from tensordict import TensorDict
from veduta_train.policy.cluster import advantages, settings  # noqa: F401
from veduta_train.policy.conversation import Format
from veduta_train.policy.recipe import PolicyRecipe, Rl
from veduta_train.recipe import read
from verl.protocol import DataProto
from verl.trainer.ppo.ray_trainer import compute_advantage
from verl.trainer.ppo.v1 import agent_loop_tq
from verl.utils.config import validate_config
from verl.utils.dataset.rl_dataset import RLHFDataset
from verl.workers.rollout.replica import TokenOutput

LINES = ["plan one red ink", "paint 1 one red ink", "accept i1", "finish i1"]
# What each session does first. The judge fails on the last one's plan.
OPENINGS = [
    [],
    ["find q rating"],
    ["find q rating", "find q rival"],
    ["find q rating", "find q rival", "find q mentor"],
]


def config_for(recipe, stage, model, folder):
    with initialize_config_dir(str(Path(verl.__file__).parent / "trainer" / "config"), version_base=None):
        return compose("ppo_trainer", settings.overrides(recipe, stage, model, folder))


def shipped(name, folder):
    (folder / "library").mkdir()
    (folder / "recipe.toml").write_bytes((ROOT / "recipes" / f"{name}.toml").read_bytes())
    recipe = read(folder / "recipe.toml", {"policy": PolicyRecipe})
    return recipe, [stage for stage in recipe.stage if isinstance(stage, Rl)]


@pytest.mark.parametrize("name", ["weagent-30b-a3b", "rpco-32b"])
def test_verl_accepts_each_cluster_stage(name, tmp_path):
    recipe, stages = shipped(name, tmp_path)
    assert stages
    for stage in stages:
        config = config_for(recipe, stage, tmp_path / "a, b", tmp_path)
        validate_config(config, use_reference_policy=False, use_critic=False)
        actor = config.actor_rollout_ref.actor
        assert (actor.clip_ratio_low, actor.clip_ratio_high) == {"gspo": (3e-4, 4e-4), "grpo": (0.2, 0.2)}[
            stage.method
        ]
        assert (
            config.data.train_batch_size
            == actor.ppo_mini_batch_size * config.trainer.v1.separate_async.parameter_sync_step
        )


def test_verls_trainer_starts_at_any_level_of_logging(tmp_path):
    recipe, stages = shipped("rpco-32b", tmp_path)
    config = config_for(recipe, stages[0], tmp_path / "model", tmp_path)
    OmegaConf.save(config, tmp_path / "config.yaml")
    # On a cluster that is already up, the trainer gets Ray's variables and not the launching shell's.
    node = {name: value for name, value in os.environ.items() if not name.startswith("VERL_")}
    variables = node | {"PYTHONPATH": str(ROOT / "python"), **config.ray_kwargs.ray_init.runtime_env.env_vars}
    command = [sys.executable, Path(__file__).with_name("start.py"), tmp_path / "config.yaml"]
    done = subprocess.run(command, env=variables, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr[-2000:]
    assert done.stderr.count("hybrid replicas disabled") == 2


class TokenServer:
    def __init__(self, format):
        self.format, self.asked = format, {}

    async def generate(self, request_id, *, prompt_ids, sampling_params, image_data=None):
        turns = self.asked.setdefault(request_id, [])
        text = (OPENINGS[list(self.asked).index(request_id)] + LINES)[len(turns)]
        # Letter by letter, which is not how the tokenizer would spell it.
        ids = [*(token for letter in text for token in self.format.encode(letter, [])), self.format.end]
        turns.append((prompt_ids, ids, image_data))
        assert sampling_params["max_tokens"] >= len(ids)
        versions = {"min_global_steps": len(turns), "max_global_steps": len(turns)}
        return TokenOutput(token_ids=ids, log_probs=[-0.5] * len(ids), extra_fields=versions)


class Queue:
    def __init__(self):
        self.status, self.rows = None, {}

    def init(self):
        pass

    async def async_kv_put(self, key, partition_id, tag):
        self.status = tag["status"]

    async def async_kv_batch_put(self, keys, fields, tags, partition_id):
        self.rows[keys[0]] = (fields, tags[0])


def judged(question):
    if not question.is_about("an agent's plan"):
        return full_marks(question)
    searches = question.text.count("search_text")
    return Reply(status=400) if searches == 3 else [searches, 0, 0]


def test_verls_worker_plays_a_group_and_leaves_out_the_invalid_row(tmp_path, monkeypatch):
    model, judge = tiny_models.save_policy(tiny_models.qwen3_vl, tmp_path / "model"), Model(Server, judged)
    cluster = {"training_nodes": 1, "rollout_nodes": 1}
    stage = {
        "name": "rl",
        "method": "gspo",
        "tasks": "train",
        "rounds": 1,
        "group": 4,
        "learning_rate": 1e-6,
        "cluster": cluster,
    }
    recipe = PolicyRecipe.model_validate(
        {
            "model": {"name": str(model)},
            "harness": {"judge": judge.spec},
            "episodes": {"compact": True},
            "tasks": {"train": {"count": 1}},
            "stage": [stage],
        }
    )
    subprocess.run(
        [os.environ["VEDUTA_BIN"], "tasks", "--sim", "--count", "1", "-o", tmp_path / "task.jsonl"],
        check=True,
    )
    settings.write_inputs(
        recipe, recipe.stage[0], [json.loads((tmp_path / "task.jsonl").read_text())], tmp_path / "verl"
    )
    config, queue = config_for(recipe, recipe.stage[0], model, tmp_path / "verl"), Queue()
    config.actor_rollout_ref.model.override_config = {"attn_implementation": "sdpa"}
    monkeypatch.setattr(agent_loop_tq, "tq", queue)
    server = TokenServer(Format(tiny_models.qwen3_vl()[1]))

    async def play():
        worker = agent_loop_tq.AgentLoopWorkerTQ.__ray_actor_class__(config, server)
        row = RLHFDataset(config.data.train_files, worker.tokenizer, config.data, worker.processor)[0]
        prompt = row | {
            "uid": "first",
            "global_steps": 1,
            "agent_name": config.actor_rollout_ref.rollout.agent.default_agent_loop,
        }
        await worker._run_prompt(
            prompt, {"logprobs": True}, {"validate": False, "step": 1, "sample_index": 0, "rollout_n": 0}
        )

    asyncio.run(play())
    assert queue.status == "finished"
    assert sorted(queue.rows) == [f"first_{session}_0" for session in range(3)]
    rewards = []
    for session, turns in enumerate(list(server.asked.values())[:3]):
        fields, tag = queue.rows[f"first_{session}_0"]
        row = fields[0]
        assert row["input_ids"].tolist() == turns[-1][0] + turns[-1][1]
        assert row["responses"][row["response_mask"].bool()].tolist() == [
            token for _, ids, _ in turns for token in ids
        ]
        assert row["rollout_log_probs"].tolist() == (-0.5 * row["response_mask"]).tolist()
        assert len(turns[-1][2]) == len(row["multi_modal_inputs"]["image_grid_thw"]) == 1
        assert (tag["min_global_steps"], tag["max_global_steps"]) == (1, len(turns))
        rewards.append(float(row["rm_scores"].sum()))
    assert np.diff(rewards) == pytest.approx([0.2 / 6] * 2, abs=1e-6)
    (log,) = (tmp_path / "verl").glob("groups-*.jsonl")
    assert json.loads(log.read_text())["rewards"][3] is None


def test_a_lone_row_and_a_flat_group_get_no_advantage():
    rewards, groups = [0.2, 0.4, 0.6, 0.9, *[0.35] * 7], ["a", "a", "a", "b", *"ccccccc"]
    batch = TensorDict(
        {"token_level_rewards": torch.tensor(rewards)[:, None], "response_mask": torch.ones(11, 1)}, 11
    )
    for estimator, lead in [("veduta_group", 1), ("veduta_none", 0.2)]:
        data = compute_advantage(DataProto(batch, {"uid": np.array(groups, dtype=object)}), estimator)
        found = data.batch["advantages"].flatten().tolist()
        assert found == pytest.approx([-lead, 0, lead, *[0] * 8], abs=1e-4)
