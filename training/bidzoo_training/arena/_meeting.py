"""What the head to head, the ratings and the mixed table all do around their games."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from bidzoo import get_game
from bidzoo.files import PathLike, check_writable
from bidzoo.kit import Game, whole_number
from bidzoo_training.arena._play.blocks import Block, Lineup, Outcome
from bidzoo_training.arena._play.contest import Contest, Plan, Progress
from bidzoo_training.arena._play.entrants import Entrant, warn_of_other_rules
from bidzoo_training.arena._play.records import DEFAULT_RECORDS, MAX_RECORDS, save_records
from bidzoo_training.arena._play.style import habits_from
from bidzoo_training.arena._results.provenance import flags, provenance
from bidzoo_training.arena._results.report import Background


class Event:
    """One visit to the arena. It checks the keyword arguments that all its kinds take."""

    def __init__(
        self,
        game: str | Game,
        num_players: int | str | None,
        games: int,
        seed: int,
        /,
        *,
        batch_size: int = 1,
        threads: int = 1,
        progress: Progress | None = None,
        records: PathLike | None = None,
        max_records: int = DEFAULT_RECORDS,
        **game_options: Any,
    ) -> None:
        self.game = get_game(game)
        self._plan = Plan(games, seed, batch_size, threads, progress)
        if num_players is None:
            num_players = self.game.options.num_players
        every = isinstance(num_players, str) and num_players.strip().lower() == "all"
        self.all_options = [
            self.game.make_options(**game_options | {"num_players": count})
            for count in (self.game.players if every else [num_players])
        ]
        """The rules at each player count that is to be played."""
        self._flags = {"players": num_players, "games": games, "seed": self._plan.seed}
        self._flags |= {
            name: getattr(self.all_options[0], name)
            for name, value in game_options.items()
            if value is not None
        }
        self._folder = None if records is None else Path(records)
        self._recorded = whole_number("max_records", max_records, 1, MAX_RECORDS)
        if self._folder:
            check_writable(self._folder, folder=True)

    def hold(
        self,
        lineups: Sequence[Lineup],
        arguments: Sequence[str | None],
        more_flags: Mapping[str, Any],
        after_block: Callable[[Contest, Block], object] | None = None,
    ) -> tuple[Contest, Background]:
        """Plays until the end or Ctrl-C. `arguments` name the policies on a command line."""
        entrants = list(dict.fromkeys(each for lineup in lineups for each in lineup.entrants))
        warnings = warn_of_other_rules(entrants, self.all_options, stacklevel=3)
        origin = self._provenance(entrants, arguments, more_flags)
        recorded = self._recorded if self._folder else 0
        contest = Contest(self.game, lineups, self._plan, watch=True, recorded=recorded)

        def follow(block: Block, outcome: Outcome) -> None:
            if self._folder:
                save_records(self._folder, self.game, self._plan.seed, block, outcome)
            if after_block:
                after_block(contest, block)

        interrupted = not contest.play_until_interrupted(follow)
        played = contest.tallies.items()
        styles = [([each.name for each in lineup.entrants], t.style) for lineup, t in played]
        return contest, Background(
            game=self.game,
            games=sum(t.samples[0].wins.size * len(lineup.seats) for lineup, t in played),
            truncated=sum(tally.truncated for _, tally in played),
            interrupted=interrupted,
            warnings=warnings,
            style=habits_from(self.game, styles),
            provenance=origin,
        )

    def _provenance(
        self,
        entrants: Sequence[Entrant],
        arguments: Sequence[str | None],
        more_flags: Mapping[str, Any],
    ) -> dict[str, Any]:
        command = None
        if all(arguments):
            # A path that starts with a dash would be read as a flag.
            policies = [f"./{each}" if str(each).startswith("-") else each for each in arguments]
            words = flags({**self._flags, **more_flags})
            command = ["bidzoo", "arena", self.game.name, *policies, *words]
        first, *others = rules = [dataclasses.asdict(options) for options in self.all_options]
        common = {k: v for k, v in first.items() if all(other[k] == v for other in others)}
        origin = provenance(self.game, common, entrants, self._plan.seed, command)
        return origin | ({"options_by_players": rules} if others else {})
