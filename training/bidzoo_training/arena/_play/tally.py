"""All that the arena keeps of the games played. Its size does not grow with their number."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from bidzoo_training.arena._play.blocks import Block, Outcome
from bidzoo_training.arena._play.style import Sums
from bidzoo_training.arena._statistics.samples import Sample
from bidzoo_training.arena._statistics.standings import Samples, added

GROUPS = 256
"""Deals are pooled in this many groups, by their number, for the bootstrap to draw from."""


def place_shares(ranks: Any) -> NDArray[np.float64]:
    """Adds an axis for the places. Seats that are level split the places that they cover."""
    level = (ranks[..., None] == ranks[..., None, :]).sum(axis=-1)[..., None]
    behind = np.arange(ranks.shape[-1]) - (ranks[..., None] - 1)
    return ((behind >= 0) & (behind < level)) / level


@dataclass(frozen=True)
class Tally:
    """The results of one lineup. Adding makes a new one, so Ctrl-C cannot leave it half done."""

    samples: tuple[Samples, ...]
    """For each of the lineup's entrants."""
    grouped_places: NDArray[np.float64]
    """For each group of deals, the games in which the first entrant took each place."""
    truncated: int
    style: tuple[Sums, ...]

    @classmethod
    def of(cls, block: Block, outcome: Outcome) -> Self:
        size, deals = len(block.lineup.seats), len(block.deals)
        places = place_shares(outcome.ranks)
        margins = (size * outcome.scores - outcome.scores.sum(axis=2, keepdims=True)) / (size - 1)
        turn_order = (outcome.openers[:, None] + np.arange(size)) % size
        samples, grouped = [], np.zeros((GROUPS, size))
        for index in range(len(block.lineup.entrants)):
            own = block.lineup.rotations == index
            own_places = places[:, own].mean(axis=1)
            by_seat = (outcome.win_shares * own).sum(axis=1) / own.sum(axis=0)
            samples.append(
                Samples(
                    tuple(map(Sample.of, own_places.T)),
                    Sample.of((own_places * np.arange(1, size + 1)).sum(axis=1)),
                    Sample.of(margins[:, own].mean(axis=1)),
                    tuple(map(Sample.of, by_seat[np.arange(deals)[:, None], turn_order].T)),
                )
            )
            if index == 0:
                np.add.at(grouped, np.array(block.deals) % GROUPS, own_places * size)
        return cls(tuple(samples), grouped, outcome.truncated, tuple(outcome.style))

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(
            added(self.samples, other.samples),
            self.grouped_places + other.grouped_places,
            self.truncated + other.truncated,
            added(self.style, other.style),
        )
