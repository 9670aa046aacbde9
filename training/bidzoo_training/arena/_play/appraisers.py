"""Where an appraiser comes from: a shipped file, or games that are played to fit it."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import count, pairwise
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import safe_open
from safetensors.numpy import save

from bidzoo.extras import needs_extra
from bidzoo.files import PathLike, write_atomically
from bidzoo.kit import Game
from bidzoo_training.arena._luck.appraiser import Appraiser, inputs
from bidzoo_training.arena._luck.stretches import replay
from bidzoo_training.arena._play.blocks import Block, Lineup, play_block, start_block
from bidzoo_training.arena._play.entrants import enter
from bidzoo_training.arena._play.threads import one_torch_thread
from bidzoo_training.bundled import checkpoints

FORMAT_VERSION = 1

# Deals that no contest reaches, so that an appraiser has never seen the games that it judges.
_FIRST_DEAL = 1 << 40
_QUICK_SAMPLES = 400_000
_MINIBATCH = 1024
_LEAST_TRACE_DECAY = 0.6
_DEALS_A_ROUND = 64
_WIDTHS = (96, 32)


@lru_cache(maxsize=32)
def appraiser_for(game: Game, options: Any) -> Appraiser:
    """The game's shipped appraiser, or else one fitted to its scripted players in some seconds."""
    path = checkpoints(f"{game.name}/luck").get("appraiser")
    if path and (shipped := _load(path, game)):
        return shipped
    entrants = enter(game, [style.name for style in game.styles] + ["random"])
    orders = [entrants * options.num_players, *([each] * options.num_players for each in entrants)]
    lineups = [Lineup(tuple(seats[: options.num_players]), options) for seats in orders]
    return fit_appraiser(game, lineups, _QUICK_SAMPLES)


def save_appraiser(appraiser: Appraiser, path: PathLike) -> None:
    write_atomically(path, save(appraiser.tensors, _metadata(appraiser.game, appraiser.encoding)))


def _load(path: Path, game: Game) -> Appraiser | None:
    with safe_open(path, "numpy") as file:
        for encoding in game.encodings:
            if file.metadata() == _metadata(game, encoding.version):
                names = file.keys()
                return Appraiser(
                    game, encoding.version, {name: file.get_tensor(name) for name in names}
                )
    return None


def _metadata(game: Game, encoding: int) -> dict[str, str]:
    versions = {
        "format_version": FORMAT_VERSION,
        "game_version": game.version,
        "encoding": encoding,
    }
    return {name: str(version) for name, version in versions.items()}


def fit_appraiser(game: Game, lineups: Sequence[Lineup], samples: int) -> Appraiser:
    """Learns by TD(λ) from about that many `samples`, in rounds of new games of each lineup."""
    with needs_extra("train", f"Measuring luck in {game.title}"):
        import torch

        from bidzoo_training.algorithms import Muon

    encoding = game.encodings[-1].version if game.encodings else 0
    size = inputs(game, encoding, np.zeros(0, game.rules.state), np.zeros((0, 1))).shape[1]
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        first, second, last = (torch.nn.Linear(*pair) for pair in pairwise((size, *_WIDTHS, 2)))
    network = torch.nn.Sequential(first, torch.nn.ReLU(), second, torch.nn.ReLU(), last)
    rates = {
        Muon([first.weight, second.weight], 0): 0.016,
        torch.optim.Adam([first.bias, second.bias, *last.parameters()]): 0.004,
    }

    def snapshot() -> Appraiser:
        tensors = {name: each.numpy().copy() for name, each in network.state_dict().items()}
        return Appraiser(game, encoding, tensors)

    rng, seen, starts = np.random.default_rng(0), 0, count(_FIRST_DEAL, _DEALS_A_ROUND)
    with one_torch_thread(), torch.enable_grad():
        while seen < samples:
            # At first the network knows nothing, so it learns from the results alone.
            appraiser, decay = snapshot(), max(1 - seen / samples, _LEAST_TRACE_DECAY)
            blocks = (
                Block(each, range(s, s + _DEALS_A_ROUND))
                for each, s in zip(lineups, starts, strict=False)
            )
            lessons = [each for block in blocks for each in _lessons(appraiser, block, decay)]
            rows, targets = (
                torch.from_numpy(np.vstack(each)) for each in zip(*lessons, strict=True)
            )
            for batch in torch.from_numpy(rng.permutation(len(rows))).split(_MINIBATCH):
                network.zero_grad()
                logits = network(rows[batch])
                torch.nn.functional.binary_cross_entropy_with_logits(
                    logits, targets[batch]
                ).backward()
                for optimiser, rate in rates.items():
                    optimiser.param_groups[0]["lr"] = rate * max(1 - seen / samples, 0)
                    optimiser.step()
                seen += len(batch)
    return snapshot()


def _lessons(appraiser: Appraiser, block: Block, decay: float) -> list[tuple[Any, Any]]:
    """Plays a block. For each stretch: every seat's inputs, and its value and swing to learn."""
    game, size = appraiser.game, len(block.lineup.seats)
    outcome = play_block(game, block, seed=0)
    stretches = list(replay(start_block(game, block, seed=0), outcome.moves))
    returns = outcome.win_shares.reshape(-1, size).astype(np.float32)
    later, lessons = returns.copy(), []
    for games, before, *_ in reversed(stretches):
        rows = inputs(game, appraiser.encoding, before, np.tile(np.arange(size), (len(games), 1)))
        values = appraiser.of_inputs(rows).values.reshape(-1, size)
        values /= values.sum(axis=1, keepdims=True)
        targets = np.stack([returns[games], (later[games] - values) ** 2], axis=-1)
        lessons.append((rows, targets.reshape(-1, 2)))
        returns[games] = decay * returns[games] + (1 - decay) * values
        later[games] = values
    return lessons
