"""What the SFT and RL stages share of TRL's trainers."""

import dataclasses
import os
import re
from pathlib import Path
from typing import Any

import torch
from transformers import PrinterCallback, ProgressCallback, TrainingArguments
from trl import GRPOConfig, SFTConfig

from veduta_train.errors import WrongCall
from veduta_train.files import NOTES, Json, read_json, write_json
from veduta_train.policy import models
from veduta_train.policy.recipe import AnyStage, PolicyRecipe, Rl
from veduta_train.recipe import UNTRAINED
from veduta_train.seeds import seed_of
from veduta_train.workspace import Workspace

# Its name since transformers 5.23, or else its earlier one.
RECOMPUTING = next(
    key for key in ("activation_checkpointing", "gradient_checkpointing") if hasattr(TrainingArguments, key)
)
# TRL's arguments for the parts that are ours, each with what to do instead.
IDLE_IN_RL = {
    "scale_rewards": "set the stage's own `scale_rewards`",
    "reward_weights|multi_objective_aggregation": "set the stage's `weights`",
    "max_completion_length|mask_truncated_completions": "set `episodes.turn_tokens` or `episodes.max_tokens`",
    "max_tool_calling_iterations": "set `episodes.max_turns`",
    "num_generations.*": "set the stage's `group`",
    "temperature|top_[pk]|min_p|repetition_penalty": "episodes are sampled from the policy as it is",
    "generation_kwargs|cache_implementation|chat_template_kwargs": "TRL does not sample the episodes",
    "use_vllm|vllm_.*|use_transformers_.*": "give the stage a `cluster` to sample with vLLM",
    "model_init_kwargs|num_train_epochs": "set `model` and the stage's `rounds`",
}
IDLE_IN_SFT = {
    "max_length|truncation_mode": "set `episodes.max_tokens`",
    "(eval_)?packing.*|padding_free|dataset_.*|shuffle_dataset|completion_only_loss|assistant_only_loss": (
        "conversations are made into tokens here, with loss on the policy's own"
    ),
    "model_init_kwargs|num_train_epochs": "set `model` and the stage's `steps`",
}
SHOWN = ["loss", "eval_loss", "reward", "flat_share", "invalid_share"]


class Progress(ProgressCallback):
    """The bar, with a few figures on it in place of every logged value."""

    def on_log(self, args: Any, state: Any, control: Any, logs: Any = None, **_: Any) -> None:
        if self.training_bar is not None:
            latest = {key: point[key] for point in state.log_history[-50:] for key in SHOWN if key in point}
            self.training_bar.set_postfix(latest, refresh=False)

    def on_prediction_step(self, *_: Any, **__: Any) -> None:
        pass


def source_of(recipe: PolicyRecipe, workspace: Workspace, name: str) -> str | Path:
    if name == UNTRAINED:
        return recipe.model.name or workspace.model_of(name)
    workspace.report_of(name)
    return workspace.model_of(name)


def load_for_playing(recipe: PolicyRecipe, workspace: Workspace, name: str) -> models.Policy:
    policy = models.load(source_of(recipe, workspace, name), recipe.model)
    policy.model.to(workspace.processes.device)
    return policy


def check_trainer_settings(stage: AnyStage) -> None:
    config, idle = (GRPOConfig, IDLE_IN_RL) if isinstance(stage, Rl) else (SFTConfig, IDLE_IN_SFT)
    known = {field.name for field in dataclasses.fields(config)}
    for key in stage.trainer:
        if key not in known:
            raise WrongCall(f"stage `{stage.name}`: `trainer.{key}` is no argument of TRL's trainer")
        for pattern, remedy in idle.items():
            if re.fullmatch(pattern, key):
                raise WrongCall(f"stage `{stage.name}`: `trainer.{key}` would do nothing; {remedy}")


