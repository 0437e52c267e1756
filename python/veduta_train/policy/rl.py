"""GRPO and GSPO on TRL's trainer, with episodes and rewards from the server."""

import json
import os
from typing import Any

import torch
from accelerate.utils import gather_object
from datasets import Dataset
from trl import GRPOConfig, GRPOTrainer
from trl.models import unwrap_model_for_generation

from veduta_train.errors import Stop, WrongCall
from veduta_train.files import Json
from veduta_train.policy import models, training
from veduta_train.policy.advantages import advantages
from veduta_train.policy.conversation import Tokens
from veduta_train.policy.episodes import Episode, is_flat
from veduta_train.policy.player import Player
from veduta_train.policy.recipe import PolicyRecipe, Rl
from veduta_train.policy.sft import PASSES_PER_UPDATE
from veduta_train.seeds import seed_of
from veduta_train.workspace import Workspace

# Rounds in a row with no valid episode, after which something is plainly wrong.
HOPELESS = 3


def server_reward(reward: list[float | None], **_: Any) -> list[float | None]:
    return reward


class EpisodeTrainer(GRPOTrainer):
    """A row's prompt is its task as JSON. TRL repeats it once for each episode of its group."""

    def __init__(self, player: Player, stage: Rl, conditions: Json, **arguments: Any) -> None:
        self.player, self.stage, self.conditions = player, stage, conditions
        self.episodes: list[Episode] = []
        self.advantages: list[float] = []
        self.trained: list[Episode] = []
        self.void_rounds = 0
        os.environ["TRL_EXPERIMENTAL_SILENCE"] = "1"
        super().__init__(reward_funcs=server_reward, rollout_func=self.roll_out, **arguments)

    def teaches(self, advantage: float) -> bool:
        """A KL or entropy term learns from every episode."""
        return bool(advantage or self.beta or self._entropy_bonus_enabled)

    def _get_per_token_logps_and_entropies(
        self, model: Any, input_ids: torch.Tensor, attention_mask: torch.Tensor, length: int, **named: Any
    ) -> tuple[Any, ...]:
        """On a CPU each different episode goes through the model once, and by itself, with no padding."""
        if named.get("images") or self._entropy_bonus_enabled or not training.is_on_one_cpu(self):
            return tuple(
                super()._get_per_token_logps_and_entropies(model, input_ids, attention_mask, length, **named)
            )
        distinct, places = torch.unique(
            torch.stack([input_ids, attention_mask], 1), dim=0, return_inverse=True
        )
        chosen, entropies = torch.zeros(len(distinct), length), torch.zeros(len(distinct), length)
        # Under one autocast, the weights are cast once for all rows.
        with self.accelerator.autocast():
            for row, (padded, mask) in enumerate(distinct):
                ids, count = padded[mask == 1][None], int(mask[-length:].sum())
                is_completion = torch.arange(ids.shape[1])[None] >= ids.shape[1] - count
                spread = training.logits_for(model, {"input_ids": ids}, is_completion).log_softmax(-1)
                chosen[row, :count] = spread.gather(1, ids[is_completion][:, None])[:, 0]
                entropies[row, :count] = -(spread.detach().exp() * spread.detach()).sum(-1)
        return chosen[places], entropies[places], None

    def roll_out(self, prompts: list[str], _: Any) -> Json:
        tasks = [json.loads(prompt) for prompt in prompts[:: self.stage.group]]
        conditions = self.conditions | {"seed": seed_of(self.conditions["seed"], self.state.global_step)}
        before = self.player.forwarded
        with (
            unwrap_model_for_generation(self.model_wrapped, self.accelerator) as model,
            self.accelerator.autocast(),
        ):
            self.player.policy.model = model
            groups = self.player.play(tasks, self.stage.group, conditions)
        self.player.environment.score(groups, self.stage.reward, self.stage.weights)
        self.episodes = episodes = [episode for group in groups for episode in group]
        everywhere = gather_object([[episode.row["reward"] for episode in group] for group in groups])
        own = advantages(everywhere, self.stage.scale_rewards)[self.accelerator.process_index * len(groups) :]
        self.advantages = [advantage for group in own[: len(groups)] for advantage in group]
        # An episode with no advantage has no gradient, so a stub takes its place.
        stub = Episode(0, 0, Tokens([self.player.policy.format.end] * 2, [0, 0]), 1, [0.0])
        self.trained = [
            episode if self.teaches(advantage) else stub
            for episode, advantage in zip(episodes, self.advantages, strict=True)
        ]
        passes = PASSES_PER_UPDATE + (self.stage.updates_per_round > 1)
        distinct = {tuple(episode.tokens.ids) for episode in self.trained}
        compute = self.player.forwarded - before + passes * sum(map(len, distinct))
        self._log_metric("compute", compute * self.accelerator.num_processes)
        for group in groups:
            self._log_metric("flat_share", is_flat(group))
        for episode in episodes:
            self._log_metric("invalid_share", not episode.is_valid())
        return {
            "prompt_ids": [episode.tokens.ids[: episode.prompt_length] for episode in self.trained],
            "completion_ids": [episode.tokens.ids[episode.prompt_length :] for episode in self.trained],
            "logprobs": [episode.log_probabilities for episode in self.trained],
            "env_mask": [
                [own * episode.is_valid() for own in trained.tokens.mask[trained.prompt_length :]]
                for episode, trained in zip(episodes, self.trained, strict=True)
            ],
            "reward": [episode.row["reward"] for episode in episodes],
        }

    def _generate(self, prompts: list[Any]) -> tuple[Any, ...]:
        # Under `rollout_func` TRL passes no pictures on, and would train without their pixels.
        output = super()._generate(prompts)
        images = [episode.tokens.images for episode in self.trained]
        return (*output[:-1], images if any(images) else None)

    def _generate_and_score_completions(self, inputs: list[Any]) -> Json:
        batch: Json = super()._generate_and_score_completions(inputs)
        own = batch["advantages"].new_tensor(self.advantages)
        valid = self.accelerator.gather(own.new_tensor([episode.is_valid() for episode in self.episodes]))
        self.void_rounds = 0 if valid.any() else self.void_rounds + 1
        if self.void_rounds == HOPELESS:
            why = self.episodes[0].row["invalid"]
            raise Stop(
                f"{HOPELESS} rounds in a row had no valid episode ({why}); mend that, "
                "and run this again to go on"
            )
        # TRL averages over all rows. This makes it a mean over the valid ones.
        return batch | {"advantages": own * len(valid) / torch.clamp(valid.sum(), min=1)}


