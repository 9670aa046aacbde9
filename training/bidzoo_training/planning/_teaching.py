"""Teaches a master's network its planner's moves, so that it prunes and anchors them well."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from torch import Tensor

from bidzoo import Policy
from bidzoo.engine import Tables
from bidzoo.kit.arrays import Floats, Options
from bidzoo_training.algorithms import Compute, Fitter
from bidzoo_training.networks import ILLEGAL, Network
from bidzoo_training.planning._budget import JUDGING, Budget
from bidzoo_training.planning._examples import Pupil, noisy_games
from bidzoo_training.planning._graph import folded
from bidzoo_training.planning._players import MasterPolicy
from bidzoo_training.selfplay import Groups, Metrics, Stage

SHARE_FOR_TARGETS, VISITS, RATE = 0.85, 16, 0.25
_GAMES = 64


@dataclass(eq=False)
class Teaching(Stage):
    """Each piece plans the turns of some noisy games, with every move tried, and fits the mixes."""

    network: Network
    master: Callable[[Options], MasterPolicy]
    """Gives a new master, on the network and the values as they stand."""
    others: Sequence[Policy]
    """Policies that take some seats, to vary the positions."""
    options: Sequence[Options]
    length: Budget
    """Of one process's work."""
    compute: Compute
    share: float = 1
    name: str = "teaching"

    def warm_up(self) -> None:
        master, rng, options = (
            self.master(self.options[0]),
            np.random.default_rng(0),
            self.options[:1],
        )
        turns = noisy_games(
            self.network.game, options, [master.open_policy], 1, Budget(), rng
        ).before
        self._examples(master, turns.copy(turns.rows[-4:]), Budget(), rng)

    def work(
        self, iteration: int, progress: float, rng: np.random.Generator
    ) -> tuple[int, Metrics]:
        pupil, piece, examples = self._pupil, self.length.piece(), []
        options = self.options[int(rng.integers(len(self.options)))]
        master, game = self.master(options), self.network.game
        turns = noisy_games(game, [options], [master.open_policy, *self.others], _GAMES, piece, rng)
        # One game's turns come together, so that each of its rounds is solved once.
        free = np.flatnonzero(turns.before.legal & (turns.before.legal - 1))
        for count in piece.batches(SHARE_FOR_TARGETS):
            rows, free = free[:count], free[count:]
            if len(rows):
                examples.append(self._examples(master, folded(turns.before.copy(rows)), piece, rng))
            if not len(free):
                break
        inputs, targets = map(np.concatenate, zip(*examples, strict=True))
        divergence = pupil.learn(inputs, targets, piece, progress, rng)
        return piece.steps, {
            "move_divergence": divergence,
            "learning_rate": Fitter.rate_at(RATE, progress),
        }

    def _examples(
        self, master: MasterPolicy, tables: Tables, budget: Budget, rng: np.random.Generator
    ) -> tuple[Floats, Floats]:
        seen, masks = tables.observe(tables.rows, "recall")
        mixes, everyone = np.zeros(masks.shape, np.float32), np.ones(len(seen), bool)
        for rows, plan in master.plans(seen, masks, everyone, rng, every_move=True):
            mixes[rows], budget.steps = (
                plan.mix,
                budget.steps + len(rows) + int(JUDGING * plan.cells),
            )
        recall = master.open_policy.observation == "recall"
        inputs, moves = self.network.encoder.read_observations(
            seen, masks, tables.rows, recall=recall
        )
        weights = (np.take_along_axis(mixes, moves.astype(np.int64), 1) + 1e-9) * (moves != ILLEGAL)
        return inputs, np.where(moves != ILLEGAL, weights / weights.sum(1, keepdims=True), -1)

    @cached_property
    def _pupil(self) -> Pupil:
        network = self.network
        network.module.cpu()  # Where the planner runs.
        return Pupil(network.module, lambda features: network.play(features)[0], RATE, VISITS)

    def settle(self, iteration: int) -> None:
        self.compute.average(self.network.module.parameters())

    def state(self) -> Groups:
        return {"teaching": self._pupil.state()}

    def restore(self, groups: Mapping[str, dict[str, Tensor]]) -> None:
        self._pupil.restore(groups["teaching"])
