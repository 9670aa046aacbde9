"""Grades every decision of a policy among masters, or of recorded games."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from bidzoo import get_game
from bidzoo.engine import Rows, Tables
from bidzoo.errors import BidzooError, listed
from bidzoo.files import PathLike, check_writable
from bidzoo.kit import Game, whole_number
from bidzoo.kit.arrays import Ints
from bidzoo.policies import PolicySource
from bidzoo.records import make_record, save_record
from bidzoo_training import arena
from bidzoo_training.grading._decisions import Decision, Grader, Move
from bidzoo_training.grading._judges import MASTER, errors_at, load_judge, load_master
from bidzoo_training.grading._recorded import Source, records_in, review_records
from bidzoo_training.grading._report import POINTS, Blunder, Review, costliest
from bidzoo_training.players import JudgeError, MasterPolicy, bundled

DEFAULT_GAMES = 1000
MAX_GAMES = 200_000


def review(
    game: str | Game,
    subject: PolicySource | Source | Sequence[Source],
    *,
    games: int | None = None,
    seed: int | None = None,
    seat: int | str | None = None,
    master: PolicySource = MASTER,
    records: PathLike | None = None,
    threads: int | None = None,
    progress: arena.GameCounter | None = None,
    **options: Any,
) -> Review:
    """Sets each decision beside the master's, and adds up the share of wins that is lost.

    Args:
        game: The game, or its name.
        subject: A policy, which plays alone among masters on duplicate deals. Or recorded games:
            a folder of them, a `.json` file, a record, or a list of files or records.
        games: How many games a policy plays, rounded up to whole deals. By default 1,000.
        seed: Picks a policy's deals. By default 0.
        seat: Whom to grade in records: a seat's number, or a player's name. By default everyone.
        master: Who judges: the game's shipped master, another's file, or one that is loaded.
        records: A folder in which to save the games of a policy's costliest moves.
        threads: As in the arena. It changes no number.
        progress: Is told the games finished, and their total.
        **options: For a policy: `num_players`, the game's own options, and `luck_adjusted`, which
            bears only on the count of real wins.

    Returns:
        The review. After Ctrl-C or SIGTERM it holds the games that had finished.

    Raises:
        BidzooError: If no master covers the rules, a record is bad or of another game, or an
            argument does not fit the subject. A policy's own error has the review so far as its
            `report`.
    """
    game = get_game(game)
    given = {"games": games, "seed": seed, "records": records, **options}
    given = {name: value for name, value in given.items() if value is not None}
    sources = records_in(game, subject)
    if sources is None and seat is not None:
        raise BidzooError("seat is for records. A policy is graded in every seat in turn.")
    if sources is not None and given:
        raise BidzooError(f"Only a policy takes {listed(given, 'and')}, and records do not.")
    (judge,) = arena.enter(game, [load_master(game, master)])
    judge = replace(judge, source=arena.text_of(master))
    flags = {"players" if name == "num_players" else name: each for name, each in given.items()}
    flags |= {"seat": seat, "master": None if judge.source == MASTER else judge.source}
    text = arena.text_of(subject)
    command = judge.source and arena.command_for("review", game, [text], flags)
    if sources is not None:
        return review_records(
            game, sources, judge, command, progress or (lambda *_: None), seat, threads
        )
    policy = judge if text and text == judge.source else cast(PolicySource, subject)
    graded = GradedGames(game, policy, judge, progress, threads=threads, **given)
    return arena.reported(graded.play, lambda: graded.report(command), graded.contest.finished)


def judge_errors(
    master: MasterPolicy, policies: Sequence[PolicySource], games: int, **options: Any
) -> Iterator[JudgeError]:
    """Sets each policy's graded loss among `master` beside its real one."""
    game = master.round_values.game
    luck_adjusted = bool(bundled.checkpoints(f"{game.name}/luck"))
    for policy in policies:
        found = review(
            game, policy, games=games, master=master, luck_adjusted=luck_adjusted, **options
        )
        if found.interrupted or not found.matchup:
            raise KeyboardInterrupt
        gain, (low, high) = found.matchup.gain
        yield JudgeError(
            policy=found.matchup.alone,
            options=found.provenance["options"],
            games=found.games,
            graded=found.points_lost,
            real=-POINTS * gain,
            margin=POINTS * (high - low) / 2,
        )


class GradedGames:
    """The `contest` of a policy alone among masters, whose moves are graded as they are played."""

    def __init__(
        self,
        game: Game,
        policy: PolicySource | arena.Entrant,
        master: arena.Entrant,
        progress: arena.GameCounter | None,
        *,
        games: int = DEFAULT_GAMES,
        seed: int = 0,
        records: PathLike | None = None,
        luck_adjusted: bool = False,
        threads: int | None = None,
        **game_options: Any,
    ) -> None:
        options = game.make_options(**game_options)
        self._folder = None if records is None else Path(records)
        if self._folder:
            check_writable(self._folder, folder=True)
        self.contest = arena.Contest(
            game,
            games=whole_number("games", games, 1, MAX_GAMES),
            seed=seed,
            luck_adjusted=luck_adjusted,
            threads=threads,
            progress=progress,
            **game_options,
        )
        judge = load_judge(game, options, master.policy)
        field = replace(master, policy=judge)
        # One object in all the masters' seats, so that it solves each round once.
        entrants = arena.enter(game, [field if policy is master else policy, field])
        self._lineup = self.contest.seat_alone(*entrants)
        self._errors = errors_at(judge, [options])
        self._grader = Grader(game, options, judge)
        self._keys: dict[int, int] = {}
        self._actions: defaultdict[int, bytearray] = defaultdict(bytearray)
        self._files: dict[Decision, str] = {}

    def play(self) -> None:
        """However that ends, it then saves the games of the costliest moves."""
        try:
            self.contest.play(witness=self._witness)
        finally:
            if self._folder:
                for blunder in map(self._blunder, costliest(self._decisions())):
                    save_record(blunder.record, path := self._folder / blunder.file_name())
                    self._files[blunder.decision] = str(path)

    def report(self, command: str | None) -> Review:
        decisions = self._decisions()
        worst = list(map(self._blunder, costliest(decisions)))
        players = [[self._lineup.seats[0].name]] * self.contest.finished()
        summary = self.contest.summary(command)
        return Review(decisions, worst, self._errors, players, **summary)

    def _witness(self, tables: Tables, rows: Rows, actions: Ints, first: int) -> None:
        seats = self._lineup.seats
        movers = tables.movers.tolist()
        moves = []
        for row, action in zip(rows.tolist(), actions.tolist(), strict=True):
            if not (earlier := self._actions[game := first + row]):
                self._keys[game] = int(tables.keys[row])
            if movers[row] == game % len(seats):
                moves.append(Move(row, game, len(earlier), seats[0].name, action))
            earlier.append(action)
        self._grader.grade(tables, moves)

    def _decisions(self) -> list[Decision]:
        finished = self.contest.finished()
        return sorted(each for each in self._grader.decisions if each.game < finished)

    def _blunder(self, decision: Decision) -> Blunder:
        record = make_record(
            self.contest.game,
            self._lineup.options,
            self._keys[decision.game],
            self._actions[decision.game],
            players=self._lineup.names(decision.game),
        )
        return Blunder(decision, record, self._files.get(decision))
