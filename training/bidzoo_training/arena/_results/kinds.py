"""The result of each kind of contest between single policies."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from bidzoo_training.arena._results.report import Report
from bidzoo_training.arena._results.tidy import Figure, figures_of
from bidzoo_training.arena._statistics.samples import Estimate, Interval
from bidzoo_training.arena._statistics.standings import Matchup, Standing, cross_play
from bidzoo_training.arena._statistics.verdict import Verdict

_MOST_NAMED = 5


@dataclass(frozen=True, repr=False)
class OneWay(Report):
    """The result of `one_way`."""

    _kind = "one_way"

    matchup: Matchup
    """The lone policy's results."""

    @property
    def title(self) -> str:
        return f"{self._background.game.title}: {self.matchup.name}"

    @property
    def conclusion(self) -> list[str]:
        matchup, (low, high) = self.matchup, self.matchup.interval
        return [
            f"{matchup.name} wins {matchup.win_share:.1%} ({low:.1%} to {high:.1%}), "
            f"where {matchup.fair_share:.1%} is fair."
        ]

    def _figures(self) -> Iterable[Figure]:
        return figures_of([self.matchup])

    def _findings(self) -> dict[str, Any]:
        return {"matchups": [self.matchup.to_json()]}


@dataclass(frozen=True, repr=False)
class HeadToHead(Report):
    """The result of `head_to_head`."""

    _kind = "head_to_head"

    policies: tuple[str, str]
    """The names of the first and the second."""
    matchups: list[Matchup]
    """For each player count: the first policy alone, and then the second."""
    verdict: Verdict
    """On the first policy."""
    sequential: bool
    """Whether the win shares' intervals are confidence sequences."""

    @property
    def title(self) -> str:
        return f"{self._background.game.title}: {' against '.join(self.policies)}"

    @property
    def conclusion(self) -> list[str]:
        parts = self.verdict.by_players.items()
        return [self.verdict.text, *(f"With {count} players: {part}" for count, part in parts)]

    def _figures(self) -> Iterable[Figure]:
        return figures_of(self.matchups)

    def _findings(self) -> dict[str, Any]:
        return {
            "sequential": self.sequential,
            "verdict": self.verdict.to_json(),
            "matchups": [matchup.to_json() for matchup in self.matchups],
        }


@dataclass(frozen=True, repr=False)
class MixedTable(Report):
    """The result of `mixed_table`."""

    _kind = "mixed_table"

    seats: list[str]
    """The name of the policy in each seat."""
    standings: list[Standing]
    """One for each policy, with figures for each seat that it held."""

    @property
    def title(self) -> str:
        return f"{self._background.game.title}: a table of {', '.join(self.seats)}"

    @property
    def conclusion(self) -> list[str]:
        ranked = sorted(self.standings, key=lambda standing: -standing.win_share)
        shares = ", ".join(f"{each.name} {each.win_share:.1%}" for each in ranked)
        return [f"Wins for each seat held, where {ranked[0].fair_share:.1%} is fair: {shares}."]

    def _figures(self) -> Iterable[Figure]:
        return figures_of(self.standings)

    def _findings(self) -> dict[str, Any]:
        standings = [standing.to_json() for standing in self.standings]
        return {"seats": self.seats, "standings": standings, "matchups": []}


class Rating(NamedTuple):
    """A policy's strength on Elo's scale, with `random` at 0."""

    policy: str
    """Its name."""
    rating: float
    """400 points more mean ten times the chance of winning, at a table where both sit."""
    interval: Interval
    """At 95%."""
    lead: Estimate | None
    """Over the next policy down. It is surer than two ratings' intervals suggest."""
    run: str | None
    """The folder that its checkpoint came from."""
    steps: int | None
    """The decisions that its checkpoint was trained on."""

    def to_json(self) -> dict[str, Any]:
        """All of it, as a dict that is ready for JSON."""
        lead = self.lead.to_json() if self.lead else None
        return self._asdict() | {"interval": list(self.interval), "lead": lead}


@dataclass(frozen=True, repr=False)
class Ratings(Report):
    """The result of `rate`."""

    _kind = "ratings"

    ratings: list[Rating]
    """Best first."""
    rate_by: str
    """`"wins"` or `"places"`."""
    matchups: list[Matchup]
    """Each policy alone among each other one."""
    cycles: list[list[str]]
    """In each, every policy is stronger than the next, and the last than the first."""
    table_dependent: list[tuple[str, str]]
    """The pairs for which it depends on who is in the majority."""
    _notes: list[str]

    @property
    def cross_play(self) -> list[list[float | None]]:
        """The win share of the row's policy alone among the column's, in the order of `ratings`."""
        return cross_play([each.policy for each in self.ratings], self.matchups)

    @property
    def title(self) -> str:
        title, count = self._background.game.title, self.matchups[0].num_players
        return f"{title}: ratings with {count} players"

    @property
    def conclusion(self) -> list[str]:
        best, second = self.ratings[:2]
        clear = best.lead is not None and best.lead.interval.low > 0
        how = "clearly" if clear else "but not clearly"
        lines = [f"{best.policy} rates highest, {how} above {second.policy}."]
        for first, *others in self.cycles[:_MOST_NAMED]:
            lines.append(f"A cycle: {first} beats {', which beats '.join([*others, first])}.")
        if not self.cycles:
            lines.append("No cycle was found.")
        for one, other in self.table_dependent[:_MOST_NAMED]:
            lines.append(f"Between {one} and {other} it depends on the table.")
        if max(len(self.cycles), len(self.table_dependent)) > _MOST_NAMED:
            lines.append("The JSON lists more such cases.")
        return lines + self._notes

    def _figures(self) -> Iterable[Figure]:
        count = self.matchups[0].num_players
        for each in self.ratings:
            yield Figure(each.policy, None, count, "rating", each.rating, *each.interval)
        yield from figures_of(self.matchups)

    def _findings(self) -> dict[str, Any]:
        names = [each.policy for each in self.ratings]
        return {
            "rate_by": self.rate_by,
            "ratings": [each.to_json() for each in self.ratings],
            "cross_play": {"policies": names, "win_shares": self.cross_play},
            "cycles": self.cycles,
            "table_dependent": [list(pair) for pair in self.table_dependent],
            "matchups": [matchup.to_json() for matchup in self.matchups],
        }
