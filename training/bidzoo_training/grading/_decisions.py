"""Grades the decisions of games while they are played."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from bidzoo.engine import Rows, Tables
from bidzoo.kit import Game, Record
from bidzoo.kit.arrays import Ints, Options
from bidzoo.records import make_record
from bidzoo_training.grading._grades import Judge, grade

PLAIN_PHASES = ("open moves", "secret choices")
"""Those of a game that names none."""


class Decision(NamedTuple):
    """One move that was not forced. Chances and costs are shares of the win, from 0 to 1."""

    game: int
    """The game's number in the review, from 0."""
    turn: int
    """The move's index in the actions of the game's record."""
    seat: int
    player: str
    phase: str
    round: int
    played: str
    advised: str
    """The master's likeliest move."""
    probability: float
    """How often the master makes the move played."""
    chance: float
    """That of winning after the move played."""
    expected: float
    """That of winning after the master's own move."""
    cost: float
    mistake: str
    """Its kind, or `""` for a move within the master's mix."""


class Move(NamedTuple):
    """A move that is about to be played, in a row of some tables."""

    row: int
    game: int
    turn: int
    player: str
    action: int


class Grader:
    """Keeps the decisions of some seats, in games that have one set of options."""

    def __init__(self, game: Game, options: Options, master: Judge) -> None:
        self._game, self._options, self._master = game, options, master
        self._made: Counter[tuple[int, int]] = Counter()
        self.decisions: list[Decision] = []

    def grade(self, tables: Tables, moves: Sequence[Move]) -> None:
        """Grades those of these moves that are not forced."""
        groups, legal = defaultdict(list), tables.legal
        for move in moves:
            if legal[move.row] & (legal[move.row] - 1):
                groups[self._game.options_left(tables.states[move.row], self._options)].append(move)
        for options, group in groups.items():
            master = self._master if options == self._options else self._master.under(options)
            grades = grade(master, *tables.observe([move.row for move in group], "recall"))
            advised, costs, expected = grades.advised, grades.costs, grades.expected
            in_mix, names = grades.in_mix, self._game.actions
            for index, (row, game, turn, player, action) in enumerate(group):
                state, made, better = tables.states[row], (index, action), int(advised[index])
                figures = grades.probabilities[made], grades.chances[made], expected[index]
                decision = (
                    game, turn, int(tables.movers[row]), player, *self._moment(tables, row, game),
                    names[action], names[better], *map(float, figures), float(costs[made]),
                    "" if in_mix[made] else self._mistake(state, action, better),
                )  # fmt: skip
                self.decisions.append(Decision._make(decision))

    def _moment(self, tables: Tables, row: int, game: int) -> tuple[str, int]:
        if self._game.coaching:
            return self._game.coaching.moment(tables.states[row])
        seat = game, int(tables.movers[row])
        self._made[seat] += 1
        return PLAIN_PHASES[bool(tables.choosers[row])], self._made[seat]

    def _mistake(self, state: Record, played: int, advised: int) -> str:
        if self._game.coaching:
            return self._game.coaching.mistake(state, played, advised)
        return f"chose {self._game.actions[played]}"


class Onlooker(Grader):
    """A witness of the arena's `one_way`, which grades the policy that is alone."""

    def __init__(self, game: Game, options: Options, master: Judge, names: Sequence[str]) -> None:
        super().__init__(game, options, master)
        self._alone, self._field = names
        self._keys: dict[int, int] = {}
        self._actions: defaultdict[int, bytearray] = defaultdict(bytearray)

    def __call__(self, tables: Tables, rows: Rows, actions: Ints, first: int) -> None:
        moves, movers = [], tables.movers.tolist()
        for row, action in zip(rows.tolist(), actions.tolist(), strict=True):
            if not (earlier := self._actions[game := first + row]):
                self._keys[game] = int(tables.keys[row])
            if movers[row] == game % self._options.num_players:
                moves.append(Move(row, game, len(earlier), self._alone, action))
            earlier.append(action)
        self.grade(tables, moves)

    def record(self, game: int) -> dict[str, Any]:
        names = [self._field] * self._options.num_players
        names[game % len(names)] = self._alone
        key, actions = self._keys[game], self._actions[game]
        return make_record(self._game, self._options, key, actions, players=names)
