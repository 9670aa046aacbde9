"""Self-play itself: play a round of games, learn from it, and be able to stop and go on."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from threading import Event

import numpy as np
import torch
from torch import Tensor

from bidzoo import Policy
from bidzoo.errors import BidzooError
from bidzoo_training._checkpoints import save_checkpoint
from bidzoo_training._compute import Compute
from bidzoo_training._league import League
from bidzoo_training._network import Network
from bidzoo_training._policy import NetworkPolicy
from bidzoo_training._ppo import PPO
from bidzoo_training._recipe import Recipe
from bidzoo_training._rollout import Collector
from bidzoo_training._stopwatch import Stopwatch


@dataclass(frozen=True)
class Progress:
    """How a run stands."""

    fraction: float
    steps: int
    decisions_per_second: float
    time_shares: dict[str, float]
    """How the time divides into `engine`, `opponents`, `inference`, `update` and `other`."""
    baseline: str | None = None
    win_share: float | None = None
    """The latest win share alone among the baseline, where a run measures one."""
    measured: float | None = None
    """The fraction of its closing games that a best response has played, once they begin."""


class Learner:
    """A run's whole state. Each round draws from a generator of its own, so none needs saving."""

    def __init__(
        self, recipe: Recipe, network: Network, compute: Compute, opponents: Sequence[Policy]
    ) -> None:
        self.recipe, self.network = recipe, network.to(compute.device)
        self.iteration, self.steps, self.seconds = 0, 0, 0.0
        self.watch = Stopwatch()
        self._compute = compute
        self._league = League(network.encoder.game, recipe, opponents)
        self._collector = Collector(recipe, network, self._league, compute, self.watch)
        self._ppo = PPO(recipe, network, compute)
        if not recipe.critic_sees_all:  # Search would feed these untrained weights real secrets.
            torch.nn.init.zeros_(network.critic_hidden.weight)
        self._average = copy.deepcopy(network)

    @property
    def progress(self) -> float:
        """From 0 to 1, by steps or by the clock."""
        recipe = self.recipe
        done = (
            self.steps / recipe.steps if recipe.steps else self.seconds / 60 / (recipe.minutes or 1)
        )
        return min(done, 1.0)

    def warm_up(self) -> None:
        """Compiles all that a round needs before the clock starts. It changes nothing."""
        self._league.remember(self.network, 0)
        self._league.warm_up(self.recipe._tables()[0])
        if not self._collector.collect(0, 0, np.random.default_rng(0)):
            raise BidzooError("Under these rules a player has no choice, and so nothing to learn.")

    def rounds(self, stop: Event) -> Iterator[dict[str, float]]:
        """Learns round after round, until the run is done or any process is asked to stop."""
        self.watch.restart()
        earlier, stopped = self.seconds, False
        while self.progress < 1 and not stopped:
            measured = self.learn()
            # All processes go by one clock, so that they agree on the schedules and on the end.
            own = self.watch.total if self._compute.rank == 0 else 0
            elapsed, stops = self._compute.total(own, stop.is_set())
            self.seconds, stopped = earlier + elapsed, stops > 0
            yield measured
            self.watch.lap("other")

    def report(self, baseline: str | None = None, win_share: float | None = None) -> Progress:
        rate = self.steps / self.seconds if self.seconds else 0
        return Progress(self.progress, self.steps, rate, self.watch.shares(), baseline, win_share)

    def learn(self) -> dict[str, float]:
        """Plays one round and learns from it. Returns what the update measured."""
        recipe, progress = self.recipe, self.progress
        rng = np.random.default_rng([recipe.seed, self.iteration, self._compute.rank])
        self._league.remember(self.network, progress)
        margin_bonus = recipe.margin_bonus * max(0, 1 - 2 * progress)
        made = self._collector.collect(self.iteration, margin_bonus, rng)
        steps, idle = self._compute.total(len(made), not made)
        if idle:
            raise BidzooError("A round of games left the learner no choice. Play more games.")
        measured = self._ppo.update(made, progress, rng)
        self._update_average()
        self.iteration += 1
        self.steps += int(steps)
        self.watch.lap("update")
        return measured

    @torch.no_grad()
    def _update_average(self) -> None:
        # A young average keeps less, or it would hold on to the random first weights.
        kept = min(self.recipe.average, self.iteration / (self.iteration + 10))
        for mean, weight in zip(self._average.parameters(), self.network.parameters(), strict=True):
            mean.lerp_(weight, 1 - kept)

    def policy(self, name: str) -> NetworkPolicy:
        """The averaged network as it is now, as a player that training no longer changes."""
        observation = "recall" if self.recipe.observation == "recall" else "table"
        return NetworkPolicy(copy.deepcopy(self._average).cpu(), observation, name)

    def save(self, path: Path) -> None:
        recipe = self.recipe
        save_checkpoint(
            path, self._average, rules=recipe._rules(), recipe=recipe.model_dump(exclude_none=True),
            steps=self.steps, seconds=self.seconds,
        )  # fmt: skip

    def state(self) -> dict[str, Tensor]:
        parts = {"network": self.network.state_dict(), "optimiser": self._ppo.state()}
        parts["average"] = self._average.state_dict()
        for number, snapshot in enumerate(self._league.snapshots):
            parts[f"league{number}"] = snapshot.state_dict()
        return {f"{part}/{name}": t for part, group in parts.items() for name, t in group.items()}

    def restore(self, tensors: dict[str, Tensor]) -> None:
        parts: dict[str, dict[str, Tensor]] = {"optimiser": {}}
        for key, tensor in tensors.items():
            part, name = key.split("/")
            parts.setdefault(part, {})[name] = tensor
        self.network.load_state_dict(parts.pop("network"))
        self._average.load_state_dict(parts.pop("average"))
        self._ppo.restore(parts.pop("optimiser"))
        for number in range(len(parts)):
            snapshot = copy.deepcopy(self.network).cpu()
            snapshot.load_state_dict(parts[f"league{number}"])
            self._league.snapshots.append(snapshot)
