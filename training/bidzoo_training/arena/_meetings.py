"""Policies that meet as they are seated, with no model fitted to their results."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import permutations
from numbers import Real
from typing import Any

import numpy as np

from bidzoo.errors import BidzooError, shown
from bidzoo.kit import Game, short_list
from bidzoo.kit.arrays import Doubles
from bidzoo.policies import PolicySource
from bidzoo_training.arena._contest import DEFAULT_GAMES, DEFAULT_RATING_GAMES, Contest
from bidzoo_training.arena._play import Block, Lineup, Witness, enter, one_among, text_of
from bidzoo_training.arena._reports import (
    ALONE,
    BRACKETS,
    Figure,
    Grid,
    Named,
    StandingsReport,
    figures_of,
    matchup_grids,
    reported,
    standings_grid,
)
from bidzoo_training.arena._statistics import (
    ERROR_RATE,
    UNDECIDED,
    Duel,
    Matchup,
    Standing,
    Verdict,
    cross_play,
    outcome_of,
    verdict_of,
)

MOST_GAMES_UNTIL_DECIDED = 1_000_000
MAX_POPULATION = 200

_STANDINGS_ABREAST = 2


@dataclass(frozen=True, repr=False)
class HeadToHead(StandingsReport):
    """The result of `head_to_head`.

    For each player count, its `matchups` have the first policy alone, and then the second.
    """

    _kind = "head_to_head"

    policies: tuple[str, str]
    """The names of the first and the second."""
    verdict: Verdict
    """On the first policy."""
    sequential: bool
    """Whether the win shares' intervals are confidence sequences."""

    @property
    def title(self) -> str:
        return f"{self.game.title}: {' against '.join(self.policies)}"

    @property
    def conclusion(self) -> list[str]:
        parts = self.verdict.by_players.items()
        return [self.verdict.text, *(f"With {count} players: {part}" for count, part in parts)]

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {
            "sequential": self.sequential,
            "verdict": self.verdict.to_json(),
        }

    def _grids(self) -> list[Grid]:
        early = " Those of the win shares allow for the early stop." if self.sequential else ""
        return matchup_grids(self._named(), ALONE + early)


def head_to_head(
    game: str | Game,
    first: PolicySource,
    second: PolicySource,
    *,
    num_players: int | str | None = None,
    games: int | None = None,
    seed: int = 0,
    until_decided: bool = False,
    **options: Any,
) -> HeadToHead:
    """Seats each of two policies alone among copies of the other, and gives a verdict.

    Args:
        game: A game, or its name.
        first: A policy, or anything that `load_policy` takes. The verdict is on this one.
        second: The other.
        num_players: A player count or `"all"`. By default the game's usual count.
        games: For each direction and count, by default 10,000. With `until_decided` it is the most
            to play, by default 1,000,000.
        seed: Picks the deals and the policies' own luck.
        until_decided: Whether to stop as soon as there is a verdict.
        **options: The game's own options, and these. `luck_adjusted` takes the luck out of the
            figures, which narrows their intervals. `records` is a folder for the first
            `max_records` games of each matchup. `progress` is called with the games finished and
            the most that will be played. `threads` changes no number, and is by default one for
            each usable core, up to four. A policy that is not `thread_safe` keeps all games on
            the caller's.

    Returns:
        The report. After Ctrl-C or SIGTERM it holds the games that had finished.

    Raises:
        BidzooError: If an argument is wrong, or a policy cannot be loaded or breaks a rule. A
            policy's error has the game at fault as its `record`, and any finished games as its
            `report`.
    """
    if games is None:
        games = MOST_GAMES_UNTIL_DECIDED if until_decided else DEFAULT_GAMES
    contest = Contest(game, num_players, games, seed, **options)
    one, other = enter(contest.game, [first, second])
    pairs = {
        rules.num_players: (one_among(one, other, rules, 0), one_among(other, one, rules, 1))
        for rules in contest.all_options
    }
    contest.lineups += [lineup for pair in pairs.values() for lineup in pair]
    command = contest.command("arena", [one.source, other.source], until_decided=until_decided)

    def duel(count: int) -> Duel:
        return Duel(count, *map(contest.wins, pairs[count]))

    def stop_if_decided(block: Block) -> None:
        count = len(block.lineup.seats)
        if block.lineup is pairs[count][1]:  # Both directions have now played the same deals.
            leans = duel(count).leans(ERROR_RATE / len(pairs), sequential=True)
            if outcome_of(leans) != UNDECIDED:
                contest.retired.update(pairs[count])

    def conclude() -> HeadToHead:
        duels = [duel(count) for count in pairs]
        return HeadToHead(
            policies=(one.name, other.name),
            verdict=verdict_of(one.name, other.name, duels, sequential=until_decided),
            sequential=until_decided,
            **contest.summary(command, sequential=until_decided),
        )

    play = partial(contest.play, after_block=stop_if_decided if until_decided else None)
    return reported(play, conclude, contest.finished)


