"""Networks that judge each seat's chance of winning, between rounds of secret choices."""

import copy
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from bidzoo.engine import NOBODY, Tables
from bidzoo.kit import RECALL, Appraisal, Game, Record, kernel, rule

WIDTH = 96


class Described(NamedTuple):
    """Positions with one player count, as the networks read them."""

    features: NDArray[np.float32]
    """The shared features, and then each seat's, from the best forecast down."""
    places: NDArray[np.int64]
    """`[position, seat]` is where that seat comes in this order."""
    stages: NDArray[np.int64]


class Values:
    """A small network for each player count and stage of the game.

    A position may name a lone seat, which plays otherwise than the rest, as a best response does.
    """

    def __init__(self, game: Game) -> None:
        self.game, self.appraisal = game, game.appraisal or _plain_appraisal(game)
        self.networks: dict[tuple[int, int], nn.Sequential] = {}
        """By player count and stage."""

    def chances(self, tables: Tables, rows: Any, lone: Any = NOBODY) -> NDArray[np.float32]:
        """`[row, seat]`: the chance of winning, in games that all have one player count."""
        n, over = int(tables.states["num_players"][rows[0]]), tables.over[rows]
        if over.any():
            chances = tables.results(rows).win_shares[:, :n].astype(np.float32)
            if not over.all():
                lone = np.broadcast_to(lone, len(rows))
                chances[~over] = self.chances(tables, rows[~over], lone[~over])
            return chances
        features, places, stages = self.describe(tables, rows, lone)
        ordered = np.empty(places.shape, np.float32)
        with torch.inference_mode():
            for stage in range(stages.min(), stages.max() + 1):
                own = slice(None) if stages.min() == stages.max() else stages == stage
                logits = self._nearest(n, stage)(torch.from_numpy(features[own]))
                ordered[own] = logits.T.softmax(0).T.numpy()
        return np.take_along_axis(ordered, places, axis=1)

    def judge(self, tables: Tables, rows: Any, is_lone: Any) -> NDArray[np.float32]:
        """`chances` for a trainer's games, of any player counts. One marked seat is a lone seat."""
        counts, chances = tables.states["num_players"][rows], np.zeros(is_lone.shape, np.float32)
        lone = np.where(is_lone.sum(axis=1) == 1, is_lone.argmax(axis=1), NOBODY)
        for n in np.unique(counts):
            chances[counts == n, :n] = self.chances(tables, rows[counts == n], lone[counts == n])
        return chances

    def describe(self, tables: Tables, rows: Any, lone: Any) -> Described:
        n, appraisal = int(tables.states["num_players"][rows[0]]), self.appraisal
        described = Described(
            np.empty((len(rows), self._inputs(n)), np.float32),
            np.empty((len(rows), n), np.int64),
            np.empty(len(rows), np.int64),
        )
        shared, seats = np.zeros(1, appraisal.shared), np.zeros(n, appraisal.each_seat)
        cells = shared.view(np.float32), seats.view(np.float32).reshape(n, -1)
        lone = np.full(len(rows), lone, np.int64)
        _describer(appraisal)(tables.states, rows, lone, shared, seats, *cells, *described)
        return described

    def network(self, n: int, stage: int) -> nn.Sequential:
        """The network to train for this stage. A new one starts from the nearest stage's."""
        if (n, stage) not in self.networks:
            self.networks[n, stage] = copy.deepcopy(self._nearest(n, stage))
        return self.networks[n, stage]

    def copy(self) -> "Values":
        twin = Values(self.game)
        twin.networks = copy.deepcopy(self.networks)
        return twin

    def state(self) -> dict[str, Tensor]:
        return {
            f"{n}.{stage}.{name}": tensor
            for (n, stage), network in self.networks.items()
            for name, tensor in network.state_dict().items()
        }

    def restore(self, tensors: dict[str, Tensor]) -> None:
        states: dict[tuple[int, int], dict[str, Tensor]] = {}
        for key, tensor in tensors.items():
            n, stage, name = key.split(".", 2)
            states.setdefault((int(n), int(stage)), {})[name] = tensor
        for which, state in states.items():
            self.network(*which).load_state_dict(state)

    def _nearest(self, n: int, stage: int) -> nn.Sequential:
        known = [other for count, other in self.networks if count == n]
        if not known:
            return self._untrained(n)
        return self.networks[n, min(known, key=lambda other: (abs(other - stage), other))]

    @torch.no_grad()
    def _untrained(self, n: int) -> nn.Sequential:
        """It gives all seats the same chance."""
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(n)
            first, last = nn.Linear(self._inputs(n), WIDTH), nn.Linear(WIDTH, n)
            middle = nn.Linear(WIDTH, WIDTH)
        last.weight.zero_(), last.bias.zero_()
        first.weight[:, -n:] = 0  # So that a lone seat changes nothing until one is trained on.
        return nn.Sequential(first, nn.ReLU(inplace=True), middle, nn.ReLU(inplace=True), last)

    def _inputs(self, n: int) -> int:
        return (self.appraisal.shared.itemsize + n * self.appraisal.each_seat.itemsize) // 4 + n


@cache
def _describer(appraisal: Appraisal) -> Any:
    write = appraisal.write
    common, own = appraisal.shared.itemsize // 4, appraisal.each_seat.itemsize // 4

    def describe(
        states: Any, rows: Any, lone: Any, shared: Any, seats: Any, shared_cells: Any,
        seat_cells: Any, features: Any, places: Any, stages: Any,
    ) -> None:  # fmt: skip
        n = len(seats)
        for index, row in enumerate(rows):
            for column in range(common):
                shared_cells[column] = 0
            for seat in range(n):
                for column in range(own):
                    seat_cells[seat, column] = 0
            stages[index] = write(states[row], shared[0], seats)
            out = features[index]
            for column in range(common):
                out[column] = shared_cells[column]
            for seat in range(n):
                place, forecast = 0, seat_cells[seat, 0]
                for other in range(n):
                    level = (seat_cells[other, 0] == forecast) & (other < seat)
                    place += (seat_cells[other, 0] > forecast) | level
                places[index, seat], part = place, out[common + place * own :]
                for column in range(own):
                    part[column] = seat_cells[seat, column]
                out[common + n * own + place] = seat == lone[index]

    return kernel(describe)


@cache
def _plain_appraisal(game: Game) -> Appraisal:
    """Each seat's score and recall observation, with all the game as one stage."""
    observe, score, scales = game.rules.observe, game.rules.score, game.fields.scales
    width, sight = game.fields.sizes["recall"], game.fields.dtype
    # Rules cannot allocate, so the sight lies over the seat's own floats until it is scaled.
    floats = max(width, -(-sight.itemsize // 4))
    each_seat = np.dtype({
        "names": ["score", "seen", "sight", "cells"],
        "formats": [np.float32, (np.float32, floats), sight, (np.int16, width)],
        "offsets": [0, 4, 4, 4],
    })  # fmt: skip

    @rule
    def write(state: Record, _shared: Record, seats: Any) -> int:
        for seat in range(len(seats)):
            own = seats[seat]
            own.score = score(state, seat) / 16
            observe(state, seat, own.sight, RECALL)
            for column in range(width - 1, -1, -1):
                own.seen[column] = own.cells[column] / scales[column]
        return 0

    return Appraisal(0, np.dtype([("nothing", np.float32)]), each_seat, write)
