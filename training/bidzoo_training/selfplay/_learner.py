"""Self-play itself: play a round of games, learn from it, and be able to stop and go on."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from threading import Event
from typing import Any

import numpy as np
import torch
from torch import Tensor

from bidzoo import Policy, load_policy
from bidzoo.errors import BidzooError
from bidzoo_training.algorithms import Compute, Decisions, DivergedError, Setup, new_algorithm
from bidzoo_training.networks import (
    Mlp,
    Network,
    NetworkPolicy,
    RecurrentPolicy,
    adapted,
    flattened,
    grouped,
    new_info,
    policy_for,
    save_checkpoint,
    seeded,
)
from bidzoo_training.recipes import Recipe
from bidzoo_training.selfplay._collector import Collector, Judge
from bidzoo_training.selfplay._first_weights import first_network, inheriting
from bidzoo_training.selfplay._league import League
from bidzoo_training.selfplay._stopwatch import Stopwatch

# A critic that always said 0 would err by the rewards' mean square. This many times more is broken.
_EXPLOSION = 100
_ADAPTABLE = {"observation", "every_action", "critic_sees_all"}
_POSITION = ("iteration", "steps", "seconds")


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
    """A run's whole state, with no files: `for metrics in learner.rounds(): ...`.

    Each round draws from generators of its own, so none needs saving.

    Args:
        recipe: What to train, and for how long.
        network: The weights to start from, by default those that the recipe gives. A copy is
            trained, and `self.recipe` takes its shape.
        opponents: The policies of `opponent_share`, by default those that the recipe names.
        judge: Ends each game at its first round of secret choices. See `Judge`.
    """

    def __init__(
        self, recipe: Recipe, network: Network | None = None,
        opponents: Sequence[Policy] | None = None, judge: Judge | None = None,
    ) -> None:  # fmt: skip
        network = network or first_network(recipe)
        self.recipe = recipe = inheriting(recipe, network)
        self.compute = Compute(recipe)
        self.network = adapted(network, **recipe.model_dump(include=_ADAPTABLE))
        self.network.module.to(self.compute.device)
        if not recipe.critic_sees_all and isinstance(self.network.module, Mlp):
            torch.nn.init.zeros_(self.network.module.critic_hidden.weight)
        self.average = self.network.copy()
        """The moving average of the weights, which is the player that gets saved."""
        self.iteration, self.steps, self.seconds = 0, 0, 0.0
        if opponents is None:
            opponents = [load_policy(source, recipe.game) for source in recipe.opponents]
        setup, self._watch = Setup(self.network, recipe, self.compute), Stopwatch()
        self.league = League(recipe, opponents)
        with seeded(recipe.seed, self.compute.device):
            self.algorithm = new_algorithm(setup)
        self._collector = Collector(setup, self.league, self._watch, judge)
        self._has_warned = False
        self._warm_up()

    def _warm_up(self) -> None:
        """Compiles all that a round needs before the clock starts."""
        self.league.remember(self.network, 0)
        self.league.warm_up(self.recipe.game_options()[0])
        with self.compute.threads(), seeded(0, self.compute.device):
            made = self._collector.collect(0, 0, np.random.default_rng(0))
            if not self._choices(made):
                raise BidzooError("Under these rules a player has no choice, so nothing to learn.")
            self.algorithm.warm_up(made)

    @property
    def fraction(self) -> float:
        """How much of the run is done, from 0 to 1, by steps or by the clock."""
        recipe = self.recipe
        done = (
            self.steps / recipe.steps if recipe.steps else self.seconds / 60 / (recipe.minutes or 1)
        )
        return min(done, 1.0)

    @property
    def schedule(self) -> float:
        """How much of the self-play is done, which is all of most runs."""
        return self.fraction

    def rounds(self, stop: Event | None = None) -> Iterator[dict[str, float]]:
        """Yields each round's metrics, until the run is done or `stop` is set in any process."""
        compute, earlier = self.compute, self.seconds
        self._watch.restart()
        while self.schedule < 1 and not compute.total(bool(stop and stop.is_set()))[0]:
            with compute.together(), compute.threads():
                choices, measured = self._learn()
            self._settle()
            # All processes go by one clock, so that they agree on the schedules and on the end.
            steps, elapsed = compute.total(choices, self._watch.total if compute.rank == 0 else 0)
            self.steps, self.seconds = self.steps + int(steps), earlier + elapsed
            yield measured
            self._watch.lap("other")

    def report(self, baseline: str | None = None, win_share: float | None = None) -> Progress:
        """How the run stands, with the latest `win_share` among a `baseline` if there is one."""
        rate = self.steps / self.seconds if self.seconds else 0
        return Progress(self.fraction, self.steps, rate, self._watch.shares(), baseline, win_share)

    def _learn(self) -> tuple[int, dict[str, float]]:
        """This process's own round: how many choices it made, and what the update measured."""
        recipe, compute = self.recipe, self.compute
        rng = np.random.default_rng([recipe.seed, self.iteration, compute.rank])
        with seeded(int(rng.spawn(1)[0].integers(2**63)), compute.device):
            self.league.remember(self.network, self.schedule)
            margin_bonus = recipe.margin_bonus * max(0, 1 - 2 * self.schedule)
            made = self._collector.collect(self.iteration, margin_bonus, rng)
            if not made:
                raise BidzooError("A round of games left the learner no choice. Play more games.")
            return self._choices(made), self._update(made, rng)

    def _settle(self) -> None:
        """Ends a round. An exchange after each gradient step would cost more than the step."""
        module = self.network.module
        self.compute.average(
            chain(module.parameters(), module.buffers(), self.algorithm.optimiser.moments())
        )
        self.algorithm.optimiser.agree()
        # A young average keeps less, or it would hold on to the random first weights.
        kept = min(self.recipe.average, self.iteration / (self.iteration + 10))
        self.average.move_towards(self.network, 1 - kept)
        self.iteration += 1
        self._watch.lap("update")

    def _choices(self, made: Decisions) -> int:
        """Forced turns, which a network with memory also sees, are not counted as steps."""
        return int((made.legal.sum(axis=1) > 1).sum()) if self.network.memory_size else len(made)

    def _update(self, made: Decisions, rng: np.random.Generator) -> dict[str, float]:
        self.algorithm.fraction = self.schedule
        rate = self.algorithm.optimiser.schedule(self.schedule)
        self.network.module.train()
        measured = self.algorithm.update(made, rng) or {}
        self.network.module.eval()
        self._check_health(made)
        return {name: float(value) for name, value in measured.items()} | {"learning_rate": rate}

    def _check_health(self, made: Decisions) -> None:
        """No later loss checks a round's last step before its weights are saved."""
        rows = made.rows[:32]
        memory = np.zeros((len(rows), self.network.memory_size), np.float32)
        logits, values, _ = self.compute.infer(self.network, rows, memory)
        if not (np.isfinite(logits).all() and np.isfinite(values).all()):
            raise DivergedError
        error = np.square(values.astype(np.float64) - made.outcomes[: len(rows)]).mean()
        if error > _EXPLOSION * max(1, np.square(made.outcomes).mean()) and not self._has_warned:
            self._has_warned = True
            warnings.warn(
                f"The value loss has exploded to {error:.2g} after {self.steps:,} decisions, so "
                "this run has probably diverged. Try lower learning rates.",
                RuntimeWarning,
                stacklevel=1,
            )

    def policy(self, name: str = "learner") -> NetworkPolicy | RecurrentPolicy:
        """The averaged network as it is now, as a player that training no longer changes."""
        recipe = self.recipe.model_dump(exclude_none=True)
        info = new_info(self.average, self.recipe.rules(), recipe, self.steps, self.seconds)
        return policy_for(self.average.copy("cpu"), name, info=info)

    def save(self, path: Path, **more: Any) -> None:
        """Writes that player as a checkpoint. `more` can be `groups` and `extra`, to go with it."""
        recipe = self.recipe
        save_checkpoint(
            path, self.average, rules=recipe.rules(), recipe=recipe.model_dump(exclude_none=True),
            steps=self.steps, seconds=self.seconds, **more,
        )  # fmt: skip

    def state(self) -> dict[str, Tensor]:
        """All that `restore` needs to put a new learner of the same recipe where this one is."""
        groups = {f"algorithm.{name}": state for name, state in self.algorithm.state().items()}
        groups |= {name: network.state_dict() for name, network in self._networks().items()}
        groups["position"] = {name: torch.tensor(np.array(vars(self)[name])) for name in _POSITION}
        return flattened(groups)

    def restore(self, tensors: Mapping[str, Tensor]) -> None:
        groups = grouped(tensors)
        vars(self).update({name: groups["position"][name].item() for name in _POSITION})
        self.league.snapshots = [self.network.copy("cpu") for g in groups if g.startswith("league")]
        for name, network in self._networks().items():
            network.load_state_dict(groups[name])
        own = {name: state for name, state in groups.items() if name.startswith("algorithm.")}
        self.algorithm.restore({name.removeprefix("algorithm."): own[name] for name in own})

    def _networks(self) -> dict[str, Network]:
        league = {f"league{number}": each for number, each in enumerate(self.league.snapshots)}
        return {"network": self.network, "average": self.average} | league
