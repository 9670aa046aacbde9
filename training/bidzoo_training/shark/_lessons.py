"""Teaches the reader from games among the population, as one seat sees them."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from bidzoo.engine import Tables, Turns
from bidzoo.kit import Game
from bidzoo_training.algorithms import Muon
from bidzoo_training.planning import Budget
from bidzoo_training.shark._clues import Clues, choices, clues, sights_of
from bidzoo_training.shark._population import MASTER, Population
from bidzoo_training.shark._reader import Reader

MASTER_SHARE, MIXED_TABLES = 0.2, 0.35
LEARNING_RATE, MUON_RATE = 0.003, 0.012
_GAMES, _LESSON_GAMES = 2048, 64


class Lesson(NamedTuple):
    """Whole games with one player count: a row for each of the watcher's turns, in order."""

    before: NDArray[np.void]
    now: NDArray[np.void]
    starts: NDArray[np.int64]
    """The first row of each row's game."""
    is_master: NDArray[np.bool_]
    """`[row, rival]`."""

    def read(self, reader: Reader) -> tuple[Tensor, Clues]:
        """The evidence at each turn, and the clues that led to it."""
        found = clues(reader.game, self.before, self.now, self.is_master.shape[1])
        added = reader.weigh(found)
        totals = added.flatten(1).T.contiguous().cumsum(1).T.reshape(added.shape)
        return totals - (totals - added).index_select(0, torch.from_numpy(self.starts)), found


def lessons(
    game: Game, population: Population, options: Any, games: int, rng: np.random.Generator
) -> list[Lesson]:
    """Plays that many games. Seat 0 stands in for the shark, and most tables share one style."""
    n, tables = options.num_players, Tables(game, games)
    tables.start(np.arange(games), options, rng.bit_generator.random_raw(games))
    who = population.drawn(games * n, MASTER_SHARE)
    who = who.reshape(games, n, *who.shape[1:])
    is_uniform = rng.random(games) >= MIXED_TABLES
    who[is_uniform, 2:] = who[is_uniform, 1:2]
    who[rng.random(games) < 0.5, 0, 0, 0] = MASTER
    watched = []
    for _, rows in Turns(tables, np.zeros((games, n)), every_turn=True):
        seats, (seen, masks) = tables.movers[rows], tables.observe(rows, "recall")
        watched.append((rows[seats == 0], _raw(sights_of(game, seen[seats == 0]))))
        tables.play(rows, population.act_with_memory(seen, masks, who[rows, seats], rng)[0])
    rows, sights = map(np.concatenate, zip(*watched, strict=True))
    order = rows.argsort(kind="stable")
    rows, now = rows[order], sights[order]
    before, starts = np.roll(now, 1), np.searchsorted(rows, rows)
    before[starts] = np.zeros(1, now.dtype)
    is_master, kind = who[rows, 1:, 0, 0] == MASTER, game.fields.dtype
    edges = np.searchsorted(rows, [*range(0, games, _LESSON_GAMES), games]).tolist()
    return [
        Lesson(before[a:b].view(kind), now[a:b].view(kind), starts[a:b] - a, is_master[a:b])
        for a, b in pairwise(edges)
    ]


def teach(
    reader: Reader, population: Population, options: Sequence[Any], budget: Budget,
    rng: np.random.Generator,
) -> Iterator[dict[str, float]]:  # fmt: skip
    """Trains on fresh games until the budget is spent, and yields the mean losses now and then."""
    matrices = [weight for weight in reader.parameters() if weight.dim() == 2 and len(weight) > 1]
    others = [weight for weight in reader.parameters() if not any(weight is m for m in matrices)]
    optimisers = torch.optim.Adam(others, LEARNING_RATE, fused=True), Muon(matrices, MUON_RATE)
    by_count = [
        [o for o in options if o.num_players == n] for n in {o.num_players for o in options}
    ]
    for _ in budget.until(1):
        drawn = [alike[rng.integers(len(alike))] for alike in by_count]
        fresh = [each for o in drawn for each in lessons(reader.game, population, o, _GAMES, rng)]
        losses = []
        for index in rng.permutation(len(fresh)):
            picks, masters = _losses(reader, fresh[index])
            reader.zero_grad()
            (picks + masters).backward()
            for optimiser in optimisers:
                optimiser.param_groups[0]["lr"] = optimiser.defaults["lr"] * (1.01 - budget.spent)
                optimiser.step()
            losses.append((picks.item(), masters.item()))
            budget.steps += fresh[index].is_master.size
        yield dict(zip(("pick_loss", "master_loss"), np.mean(losses, axis=0).tolist(), strict=True))


def _losses(reader: Reader, lesson: Lesson) -> tuple[Tensor, Tensor]:
    evidence, found = lesson.read(reader)
    labels = torch.from_numpy(lesson.is_master).float()
    masters = nn.functional.binary_cross_entropy_with_logits(reader.master_odds(evidence), labels)
    # A pick is revealed one turn after it must be foreseen.
    turns, among = np.unique(found.picks.turns - 1, return_inverse=True)
    offered = choices(reader.game, lesson.now[turns], labels.shape[1])
    log_chances = reader.log_chances(evidence.index_select(0, torch.from_numpy(turns)), offered)
    return -log_chances[among, found.picks.rivals, found.picks.actions].mean(), masters


def _raw(records: NDArray[np.void]) -> NDArray[np.void]:
    """As bytes, since NumPy copies records field by field."""
    return records.view((np.void, records.itemsize))
