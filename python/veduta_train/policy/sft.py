"""Supervised fine-tuning on demonstrations, with loss on the policy's tokens only."""

import json
import math
import statistics
from collections.abc import Callable
from typing import Any

from datasets import Dataset
from torch.nn.functional import cross_entropy
from transformers import EarlyStoppingCallback
from trl import SFTConfig, SFTTrainer

from veduta_train.errors import WrongCall, notice
from veduta_train.files import Json
from veduta_train.policy import models, training
from veduta_train.policy.demonstrations import tokens_of
from veduta_train.policy.recipe import PolicyRecipe, Sft
from veduta_train.seeds import seed_of
from veduta_train.workspace import Workspace

VALIDATION_SHARE = 0.05
MOST_VALIDATION_TASKS = 256
# In nats a token, between two validations.
LEAST_GAIN = 5e-4
# A backward pass costs about two forward ones.
PASSES_PER_UPDATE = 3


class Trainer(SFTTrainer):
    args: SFTConfig

    def compute_loss(
        self, model: Any, inputs: Json, return_outputs: bool = False, num_items_in_batch: Any = None
    ) -> Any:
        if not training.is_on_one_cpu(self) or self.args.loss_type == "dft" or self.label_smoother:
            stock: Callable[..., Any] = super().compute_loss
            return stock(model, inputs, return_outputs, num_items_in_batch)
        labels = inputs["labels"]
        logits = training.logits_for(
            model, {key: own for key, own in inputs.items() if key != "labels"}, labels >= 0
        )
        loss = cross_entropy(logits, labels[labels >= 0], reduction="sum") / (
            num_items_in_batch or len(logits)
        )
        return (loss, {}) if return_outputs else loss


def split(rows: list[Json]) -> tuple[list[Json], list[Json]]:
    """By task, since a group's episodes are nearly the same."""
    tasks = sorted({row["task"] for row in rows}, key=seed_of)
    held = set(tasks[: min(MOST_VALIDATION_TASKS, int(len(tasks) * VALIDATION_SHARE))])
    return [row for row in rows if row["task"] not in held], [row for row in rows if row["task"] in held]


def as_dataset(rows: list[Json]) -> Dataset:
    return Dataset.from_dict(
        {"row": [json.dumps(row) for row in rows], "length": [row["length"] for row in rows]}
    )


def collator(policy: models.Policy) -> Callable[[list[Json]], Json]:
    return lambda batch: policy.labelled(
        [tokens_of(json.loads(item["row"]), policy.format) for item in batch]
    )


def schedule(stage: Sft, has_validation: bool) -> Json:
    if stage.patience and not has_validation:
        raise WrongCall(
            f"stage `{stage.name}`: `patience` needs demonstrations of at least 20 tasks to validate on"
        )
    validated = {"eval_strategy": "steps", "eval_steps": stage.every, "load_best_model_at_end": True}
    plateau = {
        "lr_scheduler_type": "reduce_lr_on_plateau",
        "lr_scheduler_kwargs": {"factor": 0.3, "patience": (stage.patience or 0) // 3, "threshold": 0.01},
        "metric_for_best_model": "loss",
    }
    return (validated if has_validation else {}) | (plateau if stage.patience else {"warmup_steps": 0.03})


def train(
    recipe: PolicyRecipe, workspace: Workspace, stage: Sft, rows: list[Json], validates: bool = True
) -> Json:
    source = training.source_of(recipe, workspace, recipe.start_of(stage))
    format = models.load_format(source, recipe.model)
    rows = [row | {"length": len(tokens_of(row, format).ids)} for row in rows]
    fitting = [row for row in rows if row["length"] <= recipe.episodes.max_tokens]
    if not fitting:
        shortest = min(row["length"] for row in rows)
        raise WrongCall(f"the shortest demonstration has {shortest} tokens; raise `episodes.max_tokens`")
    if len(fitting) < len(rows):
        notice(
            f"{len(rows) - len(fitting)} demonstrations are longer than `episodes.max_tokens`, "
            "and are left out"
        )
    learnt, validation = split(fitting) if validates else (fitting, [])
    step_compute = PASSES_PER_UPDATE * stage.batch * statistics.fmean(row["length"] for row in fitting)
    steps = stage.steps or math.ceil(workspace.report_of(str(stage.compute_of))["compute"] / step_compute)
    batching = training.batching(stage, stage.batch, workspace.processes.num_processes)
    arguments: dict[str, Any] = {
        **training.common_arguments(recipe, workspace, stage),
        **batching,
        **schedule(stage, bool(validation)),
        "per_device_eval_batch_size": batching["per_device_train_batch_size"],
        "max_steps": steps,
        "save_steps": stage.every,
        "logging_steps": max(1, min(stage.every, steps) // 5),
        "adam_beta2": 0.98,
        "max_length": None,
        "dataset_kwargs": {"skip_prepare_dataset": True},
    }
    # The arguments come first: under FSDP they decide how the weights are loaded.
    config = SFTConfig(**arguments | stage.trainer)
    policy = training.load_for_training(recipe, workspace, stage, config)
    trainer = Trainer(
        policy.model,
        config,
        data_collator=collator(policy),
        train_dataset=as_dataset(learnt),
        eval_dataset=as_dataset(validation) if validation else None,
        processing_class=policy.format.processor,
        peft_config=models.lora_config(stage.lora),
        callbacks=[EarlyStoppingCallback(stage.patience, LEAST_GAIN)] if stage.patience else [],
    )
    report = training.fit(trainer, recipe, workspace, stage)
    return report | {
        "demonstrations": len(learnt),
        "compute": round(report["steps"] * step_compute),
        "validation_loss": trainer.state.best_metric,
        "reached_plateau": report["steps"] < steps if stage.patience else None,
    }