@dataclass(frozen=True, repr=False)
class MixedTable(StandingsReport):
    """The result of `mixed_table`."""

    _kind = "mixed_table"

    seats: list[str]
    """The name of the policy in each seat."""
    standings: list[Standing]
    """One for each policy, with figures for each seat that it held."""

    @property
    def title(self) -> str:
        return f"{self.game.title}: a table of {', '.join(self.seats)}"

    @property
    def conclusion(self) -> list[str]:
        ranked = sorted(self.standings, key=lambda standing: -standing.win_share)
        shares = ", ".join(f"{each.name} {each.win_share:.1%}" for each in ranked)
        return [f"Wins for each seat held, where {ranked[0].fair_share:.1%} is fair: {shares}."]

    def to_json(self) -> dict[str, Any]:
        standings = [standing.to_json() for standing in self.standings]
        return super().to_json() | {"seats": self.seats, "standings": standings}

    def _figures(self) -> Iterable[Figure]:
        return figures_of(self.standings)

    def _named(self) -> Named:
        return [(self.labels[standing.name], standing) for standing in self.standings]

    def _grids(self) -> list[Grid]:
        note = f"Figures are for each seat held. {BRACKETS}"
        firsts = range(0, len(self.standings), _STANDINGS_ABREAST)
        parts = (dict(self._named()[first : first + _STANDINGS_ABREAST]) for first in firsts)
        return [standings_grid(" and ".join(part), part, note) for part in parts]


def mixed_table(
    game: str | Game,
    seats: Sequence[PolicySource],
    *,
    num_players: int | None = None,
    games: int = DEFAULT_GAMES,
    seed: int = 0,
    **options: Any,
) -> MixedTable:
    """Seats policies by hand, and plays each deal in every rotation of the table.

    Args:
        game: A game, or its name.
        seats: A policy for each seat, clockwise. One may be given more than once.
        num_players: Can only be the number of seats.
        games: The total.
        seed: Picks the deals and the policies' own luck.
        **options: As for `head_to_head`.

    Returns:
        The report, with each policy's standing.

    Raises:
        BidzooError: As for `head_to_head`.
    """
    seats = short_list("seats", seats, 100)
    if num_players not in (None, len(seats)):
        raise BidzooError(
            f"A table takes a policy for each seat. With {len(seats)} of them, "
            f"the player count cannot be {shown(num_players)}."
        )
    contest = Contest(game, len(seats), games, seed, **options)
    keys = [text_of(each) or id(each) for each in seats]
    distinct = dict(zip(keys, seats, strict=True))
    entrants = dict(zip(distinct, enter(contest.game, list(distinct.values())), strict=True))
    lineup = Lineup(tuple(entrants[key] for key in keys), contest.options)
    contest.lineups.append(lineup)
    command = contest.command("arena", [entrant.source for entrant in lineup.seats], table=True)

    def conclude() -> MixedTable:
        most_score = contest.game.most_score(lineup.options)
        played = zip(lineup.entrants, contest.tallies[lineup].samples, strict=True)
        return MixedTable(
            seats=[entrant.name for entrant in lineup.seats],
            standings=[
                Standing(entrant.name, samples, most_score, lineup.seats.count(entrant))
                for entrant, samples in played
            ],
            **contest.summary(command),
        )

    return reported(contest.play, conclude, contest.finished)


