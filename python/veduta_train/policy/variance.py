"""Splits the variance of the policy gradient at one decision, by nested sampling.

For a state s, g = ∇log π(a|s) · (R − b). Actions are sampled at s. Each distinct one is played out
greedily under several draws of the simulator's noise, so that Σ_τ = E[Var(g | s, a)] is the environment's
share alone, and Σ_a = E[Var_a(E[g | s, a])] is the signal. Both are traces over all the weights.

Sets of each size are compared at like states: their tasks differ only in the pictures after the first,
and that one's first draft is the same.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from tqdm import tqdm

from veduta_train.estimates import estimate
from veduta_train.files import Json
from veduta_train.policy.episodes import Action, Episode
from veduta_train.policy.player import Player
from veduta_train.policy.recipe import Variance
from veduta_train.seeds import seed_of

# For each reward: the verb that marks its decision, and whether the decision is the turn after that.
DECISIONS = {"plan": ("plan", False), "reflect": ("paint", True)}
# A task, and the actions that lead to the decision.
State = tuple[Json, list[Action]]
PARTS = ("actions", "environment", "environment_shared")


def split_variance(gram: torch.Tensor, shares: torch.Tensor, rewards: torch.Tensor) -> dict[str, float]:
    """From the Gram matrix of the actions' score vectors, their shares, and rewards by action and draw."""
    draws, weights = rewards.shape[1], shares * gram.diagonal()
    # With shared seeds, the group's baseline has the same luck as the action.
    centred = rewards - shares @ rewards
    # Products of different draws only, which leaves no noise in the signal's estimate.
    products = (torch.outer(centred.sum(1), centred.sum(1)) - centred @ centred.T) / (draws * (draws - 1))
    return {
        "actions": float(weights @ products.diagonal() - shares @ (gram * products) @ shares),
        "environment": float(weights @ rewards.var(1)),
        "environment_shared": float(weights @ centred.var(1)),
    }


@dataclass
class Study:
    player: Player
    wanted: Variance
    conditions: Json

    def replay(
        self, tasks: Sequence[Json], prefixes: Sequence[list[Action]], group: int
    ) -> list[list[Episode]]:
        groups = self.player.environment.open(tasks, group, self.conditions)
        for turn in range(max(map(len, prefixes), default=0)):
            due = [
                (episode, prefix[turn])
                for own, prefix in zip(groups, prefixes, strict=True)
                if turn < len(prefix)
                for episode in own
            ]
            self.player.environment.step(*zip(*due, strict=True))
        return groups

    def gram(self, state: Episode, actions: Sequence[Action]) -> torch.Tensor:
        vectors, weights = [], list(self.player.policy.model.parameters())
        for action in actions:
            tokens = state.tokens.copy()
            tokens.mask = [0] * len(tokens.ids)
            tokens.add(action.ids, True)
            gradients = torch.autograd.grad(
                self.player.policy.log_probability(tokens), weights, materialize_grads=True
            )
            vectors.append(torch.cat([gradient.flatten() for gradient in gradients]))
        stacked = torch.stack(vectors)
        return (stacked @ stacked.T).double().cpu()

    def at_states(self, tasks: Sequence[Json], prefixes: Sequence[list[Action]], term: str) -> list[Json]:
        environment, count, draws = self.player.environment, self.wanted.actions, self.wanted.draws
        states = [state for (state,) in self.replay(tasks, prefixes, 1)]
        seeds = [seed_of(state.seed, "action", number) for state in states for number in range(count)]
        sampled = self.player.propose([state for state in states for _ in range(count)], seeds, 1)
        environment.score([[state] for state in states], "visioncreator")
        choices = [sampled[at * count : (at + 1) * count] for at in range(len(states))]
        distinct = [list({tuple(action.ids): action for action in own}.values()) for own in choices]
        branches = [(at, action) for at, own in enumerate(distinct) for action in own]
        groups = self.replay([tasks[at] for at, _ in branches], [prefixes[at] for at, _ in branches], draws)
        episodes = [episode for group in groups for episode in group]
        environment.step(
            episodes, [action for _, action in branches for _ in range(draws)], [*range(draws)] * len(groups)
        )
        self.player.finish(episodes, 0)
        environment.score(groups, "visioncreator")
        results = []
        for at, (state, own) in enumerate(zip(states, distinct, strict=True)):
            counts = Counter(tuple(action.ids) for action in choices[at])
            shares = torch.tensor([counts[tuple(action.ids)] / count for action in own], dtype=torch.double)
            played = [group for (owner, _), group in zip(branches, groups, strict=True) if owner == at]
            rewards = shares.new_tensor(
                [[episode.row["scores"][term] for episode in group] for group in played]
            )
            results.append(split_variance(self.gram(state, own), shares, rewards))
        return results

    def like_states(self, tasks: Sequence[Json], walks: Sequence[Episode], term: str) -> list[State]:
        """From the families in which each size of set reaches the decision, having just seen the same."""
        verb, is_after = DECISIONS[term]
        families: dict[str, list[tuple[str, State]]] = defaultdict(list)
        for task, walk in zip(tasks, walks, strict=True):
            turns = [at + is_after for at, own in enumerate(walk.actions) if own.text.split()[:1] == [verb]]
            for turn in (turn for turn in turns[:1] if turn < len(walk.actions)):
                seen = walk.observations[turn - 1] if turn else ""
                families[task.get("family") or task["id"]].append((seen, (task, walk.actions[:turn])))
        sizes = len({task["count"] for task in tasks})
        alike = [
            own for own in families.values() if len(own) == sizes and len({seen for seen, _ in own}) == 1
        ]
        return [state for family in alike for _, state in family]

    def cells(self, tasks: Sequence[Json]) -> list[Json]:
        """Each term's variances for each size of set, at states that the policy itself reaches."""
        walks = self.player.play(tasks, 1, self.conditions, 0)
        self.player.environment.score(walks, "visioncreator")
        found: dict[tuple[int, str], list[Json]] = defaultdict(list)
        size = max(1, 4 * self.player.settings.batch // (self.wanted.actions * self.wanted.draws))
        for term in DECISIONS:
            states = self.like_states(tasks, [walk for (walk,) in walks], term)
            for start in tqdm(range(0, len(states), size), term, leave=False, disable=None):
                own, prefixes = zip(*states[start : start + size], strict=True)
                for task, variances in zip(own, self.at_states(own, prefixes, term), strict=True):
                    found[task["count"], term].append(variances)
        return [
            {"pictures": count}
            | {
                term: {part: estimate(own[part] for own in found[count, term]) for part in PARTS}
                for term in DECISIONS
            }
            for count in sorted({task["count"] for task in tasks})
        ]
