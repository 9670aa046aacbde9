"""Who sits at the learner's tables: itself, earlier selves, scripted players and fixed policies."""

import copy
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bidzoo import Policy
from bidzoo.engine import Tables
from bidzoo.kit import Game
from bidzoo.policies import RANDOM, ScriptedPolicy, ask
from bidzoo_training._network import Network
from bidzoo_training._policy import NetworkPolicy
from bidzoo_training._recipe import Recipe

LEARNER = 0
MAX_SNAPSHOTS = 20

Opponent = Callable[[Tables, Any, np.random.Generator], NDArray[np.int64]]
"""Chooses the movers' actions in these rows of the tables."""


class Seating(NamedTuple):
    """One round of games. `players[game, seat]` is `LEARNER`, or 1 + an index of `opponents`."""

    players: NDArray[np.int8]
    opponents: list[Opponent]


class League:
    def __init__(self, game: Game, recipe: Recipe, fixed: Sequence[Policy]) -> None:
        self.snapshots: list[Network] = []
        """The learner at each twentieth of the run so far."""
        self._game, self._recipe, self._fixed = game, recipe, list(fixed)
        styles = [style for style in game.styles if not style.held_out] or [RANDOM]
        self._scripted = [ScriptedPolicy(game, style) for style in styles]

    def remember(self, network: Network, progress: float) -> None:
        due = min(int(progress * MAX_SNAPSHOTS) + 1, MAX_SNAPSHOTS)
        if self._recipe.snapshot_share and len(self.snapshots) < due:
            self.snapshots.append(copy.deepcopy(network).cpu().requires_grad_(False))

    def warm_up(self, options: Any) -> None:
        """Has every scripted style compile itself, by making one move."""
        tables, rng = Tables(self._game, 1), np.random.default_rng(0)
        tables.start([0], options, [0])
        for policy in self._scripted if self._recipe.scripted_share else ():
            ask(policy, tables, [0], rng)

    def seat(self, counts: NDArray[np.int64], rng: np.random.Generator) -> Seating:
        """Seats games with these player counts.

        A round has one opponent of each kind, so that each makes its moves in few, large calls.
        """
        recipe, num_games = self._recipe, len(counts)
        kinds = [
            (recipe.scripted_share, lambda: self._scripted_opponent(num_games, rng)),
            (recipe.snapshot_share, lambda: self._earlier_self(rng)),
            (recipe.opponent_share, lambda: _asking(self._fixed[rng.integers(len(self._fixed))])),
        ]
        shares = [share for share, _ in kinds if share]
        opponents = [draw() for share, draw in kinds if share]
        kind = np.searchsorted(np.cumsum(shares), rng.random(num_games), side="right")
        rival = np.where(kind < len(opponents), kind + 1, LEARNER)

        alone = rng.random(num_games) < recipe.alone_share
        own_seats = np.where(alone, 1, rng.integers(1, counts))
        seats = np.arange(self._game.players[-1])
        lots = rng.random((num_games, len(seats))) + (seats >= counts[:, None])
        is_learner = lots.argsort(axis=1).argsort(axis=1) < own_seats[:, None]
        return Seating(np.where(is_learner, LEARNER, rival[:, None]).astype(np.int8), opponents)

    def _scripted_opponent(self, num_games: int, rng: np.random.Generator) -> Opponent:
        """One style. Half its tables have its usual habits, and the others each their own."""
        policy = self._scripted[rng.integers(len(self._scripted))]
        habits = policy._random_habits(num_games, rng)
        habits[::2] = policy._own

        def act(tables: Tables, rows: Any, rng: np.random.Generator) -> NDArray[np.int64]:
            return policy._act(*tables.observe(rows, policy.observation), rng, habits[rows])

        return act

    def _earlier_self(self, rng: np.random.Generator) -> Opponent:
        network = self.snapshots[rng.integers(len(self.snapshots))]
        observation = "recall" if self._recipe.observation == "recall" else "table"
        return _asking(NetworkPolicy(network, observation, "an earlier self"))


def _asking(policy: Policy) -> Opponent:
    return lambda tables, rows, rng: ask(policy, tables, rows, rng)
