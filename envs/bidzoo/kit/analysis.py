"""How a game tells the arena what to measure of the way that a policy plays."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

__all__ = ["Analysis", "Measure", "Moves", "Readings"]


class Moves(NamedTuple):
    """A batch of moves from many games: each game's record before and after, and the action."""

    before: NDArray[np.void]
    """The record of each move's game before it."""
    actions: NDArray[np.int64]
    """The action of each move."""
    after: NDArray[np.void]
    """The record after it."""
    notes: NDArray[np.int64]
    """What `Analysis.note` kept for each move's game."""

    @property
    def movers(self) -> NDArray[np.int8]:
        """The seat that made each move."""
        return self.before["mover"]

    def every_seat(self, chosen: Any) -> tuple[Any, Any]:
        """Rows and seats for a reading about each player, at the moves where `chosen` is true."""
        rows = np.flatnonzero(chosen)
        counts = self.before["num_players"][rows]
        which, seats = np.nonzero(np.arange(counts.max(initial=0)) < counts[:, None])
        return rows[which], seats


class Readings(NamedTuple):
    """What one measure found in a batch of moves, as arrays of one length."""

    rows: Any
    """The move at which each reading was taken."""
    seats: Any
    """The seat that it is about."""
    values: Any
    """What was read."""
    by: Any = 0
    """Where it lies on the measure's axis, as a whole number."""


@dataclass(frozen=True)
class Measure:
    """Something to average for each policy: over all, and along an axis if it has one."""

    name: str
    """Its key in a report's JSON."""
    title: str
    """Its label in tables and charts."""
    read: Callable[[Moves], Readings]
    """`read(moves)` takes the readings from a batch of moves."""
    axis: str | None = None
    """What `Readings.by` counts, in words."""
    span: range = range(1)
    """The values that `Readings.by` can take."""
    is_share: bool = False
    """Whether the values are 0 or 1, so that their mean reads as a percentage."""


@dataclass(frozen=True)
class Analysis:
    """A game's measures. Those with one title are the same quantity along different axes."""

    measures: tuple[Measure, ...]
    """What the arena measures."""
    note: Callable[[NDArray[np.void], NDArray[np.int64]], Any] | None = None
    """Keeps a whole number for each game, for what its record forgets.

    `note(records, notes)` is called before every move, and returns the new notes. They start at 0.
    """
