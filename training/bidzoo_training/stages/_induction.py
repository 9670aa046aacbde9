"""Learns values backwards from the end: each round's plan is judged by the values after it."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from math import ceil, gcd
from statistics import fmean
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from bidzoo import Policy
from bidzoo.engine import NOBODY, Tables
from bidzoo.kit.arrays import Bools, Floats, Ints, Options
from bidzoo.policies import RANDOM, ScriptedPolicy, Seating, policy_rng
from bidzoo_training.algorithms import Compute, Fitter
from bidzoo_training.planning import OVER, Lookahead, Planner, Values, survey
from bidzoo_training.stages._budget import JUDGING, Budget
from bidzoo_training.stages._examples import Lesson, Moves, ReplayFitter, noisy_games
from bidzoo_training.stages._self_play import Groups, Metrics, Stage

SHARE_FOR_TARGETS, VISITS = 0.65, 24
SHARE_FOR_BEGINNING = 0.4
"""Within this much of the work the networks begin, one after another from the game's end."""
_TURNS_A_PIECE, _STEPS_A_GAME, _STEPS_A_MATRIX = 4, 300, 10
_ROUNDS_A_GAME = 40

Subject = tuple[int, int]
"""A player count and a period of the game, which have one network."""


class _Boundaries(NamedTuple):
    """Moves that end a round. Each is kept unplayed, so that what chance turns up after it can be
    drawn again and again."""

    moves: Moves
    periods: Ints

    def shuffled(self, rows: Ints, rng: np.random.Generator) -> Ints:
        """These in a random order, with very long games thinned out, lest they crowd the others."""
        games = self.moves.games[rows]
        is_kept = rng.random(len(rows)) < _ROUNDS_A_GAME / np.bincount(games)[games]
        return rng.permutation(rows[is_kept]) if is_kept.any() else rows

    def played(self, chosen: Ints, rng: np.random.Generator) -> Tables:
        tables = self.moves.before.copy(chosen)
        tables.redeal(rng.bit_generator.random_raw(len(chosen)))
        tables.play(tables.rows, self.moves.actions[chosen])
        return tables


