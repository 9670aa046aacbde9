"""All that one run of `bidzoo play` holds: the opponents on offer, and the open tables."""

import itertools
import secrets
import time
from collections.abc import Mapping, Sequence

import numpy as np

from bidzoo import BidzooError, Policy, get_game, list_games
from bidzoo.engine import NO_SCRIPT, Match, checked_seed, read_deal
from bidzoo.errors import listed
from bidzoo.files import PathLike
from bidzoo.kit import Game, deal_keys, members_of, whole_number
from bidzoo.kit.arrays import Options
from bidzoo.policies import PolicySource, Seating
from bidzoo.records import GameRecord, match_from
from bidzoo_app._table._coach import grades_at
from bidzoo_app._table._roster import Roster
from bidzoo_app._table._sitting import NotNowError, Sitting

MAX_TABLES = 200
IDLE_SECONDS = 3600
"""An unfinished game may make room for a new one only after it has been left alone this long."""
PERSON = "person"


class NoSuchTableError(BidzooError):
    """A table that was never opened, or has been cleared away."""


class Lobby:
    """`game`, `options` and `seat` are those of the table that the user asked for at the start."""

    def __init__(
        self,
        game: Game | None,
        *,
        opponents: Sequence[PathLike | Policy] = (),
        seat: int = 0,
        seed: int | None = None,
        deal: Mapping[str, object] | None = None,
        master: PolicySource | None = None,
        **options: object,
    ) -> None:
        self.named = game is not None
        """Whether the user named the game. If not, it is the first."""
        self.customised = bool(opponents or seat or deal or options)
        """Whether the user said anything else of the table."""
        self.game = game or get_game(list_games()[0])
        if len(opponents) > 1 and len(opponents) + 1 in self.game.players:
            options.setdefault("num_players", len(opponents) + 1)
        self.given_options = options
        self.options = self.game.make_options(**options)
        self.seat = whole_number("seat", seat, 0, self.options.num_players - 1)
        read_deal(self.game, self.options, deal)
        self._deal = deal
        self._seed = checked_seed(seed)
        self._episodes = itertools.count()
        self.rosters = {other: Roster(other) for other in map(get_game, list_games())}
        self.rosters[self.game] = Roster(self.game, opponents, master)
        if master is not None:
            self.rosters[self.game].judge(self.options)  # Refuses a policy that is no master.
        self._tables: dict[str, Sitting] = {}

    def usual_opponents(self, game: Game, num_players: int) -> list[str]:
        """The opponents that are suggested, clockwise from the person."""
        roster = self.rosters[game]
        names = itertools.cycle(roster.given or [roster.installed_or_scripted("novice")])
        return [next(names) for _ in range(num_players - 1)]

    def deal(self, game: Game, options: Options, seat: int, opponents: Sequence[str]) -> str:
        """Opens a table with a new deal, and returns its id."""
        script = read_deal(game, options, self._deal) if game is self.game else NO_SCRIPT
        key = int(deal_keys(self._seed, 0, next(self._episodes))[0])
        return self._add(self._seated(Match(game, options, key, script), seat, opponents))

    def deal_again(self, table: str, seat: int) -> str:
        """Opens a table with the deal of a finished one, and where possible the same opponents."""
        old = self.sitting(table)
        old.require_finished("A second game on this deal")
        stand_in = old.roster.installed_or_scripted("champion")
        before = [*old.players[seat + 1 :], *old.players[:seat]]
        opponents = [name if name in old.roster.names else stand_in for name in before]
        sitting = self._seated(old.match.rewound(0), seat, opponents)
        if absent := [name for name in dict.fromkeys(before) if name not in old.roster.names]:
            sitting.stand_ins = f"This time {stand_in} sits in for {listed(absent, 'and')}."
            if absent != [PERSON]:
                sitting.stand_ins += " To seat a policy of your own, name it with --opponents."
        return self._add(sitting)

    def open_record(self, record: GameRecord) -> str:
        match = match_from(record)
        players = record.get("players") or [f"player_{n}" for n in range(match.options.num_players)]
        # It opens at the person's seat, or else at that of the first policy that plays only one.
        lone = (name for name in players if players.count(name) == 1)
        seat = players.index(PERSON if PERSON in players else next(lone, players[0]))
        return self._add(Sitting(self.rosters[match.game], match, players, seat))

    def sitting(self, table: str) -> Sitting:
        if table not in self._tables:
            raise NoSuchTableError(
                "That table is gone: games last only as long as the server runs. Start a new one."
            )
        self._tables[table].used = time.monotonic()
        return self._tables[table]

    def warm_up(self) -> None:
        """Loads or compiles what the first clicks need, by starting each game once."""
        for game, roster in self.rosters.items():
            options = self.options if game is self.game else game.make_options()
            match = Match(game, options, 0)
            match.results()
            for name in set(self.usual_opponents(game, options.num_players)) & set(
                roster.installed
            ):
                everywhere = Seating([roster.load(name)] * options.num_players)
                everywhere.ask_match(match, np.random.default_rng(0))
            if roster.why_no_coach(options):
                continue
            grades_at(roster.judge(options), match)
            while match.legal and not match.choosers:
                match.play(members_of(match.legal)[0])
            if match.legal:  # A solver for secret choices has code of its own to compile.
                grades_at(roster.judge(options), match)

    def _seated(self, match: Match, seat: int, opponents: Sequence[str]) -> Sitting:
        count = match.options.num_players
        whole_number("seat", seat, 0, count - 1)
        if len(opponents) != count - 1:
            raise BidzooError(f"{count} players need {count - 1} opponents, not {len(opponents)}.")
        clockwise = [PERSON, *opponents]
        players = [clockwise[(other - seat) % count] for other in range(count)]
        return Sitting(self.rosters[match.game], match, players, seat, played=True)

    def _add(self, sitting: Sitting) -> str:
        if len(self._tables) >= MAX_TABLES:
            spare = [
                (other.live, other.used, name)
                for name, other in self._tables.items()
                if not other.live or sitting.used - other.used > IDLE_SECONDS
            ]
            if not spare:
                raise NotNowError(f"All {MAX_TABLES} tables are in play. Finish a game first.")
            del self._tables[min(spare)[-1]]
        name = secrets.token_urlsafe(12)
        self._tables[name] = sitting
        return name
