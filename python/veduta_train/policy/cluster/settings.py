"""An RL stage as verl's files and command line."""

import json
import math
from pathlib import Path

from veduta_train.files import Json, write_json, write_lines
from veduta_train.harness import binary
from veduta_train.policy.recipe import PolicyRecipe, Rl

# What verl imports in each of its processes.
MODULES = "veduta_train.policy.cluster.logs,veduta_train.policy.cluster.advantages"


def write_inputs(recipe: PolicyRecipe, stage: Rl, tasks: list[Json], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    rows = (
        {
            "prompt": [{"role": "user", "content": task["id"]}],
            "task": json.dumps(task),
            "data_source": "veduta",
            "extra_info": {"index": index},
        }
        for index, task in enumerate(tasks)
    )
    write_lines(folder / "tasks.jsonl", rows)
    settings = {
        "harness": recipe.harness.model_dump(mode="json"),
        "episodes": recipe.episodes.model_dump(),
        "conditions": recipe.conditions_of(stage),
        "reward": stage.reward,
        "weights": stage.weights,
    }
    write_json(folder / "settings.json", settings)
    # JSON is YAML.
    loop = {
        "name": "veduta",
        "_target_": "veduta_train.policy.cluster.loop.VedutaLoop",
        "settings": str(folder / "settings.json"),
    }
    write_json(folder / "agent_loop.yaml", [loop])


def overrides(recipe: PolicyRecipe, stage: Rl, model: str | Path, folder: Path) -> list[str]:
    assert stage.cluster
    cluster, (low, high), longest = stage.cluster, stage.clips(), recipe.episodes.max_tokens
    actor = {
        "optim.lr": stage.learning_rate,
        "policy_loss.loss_mode": "gspo" if stage.method == "gspo" else "vanilla",
        "loss_agg_mode": "seq-mean-token-mean",
        "clip_ratio_low": low,
        "clip_ratio_high": high,
        "use_kl_loss": False,
        "ppo_mini_batch_size": stage.tasks_per_round // stage.updates_per_round,
        "use_dynamic_bsz": True,
        "ppo_max_token_len_per_gpu": math.ceil(longest / cluster.sequence_parallel),
        "ulysses_sequence_parallel_size": cluster.sequence_parallel,
        "strategy": "fsdp2",
    }
    rollout = {
        "name": "vllm",
        "n": stage.group,
        "seed": recipe.seed,
        "nnodes": cluster.rollout_nodes,
        "n_gpus_per_node": cluster.gpus_per_node,
        "tensor_model_parallel_size": cluster.tensor_parallel,
        "max_model_len": longest,
        "gpu_memory_utilization": 0.8,
        "checkpoint_engine.backend": "nccl",
        "agent.default_agent_loop": "veduta",
        "agent.agent_loop_config_path": folder / "agent_loop.yaml",
    }
    values = {
        "data.train_files": folder / "tasks.jsonl",
        # verl wants a validation file, though it is told below never to use it.
        "data.val_files": folder / "tasks.jsonl",
        "data.train_batch_size": stage.tasks_per_round,
        "data.max_prompt_length": longest,
        "data.max_response_length": longest,
        "data.seed": recipe.seed,
        "algorithm.adv_estimator": f"veduta_{stage.scale_rewards}",
        # Episodes come from earlier weights than those that learn from them.
        "algorithm.rollout_correction.rollout_is": "token",
        "trainer.v1.sampler.max_off_policy_threshold": 3,
        "critic.enable": False,
        "actor_rollout_ref.hybrid_engine": False,
        "actor_rollout_ref.model.use_fused_kernels": True,
        "actor_rollout_ref.model.path": Path(model),
        **{f"actor_rollout_ref.actor.{key}": value for key, value in actor.items()},
        **{f"actor_rollout_ref.rollout.{key}": value for key, value in rollout.items()},
        "trainer.v1.trainer_mode": "separate_async",
        "trainer.v1.separate_async.parameter_sync_step": stage.updates_per_round,
        "trainer.nnodes": cluster.training_nodes,
        "trainer.n_gpus_per_node": cluster.gpus_per_node,
        "trainer.total_training_steps": stage.rounds,
        "trainer.total_epochs": stage.rounds,
        "trainer.save_freq": stage.every,
        "trainer.max_actor_ckpt_to_keep": 2,
        "trainer.default_local_dir": folder.parent / "checkpoints",
        "trainer.val_before_train": False,
        "trainer.logger": "[console]",
        "trainer.project_name": "veduta",
        "trainer.experiment_name": Path(stage.name),
        "+ray_kwargs.ray_init.runtime_env.env_vars.VERL_USE_EXTERNAL_MODULES": json.dumps(MODULES),
        "+ray_kwargs.ray_init.runtime_env.env_vars.VEDUTA_BIN": Path(binary()),
    }
    # Quoted, since Hydra reads commas, spaces and brackets in a bare value.
    written = {
        key: json.dumps(str(value), ensure_ascii=False) if isinstance(value, Path) else value
        for key, value in values.items()
    }
    return [*(f"{key}={value}" for key, value in written.items()), *cluster.overrides]
