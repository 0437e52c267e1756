"""A model playing episodes, all of them a turn at a time."""

from collections.abc import Iterator, Sequence

from tqdm import tqdm

from veduta_train.files import Json
from veduta_train.harness import Server
from veduta_train.policy.episodes import Action, Environment, Episode
from veduta_train.policy.memory import Memory
from veduta_train.policy.models import Policy
from veduta_train.policy.recipe import Episodes
from veduta_train.policy.sampling import forwarded, sample


class Player:
    def __init__(self, policy: Policy, server: Server, settings: Episodes) -> None:
        self.policy, self.settings = policy, settings
        self.environment = Environment(server, policy.format, settings)
        # Tokens that have gone forward through the model.
        self.forwarded = 0

    def propose(
        self,
        episodes: Sequence[Episode],
        seeds: Sequence[int],
        temperature: float,
        memory: Memory | None = None,
    ) -> list[Action]:
        actions = []
        for start in range(0, len(episodes), self.settings.batch):
            part = slice(start, start + self.settings.batch)
            batch = [episode.tokens for episode in episodes[part]]
            own = sample(self.policy, batch, seeds[part], temperature, self.settings.turn_tokens, memory)
            self.forwarded += forwarded(self.policy, batch, own)
            actions += own
        return actions

    def finish(self, episodes: Sequence[Episode], temperature: float) -> None:
        memory = Memory()
        while playing := [episode for episode in episodes if not episode.done]:
            seeds = [episode.next_seed() for episode in playing]
            self.environment.step(playing, self.propose(playing, seeds, temperature, memory))
        self.forwarded -= memory.recalled

    def play(
        self, tasks: Sequence[Json], group: int, conditions: Json, temperature: float = 1
    ) -> list[list[Episode]]:
        groups = self.environment.open(tasks, group, conditions)
        self.finish([episode for group in groups for episode in group], temperature)
        return groups

    def rows(
        self,
        title: str,
        tasks: Sequence[Json],
        group: int,
        conditions: Json,
        temperature: float,
        reward: str,
        records: bool = False,
    ) -> Iterator[Json]:
        """Any number of tasks, played and scored a batch at a time."""
        size = max(1, self.settings.batch // group)
        for start in tqdm(range(0, len(tasks), size), title, leave=False, disable=None):
            groups = self.play(tasks[start : start + size], group, conditions, temperature)
            self.environment.score(groups, reward, records=records)
            yield from (episode.row for episodes in groups for episode in episodes)
