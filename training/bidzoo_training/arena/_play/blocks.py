"""Plays blocks of duplicate deals: each deal once for every rotation of the seats.

A block is the unit of repeatability. Its deals and its generator depend only on the seed and its
place in the contest, and a policy is never asked about two blocks in one call. So every policy
gets the very same calls, however many blocks are played together or at the same time.
"""

import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bidzoo.engine import Tables
from bidzoo.kit import Game, deal_keys
from bidzoo.policies import ask
from bidzoo_training.arena._play.entrants import Entrant
from bidzoo_training.arena._play.style import Sums, Watcher

BLOCK_DEALS = 512
# The first blocks are small, so that slow policies soon have something to report.
_FIRST_EDGES = (0, 16, 128)


@dataclass(frozen=True, eq=False)
class Lineup:
    """Who sits where, clockwise, before any rotation."""

    seats: tuple[Entrant, ...]
    options: Any
    stream: int = 0
    """Sets its policies' luck apart from that of other lineups on the same deals."""

    @cached_property
    def entrants(self) -> list[Entrant]:
        return list(dict.fromkeys(self.seats))

    @cached_property
    def rotations(self) -> NDArray[np.int64]:
        """`[rotation, seat]` is an index into `entrants`. The first moves one seat on each time."""
        first = [self.entrants.index(entrant) for entrant in self.seats]
        return np.array([np.roll(first, rotation) for rotation in range(len(first))])


class Block(NamedTuple):
    lineup: Lineup
    deals: range

    @property
    def games(self) -> int:
        return len(self.deals) * len(self.lineup.seats)


class Outcome(NamedTuple):
    """How a block's games ended. The first three are indexed by deal, rotation and seat."""

    scores: NDArray[np.int64]
    ranks: NDArray[np.int64]
    win_shares: NDArray[np.float64]
    openers: NDArray[np.int64]
    """The seat that moved first in each deal."""
    truncated: int
    style: list[Sums]
    actions: list[list[int]]
    """The moves of the first games, as many as were asked for."""


class Abandoned(Exception):
    """Nobody is waiting for this batch any more."""


def deal_blocks(deals: int) -> Iterator[range]:
    for first, last in pairwise(chain(_FIRST_EDGES, count(BLOCK_DEALS, BLOCK_DEALS))):
        if first >= deals:
            return
        yield range(first, min(last, deals))


def play_blocks(
    game: Game,
    blocks: Sequence[Block],
    seed: int,
    *,
    watch: bool = False,
    recorded: int = 0,
    abandon: threading.Event | None = None,
) -> list[Outcome]:
    """Plays these blocks side by side, and keeps the moves of each lineup's first `recorded`."""
    edges = np.cumsum([0, *(block.games for block in blocks)])
    tables = Tables(game, edges[-1])
    runs = [
        _Run(tables, block, first, seed, watch, recorded)
        for block, first in zip(blocks, edges[:-1], strict=True)
    ]
    while playing := [run for run in runs if len(run.rows)]:
        if abandon and abandon.is_set():
            raise Abandoned
        actions = np.concatenate([run.choose() for run in playing])
        tables.play(np.concatenate([run.rows for run in playing]), actions)
        for run in playing:
            run.moved()
    return [run.outcome() for run in runs]


class _Run:
    """One block in play, in the rows of `tables` from `first` on."""

    def __init__(
        self, tables: Tables, block: Block, first: int, seed: int, watch: bool, recorded: int
    ) -> None:
        lineup, deals = block
        size = len(lineup.seats)
        self.rows = self._all_rows = np.arange(first, first + block.games)
        """Its unfinished games."""
        self._tables, self._lineup, self._first = tables, lineup, first
        self._states = tables.states[first : first + block.games]
        self._seating = np.tile(lineup.rotations, (len(deals), 1))
        luck = np.random.SeedSequence(seed, spawn_key=(size, lineup.stream, deals.start))
        self._rng = np.random.default_rng(luck)
        self._watcher = Watcher(tables.game, self._seating) if watch else None
        kept = min(recorded - deals.start * size, block.games)
        self._actions: list[list[int]] = [[] for _ in range(kept)]
        keys = deal_keys(seed, np.arange(deals.start, deals.stop))
        tables.start(self.rows, lineup.options, keys.repeat(size))
        self._openers = self._states["mover"][::size].astype(np.int64)

    def choose(self) -> NDArray[np.int64]:
        games = self.rows - self._first
        players = self._seating[games, self._tables.movers[self.rows]]
        actions = np.empty(len(games), np.int64)
        for index, entrant in enumerate(self._lineup.entrants):
            if len(own := np.flatnonzero(players == index)):
                with entrant.turn:
                    actions[own] = ask(entrant.policy, self._tables, self.rows[own], self._rng)
        if self._watcher:
            self._watcher.before(self._states, games, actions)
        if self._actions:
            for place in np.flatnonzero(games < len(self._actions)):
                self._actions[games[place]].append(int(actions[place]))
        return actions

    def moved(self) -> None:
        if self._watcher:
            self._watcher.after(self._states)
        self.rows = self.rows[self._tables.legal[self.rows] != 0]

    def outcome(self) -> Outcome:
        size = len(self._lineup.seats)
        results: Any = self._tables.results(self._all_rows)
        scores, ranks, shares = (each[:, :size].reshape(-1, size, size) for each in results[:3])
        truncated = int(self._tables.truncated[self._all_rows].sum())
        style = self._watcher.sums() if self._watcher else []
        return Outcome(scores, ranks, shares, self._openers, truncated, style, self._actions)
