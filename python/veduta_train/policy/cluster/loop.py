"""verl's agent loop.

It needs only httpx, pillow and pydantic beside verl, so it runs in verl's own environment.
"""

import asyncio
import json
import os
import socket
import time
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, ClassVar

from verl.experimental.agent_loop.agent_loop import AgentLoopBase, AgentLoopMetrics, AgentLoopOutput

from veduta_train.errors import Stop
from veduta_train.files import Json, read_json
from veduta_train.harness import Server
from veduta_train.policy.conversation import Format
from veduta_train.policy.episodes import Action, Environment, Episode, is_flat
from veduta_train.policy.recipe import Episodes
from veduta_train.recipe import Harness
from veduta_train.seeds import seed_of


@cache
def worker_environment(folder: Path, processor: Any) -> Environment:
    """Each of verl's workers starts one server of its own, on loopback."""
    values = read_json(folder / "settings.json")
    server = Server(Harness.model_validate(values["harness"]))
    return Environment(server, Format(processor), Episodes.model_validate(values["episodes"]))


@dataclass
class Played:
    episode: Episode
    # The oldest and newest weights that sampled it, for verl's figures on staleness.
    versions: Json


class VedutaLoop(AgentLoopBase):  # type: ignore[misc]
    """verl runs a prompt's sessions in one worker.

    They share one playing of the group, which is scored whole.
    """

    groups: ClassVar[dict[str, tuple["asyncio.Future[list[Played]]", set[int]]]] = {}

    def __init__(self, *arguments: Any, settings: str, **named: Any) -> None:
        super().__init__(*arguments, **named)
        self.folder = Path(settings).parent
        self.settings = read_json(Path(settings))

    @property
    def environment(self) -> Environment:
        return worker_environment(self.folder, self.processor or self.tokenizer)

    async def play(self, episode: Episode, sampling: Json) -> Played:
        versions: Json = {}
        while not episode.done:
            output = await self.server_manager.generate(
                request_id=f"veduta-{episode.id}",
                prompt_ids=[*episode.tokens.ids],
                sampling_params=sampling | {"max_tokens": self.environment.settings.turn_tokens},
                image_data=episode.tokens.images or None,
            )
            for key, pick in [("min_global_steps", min), ("max_global_steps", max)]:
                if (version := output.extra_fields.get(key)) is not None:
                    versions[key] = pick(version, versions.get(key, version))
            ids = list(output.token_ids)
            action = Action(ids, output.log_probs or [0.0] * len(ids), self.environment.format.decode(ids))
            await asyncio.to_thread(self.environment.step, [episode], [action])
        return Played(episode, versions)

    async def play_group(self, task: Json, size: int, step: int, sampling: Json) -> list[Played]:
        conditions = self.settings["conditions"] | {
            "seed": seed_of(self.settings["conditions"]["seed"], step)
        }
        line: Json = {"step": step, "flat": True, "rewards": [None] * size, "fault": None}
        try:
            (group,) = await asyncio.to_thread(self.environment.open, [task], size, conditions)
            played = await asyncio.gather(*(self.play(episode, sampling) for episode in group))
            await asyncio.to_thread(
                self.environment.score, [group], self.settings["reward"], self.settings["weights"]
            )
            if not any(episode.is_valid() for episode in group):
                raise Stop(group[0].row["invalid"])
        except Exception as fault:
            # verl counts the prompt as failed, and draws another.
            self.log(line | {"fault": str(fault) or repr(fault)})
            raise
        self.log(line | {"flat": is_flat(group), "rewards": [episode.row["reward"] for episode in group]})
        return played

    def log(self, group: Json) -> None:
        with (self.folder / f"groups-{socket.gethostname()}-{os.getpid()}.jsonl").open("a") as log:
            log.write(json.dumps(group | {"time": time.time()}) + "\n")

    async def run(self, sampling_params: Json, **row: Any) -> list[AgentLoopOutput]:
        uid, session, size = row["uid"], int(row["session_id"]), self.rollout_config.n
        if uid not in self.groups:
            playing = self.play_group(
                json.loads(row["task"]), size, int(row["global_steps"]), sampling_params
            )
            self.groups[uid] = (asyncio.ensure_future(playing), set(range(size)))
        group, waiting = self.groups[uid]
        waiting.discard(session)
        if not waiting:
            del self.groups[uid]
        played = (await group)[session]
        episode, start = played.episode, played.episode.prompt_length
        # With no output, an invalid episode is in neither the loss nor its group's statistics.
        if not episode.is_valid():
            return []
        output = AgentLoopOutput(
            prompt_ids=episode.tokens.ids[:start],
            response_ids=episode.tokens.ids[start:],
            response_mask=episode.tokens.mask[start:],
            response_logprobs=episode.log_probabilities if sampling_params.get("logprobs") else None,
            multi_modal_data={"images": episode.tokens.images} if episode.tokens.images else {},
            reward_score=episode.row["reward"],
            num_turns=2 * len(episode.actions),
            metrics=AgentLoopMetrics(),
            extra_fields=played.versions | {"reward_extra_info": {}, "turn_scores": [], "tool_rewards": []},
        )
        return [output]
