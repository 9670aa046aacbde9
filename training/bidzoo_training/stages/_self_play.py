"""What a run is a list of, and the one stage of a plain run: self-play."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Mapping

import numpy as np
from torch import Tensor

from bidzoo.errors import BidzooError
from bidzoo_training.algorithms import (
    PPO,
    Algorithm,
    Decisions,
    DivergedError,
    MagneticMirrorDescent,
    Setup,
)
from bidzoo_training.networks import Network, seeded
from bidzoo_training.registry import build
from bidzoo_training.stages._collector import Bootstrap, Collector
from bidzoo_training.stages._league import League
from bidzoo_training.stages._stopwatch import PARTS, Stopwatch

Metrics = dict[str, float]
Groups = Mapping[str, Mapping[str, Tensor]]
"""Named groups of named tensors."""

_ALGORITHMS = {"ppo": PPO, "mmd": MagneticMirrorDescent}
# A critic that always said 0 would err by the rewards' mean square. This many times more is broken.
_EXPLOSION = 100
_OWN_METRICS = {
    "steps",
    "seconds",
    "learning_rate",
    "decisions_per_second",
    "win_share",
    "win_share_low",
    "win_share_high",
    "compiled",
    "points_lost",
    *(f"time_{part}" for part in PARTS),
}


class Stage(ABC):
    """A part of a run, with a `share` of its budget. An iteration takes about a second.

    The `Learner` has the clock, the luck and the stops, and saves what `state` gives.
    """

    name: str
    """What its time is charged to, as in the metric `time_values`."""
    share: float

    @abstractmethod
    def warm_up(self) -> None:
        """Compiles all that an iteration needs before the clock starts. It must learn nothing."""

    @abstractmethod
    def work(
        self, iteration: int, progress: float, rng: np.random.Generator
    ) -> tuple[int, Metrics]:
        """This process's part of an iteration, `progress` of the way through. Gives its steps."""

    @abstractmethod
    def settle(self, iteration: int) -> None:
        """Ends an iteration in all processes together, so that they have learnt the same."""

    @abstractmethod
    def state(self) -> Groups: ...

    @abstractmethod
    def restore(self, groups: Mapping[str, dict[str, Tensor]]) -> None:
        """Gets its groups among those of the run."""


class SelfPlay(Stage):
    """Each iteration plays some games, learns from them, and moves the `average` of the weights."""

    name = "update"  # The collector charges the time of the games to other parts.
    share = 1.0

    def __init__(
        self,
        setup: Setup,
        average: Network,
        league: League,
        watch: Stopwatch,
        bootstrap: Bootstrap | None,
    ) -> None:
        self._network, self._recipe, self._compute = setup
        self._average, self._league = average, league
        name = self._recipe.algorithm
        with seeded(self._recipe.seed, self._compute.device):
            algorithm = build("algorithm", name, _ALGORITHMS, setup, self._recipe.algorithm_options)
        if not isinstance(algorithm, Algorithm):
            raise BidzooError(f'The algorithm "{name}" must subclass bidzoo_training.Algorithm.')
        self.algorithm = algorithm
        self.collector = Collector(setup, league, watch, bootstrap)
        self.path = ""
        """How the last update ran, for the progress bar."""
        self.threads = self._compute.num_threads
        """How many it had."""
        self._has_warned = False

    def warm_up(self) -> None:
        self._league.remember(self._network, 0)
        with self._compute.threads(), seeded(0, self._compute.device):
            made = self.collector.collect(0, 0, np.random.default_rng(0))
            if not self._choices(made):
                raise BidzooError("Under these rules a player has no choice, so nothing to learn.")
            self.algorithm.warm_up(made)

    def work(
        self, iteration: int, progress: float, rng: np.random.Generator
    ) -> tuple[int, Metrics]:
        margin_bonus = self._recipe.margin_bonus * max(0, 1 - 2 * progress)
        self._league.remember(self._network, progress)
        with self._compute.threads(self._pytorchs_threads()):
            made = self.collector.collect(iteration, margin_bonus, rng)
        if not made:
            raise BidzooError("An iteration's games left the learner no choice. Play more games.")
        if not np.isfinite(made.log_probs + made.values).all():
            advice = "Try lower learning rates." if iteration else "It has not learnt yet."
            raise DivergedError(f"The network's outputs are not finite. {advice}")
        return self._choices(made), self._update(made, progress, rng)

    def settle(self, iteration: int) -> None:
        self.algorithm.optimiser.settle()
        # A young average keeps less, or it would hold on to the random first weights.
        kept = min(self._recipe.average, iteration / (iteration + 10))
        self._average.move_towards(self._network, 1 - kept)

    @property
    def _is_compiled(self) -> bool:
        return isinstance(self.algorithm, PPO) and self.algorithm.is_compiled

    def _pytorchs_threads(self) -> int:
        """A run by steps must not depend on them, and they would hinder the compiled update."""
        return 1 if self._recipe.steps or self._is_compiled else self._compute.num_threads

    def _choices(self, made: Decisions) -> int:
        """Forced turns, which a network with memory also sees, are not counted as steps."""
        return int((made.legal.sum(axis=1) > 1).sum()) if self._network.memory_size else len(made)

    def _update(self, made: Decisions, progress: float, rng: np.random.Generator) -> Metrics:
        self.algorithm.fraction = progress
        rate = self.algorithm.optimiser.schedule(progress)
        self._network.module.train()
        with self._compute.threads(self._pytorchs_threads()):
            measured = self.algorithm.update(made, rng) or {}
        self._network.module.eval()
        self._check_health(made, progress)
        compiled = self._is_compiled
        self.threads = self._compute.num_threads if compiled else self._pytorchs_threads()
        where = "compiled" if compiled else f"in PyTorch on {self._compute.device}"
        self.path = f"{self._recipe.optimiser}, {where}"
        named = {f"algorithm_{n}" if n in _OWN_METRICS else n: float(measured[n]) for n in measured}
        return named | {"learning_rate": rate, "compiled": float(compiled)}

    def _check_health(self, made: Decisions, progress: float) -> None:
        """No later loss checks an iteration's last step before its weights are saved."""
        rows = made.rows[:32]
        memory = np.zeros((len(rows), self._network.memory_size), np.float32)
        logits, values, _ = self._compute.infer(self._network, rows, memory)
        if not np.isfinite(logits.max(axis=1) + values).all():
            raise DivergedError
        error = np.square(values.astype(np.float64) - made.outcomes[: len(rows)]).mean()
        if error > _EXPLOSION * max(1, np.square(made.outcomes).mean()) and not self._has_warned:
            self._has_warned = True
            warnings.warn(
                f"The value loss has exploded to {error:.2g} after {progress:.0%} of self-play, so "
                "this run has probably diverged. Try lower learning rates.",
                RuntimeWarning,
                stacklevel=1,
            )

    def state(self) -> Groups:
        groups = {f"algorithm.{name}": state for name, state in self.algorithm.state().items()}
        league = enumerate(self._league.snapshots)
        return groups | {f"league{number}": each.state_dict() for number, each in league}

    def restore(self, groups: Mapping[str, dict[str, Tensor]]) -> None:
        count = sum(name.startswith("league") for name in groups)
        self._league.snapshots = [self._network.copy("cpu") for _ in range(count)]
        for number, snapshot in enumerate(self._league.snapshots):
            snapshot.load_state_dict(groups[f"league{number}"])
        own = {name: state for name, state in groups.items() if name.startswith("algorithm.")}
        self.algorithm.restore({name.removeprefix("algorithm."): own[name] for name in own})
