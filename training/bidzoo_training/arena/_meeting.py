"""What every kind of contest does around its games."""

import dataclasses
import signal
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from bidzoo import get_game
from bidzoo.errors import BidzooError
from bidzoo.files import PathLike, check_writable
from bidzoo.kit import Game, whole_number
from bidzoo.kit.arrays import Options
from bidzoo_training.arena._play.blocks import Block, Lineup, Outcome, Witness
from bidzoo_training.arena._play.contest import Contest, GameCounter, Plan
from bidzoo_training.arena._play.entrants import Entrant, printable, warn_of_other_rules
from bidzoo_training.arena._play.records import DEFAULT_RECORDS, MAX_RECORDS, save_records
from bidzoo_training.arena._play.style import traits_from
from bidzoo_training.arena._reports.layout import Layout
from bidzoo_training.arena._results.provenance import flags, provenance
from bidzoo_training.arena._results.report import Background, Failure, Report

Result = TypeVar("Result", bound=Report)


class Meeting:
    """One visit to the arena. It checks the keyword arguments that all its kinds take."""

    def __init__(
        self,
        game: str | Game,
        num_players: int | str | None,
        games: int,
        seed: int,
        seconds: float | None = None,
        witness: Witness | None = None,
        /,
        *,
        luck_adjusted: bool = False,
        batch_size: int = 1,
        threads: int = 1,
        progress: GameCounter | None = None,
        records: PathLike | None = None,
        max_records: int = DEFAULT_RECORDS,
        **game_options: Any,
    ) -> None:
        self.game = get_game(game)
        self._plan = Plan(
            games, seed, batch_size, threads, progress, seconds, bool(luck_adjusted), witness
        )
        if num_players is None:
            num_players = self.game.options.num_players
        every = isinstance(num_players, str) and num_players.strip().lower() == "all"
        self.all_options = [
            self.game.make_options(**game_options | {"num_players": count})
            for count in (self.game.players if every else [num_players])
        ]
        """The rules at each player count that is to be played."""
        self._flags = {"players": num_players, "games": games, "seed": self._plan.seed}
        self._flags["luck_adjusted"] = self._plan.luck_adjusted
        self._flags |= {
            name: getattr(self.all_options[0], name)
            for name, value in game_options.items()
            if value is not None
        }
        self.warnings: list[str] = []
        """Those that are put here before the games are issued with them, and join the result."""
        self._folder = None if records is None else Path(records)
        self._recorded = whole_number("max_records", max_records, 1, MAX_RECORDS)
        if self._folder:
            check_writable(self._folder, folder=True)

    @property
    def options(self) -> Options:
        """The rules of a contest that is held at one player count."""
        if len(self.all_options) > 1:
            raise BidzooError("This is for one player count at a time. Give a number of players.")
        return self.all_options[0]

    def command(
        self, name: str, arguments: Sequence[str | None], **more: object
    ) -> list[str] | None:
        """The words that repeat this, unless an argument cannot be put into words."""
        if not all(arguments):
            return None
        # A path that starts with a dash would be read as a flag.
        paths = [f"./{each}" if str(each).startswith("-") else str(each) for each in arguments]
        return ["bidzoo", name, self.game.name, *paths, *flags(self._flags | more)]

    def hold(
        self,
        lineups: Sequence[Lineup],
        command: Sequence[str] | None,
        conclude: Callable[[Contest, Background], Result],
        after_block: Callable[[Contest, Block], object] | None = None,
    ) -> Result:
        """Plays, and has `conclude` make a result of the games that finish, come what may.

        After Ctrl-C or SIGTERM it is returned. An error is raised with it as its `report`.
        """
        entrants = list(dict.fromkeys(each for lineup in lineups for each in lineup.entrants))
        for text in self.warnings:
            warnings.warn(printable(text), stacklevel=3)
        warned = [
            *map(printable, self.warnings),
            *warn_of_other_rules(entrants, self.all_options, stacklevel=3),
        ]
        contest = Contest(self.game, lineups, self._plan, watch=True)
        stop: BaseException | None = None
        error: Exception | None = None

        def follow(block: Block, outcome: Outcome) -> None:
            nonlocal error
            if self._folder and not error:
                try:
                    save_records(
                        self._folder, self.game, self._plan.seed, block, outcome, self._recorded
                    )
                except BidzooError as unwritten:  # No reason to stop playing.
                    error = unwritten
            if after_block:
                after_block(contest, block)

        try:
            with _sigterm_as_ctrl_c():
                contest.play(follow)
        except (KeyboardInterrupt, Exception) as cause:
            if not contest.tallies:
                raise
            stop, error = cause, cause if isinstance(cause, Exception) else error
        played = contest.tallies.items()
        styles = [([each.name for each in lineup.entrants], t.style) for lineup, t in played]
        background = Background(
            game=self.game,
            games=sum(t.samples[0].wins.size * len(lineup.seats) for lineup, t in played),
            truncated=sum(tally.truncated for _, tally in played),
            interrupted=stop is not None,
            luck_adjusted=self._plan.luck_adjusted,
            failure=None if error is None else _failure(error),
            warnings=warned + contest.warnings,
            style=traits_from(self.game, styles),
            provenance=self._provenance(entrants, command),
            present=Layout,
        )
        report = conclude(contest, background)
        if error is not None:
            vars(error)["report"] = report
            raise error
        return report

    def _provenance(
        self, entrants: Sequence[Entrant], command: Sequence[str] | None
    ) -> dict[str, Any]:
        first, *others = rules = [dataclasses.asdict(options) for options in self.all_options]
        common = {k: v for k, v in first.items() if all(other[k] == v for other in others)}
        origin = provenance(self.game, common, entrants, self._plan.seed, command)
        return origin | ({"options_by_players": rules} if others else {})


def _failure(error: Exception) -> Failure:
    lines = [*getattr(error, "__notes__", ()), f"{type(error).__name__}: {error}"]
    return Failure(printable(" ".join(lines)), getattr(error, "record", None))


@contextmanager
def _sigterm_as_ctrl_c() -> Iterator[None]:
    """Stops at once, since a slow policy's turn can outlast the grace that a scheduler gives."""
    in_main_thread = threading.current_thread() is threading.main_thread()
    if not in_main_thread or signal.getsignal(signal.SIGTERM) is not signal.SIG_DFL:
        yield
        return
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
