"""A small network that says, from all secrets, what share of the win a seat can expect."""

from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bidzoo.engine import clear, new_scratch
from bidzoo.kit import FULL, SEATS, Game, Record, kernel, rule, steps_to

# So few stay in the processor's cache from one layer to the next.
_GAMES_AT_ONCE = 1024


class Appraisal(NamedTuple):
    values: NDArray[np.float32]
    """The expected share of the win."""
    swings: NDArray[np.float32]
    """The standard deviation of its change in the next stretch of play."""


class Appraiser:
    """Appraises unfinished games with NumPy alone. `tensors` are a `Sequential`'s, as arrays."""

    def __init__(self, game: Game, encoding: int, tensors: Mapping[str, Any]) -> None:
        self.game, self.encoding, self.tensors = game, encoding, dict(tensors)
        numbers = sorted({int(name.partition(".")[0]) for name in tensors})
        self._layers = [
            (np.ascontiguousarray(tensors[f"{number}.weight"].T), tensors[f"{number}.bias"])
            for number in numbers
        ]

    def __call__(self, states: NDArray[np.void], seats: NDArray[np.int64]) -> Appraisal:
        """Appraises each of `seats[game]`."""
        values, swings = np.empty((2, *seats.shape), np.float32)
        for first in range(0, len(states), _GAMES_AT_ONCE):
            part = slice(first, first + _GAMES_AT_ONCE)
            rows = inputs(self.game, self.encoding, states[part], seats[part])
            values[part], swings[part] = (
                each.reshape(-1, seats.shape[1]) for each in self.of_inputs(rows)
            )
        return Appraisal(values, swings)

    def of_inputs(self, rows: NDArray[np.float32]) -> Appraisal:
        *hidden, (last_weight, last_bias) = self._layers
        for weight, bias in hidden:
            rows = rows @ weight
            _add_and_rectify(rows, bias)
        values, variances = 0.5 + 0.5 * np.tanh((rows @ last_weight + last_bias).T / 2)
        return Appraisal(values, np.sqrt(variances))


def inputs(game: Game, encoding: int, states: Any, seats: Any) -> NDArray[np.float32]:
    """A row for each of `seats[game]`: its features in that `encoding`, and who is to move.

    Encoding 0 is the raw observation.
    """
    read, width = _reader(game, encoding)
    rows = np.zeros((seats.size, width), np.float32)
    read(states, np.ascontiguousarray(seats, np.int64), *new_scratch(game, 1), rows)
    return rows


@kernel
def _add_and_rectify(rows: Any, bias: Any) -> None:
    for row in rows:
        for column in range(len(bias)):
            row[column] = max(row[column] + bias[column], np.float32(0))


@rule
def _no_features(_sight: Record, _out: Any, _level: int) -> None:
    pass


@cache
def _reader(game: Game, version: int) -> tuple[Any, int]:
    encoding = next((each for each in game.encodings if each.version == version), None)
    observe, features = game.rules.observe, encoding.features if encoding else _no_features
    scales, num_cells = game.fields.scales, game.fields.sizes["full"]
    width, raw = (encoding.sizes["full"], 0) if encoding else (num_cells, num_cells)

    def read_games(games: Any, seats: Any, sights: Any, cells: Any, rows: Any) -> None:
        for index, seat in enumerate(seats.flat):
            game, row = games[index // seats.shape[1]], rows[index]
            clear(cells[0], num_cells)
            observe(game, seat, sights[0], FULL)
            features(sights[0], row, FULL)
            for column in range(raw):
                row[column] = cells[0, column] / scales[column]
            row[width + steps_to(seat, game.mover, game.num_players)] = 1

    return kernel(read_games), width + SEATS
