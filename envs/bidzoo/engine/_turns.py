"""The turn loop: which player must choose next, in each of many games."""

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bidzoo.engine._actions import lowest_actions
from bidzoo.engine._kernels import clear
from bidzoo.engine._tables import NO_LOG, Rows, Tables
from bidzoo.errors import BidzooError
from bidzoo.kit import PLAYING, Game, kernel, lowest, size

NOBODY = -1
"""In place of a player: a game stands still when this seat is to move."""

Queue = tuple[int, Rows]
"""A player, and the games that wait for it."""

_SINGLE_ACTIONS = 1 << np.arange(63)


class Turns:
    """The turn loop. It yields `(player, rows)` until no game waits for a player.

    Play an action in each of the rows, as with
    `tables.play(rows, choose(player, *tables.observe(rows, "table")))`.

    Args:
        tables: The games, which have been started.
        players: For each game and seat a player's number, from 0 up, or `NOBODY`.
        rows: The games to play, by default all.
        every_turn: The players who get their forced turns too, or `True` for all. The others'
            forced moves are played for them.

    Raises:
        BidzooError: If `players` has the wrong shape.
    """

    def __init__(
        self, tables: Tables, players: Any, rows: Any = None, *,
        every_turn: bool | Iterable[int] = False,
    ) -> None:  # fmt: skip
        states, self._players = tables.states, np.array(players, np.int32, order="C")
        shape, seats = self._players.shape, states["num_players"].max(initial=0)
        if len(shape) != 2 or shape[0] != len(states) or shape[1] < seats:
            raise BidzooError(f"players must have shape ({len(states)}, {seats}), not {shape}.")
        self.rows: Rows = np.arange(len(states)) if rows is None else np.array(rows, np.int64)
        """The games that waited for a player at the last look, in their first order."""
        count = int(self._players.max(initial=0)) + 1
        self._every_turn = np.full(count, every_turn is True)
        if not isinstance(every_turn, bool):
            self._every_turn[[player for player in every_turn if player < count]] = True
        self._edges = np.zeros(count + 2, np.int64)
        self._tables, self._kernel = tables, _sort_kernel(tables.game)

    def __iter__(self) -> Iterator[Queue]:
        for sweep in self.sweeps():
            yield from sweep

    def sweeps(self) -> Iterator[list[Queue]]:
        """Yields all the players' queues at once, for a move in each game of `self.rows`."""
        while len(queued := self._sort()):
            spans = enumerate(pairwise(self._edges.tolist()))
            yield [(player, queued[first:end]) for player, (first, end) in spans if first < end]

    def longest_first(self) -> Iterator[Queue]:
        """Yields only the longest queue each time, so that the others grow and calls stay few."""
        edges = self._edges
        while len(queued := self._sort()):
            player = int((edges[1:] - edges[:-1]).argmax())
            yield player, queued[edges[player] : edges[player + 1]]

    def stop(self, rows: Any) -> None:
        """Leaves these games as they stand. They get no turn in any later sweep."""
        self._players[rows] = NOBODY

    def _sort(self) -> NDArray[np.int64]:
        """The waiting games by player. Those of player p lie from `_edges[p]` to the next edge."""
        tables, (waiting, queued) = self._tables, np.empty((2, len(self.rows)), np.int64)
        if tables.keeps_history:
            self._play_forced_moves()
        count = self._kernel(
            tables.states, self.rows, self._players, self._every_turn, tables.script, NO_LOG,
            waiting, queued, self._edges,
        )  # fmt: skip
        self.rows = waiting[:count]
        return queued[:count]

    def _play_forced_moves(self) -> None:
        """Leaves none to the kernel, which would play them behind the back of the history."""
        tables, rows = self._tables, self.rows
        while len(rows := rows[np.isin(tables.legal[rows], _SINGLE_ACTIONS)]):
            players = self._players[rows, tables.movers[rows]]
            rows = rows[(players != NOBODY) & ~self._every_turn[players]]
            tables.play(rows, lowest_actions(tables.legal[rows]))


@cache
def _sort_kernel(game: Game) -> Any:
    play, legal_actions = game.rules.play, game.rules.legal_actions

    def sort_by_player(
        games: Any, rows: Any, players: Any, every_turn: Any, script: Any, log: Any,
        waiting: Any, queued: Any, edges: Any,
    ) -> int:  # fmt: skip
        """Plays the forced moves, and then does a counting sort of the games that wait."""
        clear(edges, len(edges))
        count = 0
        for row in rows:
            game = games[row]
            while game.legal != 0 and players[row, game.mover] >= 0:
                player = players[row, game.mover]
                if every_turn[player] or size(game.legal) > 1:
                    waiting[count] = row
                    count += 1
                    edges[player + 2] += 1
                    break
                play(game, (script, log), lowest(game.legal))
                game.legal = legal_actions(game, game.mover) if game.status == PLAYING else 0
        for index in range(2, len(edges)):
            edges[index] += edges[index - 1]
        for row in waiting[:count]:
            player = players[row, games[row].mover]
            queued[edges[player + 1]] = row
            edges[player + 1] += 1
        return count

    return kernel(sort_by_player)
