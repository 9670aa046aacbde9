"""What the player in seat 0 makes of a secret round: an equilibrium, or a best response."""

from collections.abc import Iterable, Sequence
from typing import Protocol

import numpy as np

from bidzoo import Policy
from bidzoo.engine import NOBODY, Tables
from bidzoo.policies import CheckedProbabilities
from bidzoo_training.planning._matrix import (
    Matrix,
    Plan,
    choosers_turns,
    matrices,
    open_choices,
    thinned,
)
from bidzoo_training.planning._solver import Mixes, prospects, solve
from bidzoo_training.planning._values import Values

ROUGH_CELLS, ROUGH_ITERATIONS = 1500, 200
"""The limits on the plans that values are learnt from. Many rough targets beat a few exact ones."""


class Planner(Protocol):
    """What makes the secret choices of a `PlanningPolicy`, by its `values`."""

    values: Values
    lone: int
    """The seat that the values single out."""

    def plan(self, tables: Tables, rng: np.random.Generator) -> Plan:
        """For games with one player count, that all stand at a secret choice."""


class Equilibrium:
    """Plans roughly, as if every seat played its part of one equilibrium, by these `values`."""

    lone = NOBODY

    def __init__(self, values: Values) -> None:
        self.values = values

    def plan(self, tables: Tables, rng: np.random.Generator) -> Plan:
        choices = thinned(open_choices(tables), ROUGH_CELLS, rng)
        found = matrices(tables, self.values, self.lone, choices)
        solved = ((matrix, solve(matrix.chances, ROUGH_ITERATIONS)) for matrix in found)
        mix, chances, cells = _plans(tables, solved, [0])
        return Plan(mix[:, 0], chances[:, 0], cells)


def equilibria(tables: Tables, values: Values) -> Plan:
    """The full equilibrium, for all seats: each array has an axis more, `[game, seat]`."""
    solved = ((matrix, solve(matrix.chances)) for matrix in matrices(tables, values))
    return _plans(tables, solved, range(tables.counts[0]))


class BestResponse:
    """Does its best, by these `values`, against the policy `opponent` in all seats."""

    lone = 0

    def __init__(self, values: Values, opponent: Policy) -> None:
        self.values, self._opponent = values, CheckedProbabilities(opponent, values.game)

    def plan(self, tables: Tables, rng: np.random.Generator) -> Plan:
        game, level = tables.game, self._opponent.policy.observation
        expected = np.zeros((len(tables.states), tables.counts[0], len(game.actions)), np.float32)
        expected[..., game.wait] = 1
        turns, rows = choosers_turns(tables)
        if len(theirs := np.flatnonzero(turns.movers != self.lone)):
            asked = self._opponent(*turns.observe(theirs, level), rng)
            expected[rows[theirs], turns.movers[theirs]] = asked
        found = matrices(tables, self.values, self.lone)
        _, chances, cells = _plans(tables, ((each, each.mixes(expected)) for each in found), [0])
        return best_plan(chances[:, 0], cells)


def best_plan(chances: Mixes, cells: int) -> Plan:
    """The plan that takes seat 0's best action, among those whose `chances` were worked out."""
    best = np.where(chances.any(axis=2), chances[..., 0], -1).argmax(axis=1)
    return Plan(np.eye(chances.shape[1], dtype=np.float32)[best], chances, cells)


def _plans(tables: Tables, mixed: Iterable[tuple[Matrix, Mixes]], seats: Sequence[int]) -> Plan:
    shape, cells = (len(tables.states), len(seats), len(tables.game.actions)), 0
    mix, chances = np.zeros(shape, np.float32), np.zeros((*shape, tables.counts[0]), np.float32)
    for matrix, mixes in mixed:
        for seat in seats:
            own = matrix.games[:, None], seat, matrix.actions[seat]
            chances[own] = after = prospects(matrix.chances, mixes, seat)
            mix[own] = mixes[:, seat, : after.shape[1]]
        cells += matrix.chances[..., 0].size
    return Plan(mix, chances, cells)
