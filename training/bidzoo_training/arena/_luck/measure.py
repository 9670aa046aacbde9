"""Luck: what each stretch of play was worth, less what it could be expected to be worth.

The expectation is a mean over twins: copies of the game before the stretch, with other keys and,
for the policies that tell their chances, other choices. The real stretch and each twin are drawn
alike. So luck has a mean of zero however the games are appraised, and taking it from the results
leaves them unbiased. A better appraiser only takes more of their noise with it.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bidzoo.engine import Tables
from bidzoo.kit import Game, kernel
from bidzoo_training.arena._luck.appraiser import Appraisal
from bidzoo_training.arena._luck.chances import Chances
from bidzoo_training.arena._luck.stretches import holding, play_stretch, replay

Appraise = Callable[[NDArray[np.void], NDArray[np.int64]], Appraisal]

TWINS_PER_SWING = 300
"""Twins go where most is at stake: a stretch that swings a value by 0.1 gets about 30."""

_OTHER_STARTS = 16
_GAMES_AT_ONCE = 512
# With these steps, the seats' choices spread evenly over the twins, and over each other's.
_STEPS = np.sqrt([2, 3, 5, 7, 11, 13, 17])


def measure_luck(
    tables: Tables, options: Any, moves: Any, seats: Any, appraise: Appraise,
    rng: np.random.Generator, chances: Chances | None = None, effort: float = TWINS_PER_SWING,
) -> NDArray[np.float64]:  # fmt: skip
    """The luck of each of `seats[game]`, in shares of the win. It plays `moves` in `tables`."""
    game = tables.game
    others = Tables(game, len(seats) * _OTHER_STARTS)
    keys = rng.bit_generator.random_raw(len(others.states))
    others.start(np.arange(len(keys)), options, keys)
    usual = _appraised(game, appraise, others.states, seats.repeat(_OTHER_STARTS, axis=0)).values
    values, swings = _appraised(game, appraise, tables.states, seats)
    luck = values - usual.reshape(len(seats), _OTHER_STARTS, -1).mean(axis=1, dtype=np.float64)

    for rows, before, picks, odds in replay(tables, moves, chances):
        counts = 2 + (effort * swings[rows].mean(axis=1)).astype(np.int64)
        values, swings[rows] = _appraised(game, appraise, tables.states.take(rows), seats[rows])
        luck[rows] += values
        for first in range(0, len(rows), _GAMES_AT_ONCE):
            part = slice(first, first + _GAMES_AT_ONCE)
            twins, owners, weights = _twins(
                game, before[part], picks[part], odds[part], counts[part], rng
            )
            worth = _appraised(game, appraise, twins, seats[rows[part][owners]]).values
            firsts = np.flatnonzero(np.diff(owners, prepend=-1))
            luck[rows[part]] -= np.add.reduceat(worth * weights[:, None], firsts)
    return luck


def _appraised(game: Game, appraise: Appraise, states: Any, seats: Any) -> Appraisal:
    """A column for each of a game's `seats`. A finished game is worth its true share."""
    values, swings = appraise(states, seats)
    tables = holding(game, states)
    over = np.flatnonzero(tables.over)
    values[over] = np.take_along_axis(tables.results(over).win_shares, seats[over], axis=1)
    return Appraisal(values, swings)


def _twins(
    game: Game, before: Any, picks: Any, odds: Any, counts: Any, rng: np.random.Generator
) -> tuple[Any, Any, Any]:
    """Plays `counts` twins of each game. Gives the distinct ones, their games and their weights."""
    owners = np.arange(len(before)).repeat(counts)
    twins, chosen = before.take(owners), picks.take(owners, axis=0)
    twins["key"], twins["scripted"] = rng.bit_generator.random_raw(len(twins)), 0
    differs = np.diff(owners, prepend=-1) != 0
    _choose(odds, counts, rng.random(picks.shape), chosen, differs)
    play_stretch(game, twins, chosen)
    kept = np.flatnonzero(differs | (twins["logged"] != 0))
    return twins.take(kept), owners[kept], np.diff(kept, append=len(twins)) / counts[owners[kept]]


@kernel
def _choose(odds: Any, counts: Any, shifts: Any, picks: Any, differs: Any) -> None:
    """Draws the twins' picks anew where there are odds, and marks those unlike the twin before.

    One seat's come in order, so that twins which choose alike are neighbours.
    """
    first = 0
    for row, count in enumerate(counts):
        in_order = True
        for seat, chances in enumerate(odds[row]):
            low, high = len(chances), -1
            for action, chance in enumerate(chances):
                if chance > 0:
                    low, high = min(low, action), action
            if low >= high:
                continue
            shift = shifts[row, seat]
            for number in range(count):
                left = (shift + number) / count if in_order else (shift + number * _STEPS[seat]) % 1
                action, twin = low, first + number
                while action < high and left >= chances[action]:
                    left, action = left - chances[action], action + 1
                picks[twin, seat] = action
                differs[twin] |= action != picks[twin - 1, seat]
            in_order = False
        first += count
