"""Teaches the reader from games among the crowd, as one seat sees them."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from bidzoo.engine import Tables, Turns
from bidzoo.kit.arrays import Bools, Floats, Ints, Masks, Options, Records
from bidzoo.policies import policy_rng
from bidzoo_training.algorithms import Compute, Fitter
from bidzoo_training.planning import folded
from bidzoo_training.players import Clues, Reader, choices, clues, sights_of
from bidzoo_training.portable import ILLEGAL, Encoder
from bidzoo_training.stages._budget import Budget
from bidzoo_training.stages._crowd import MASTER, Crowd
from bidzoo_training.stages._examples import raw
from bidzoo_training.stages._self_play import Groups, Metrics, Stage

MASTER_SHARE, MIXED_TABLES, RATE = 0.2, 0.35, 1.5
GAMES = 64
"""Those of one gradient step, which have the same options."""
_STEPS_A_GAME = 100


class OpenMoves(NamedTuple):
    """Open moves of opponents, each with the watcher's last turn before it."""

    turns: Ints
    opponents: Ints
    features: Floats
    moves: Masks
    picked: Ints


class Watched(NamedTuple):
    """Whole games with one player count: a row for each of the watcher's turns, in order."""

    before: Records
    now: Records
    starts: Ints
    """The first row of each row's game."""
    is_master: Bools
    """`[row, opponent]`."""
    open_moves: OpenMoves

    def read(self, reader: Reader) -> tuple[Tensor, Clues]:
        """The evidence at each turn, by a trainable reader, and the clues that led to it."""
        found = clues(reader.game, self.before, self.now, self.is_master.shape[1])
        added = reader.weigh(found)
        totals = added.flatten(1).T.contiguous().cumsum(1).T.reshape(added.shape)
        return totals - (totals - added).index_select(0, torch.from_numpy(self.starts)), found