@dataclass(eq=False)
class Induction(Stage):
    """Trains values to foresee how the plans that are made with them end.

    Each piece gives a few networks their turn: it plans some of their positions roughly, and fits
    them to the outcomes. Threads share the plans, and then the networks, so that none changes while
    it judges. Processes take different networks, and hand them to each other.
    """

    values: Values
    planner: Planner | None
    """Plays the secret rounds."""
    lookahead: Lookahead | None
    """Plays the open ones."""
    policies: Sequence[Policy]
    """The first makes the moves that are not planned. All lead to the positions."""
    options: Sequence[Options]
    """Each game has one. A player count gets its share of these as its share of the work."""
    length: Budget
    """Of one process's work."""
    compute: Compute
    rate: float = 1
    """A factor on the learning rates. Lower it for values that are already trained."""
    share: float = 1
    settled: Container[int] = ()
    """The periods of the game that need no more training."""
    name: str = "values"
    _turn: int = field(default=0, init=False)
    _fitters: dict[Subject, ReplayFitter] = field(default_factory=dict, init=False)
    _taught: set[Subject] = field(default_factory=set, init=False)

    def warm_up(self) -> None:
        rng, n = np.random.default_rng(0), min(self._subjects)
        for policy in self.policies:
            found = self._boundaries(n, [self.policies[0], policy], 2, Budget(), rng)
        self._outcomes(found.played(found.moves.before.rows, rng), Budget(), rng)

    def work(
        self, iteration: int, progress: float, rng: np.random.Generator
    ) -> tuple[int, Metrics]:
        piece, subjects = self.length.piece(), self._own_subjects(progress)
        lanes = self.length.lanes(self.compute.mappers)
        lanes = min(lanes, len(subjects) or 1)
        games = int(min(max(lanes * piece.size / _STEPS_A_GAME, 16), 1024))
        self._taught.clear()
        metrics = {"learning_rate": Fitter.rate_at(self.rate, progress)}
        if not subjects:  # A game of one round needs no values, so its games are all there is.
            self._boundaries(self.options[0].num_players, self.policies, games, piece, rng)
            return piece.steps, metrics
        first, self._turn = self._turn, self._turn + lanes * _TURNS_A_PIECE
        turns = [subjects[turn % len(subjects)] for turn in range(first, self._turn)]
        counts = dict.fromkeys(n for n, _ in turns)
        found = {n: self._boundaries(n, self.policies, games, piece, rng) for n in counts}
        rngs = rng.spawn(len(turns))

        def plan(turn: int) -> Lesson:
            (n, period), budget, rng = turns[turn], piece.part(1 / _TURNS_A_PIECE), rngs[turn]
            inputs = targets = np.zeros(0, np.float32)
            if len(rows := np.flatnonzero(found[n].periods == period)):
                inputs, targets = self._examples(
                    found[n], found[n].shuffled(rows, rng), budget, rng
                )
            return Lesson(inputs, targets, budget, budget.left, rng)

        def fit(subject: Subject) -> list[float]:
            return [each.teach(self._fitters[subject], progress) for each in by_subject[subject]]

        lessons, by_subject = self.compute.map(plan, range(len(turns))), defaultdict(list)
        for subject, lesson in zip(turns, lessons, strict=True):
            if len(lesson.inputs):
                self._fitter(*subject)
                by_subject[subject].append(lesson)
        losses = list(chain(*self.compute.map(fit, list(by_subject))))
        self._taught.update(by_subject)
        steps = piece.steps + sum(max(each.budget.steps, 1) for each in lessons)
        return steps, metrics | ({"value_divergence": fmean(losses)} if losses else {})

    def settle(self, iteration: int) -> None:
        """Each network becomes its mean over the processes that have just trained it."""
        if self.compute.size == 1:
            return
        subjects = sorted(self.values.networks)
        shares = torch.tensor([float(subject in self._taught) for subject in subjects])
        own = shares.clone()
        self.compute.average([shares])
        weighted = []
        for subject, mine, share in zip(subjects, own.tolist(), shares.tolist(), strict=True):
            for array in self.values.networks[subject].weights.values() if share else ():
                weighted.append(torch.from_numpy(array).mul_(mine / share))
        if weighted:
            self.compute.average(weighted)

    @cached_property
    def _subjects(self) -> dict[int, list[int]]:
        """The periods that random games reach at each player count, from the end backwards."""
        found, random = {}, [ScriptedPolicy(self.values.game, RANDOM)]
        for n in sorted({each.num_players for each in self.options}):
            moves, periods = self._boundaries(n, random, 256, Budget(), np.random.default_rng(n))
            game_ends = np.searchsorted(moves.games, moves.games, "right")
            rounds_left = game_ends - np.arange(len(periods))
            depths = {
                period: rounds_left[periods == period].mean()
                for period in np.unique(periods).tolist()
                if period != OVER and period not in self.settled
            }
            found[n] = sorted(depths, key=depths.__getitem__)
        return found

    def _own_subjects(self, progress: float) -> list[Subject]:
        """This process's share of the networks that have begun. All processes begin the same."""
        shares = Counter(each.num_players for each in self.options)
        subjects = []
        for n, periods in self._subjects.items():
            for period in periods[: 1 + int(len(periods) * progress / SHARE_FOR_BEGINNING)]:
                self.values.begin(n, period)
            begun = [(n, period) for period in periods if (n, period) in self.values.networks]
            subjects += begun * (shares[n] // gcd(*shares.values()))
        rank, size = self.compute.rank, self.compute.size
        if size > 1 and subjects:  # Few processes then have any one network.
            subjects = sorted(subjects * ceil(size / len(subjects)))
        return subjects[len(subjects) * rank // size : len(subjects) * (rank + 1) // size]

    def _boundaries(
        self,
        n: int,
        policies: Sequence[Policy],
        count: int,
        budget: Budget,
        rng: np.random.Generator,
    ) -> _Boundaries:
        options = [each for each in self.options if each.num_players == n]
        before, actions, games = noisy_games(
            self.values.game, options, policies, count, budget, rng
        )
        after = before.copy()
        rows = np.flatnonzero(self._play(after, after.rows, actions))
        moves = Moves(before.copy(rows), actions[rows], games[rows])
        return _Boundaries(moves, self.values.describe(after, rows, NOBODY).periods)

    def _play(self, tables: Tables, rows: Ints, actions: Ints) -> Bools:
        """Plays a move in each of these games, and tells which of them end a round."""
        choosers = tables.choosers[rows]
        draws = bool(self.lookahead) and tables.would_draw(rows, actions)
        tables.play(rows, actions)
        is_secret_next = tables.choosers[rows] != 0
        is_last_chooser = choosers & (choosers - 1) == 0
        # A choice under private knowledge is planned together with the open moves after it.
        secrets_stand_alone = not self._is_private(True)
        ends_secret_round = is_last_chooser & (is_secret_next | secrets_stand_alone)
        ends_open_round = is_secret_next | draws
        return np.where(choosers, ends_secret_round, ends_open_round) | tables.over[rows]

    def _is_private(self, secret: bool) -> bool:
        return bool(self.lookahead) and survey(self.values.game, self.options[0]).is_private(secret)

    def _examples(
        self, found: _Boundaries, rows: Ints, budget: Budget, rng: np.random.Generator
    ) -> tuple[Floats, Floats]:
        """Goes round these positions with fresh luck each time, as far as the budget goes."""
        outcomes, done = [], 0
        for count in budget.batches(SHARE_FOR_TARGETS):
            tables = found.played(rows[(done + np.arange(count)) % len(rows)], rng)
            outcomes.append(self._outcomes(tables, budget, policy_rng(rng.integers(2**63))))
            done += count
        # With other luck than the outcomes had, so that the values learn to ignore it.
        seen = found.played(rows[np.arange(done) % len(rows)], rng)
        features, places, periods = self.values.describe(seen, seen.rows, self._lone)
        targets = np.take_along_axis(np.concatenate(outcomes), places.argsort(axis=1), axis=1)
        is_own = periods == found.periods[rows[0]]
        return features[is_own], targets[is_own]

    def _outcomes(self, tables: Tables, budget: Budget, rng: np.random.Generator) -> Floats:
        """Each seat's chance, if the next round is planned where it can be, and else played."""
        n, rows, cells = int(tables.counts[0]), np.flatnonzero(~tables.over), 0
        outcomes = tables.results(tables.rows).win_shares[:, :n].astype(np.float32)
        seating = Seating(self.policies[:1], np.zeros((len(outcomes), n)))
        while len(rows):
            is_secret = tables.choosers[rows] != 0
            by_matrix = is_secret & bool(self.planner and not self._is_private(True))
            by_graph = ~is_secret & bool(self.lookahead and not self._is_private(False))
            if self.planner and len(own := rows[by_matrix]):
                plan = self.planner.plan(tables.copy(own), rng)
                outcomes[own], cells = plan.outcome, cells + plan.cells
                budget.steps += _STEPS_A_MATRIX * len(own)
            if self.lookahead and len(own := rows[by_graph]):
                outcomes[own], judged = self.lookahead.outcomes(tables.copy(own))
                cells += judged
            if len(rows := rows[~by_matrix & ~by_graph]):
                ends = self._play(tables, rows, seating.ask(0, tables, rows, rng))
                if ends.any():
                    outcomes[rows[ends]] = self.values.chances(tables, rows[ends], self._lone)
                rows, cells = rows[~ends], cells + len(rows)
        budget.steps += len(outcomes) + int(JUDGING * cells)
        return outcomes

    @property
    def _lone(self) -> int:
        judge = self.planner or self.lookahead
        return judge.lone if judge else NOBODY

    def _fitter(self, n: int, period: int) -> ReplayFitter:
        if (n, period) not in self._fitters:
            module = self.values.begin(n, period).module
            self._fitters[n, period] = ReplayFitter(module, module, self.rate, VISITS)
        return self._fitters[n, period]

    def state(self) -> Groups:
        fitters = {
            f"replay.{n}.{period}": each.state() for (n, period), each in self._fitters.items()
        }
        return fitters | {"induction": {"turn": torch.tensor(self._turn)}}

    def restore(self, groups: Mapping[str, dict[str, Tensor]]) -> None:
        self._turn = int(groups.get("induction", {}).get("turn", 0))
        for name, tensors in groups.items():
            if name.startswith("replay."):
                self._fitter(*map(int, name.split(".")[1:])).restore(tensors)


def spending(induction: Induction, rng: np.random.Generator) -> Iterator[None]:
    """Runs the stage outside a run, until its `length` is spent."""
    for progress in induction.length.until(1):
        induction.length.steps += induction.work(0, progress, rng)[0]
        yield