def batching(stage: AnyStage, rows: int, processes: int) -> Json:
    """Splits the rows of one update over the processes, and then into passes that fit."""
    micro = stage.micro_batch or max(1, rows // processes)
    if rows % (micro * processes):
        raise WrongCall(
            f"stage `{stage.name}`: an update of {rows} rows does not split over {processes} processes "
            f"with `micro_batch` {micro}; change one of them"
        )
    return {"per_device_train_batch_size": micro, "gradient_accumulation_steps": rows // (micro * processes)}


def common_arguments(recipe: PolicyRecipe, workspace: Workspace, stage: AnyStage) -> Json:
    return {
        "output_dir": str(workspace.folder / stage.name / "checkpoints"),
        "seed": seed_of(recipe.seed, stage.name),
        "learning_rate": stage.learning_rate,
        "use_cpu": not torch.accelerator.is_available(),
        "bf16": recipe.model.dtype == "bfloat16",
        RECOMPUTING: recipe.model.gradient_checkpointing,
        "pad_to_multiple_of": None,
        "remove_unused_columns": False,
        "dataloader_pin_memory": False,
        "save_total_limit": 3,
        "restore_callback_states_from_checkpoint": True,
        "report_to": "none",
    }


def is_on_one_cpu(trainer: Any) -> bool:
    """There TRL's loss projects every position onto the vocabulary, and takes longer than the model."""
    return bool(
        trainer.args.use_cpu and trainer.accelerator.num_processes == 1 and not trainer.aux_loss_enabled
    )


def logits_for(model: Any, inputs: Json, chosen: torch.Tensor) -> torch.Tensor:
    """One row for each token that is `chosen`, from the position before it."""
    head = model.get_output_embeddings()
    with head.register_forward_pre_hook(lambda _, given: (given[0][:, :-1][chosen[:, 1:]][None],)):
        logits: torch.Tensor = model(**inputs, use_cache=False).logits[0].float()
    return logits


def is_resumable(checkpoint: Path) -> bool:
    """The trainer writes its state last. From the state that it ended in, it would take one step too many."""
    try:
        state = read_json(checkpoint / "trainer_state.json")
    except (OSError, ValueError):
        return False
    return not state["stateful_callbacks"]["TrainerControl"]["args"]["should_training_stop"]


def last_checkpoint(folder: Path) -> str | None:
    newest_first = sorted(folder.glob("checkpoint-*"), key=lambda path: -int(path.name.rpartition("-")[2]))
    return next((str(checkpoint) for checkpoint in newest_first if is_resumable(checkpoint)), None)


def load_for_training(
    recipe: PolicyRecipe, workspace: Workspace, stage: AnyStage, config: Any
) -> models.Policy:
    # TRL refuses a process with several GPUs; a stage's `launch` is the way to use them.
    config._n_gpu = min(config.n_gpu, 1)
    # Most steps are too small to move a weight that was rounded to bfloat16, even once it is widened again.
    # LoRA and FSDP keep their own in float32.
    is_whole = not stage.lora and os.environ.get("ACCELERATE_USE_FSDP") != "true"
    source = source_of(recipe, workspace, recipe.start_of(stage))
    policy = models.load(source, recipe.model, "float32" if is_whole else None)
    if stage.attention:
        try:
            policy.model.set_attn_implementation(stage.attention)
        except (ImportError, ValueError) as cause:
            raise WrongCall(f"stage `{stage.name}`: this `attention` cannot be used. {cause}") from None
    # Processes whose rows differ in having pictures would otherwise wait on each other's gradients.
    for name, weight in policy.model.named_parameters():
        weight.requires_grad_(not re.search(models.VISION_TOWER, name))
    return policy


def fit(trainer: Any, recipe: PolicyRecipe, workspace: Workspace, stage: AnyStage) -> Json:
    """Trains, from any checkpoint, and leaves whole weights in the stage's model folder."""
    for callback in (ProgressCallback, PrinterCallback):
        trainer.remove_callback(callback)
    trainer.add_callback(Progress)
    checkpoint = last_checkpoint(Path(trainer.args.output_dir))
    trainer.train(resume_from_checkpoint=checkpoint)
    folder = workspace.model_of(stage.name)
    saved = folder.with_name("adapter") if stage.lora else folder
    trainer.save_model(str(saved))
    if stage.lora and workspace.is_main:
        models.merge(source_of(recipe, workspace, recipe.start_of(stage)), recipe.model, saved, folder)
    if workspace.is_main:
        played = recipe.episodes.model_dump(include={"learnt", "turn_tokens"})
        write_json(folder / NOTES, played | {"dtype": recipe.model.dtype})
    return {
        "method": stage.method,
        "steps": trainer.state.global_step,
        "resumed": checkpoint is not None,
        "parameters": sum(parameter.numel() for parameter in trainer.model.parameters()),
        "curve": trainer.state.log_history,
    }
