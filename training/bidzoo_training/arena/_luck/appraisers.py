"""A small network that says, from all secrets, what share of the win a seat can expect.

A master's values will not do: luck falls in the middle of rounds too, and in any game.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import count
from pathlib import Path

import numpy as np
from safetensors import safe_open
from safetensors.numpy import load_file

from bidzoo.engine import clear, feature_writer, new_scratch
from bidzoo.errors import needs_extra
from bidzoo.kit import FULL, SEATS, Game, kernel, steps_to
from bidzoo.kit.arrays import Floats, Ints, Kernel, Options, Records
from bidzoo_training.arena._luck.stretches import replay
from bidzoo_training.arena._play import (
    Block,
    Lineup,
    enter,
    one_torch_thread,
    play_block,
    start_block,
)
from bidzoo_training.players.bundled import checkpoints
from bidzoo_training.portable import Layers

FORMAT_VERSION = 1

# So few stay in the processor's cache from one layer to the next.
_GAMES_AT_ONCE = 1024
# Deals that no contest reaches, so that an appraiser has never seen the games that it judges.
_FIRST_DEAL = 1 << 40
_QUICK_SAMPLES = 400_000
_MINIBATCH = 1024
_LEAST_TRACE_DECAY = 0.6
_DEALS_AN_ITERATION = 64
_WIDTHS = (96, 32)
_RATE = 2


@dataclass(frozen=True)
class Appraiser:
    game: Game
    encoding: int
    """The version of the game's features that it reads, or 0 for the raw observation."""
    layers: Layers

    def __call__(self, states: Records, seats: Ints) -> tuple[Floats, Floats]:
        """For each of `seats[game]`: its value, and the standard deviation of its next change."""
        found = np.empty((2, *seats.shape), np.float32)
        for first in range(0, len(states), _GAMES_AT_ONCE):
            part = slice(first, first + _GAMES_AT_ONCE)
            rows = self.inputs(states[part], seats[part])
            found[:, part] = np.reshape(self.of_inputs(rows), (2, -1, seats.shape[1]))
        return found[0], found[1]

    def inputs(self, states: Records, seats: Ints) -> Floats:
        """A row for each of `seats[game]`: its features, and who is to move."""
        read, width = _reader(self.game, self.encoding)
        rows = np.zeros((seats.size, width), np.float32)
        read(states, np.ascontiguousarray(seats, np.int64), *new_scratch(self.game, 1), rows)
        return rows

    def of_inputs(self, rows: Floats) -> tuple[Floats, Floats]:
        values, variances = 0.5 + 0.5 * np.tanh(self.layers(rows).T / 2)
        return values, np.sqrt(variances)


@cache
def _reader(game: Game, version: int) -> tuple[Kernel, int]:
    encoding = next((each for each in game.encodings if each.version == version), None)
    observe = game.rules.observe
    write = feature_writer(game, encoding)
    num_cells = game.fields.sizes["full"]
    width = (encoding or game.fields).sizes["full"]

    def read_games(games: Records, seats: Ints, sights: Records, cells: Ints, rows: Floats) -> None:
        for index in range(seats.size):
            seat = seats[index // seats.shape[1], index % seats.shape[1]]
            game = games[index // seats.shape[1]]
            row = rows[index]
            clear(cells[0], num_cells)
            observe(game, seat, sights[0], FULL)
            write(sights[0], cells[0], row, FULL)
            row[width + steps_to(seat, game.mover, game.num_players)] = 1

    return kernel(read_games), width + SEATS


@lru_cache(maxsize=32)
def appraiser_for(game: Game, options: Options) -> Appraiser:
    """The game's shipped appraiser, or else one fitted to its scripted players in some seconds."""
    path = checkpoints(f"{game.name}/luck").get("appraiser")
    if path and (shipped := _load(path, game)):
        return shipped
    entrants = enter(game, [style.name for style in game.styles] + ["random"])
    orders = [entrants * options.num_players, *([each] * options.num_players for each in entrants)]
    lineups = [Lineup(tuple(seats[: options.num_players]), options) for seats in orders]
    return fit_appraiser(game, lineups, _QUICK_SAMPLES)


def _load(path: Path, game: Game) -> Appraiser | None:
    with safe_open(path, "numpy") as file:
        for encoding in game.encodings:
            if file.metadata() == file_metadata(game, encoding.version):
                return Appraiser(game, encoding.version, Layers(load_file(path)))
    return None


def file_metadata(game: Game, encoding: int) -> dict[str, str]:
    return {
        "format_version": str(FORMAT_VERSION),
        "game_version": str(game.version),
        "encoding": str(encoding),
    }


def fit_appraiser(game: Game, lineups: Sequence[Lineup], samples: int) -> Appraiser:
    """Learns by TD(λ) from about that many `samples`. Each iteration plays new games."""
    with needs_extra("train", f"Measuring luck in {game.title}"):
        import torch

        from bidzoo_training.algorithms import Fitter

    encoding = game.encodings[-1].version if game.encodings else 0
    _, width = _reader(game, encoding)
    rng = np.random.default_rng(0)
    appraiser = Appraiser(game, encoding, Layers.drawn((width, *_WIDTHS, 2), rng))
    fitter = Fitter(appraiser.layers.module, _RATE)
    loss = torch.nn.BCEWithLogitsLoss()
    starts = count(_FIRST_DEAL, _DEALS_AN_ITERATION)
    seen = 0
    with one_torch_thread(), torch.enable_grad():
        while seen < samples:
            # At first the network knows nothing, so it learns from the results alone.
            decay = max(1 - seen / samples, _LEAST_TRACE_DECAY)
            examples = []
            for lineup, first in zip(lineups, starts, strict=False):
                block = Block(lineup, range(first, first + _DEALS_AN_ITERATION))
                examples += _examples(appraiser, block, decay)
            rows, targets = map(torch.from_numpy, map(np.vstack, zip(*examples, strict=True)))
            for batch in torch.from_numpy(rng.permutation(len(rows))).split(_MINIBATCH):
                fitter.fit(
                    [loss(fitter.module(rows[batch]), targets[batch])], min(seen / samples, 1)
                )
                seen += len(batch)
    return appraiser


def _examples(appraiser: Appraiser, block: Block, decay: float) -> list[tuple[Floats, Floats]]:
    """Plays a block. For each stretch: every seat's inputs, and its value and swing to learn."""
    size = len(block.lineup.seats)
    outcome = play_block(appraiser.game, block, seed=0)
    stretches = list(replay(start_block(appraiser.game, block, seed=0), outcome.moves))
    returns = outcome.win_shares.reshape(-1, size).astype(np.float32)
    later = returns.copy()
    examples = []
    for games, before, *_ in reversed(stretches):
        rows = appraiser.inputs(before, np.tile(np.arange(size), (len(games), 1)))
        values = appraiser.of_inputs(rows)[0].reshape(-1, size)
        values /= values.sum(axis=1, keepdims=True)
        targets = np.stack([returns[games], (later[games] - values) ** 2], axis=-1)
        examples.append((rows, targets.reshape(-1, 2)))
        returns[games] = decay * returns[games] + (1 - decay) * values
        later[games] = values
    return examples
