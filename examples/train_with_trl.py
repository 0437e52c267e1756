"""GRPO in TRL, on `veduta serve` by the OpenEnv protocol: train_with_trl.py MODEL URL TASKS [CONFIG.json]."""

import json
import os
import sys
from pathlib import Path
from typing import Any

from datasets import Dataset
from openenv.core import GenericEnvClient
from trl import GRPOConfig, GRPOTrainer

model, url, tasks, *config = sys.argv[1:]


class Veduta:
    def __init__(self) -> None:
        token = {"Authorization": f"Bearer {os.environ['VEDUTA_TOKEN']}"}
        self.client = GenericEnvClient(f"{url}/openenv", headers=token, message_timeout_s=600).sync()

    def reset(self, **row: Any) -> str:
        self.last = self.client.reset(task=json.loads(row["task"]))
        return "{instructions}\nTools for `call`: {tools}\n{observation}".format(**self.last.observation)

    def call(self, tool: str, arguments: dict[str, Any]) -> str:
        """Calls one of Veduta's tools.

        Args:
            tool: Its name.
            arguments: Its arguments.
        """
        self.last = self.client.step({"tool": tool, "arguments": arguments})
        return str(self.last.observation["observation"])

    def get_reward(self) -> float:
        return float(self.last.reward or 0)


rows = [
    {"prompt": [{"role": "user", "content": ""}], "task": own} for own in Path(tasks).read_text().splitlines()
]
settings = GRPOConfig(**(json.loads(Path(config[0]).read_text()) if config else {}))
GRPOTrainer(model, args=settings, train_dataset=Dataset.from_list(rows), environment_factory=Veduta).train()
