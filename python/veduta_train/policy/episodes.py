"""Episodes in the server's environment, each with its tokens."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from veduta_train.errors import WrongCall
from veduta_train.files import Json
from veduta_train.harness import Server
from veduta_train.pictures import from_base64
from veduta_train.policy.conversation import Format, Tokens
from veduta_train.policy.recipe import Episodes
from veduta_train.seeds import seed_of


@dataclass
class Action:
    ids: list[int]
    log_probabilities: list[float]
    text: str


@dataclass
class Episode:
    id: int
    seed: int
    tokens: Tokens
    prompt_length: int
    # Of each token after the prompt, when it was sampled; 0 for observations.
    log_probabilities: list[float] = field(default_factory=list)
    actions: list[Action] = field(default_factory=list)
    observations: list[str] = field(default_factory=list)
    done: bool = False
    # Once scored: a row as `veduta rollout` writes it.
    row: Json = field(default_factory=dict)

    def next_seed(self) -> int:
        return seed_of(self.seed, len(self.actions))

    def is_valid(self) -> bool:
        return self.row["reward"] is not None


@dataclass
class Environment:
    server: Server
    format: Format
    settings: Episodes

    def open(self, tasks: Sequence[Json], group: int, conditions: Json) -> list[list[Episode]]:
        opened = self.server.post(
            "reset", tasks=tasks, group=group, compact=self.settings.compact, conditions=conditions
        )
        return [
            [
                self.begin(start, seed_of(conditions["seed"], task["id"], index))
                for index, start in enumerate(starts)
            ]
            for task, starts in zip(tasks, opened["groups"], strict=True)
        ]

    def begin(self, start: Json, seed: int) -> Episode:
        tools = [{"type": "function", "function": tool} for tool in start.get("tools", [])]
        tokens = self.format.opening(start["messages"], tools, [*map(from_base64, start["images"])])
        if not self.has_room(tokens):
            raise WrongCall(f"the opening prompt takes {len(tokens.ids)} tokens; raise `episodes.max_tokens`")
        return Episode(start["id"], seed, tokens, len(tokens.ids))

    def has_room(self, tokens: Tokens) -> bool:
        return len(tokens.ids) + self.settings.turn_tokens <= self.settings.max_tokens

    def step(
        self, episodes: Sequence[Episode], actions: Sequence[Action], reseeds: Sequence[int] | None = None
    ) -> None:
        steps = [
            {"id": episode.id, "text": action.text, "reseed": reseeds[at] if reseeds else None}
            for at, (episode, action) in enumerate(zip(episodes, actions, strict=True))
        ]
        for episode, action, seen in zip(
            episodes, actions, self.server.post("step", steps=steps)["steps"], strict=True
        ):
            episode.actions.append(action)
            episode.observations.append(seen["observation"])
            episode.tokens.add(action.ids, True)
            episode.log_probabilities += action.log_probabilities
            longer = episode.tokens.copy()
            if not seen["done"]:
                self.format.observe(longer, seen["messages"], [*map(from_base64, seen["images"])])
            # An episode that runs out of room has delivered nothing, and is scored so.
            episode.done = seen["done"] or not self.has_room(longer)
            if not episode.done:
                episode.log_probabilities += [0.0] * (len(longer.ids) - len(episode.tokens.ids))
                episode.tokens = longer

    def score(
        self,
        groups: Sequence[Sequence[Episode]],
        reward: str,
        weights: list[float] | None = None,
        records: bool = False,
    ) -> None:
        ids = [[episode.id for episode in group] for group in groups]
        scored = self.server.post("score", groups=ids, reward=reward, weights=weights, records=records)[
            "groups"
        ]
        for group, rows in zip(groups, scored, strict=True):
            for episode, row in zip(group, rows, strict=True):
                episode.row = row


def is_flat(group: Sequence[Episode]) -> bool:
    return not any(episode.row["advantage"] for episode in group)
