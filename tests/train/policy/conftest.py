import json

import pytest
import torch
from support import tiny_models
from veduta_train import tasks
from veduta_train.policy import rl
from veduta_train.policy.episodes import Action

RECIPE = """trains = "policy"
model.name = "{model}"
episodes = {{ compact = true, max_turns = {turns}, turn_tokens = 6, pixels = {pixels} }}
tasks.train = {{ count = 2, suite = "easy" }}
{top}
[[stage]]
name = "rl"
method = "{method}"
tasks = "train"
learning_rate = 1e-4
rounds = 1
group = 4
tasks_per_round = 1
updates_per_round = 1
"""


class Bench:
    """An RL trainer on a tiny model and the real server, a round at a time."""

    def __init__(self, workspace):
        (stage,) = workspace.recipe.stage
        self.tasks = tasks.load_tasks(workspace, "train")
        self.trainer = rl.trainer_for(workspace.recipe, workspace, stage, self.tasks)
        self.trainer.model.train()
        # A model with random weights earns nothing, so its groups are flat.
        self.trainer.teaches = lambda _: True
        self.trainer.current_gradient_accumulation_steps = 1
        self.format = self.trainer.player.policy.format

    def script(self, lines_of):
        """In place of sampling, the episode at each place in the group plays `lines_of(place)`."""
        places = {}

        def propose(episodes, *_):
            texts = [lines_of(places.setdefault(own.id, len(places)))[len(own.actions)] for own in episodes]
            spelt = [[*self.format.encode(text, []), self.format.end] for text in texts]
            return [Action(ids, [0.0] * len(ids), text) for ids, text in zip(spelt, texts, strict=True)]

        self.trainer.player.propose = propose

    def round(self):
        return self.trainer._generate_and_score_completions(
            [{"prompt": json.dumps(self.tasks[0])} for _ in range(4)]
        )

    def log_probabilities(self, batch):
        ids, mask = (
            torch.cat([batch[f"prompt_{key}"], batch[f"completion_{key}"]], 1) for key in ("ids", "mask")
        )
        length = batch["completion_ids"].shape[1]
        return self.trainer._get_per_token_logps_and_entropies(
            self.trainer.model, ids, mask, length, images=batch.get("images")
        )[0]


@pytest.fixture
def bench(workspace_for, tmp_path):
    def make(model=tiny_models.llama, method="gspo", turns=3, pixels=False, top=""):
        folder = tiny_models.save_policy(model, tmp_path / "model")
        return Bench(
            workspace_for(
                RECIPE.format(model=folder, method=method, turns=turns, pixels=str(pixels).lower(), top=top)
            )
        )

    return make
