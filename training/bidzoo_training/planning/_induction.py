"""Learns values backwards from the end: each round's matrix is judged by those learnt before."""

from collections.abc import Generator, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from bidzoo import Policy
from bidzoo.engine import Tables, Turns, masks_of
from bidzoo.kit import Game
from bidzoo.policies import Seating
from bidzoo_training.algorithms import Muon
from bidzoo_training.planning._budget import Budget
from bidzoo_training.planning._matrix import copied
from bidzoo_training.planning._plans import Planner
from bidzoo_training.planning._players import play_open_turns

# Random moves widen the positions to all that a matrix, or a rival's odd play, leads to.
SECRET_NOISE, OPEN_NOISE = 0.5, 0.04
OTHERS_SHARE = 0.25
SHARE_FOR_GAMES, SHARE_FOR_TARGETS = 0.15, 0.7
MAX_PASSES = 12
MAX_POSITIONS = 2_000_000
MAX_VISITS, MAX_EPOCHS = 8, 24
LEARNING_RATE, MUON_RATE = 0.003, 0.008
_FEWEST_GAMES, _GAMES, _MINIBATCH = 64, 2048, 512
# What things cost, in the budget's steps, and how many steps to take between looks at it.
_CELL, _PLAN, _STRIDE = 0.25, 10, 20_000


class _Positions(NamedTuple):
    """Moves that close a secret round, or lead into one. Each is kept unplayed, so that what
    chance turns up after it can be drawn again and again."""

    states: NDArray[np.void]
    actions: NDArray[np.int64]
    depths: NDArray[np.int64]
    """How many more of them followed in the same game."""

    def played(self, game: Game, chosen: Any, rng: np.random.Generator) -> Tables:
        tables = copied(game, self.states, chosen)
        tables.states["key"] = rng.bit_generator.random_raw(len(chosen))
        tables.play(np.arange(len(chosen)), self.actions[chosen])
        return tables


def learn_values(
    planner: Planner, open_policy: Policy, options: Sequence[Any], budget: Budget,
    rng: np.random.Generator, *, others: Sequence[Policy] = (), rate: float = 1,
) -> Iterator[None]:  # fmt: skip
    """Trains the planner's values to foresee how its own plans end. Run it as a loop.

    It yields after each small piece of work. The values can be used wherever the loop is left.

    Args:
        planner: Plays the secret rounds, by the values learnt so far.
        open_policy: Makes the open moves, and half of the secret ones that lead to the positions.
        options: The game's options, of which each game has one. All have the same player count.
        budget: All of it may be spent.
        rng: The source of all luck.
        others: Policies that take some seats on the way to the positions, to vary them.
        rate: A factor on the step sizes. Lower it for values that are already trained.
    """
    values, n = planner.values, options[0].num_players
    positions = yield from _positions(values.game, options, [open_policy, *others], budget, rng)
    depths = positions.depths
    passes = depths * MAX_PASSES // max(depths.max(initial=0) + 1, MAX_PASSES)
    examples: dict[int, list[tuple[Any, Any]]] = {}
    for number in (numbers := np.unique(passes)):
        first, share = budget.spent, (1 - budget.spent) / (numbers >= number).sum()
        own = rng.permutation(np.flatnonzero(passes == number))
        end = first + SHARE_FOR_TARGETS * share
        outcomes = yield from _mean_outcomes(positions, own, planner, open_policy, budget, end, rng)
        # With other luck than the outcomes had, so that the values learn to ignore it.
        seen = positions.played(values.game, own[: len(outcomes)], rng)
        features, places, stages = values.describe(seen, np.arange(len(outcomes)), planner.lone)
        targets = np.take_along_axis(outcomes, places.argsort(axis=1), axis=1)
        for stage in (fresh := np.unique(stages)).tolist():
            known = examples.setdefault(stage, [])
            known.append((features[stages == stage], targets[stages == stage]))
            end = budget.spent + (first + share - budget.spent) / (fresh >= stage).sum()
            yield from _fit(values.network(n, stage), known, rate, budget, end, rng)


