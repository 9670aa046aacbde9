"""Two policies, each alone among the other."""

from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import Any

from bidzoo.kit import Game
from bidzoo_training.arena._meeting import Event
from bidzoo_training.arena._play.blocks import Block
from bidzoo_training.arena._play.contest import DEFAULT_GAMES, Contest, one_among
from bidzoo_training.arena._play.entrants import Source, enter
from bidzoo_training.arena._play.tally import Matchup
from bidzoo_training.arena._reports.grids import Table, standings_table
from bidzoo_training.arena._results.report import Report
from bidzoo_training.arena._statistics.samples import ERROR_RATE
from bidzoo_training.arena._statistics.verdict import UNDECIDED, Duel, Verdict, judge, outcome_of

MOST_GAMES_UNTIL_DECIDED = 1_000_000


@dataclass(frozen=True, repr=False)
class HeadToHead(Report):
    """The result of `head_to_head`."""

    _kind = "head_to_head"

    policies: tuple[str, str]
    matchups: list[Matchup]
    """For each player count: the first policy alone, and then the second."""
    verdict: Verdict
    sequential: bool
    """Whether the win shares' intervals are confidence sequences."""

    def _title(self) -> str:
        return f"{self._background.game.title}: {' against '.join(self.policies)}"

    def _conclusion(self) -> list[str]:
        parts = self.verdict.by_players.items()
        return [self.verdict.text, *(f"With {count} players: {part}" for count, part in parts)]

    def _tables(self) -> list[Table]:
        note = "Alone: in one seat, among copies of the other policy. In brackets: 95% intervals."
        if self.sequential:
            note += " Those of the win shares allow for the early stop."
        return [
            standings_table(
                f"{count} players", {f"{each.alone} alone": each for each in pair}, note
            )
            for count, pair in groupby(self.matchups, lambda matchup: matchup.num_players)
        ]

    def _charts(self) -> list[Any]:
        from bidzoo_training.arena._reports import charts as _charts

        named = [(f"{matchup.alone} alone", matchup) for matchup in self.matchups]
        if self.verdict.by_players:
            return [partial(chart, named) for chart in (_charts.win_shares, _charts.margins)]
        return [partial(chart, named) for chart in (_charts.placings, _charts.seat_effects)]

    def _findings(self) -> dict[str, Any]:
        return {
            "sequential": self.sequential,
            "verdict": self.verdict.to_json(),
            "matchups": [matchup.to_json() for matchup in self.matchups],
        }


def head_to_head(
    game: str | Game,
    first: Source,
    second: Source,
    *,
    num_players: int | str | None = None,
    games: int | None = None,
    seed: int = 0,
    until_decided: bool = False,
    **options: Any,
) -> HeadToHead:
    """Seats each policy alone among the other, at one player count or at `"all"`.

    `games` is for each direction and count. With `until_decided` it is the most to play.
    `options` are the game's own, and `batch_size`, `threads`, `progress`, `records` and
    `max_records`. After Ctrl-C, the result holds the games that had finished.
    """
    if games is None:
        games = MOST_GAMES_UNTIL_DECIDED if until_decided else DEFAULT_GAMES
    event = Event(game, num_players, games, seed, **options)
    one, other = enter(event.game, [first, second])
    pairs = {
        rules.num_players: (one_among(one, other, rules, 0), one_among(other, one, rules, 1))
        for rules in event.all_options
    }

    def duel(contest: Contest, count: int) -> Duel:
        return Duel(count, *map(contest.wins, pairs[count]))

    def stop_if_decided(contest: Contest, block: Block) -> None:
        count = len(block.lineup.seats)
        if block.lineup is pairs[count][1]:  # Both directions have now played the same deals.
            leans = duel(contest, count).leans(ERROR_RATE / len(pairs), sequential=True)
            if outcome_of(leans) != UNDECIDED:
                contest.retired.update(pairs[count])

    lineups = [lineup for pair in pairs.values() for lineup in pair]
    contest, background = event.hold(
        lineups,
        [one.source, other.source],
        {"until_decided": until_decided},
        stop_if_decided if until_decided else None,
    )
    played = [lineup for lineup in lineups if lineup in contest.tallies]
    duels = [duel(contest, count) for count in pairs]
    return HeadToHead(
        background,
        policies=(one.name, other.name),
        matchups=[contest.matchup(lineup, sequential=until_decided) for lineup in played],
        verdict=judge(one.name, other.name, duels, sequential=until_decided),
        sequential=until_decided,
    )