def watch(
    encoder: Encoder, crowd: Crowd, options: Sequence[Options], rng: np.random.Generator
) -> list[Watched]:
    """`GAMES` games with each of these options. Seat 0 stands in for the shark."""
    game, tables = encoder.game, Tables(encoder.game, GAMES * len(options))
    for each, rows in zip(options, np.split(tables.rows, len(options)), strict=True):
        tables.start(rows, each, rng.bit_generator.random_raw(GAMES))
    rng = policy_rng(rng.integers(2**63))  # The other one has dealt.
    who = crowd.drawn(len(tables.states) * game.players[-1], rng, MASTER_SHARE)
    who = who.reshape(len(tables.states), -1, *who.shape[1:])
    is_uniform = rng.random(len(who)) >= MIXED_TABLES
    who[is_uniform, 2:] = who[is_uniform, 1:2]
    who[rng.random(len(who)) < 0.5, 0, 0] = MASTER
    own_turns, opponents_moves, turns = [], [], np.zeros(len(who), np.int64)
    for _, rows in Turns(tables, np.zeros(who.shape[:2]), every_turn=True):
        seats, (seen, masks) = tables.movers[rows], tables.observe(rows, "recall")
        actions = crowd.act_with_memory(seen, masks, who[rows, seats], rng)[0]
        own_turns.append((rows[seats == 0], raw(sights_of(game, seen[seats == 0]))))
        turns[rows[seats == 0]] += 1
        is_open = (seats != 0) & (tables.choosers[rows] == 0) & (masks.sum(axis=1) > 1)
        told = np.flatnonzero(is_open & (turns[rows] > 0))
        alike = folded(tables.copy(rows[told]))  # As a planner will ask about them.
        inputs, moves = encoder.read_movers(alike, alike.rows, True)
        features = inputs[:, : encoder.spec.num_features]
        opponents_moves.append(
            (rows[told], turns[rows[told]] - 1, seats[told] - 1, features, moves, actions[told])
        )
        tables.play(rows, actions)
    rows, sights = map(np.concatenate, zip(*own_turns, strict=True))
    order = rows.argsort(kind="stable")
    rows, now, kind = rows[order], sights[order], game.fields.dtype
    before, starts = np.roll(now, 1), np.searchsorted(rows, rows)
    before[starts] = np.zeros(1, now.dtype)
    games, last_turns, opponents, features, moves, actions = map(
        np.concatenate, zip(*opponents_moves, strict=True)
    )
    matches, found = moves == actions[:, None], []
    for number, each in enumerate(options):
        a, b = np.searchsorted(rows, [number * GAMES, (number + 1) * GAMES])
        own = np.flatnonzero((games // GAMES == number) & matches.any(axis=1))
        turn = np.searchsorted(rows, games[own]) - a + last_turns[own]
        made = OpenMoves(
            turn, opponents[own].astype(np.int64), features[own], moves[own], matches[own].argmax(1)
        )
        is_master = who[rows[a:b], 1 : each.num_players, 0] == MASTER
        found.append(
            Watched(before[a:b].view(kind), now[a:b].view(kind), starts[a:b] - a, is_master, made)
        )
    return found


class Reading(Stage):
    """Each piece watches fresh games, to learn opponents' next moves and who is a master."""

    name = "reading"

    def __init__(
        self,
        reader: Reader,
        crowd: Crowd,
        options: Sequence[Options],
        length: Budget,
        compute: Compute,
        share: float,
    ) -> None:
        self._reader, modules = reader.trainable()
        self._fitter, self._crowd, self._options = Fitter(modules, RATE), crowd, options
        self._length, self._compute, self.share = length, compute, share

    def warm_up(self) -> None:
        self._losses(self._watch(4, np.random.default_rng(0))[0])

    def work(
        self, iteration: int, progress: float, rng: np.random.Generator
    ) -> tuple[int, Metrics]:
        count = 1 + int(self._length.piece().size / (_STEPS_A_GAME * GAMES))
        rngs = rng.spawn(self._length.lanes(self._compute.mappers))
        lanes = self._compute.map(partial(self._watch, count), rngs)
        batches = [batch for lane in lanes for batch in lane]
        measured: list[list[float]] = []

        def loss(batch: Watched) -> Tensor:
            losses = torch.stack(self._losses(batch))
            measured.append(losses.tolist())
            return losses.sum()

        self._fitter.fit(map(loss, batches), progress)
        names, means = ("pick_loss", "master_loss", "move_loss"), np.mean(measured, axis=0).tolist()
        metrics = dict(zip(names, means, strict=True), learning_rate=Fitter.rate_at(RATE, progress))
        return sum(each.is_master.size for each in batches), metrics

    def _watch(self, count: int, rng: np.random.Generator) -> list[Watched]:
        options = [self._options[each] for each in rng.integers(len(self._options), size=count)]
        return watch(self._reader.encoder, self._crowd, options, rng)

    def _losses(self, batch: Watched) -> tuple[Tensor, Tensor, Tensor]:
        reader, made = self._reader, batch.open_moves
        evidence, found = batch.read(reader)
        labels = torch.from_numpy(batch.is_master).float()
        masters = binary_cross_entropy_with_logits(reader.master_odds(evidence), labels)
        # A pick is revealed one turn after it must be foreseen.
        turns, among = np.unique(found.picks.turns - 1, return_inverse=True)
        offered = choices(reader.game, batch.now[turns], labels.shape[1])
        logits = reader.pick_logits(evidence[turns], offered)[among, found.picks.opponents]
        picks = cross_entropy(logits, torch.from_numpy(found.picks.actions))
        logits = reader.move_logits(
            made.features, reader.styles(evidence)[made.turns, made.opponents]
        )
        logits = logits.masked_fill(torch.from_numpy(made.moves == ILLEGAL), -60)
        moves = cross_entropy(logits, torch.from_numpy(made.picked))
        # A game may have no move of one of the two kinds.
        return picks.nan_to_num(), masters, moves.nan_to_num()

    def settle(self, iteration: int) -> None:
        self._compute.average(self._fitter.module.parameters())

    def state(self) -> Groups:
        return {"reading": self._fitter.state()}

    def restore(self, groups: Mapping[str, dict[str, Tensor]]) -> None:
        self._fitter.restore(groups.get("reading", {}))