def _positions(
    game: Game, options: Sequence[Any], policies: Sequence[Policy], budget: Budget,
    rng: np.random.Generator,
) -> Generator[None, None, _Positions]:  # fmt: skip
    found: list[_Positions] = []
    for _ in budget.until(SHARE_FOR_GAMES):
        count = min(_FEWEST_GAMES << len(found), _GAMES)  # Few at first, for a slow policy.
        tables = Tables(game, count)
        for each, rows in zip(options, np.array_split(range(count), len(options)), strict=True):
            tables.start(rows, each, rng.bit_generator.random_raw(len(rows)))
        seats = count, game.players[-1]
        players = rng.integers(len(policies), size=seats) * (rng.random(seats) < OTHERS_SHARE)
        found.append(_explore(tables, Seating(policies, players), budget, rng))
        yield
        if sum(len(each.actions) for each in found) > MAX_POSITIONS:
            break
    return _Positions(*map(np.concatenate, zip(*found, strict=True)))


def _explore(
    tables: Tables, seating: Seating, budget: Budget, rng: np.random.Generator
) -> _Positions:
    moves = []
    for player, rows in Turns(tables, seating.players, every_turn=True).longest_first():
        before = copied(tables.game, tables.states, rows).states
        choosers, actions = before["choosers"], seating.ask(player, tables, rows, rng)
        whim = rng.random(len(rows)) < np.where(choosers, SECRET_NOISE, OPEN_NOISE)
        legal = masks_of(tables.game, before["legal"][whim])
        actions[whim] = (legal * (1 + rng.random(legal.shape))).argmax(axis=1)
        tables.play(rows, actions)
        closes = (choosers != 0) & (choosers & (choosers - 1) == 0)
        leads_in = (choosers == 0) & (tables.states["choosers"][rows] != 0)
        kept = (closes | leads_in) & ~tables.over[rows]
        moves.append((before[kept], actions[kept], rows[kept]))
        budget.steps += len(rows)
    later, depths = np.zeros(len(tables.states), np.int64), []
    for *_, rows in reversed(moves):
        depths.append(later[rows])
        later[rows] += 1
    states, actions, _ = map(np.concatenate, zip(*moves, strict=True))
    return _Positions(states, actions, np.concatenate(depths[::-1]))


def _mean_outcomes(
    positions: _Positions, own: Any, planner: Planner, policy: Policy, budget: Budget, end: float,
    rng: np.random.Generator,
) -> Generator[None, None, NDArray[np.float32]]:  # fmt: skip
    """Goes round these positions with fresh luck each time, and stops where the budget does."""
    game, n = planner.values.game, positions.states["num_players"][0]
    totals, visits = np.zeros((len(own), n), np.float32), np.zeros((len(own), 1), np.float32)
    done, size = 0, 8
    for _ in budget.until(end):
        chosen, earlier = (done + np.arange(min(size, len(own)))) % len(own), budget.steps
        tables = positions.played(game, own[chosen], rng)
        budget.steps += len(chosen) + play_open_turns(tables, policy, rng)
        outcomes = tables.results(np.arange(len(chosen))).win_shares[:, :n]
        if len(rows := np.flatnonzero(tables.legal)):
            plan = planner.plan(copied(game, tables.states, rows), rng, rough=True)
            outcomes[rows] = plan.outcome
            budget.steps += int(_CELL * plan.cells + _PLAN * len(rows))
        totals[chosen] += outcomes
        visits[chosen] += 1
        done += len(chosen)
        yield
        if done >= MAX_VISITS * len(own):
            break
        size = min(2 * size, 1 + len(chosen) * _STRIDE // (budget.steps - earlier))
    return np.divide(totals[:done], visits[:done])


def _fit(
    network: torch.nn.Module, examples: list[tuple[Any, Any]], rate: float, budget: Budget,
    end: float, rng: np.random.Generator,
) -> Iterator[None]:  # fmt: skip
    features, targets = map(torch.from_numpy, map(np.concatenate, zip(*examples, strict=True)))
    *hidden, _ = (weight for weight in network.parameters() if weight.dim() == 2)
    others = [weight for weight in network.parameters() if not any(weight is h for h in hidden)]
    optimisers = torch.optim.Adam(others, LEARNING_RATE, fused=True), Muon(hidden, MUON_RATE)
    for step, progress in enumerate(budget.until(end)):
        progress = max(progress, step * _MINIBATCH / MAX_EPOCHS / len(targets))
        if progress >= 1:
            break
        chosen = torch.from_numpy(rng.integers(len(targets), size=_MINIBATCH))
        log_chances = network(features.index_select(0, chosen)).T.log_softmax(0)
        network.zero_grad()
        (-(targets.index_select(0, chosen).T * log_chances).sum(0).mean()).backward()
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = optimiser.defaults["lr"] * rate * (1 - progress)
            optimiser.step()
        budget.steps += _MINIBATCH
        yield