def trainer_for(recipe: PolicyRecipe, workspace: Workspace, stage: Rl, tasks: list[Json]) -> EpisodeTrainer:
    processes, (low, high) = workspace.processes.num_processes, stage.clips()
    if stage.tasks_per_round % processes:
        raise WrongCall(
            f"stage `{stage.name}`: `tasks_per_round` must be a multiple of the {processes} processes"
        )
    rows = stage.tasks_per_round * stage.group
    arguments: dict[str, Any] = {
        **training.common_arguments(recipe, workspace, stage),
        **training.batching(stage, rows // stage.updates_per_round, processes),
        "generation_batch_size": rows,
        "num_generations": stage.group,
        "max_steps": stage.rounds * stage.updates_per_round,
        "save_steps": stage.every * stage.updates_per_round,
        "logging_steps": stage.updates_per_round,
        "loss_type": "grpo",
        "importance_sampling_level": "sequence" if stage.method == "gspo" else "token",
        "epsilon": low,
        "epsilon_high": high,
        "lr_scheduler_type": "constant",
        "disable_dropout": True,
        "log_multimodal": False,
    }
    config = GRPOConfig(**arguments | stage.trainer)
    policy = training.load_for_training(recipe, workspace, stage, config)
    return EpisodeTrainer(
        Player(policy, workspace.server, recipe.episodes),
        stage,
        recipe.conditions_of(stage),
        model=policy.model,
        args=config,
        train_dataset=Dataset.from_dict({"prompt": [json.dumps(task) for task in tasks]}),
        processing_class=policy.format.processor,
        peft_config=models.lora_config(stage.lora),
    )


def train(recipe: PolicyRecipe, workspace: Workspace, stage: Rl, tasks: list[Json]) -> Json:
    report = training.fit(trainer_for(recipe, workspace, stage, tasks), recipe, workspace, stage)
    rounds = [point for point in report["curve"] if "flat_share" in point]
    for point in rounds:
        point["clipped_share"] = point.get("clip_ratio/region_mean")
    shares = {
        key: sum(point[key] for point in rounds) / len(rounds) for key in ("flat_share", "invalid_share")
    }
    return report | shares | {"compute": round(sum(point["compute"] for point in rounds))}