@dataclass(frozen=True, repr=False)
class OneWay(StandingsReport):
    """The result of `one_way`."""

    _kind = "one_way"

    @property
    def matchup(self) -> Matchup:
        """The lone policy's results."""
        return self.matchups[0]

    @property
    def title(self) -> str:
        return f"{self.game.title}: {self.matchup.name}"

    @property
    def conclusion(self) -> list[str]:
        low, high = self.matchup.interval
        return [
            f"{self.matchup.name} wins {self.matchup.win_share:.1%} ({low:.1%} to {high:.1%}), "
            f"where {self.matchup.fair_share:.1%} is fair."
        ]


def one_way(
    game: str | Game,
    alone: PolicySource,
    field: PolicySource,
    *,
    num_players: int | None = None,
    games: int = DEFAULT_GAMES,
    seconds: float | None = None,
    seed: int = 0,
    witness: Witness | None = None,
    **options: Any,
) -> OneWay:
    """Seats one policy alone among copies of another, and gives a whole report.

    Args:
        game: A game, or its name.
        alone: A policy, or anything that `load_policy` takes.
        field: The policy of all other seats.
        num_players: By default the game's usual count.
        games: The most to play.
        seconds: Stops it after about this long. It finishes at least its first block of deals.
        seed: Picks the deals and the policies' own luck.
        witness: `witness(tables, rows, actions, first)` sees every move just before it is played.
            Row `r` holds game `first + r`, in which `alone` has the seat of that number modulo the
            player count. With one, there is one thread unless `threads` asks for more.
        **options: As for `head_to_head`.

    Returns:
        The report. After Ctrl-C or SIGTERM it holds the games that had finished.

    Raises:
        BidzooError: As for `head_to_head`.
    """
    if seconds is not None and not (isinstance(seconds, Real) and seconds > 0):
        raise BidzooError(f"seconds must be a number above 0, not {shown(seconds)}.")
    if witness:
        options["threads"] = options.get("threads") or 1
    contest = Contest(game, num_players, games, seed, **options)
    contest.seat_alone(*enter(contest.game, [alone, field]))
    return reported(
        lambda: contest.play(seconds, witness),
        lambda: OneWay(**contest.summary(command=None)),
        contest.finished,
    )


def play_matchup(
    game: str | Game,
    alone: PolicySource,
    field: PolicySource,
    *,
    num_players: int | None = None,
    games: int = DEFAULT_GAMES,
    seed: int = 0,
    **options: Any,
) -> Matchup:
    """The bare figures of one policy alone among copies of another, for a program's own use.

    It plays all its games or raises, and measures no style.

    Args:
        game: A game, or its name.
        alone: A policy, or anything that `load_policy` takes.
        field: The policy of all other seats.
        num_players: By default the game's usual count.
        games: How many to play, rounded up to whole deals.
        seed: Picks the deals and the policies' own luck.
        **options: As for `head_to_head`.

    Returns:
        The lone policy's results.

    Raises:
        BidzooError: If an argument is wrong, or a policy cannot be loaded or breaks a rule.
    """
    contest = Contest(game, num_players, games, seed, measures_style=False, **options)
    contest.seat_alone(*enter(contest.game, [alone, field]))
    contest.play()
    return contest.matchups()[0]


def payoff_matrix(
    game: str | Game,
    policies: Sequence[PolicySource],
    *,
    num_players: int | None = None,
    games: int = DEFAULT_RATING_GAMES,
    seed: int = 0,
    **options: Any,
) -> Doubles:
    """The win share of each policy alone among copies of each other one, for methods such as PSRO.

    Args:
        game: A game, or its name.
        policies: Each is anything that `load_policy` takes.
        num_players: By default the game's usual count.
        games: For each cell.
        seed: Picks the deals and the policies' own luck.
        **options: As for `head_to_head`.

    Returns:
        A square array in the order given, with the lone policy as the row. The diagonal needs no
        games: by symmetry, a policy among its own copies gets exactly its fair share.

    Raises:
        BidzooError: If an argument is wrong, there are over 200 policies, or one breaks a rule.
    """
    contest = Contest(game, num_players, games, seed, measures_style=False, **options)
    entrants = enter(contest.game, short_list("policies", policies, MAX_POPULATION))
    for pair in permutations(entrants, 2):
        contest.seat_alone(*pair)
    contest.play()
    shares = np.array(cross_play([each.name for each in entrants], contest.matchups()), float)
    return np.nan_to_num(shares, nan=1 / contest.options.num_players)
