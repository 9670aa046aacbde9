"""A small network that says, from all secrets, what share of the win a seat can expect."""

from functools import cache
from typing import NamedTuple

import numpy as np

from bidzoo.engine import clear, new_scratch
from bidzoo.kit import FULL, SEATS, Game, Record, kernel, rule, steps_to
from bidzoo.kit.arrays import Floats, Ints, Kernel, Records
from bidzoo_training.portable import Layers

# So few stay in the processor's cache from one layer to the next.
_GAMES_AT_ONCE = 1024


class Prospects(NamedTuple):
    values: Floats
    """The expected share of the win."""
    swings: Floats
    """The standard deviation of its change in the next stretch of play."""


class Appraiser:
    """Appraises unfinished games by these `layers`, from their features in that `encoding`.

    A master's values will not do: luck falls in the middle of rounds too, and in any game.
    """

    def __init__(self, game: Game, encoding: int, layers: Layers) -> None:
        self.game, self.encoding, self.layers = game, encoding, layers

    def __call__(self, states: Records, seats: Ints) -> Prospects:
        """Appraises each of `seats[game]`."""
        found = np.empty((2, *seats.shape), np.float32)
        for first in range(0, len(states), _GAMES_AT_ONCE):
            part = slice(first, first + _GAMES_AT_ONCE)
            rows = inputs(self.game, self.encoding, states[part], seats[part])
            found[:, part] = np.reshape(self.of_inputs(rows), (2, -1, seats.shape[1]))
        return Prospects(*found)

    def of_inputs(self, rows: Floats) -> Prospects:
        values, variances = 0.5 + 0.5 * np.tanh(self.layers(rows).T / 2)
        return Prospects(values, np.sqrt(variances))


def inputs(game: Game, encoding: int, states: Records, seats: Ints) -> Floats:
    """A row for each of `seats[game]`: its features in that `encoding`, and who is to move.

    Encoding 0 is the raw observation.
    """
    read, width = _reader(game, encoding)
    rows = np.zeros((seats.size, width), np.float32)
    read(states, np.ascontiguousarray(seats, np.int64), *new_scratch(game, 1), rows)
    return rows


@rule
def _no_features(_sight: Record, _out: Floats, _level: int) -> None:
    pass


@cache
def _reader(game: Game, version: int) -> tuple[Kernel, int]:
    encoding = next((each for each in game.encodings if each.version == version), None)
    observe, features = game.rules.observe, encoding.features if encoding else _no_features
    scales, num_cells = game.fields.scales, game.fields.sizes["full"]
    width, raw = (encoding.sizes["full"], 0) if encoding else (num_cells, num_cells)

    def read_games(games: Records, seats: Ints, sights: Records, cells: Ints, rows: Floats) -> None:
        for index in range(seats.size):
            seat = seats[index // seats.shape[1], index % seats.shape[1]]
            game, row = games[index // seats.shape[1]], rows[index]
            clear(cells[0], num_cells)
            observe(game, seat, sights[0], FULL)
            features(sights[0], row, FULL)
            for column in range(raw):
                row[column] = cells[0, column] / scales[column]
            row[width + steps_to(seat, game.mover, game.num_players)] = 1

    return kernel(read_games), width + SEATS
