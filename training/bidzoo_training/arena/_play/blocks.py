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

from bidzoo.engine import Tables, Turns
from bidzoo.kit import Game, deal_keys
from bidzoo.policies import Seating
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
    """Plays these blocks, and keeps the moves of each lineup's first `recorded` games."""
    return [_play_block(game, block, seed, watch, recorded, abandon) for block in blocks]


def _play_block(
    game: Game, block: Block, seed: int, watch: bool, recorded: int, abandon: threading.Event | None
) -> Outcome:
    lineup, deals = block
    size, everyone = len(lineup.seats), np.arange(block.games)
    tables = Tables(game, block.games)
    keys = deal_keys(seed, np.arange(deals.start, deals.stop))
    tables.start(everyone, lineup.options, keys.repeat(size))
    openers = tables.movers[::size].astype(np.int64)
    players = np.tile(lineup.rotations, (len(deals), 1))
    seating = Seating([entrant.policy for entrant in lineup.entrants], players)
    luck = np.random.SeedSequence(seed, spawn_key=(size, lineup.stream, deals.start))
    rng = np.random.default_rng(luck)
    watcher = Watcher(game, players) if watch else None
    kept: list[list[int]] = [[] for _ in range(min(recorded - deals.start * size, block.games))]

    turns, chosen = Turns(tables, players, every_turn=True), np.zeros(block.games, np.int64)
    for sweep in turns.sweeps():
        if abandon and abandon.is_set():
            raise Abandoned
        for player, rows in sweep:
            with lineup.entrants[player].turn:
                chosen[rows] = seating.ask(player, tables, rows, rng)
        rows, actions = turns.rows, chosen[turns.rows]
        for row in rows[rows < len(kept)] if kept else ():
            kept[row].append(int(chosen[row]))
        if watcher:
            watcher.before(tables.states, rows, actions)
        tables.play(rows, actions)
        if watcher:
            watcher.after(tables.states)

    results: Any = tables.results(everyone)
    scores, ranks, shares = (each[:, :size].reshape(-1, size, size) for each in results[:3])
    style = watcher.sums() if watcher else []
    return Outcome(scores, ranks, shares, openers, int(tables.truncated.sum()), style, kept)
