"""What the player in seat 0 makes of a secret round: an equilibrium, or a best response."""

from collections.abc import Iterable
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from bidzoo import Policy
from bidzoo.engine import NOBODY, Tables
from bidzoo.errors import BidzooError
from bidzoo.policies import has_probabilities, policy_name
from bidzoo_training.planning._matrix import (
    Matrix,
    choosers_in_turn,
    matrices,
    open_choices,
    thinned,
)
from bidzoo_training.planning._solver import ITERATIONS, Mixes, prospects, solve
from bidzoo_training.planning._values import Values

SAMPLES = 32
"""How often a policy that has no `probabilities` is asked about one position."""
ROUGH_CELLS, ROUGH_ITERATIONS = 1500, 200
"""The limits on the plans that values are learnt from. Many rough targets beat a few exact ones."""


class Plan(NamedTuple):
    mix: NDArray[np.float32]
    """`[game, action]`: how likely seat 0 is to take it."""
    chances: NDArray[np.float32]
    """`[game, action, seat]`: each seat's chance of winning if it does, and 0 if it cannot."""
    cells: int
    """How many joint choices were judged."""

    @property
    def outcome(self) -> NDArray[np.float32]:
        """`[game, seat]`: each seat's chance of winning under the plan."""
        return np.einsum("ga,gas->gs", self.mix, self.chances)


class Planner(Protocol):
    values: Values
    lone: int
    """The seat that the values single out."""

    def plan(self, tables: Tables, rng: np.random.Generator, *, rough: bool = False) -> Plan:
        """For games with one player count, that all stand at a secret choice."""


class Equilibrium:
    """Expects every seat to play its part of one equilibrium."""

    lone = NOBODY

    def __init__(self, values: Values) -> None:
        self.values = values

    def plan(self, tables: Tables, rng: np.random.Generator, *, rough: bool = False) -> Plan:
        choices = open_choices(tables)
        choices = thinned(choices, ROUGH_CELLS, rng) if rough else choices
        found = matrices(tables, self.values, self.lone, choices)
        iterations = ROUGH_ITERATIONS if rough else ITERATIONS
        solved = ((matrix, solve(matrix.chances, iterations)) for matrix in found)
        return _plan(tables, solved, greedy=False)


class BestResponse:
    """Knows that the policy `rival` holds every other seat, and does its best against it."""

    lone = 0

    def __init__(self, values: Values, rival: Policy) -> None:
        self.values, self._rival = values, rival

    def plan(self, tables: Tables, rng: np.random.Generator, *, rough: bool = False) -> Plan:
        n, rival = int(tables.states["num_players"][0]), self._rival
        expected = np.zeros((len(tables.states), n, len(tables.game.actions)), np.float32)
        expected[..., tables.game.wait] = 1
        for copies, rows in choosers_in_turn(tables):
            if len(rows := rows[copies.movers[rows] != self.lone]):
                seen = copies.observe(rows, rival.observation)
                expected[rows, copies.movers[rows]] = probabilities_of(rival, *seen, rng)
        found = matrices(tables, self.values, self.lone)
        return _plan(tables, ((matrix, matrix.mixes(expected)) for matrix in found), greedy=True)


def probabilities_of(
    policy: Any, observations: Any, masks: Any, rng: np.random.Generator
) -> NDArray[np.float64]:
    """The chance of each action, as the policy gives it, or else as often as it takes it."""
    if has_probabilities(policy):
        given = np.asarray(policy.probabilities(observations, masks), np.float64)
        fits = given.shape == masks.shape and (given >= 0).all()
        if not (fits and np.allclose((given * (masks != 0)).sum(axis=1), 1, atol=1e-3)):
            raise BidzooError(
                f"The probabilities of {policy_name(policy)} must have the shape of the masks, "
                "and add up to 1 over the legal actions of each row."
            )
        return given
    rows, counts = np.arange(len(masks)).repeat(SAMPLES), np.zeros(masks.shape)
    np.add.at(counts, (rows, policy.act(observations[rows], masks[rows], rng)), 1)
    return counts / SAMPLES


def _plan(tables: Tables, mixed: Iterable[tuple[Matrix, Mixes]], *, greedy: bool) -> Plan:
    shape, cells = (len(tables.states), len(tables.game.actions)), 0
    mix = np.zeros(shape, np.float32)
    chances = np.zeros((*shape, tables.states["num_players"][0]), np.float32)
    for matrix, mixes in mixed:
        own = matrix.games[:, None], matrix.actions[0]
        chances[own] = after = prospects(matrix.chances, mixes, 0)
        best = np.arange(after.shape[1]) == after[..., 0].argmax(axis=1)[:, None]
        mix[own] = best if greedy else mixes[:, 0, : after.shape[1]]
        cells += matrix.chances[..., 0].size
    return Plan(mix, chances, cells)
