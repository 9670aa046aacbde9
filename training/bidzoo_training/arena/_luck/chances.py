"""The chances by which policies chose, for those that tell them."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bidzoo.engine import Rows, Tables

Teller = Callable[[Tables, Rows], Any]
"""Gives a policy's `probabilities` for the movers of these games."""

# In standard errors, which a policy that tells the truth hardly ever goes beyond.
_MOST_SURPRISE = 6


class Chances:
    """Asks players about their choices, and checks that they really choose as they say.

    `players[game, seat]` is a player's number, by which `tellers` lists those who can be asked.
    """

    def __init__(self, tellers: Mapping[int, Teller], players: NDArray[np.int64]) -> None:
        self._tellers, self._players = tellers, players
        self._evidence = {player: np.zeros(2) for player in tellers}

    def fill(self, odds: Any, games: Rows, tables: Tables, live: Rows, actions: Any) -> None:
        """Fills `odds[row, seat]` for the movers of `tables` in `live`, who chose these actions."""
        movers, legal = tables.movers[live], tables.legal[live]
        players = np.where(legal & (legal - 1), self._players[games[live], movers], -1)
        for player, tell in self._tellers.items():
            if len(own := np.flatnonzero(players == player)):
                told = self._checked(player, tell(tables, live[own]), actions[own], odds.shape[2])
                odds[live[own], movers[own]] = told

    def doubted(self) -> list[int]:
        """The players whose choices so far do not fit what they told."""
        return [
            player
            for player, (surprise, variance) in self._evidence.items()
            if not abs(surprise) <= _MOST_SURPRISE * (variance + 1) ** 0.5
        ]

    def _checked(self, player: int, given: Any, actions: Any, num_actions: int) -> Any:
        """The chance told for the action chosen has a known mean and variance, if it is true."""
        told = np.asarray(given, np.float64)
        if told.shape == (len(actions), num_actions) and told.min() >= 0:
            chosen = told[np.arange(len(told)), actions]
            if chosen.all() and np.abs(told.sum(axis=1) - 1).max() < 1e-3:
                squares = np.einsum("ij,ij->i", told, told)
                cubes = np.einsum("ij,ij,ij->", told, told, told)
                self._evidence[player] += (chosen - squares).sum(), cubes - squares @ squares
                return told
        self._evidence[player][0] = np.nan
        return 0
