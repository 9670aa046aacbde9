"""Teaches a master's network its planner's moves, so that it prunes and anchors them well."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

import numpy as np
from torch import Tensor

from bidzoo import Policy
from bidzoo.engine import Tables
from bidzoo.kit.arrays import Bools, Floats, Options
from bidzoo_training.algorithms import Compute, Fitter
from bidzoo_training.networks import Network
from bidzoo_training.planning import Effort, Plan, folded, survey
from bidzoo_training.players import MasterPolicy, NetworkPolicy, policy_for
from bidzoo_training.portable import ILLEGAL
from bidzoo_training.stages._budget import JUDGING, Budget
from bidzoo_training.stages._examples import Lesson, ReplayFitter, noisy_games
from bidzoo_training.stages._self_play import Groups, Metrics, Stage

SHARE_FOR_TARGETS, VISITS, RATE = 0.85, 16, 0.25
_GAMES, _USUAL_VARIANCE = 64, 0.25 * 0.75


@dataclass(eq=False)
class Teaching(Stage):
    """Each piece plans the turns of some noisy games, and fits the network to what it found."""

    network: Network
    teacher: Callable[[Options], MasterPolicy]
    """Gives a master on the values as they stand."""
    others: Sequence[Policy]
    """Policies that take some seats, to vary the positions."""
    options: Sequence[Options]
    length: Budget
    """Of one process's work."""
    compute: Compute
    share: float = 1
    rate: float = 1
    """A factor on the learning rates."""
    name: str = "teaching"

    def warm_up(self) -> None:
        options, rng = self.options[0], np.random.default_rng(0)
        turns = self._turns(options, 1, Budget(), rng)
        self._examples(self.teacher(options), turns.copy(turns.rows[-4:]), Budget(), rng)

    def work(
        self, iteration: int, progress: float, rng: np.random.Generator
    ) -> tuple[int, Metrics]:
        rngs = rng.spawn(self.length.lanes(self.compute.mappers))
        lessons = self.compute.map(self._plan, rngs)
        divergence = fmean(each.teach(self._fitter, progress) for each in lessons)
        metrics = {
            "move_divergence": divergence,
            "learning_rate": Fitter.rate_at(self.rate * RATE, progress),
        }
        return sum(each.budget.steps for each in lessons), metrics

    def _plan(self, rng: np.random.Generator) -> Lesson:
        piece, examples = self.length.piece(), []
        options = self.options[int(rng.integers(len(self.options)))]
        teacher, turns = self.teacher(options), self._turns(options, _GAMES, piece, rng)
        left = turns.rows
        for count in piece.batches(SHARE_FOR_TARGETS):
            examples.append(self._examples(teacher, turns.copy(left[:count]), piece, rng))
            if not len(left := left[count:]):
                break
        inputs, targets = map(np.concatenate, zip(*examples, strict=True))
        return Lesson(inputs, targets, piece, piece.left, rng)

    def _turns(
        self, options: Options, count: int, budget: Budget, rng: np.random.Generator
    ) -> Tables:
        """Those of some games at which a planner asks the network.

        One game's turns come together, so that each of its rounds is solved once.
        """
        game, policies = self.network.game, [self._policy, *self.others]
        turns = noisy_games(game, [options], policies, count, budget, rng).before
        is_guided = (turns.choosers == 0) | survey(game, options).private_in_secret
        is_free = turns.legal & (turns.legal - 1) != 0
        is_wanted = is_free & is_guided if (is_free & is_guided).any() else is_free
        return folded(turns.copy(np.flatnonzero(is_wanted)))

    def _examples(
        self,
        teacher: MasterPolicy,
        tables: Tables,
        budget: Budget,
        rng: np.random.Generator,
    ) -> tuple[Floats, Floats]:
        seen, masks = tables.observe(tables.rows, "recall")
        mixes = self._policy.probabilities_at(tables, tables.rows)
        for rows, plan in teacher.plans(seen, masks, tables.rows):
            mixes[rows] = _lesson(mixes[rows], plan, masks[rows] != 0, teacher.effort or Effort())
            budget.steps += int(JUDGING * plan.cells)
        budget.steps += len(seen)
        recall = self._policy.observation == "recall"
        inputs, moves = self.network.encoder.read_observations(
            seen, masks, tables.rows, recall=recall
        )
        weights = (np.take_along_axis(mixes, moves.astype(np.int64), 1) + 1e-12) * (
            moves != ILLEGAL
        )
        return inputs, np.where(moves != ILLEGAL, weights / weights.sum(1, keepdims=True), -1)

    @cached_property
    def _policy(self) -> NetworkPolicy:
        return policy_for(self.network, "guide")

    @cached_property
    def _fitter(self) -> ReplayFitter:
        network = self.network
        return ReplayFitter(
            network.module, lambda features: network.play(features)[0], self.rate * RATE, VISITS
        )

    def settle(self, iteration: int) -> None:
        self.compute.average(self.network.module.parameters())

    def state(self) -> Groups:
        return {"teaching": self._fitter.state()}

    def restore(self, groups: Mapping[str, dict[str, Tensor]]) -> None:
        if "teaching" in groups:
            self._fitter.restore(groups["teaching"])


def _lesson(probabilities: Floats, plan: Plan, is_legal: Bools, effort: Effort) -> Floats:
    """The weights that a plan gives the moves which it foresees.

    A seat that has all but won or lost still has a best move, so the temperature shrinks with the
    doubt about its result. Else the network would learn to keep every move open there.
    """
    chances = np.where(is_legal, plan.chances[..., 0], -np.inf)
    best = chances.max(axis=1, keepdims=True)
    doubt = np.sqrt(best * (1 - best) / _USUAL_VARIANCE + 1e-4)
    temperature = effort.later_temperature * doubt
    return (probabilities + effort.floor) * np.exp((chances - best) / temperature)
