"""Many policies, each alone among each other one: the cross-play matrix, and ratings from it."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations, permutations
from typing import Any, NamedTuple

import numpy as np

from bidzoo.errors import BidzooError
from bidzoo.kit import Game, one_of, short_list, whole_number
from bidzoo.policies import RANDOM, ScriptedPolicy
from bidzoo_training.arena._meeting import Event
from bidzoo_training.arena._play.blocks import Lineup
from bidzoo_training.arena._play.contest import Contest, one_among
from bidzoo_training.arena._play.entrants import Entrant, Source, enter
from bidzoo_training.arena._play.folders import as_folder, checkpoints_in
from bidzoo_training.arena._play.tally import GROUPS, Matchup
from bidzoo_training.arena._reports.grids import NOTHING, Cell, Table, brief, number_cell
from bidzoo_training.arena._results.report import Report
from bidzoo_training.arena._statistics.cycles import find_cycles
from bidzoo_training.arena._statistics.plackett_luce import Orders, bootstrap_ratings
from bidzoo_training.arena._statistics.samples import ERROR_RATE, Estimate, Interval
from bidzoo_training.arena._statistics.verdict import DEPENDS, STRONGER, WEAKER, Duel, outcome_of

DEFAULT_RATING_GAMES = 2_000
DEFAULT_SNAPSHOTS = 8
MAX_POLICIES = 40
RATE_BY = ("wins", "places")

_MOST_NAMED = 5
_MATRIX_COLUMNS = 7

Pairs = Mapping[tuple[Entrant, Entrant], Lineup]


class Rating(NamedTuple):
    """A policy's strength on Elo's scale, with `random` at 0."""

    policy: str
    rating: float
    interval: Interval
    lead: Estimate | None
    """Over the next policy down. It is surer than two ratings' intervals suggest."""
    run: str | None
    """The folder that its checkpoint came from."""
    steps: int | None

    def to_json(self) -> dict[str, Any]:
        lead = self.lead.to_json() if self.lead else None
        return self._asdict() | {"interval": list(self.interval), "lead": lead}


@dataclass(frozen=True, repr=False)
class Ratings(Report):
    """The result of `rate`."""

    _kind = "ratings"

    ratings: list[Rating]
    """Best first."""
    rate_by: str
    matchups: list[Matchup]
    cycles: list[list[str]]
    """In each, every policy is stronger than the next, and the last than the first."""
    table_dependent: list[tuple[str, str]]
    """The pairs for which it depends on who is in the majority."""
    _notes: list[str]

    @property
    def cross_play(self) -> list[list[float | None]]:
        """The win share of the row's policy alone among the column's, in the order of `ratings`."""
        shares = {(each.alone, each.field): each.win_share for each in self.matchups}
        names = [each.policy for each in self.ratings]
        return [[shares.get((alone, field)) for field in names] for alone in names]

    def _title(self) -> str:
        title, count = self._background.game.title, self.matchups[0].num_players
        return f"{title}: ratings with {count} players"

    def _conclusion(self) -> list[str]:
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

    def _tables(self) -> list[Table]:
        labels = [
            Cell(f"{rank}. {brief(each.policy)}") for rank, each in enumerate(self.ratings, 1)
        ]
        trained = any(each.run for each in self.ratings)
        rows = [
            [
                label,
                number_cell(Estimate(each.rating, each.interval), "z.0f"),
                number_cell(each.lead, "z.0f") if each.lead else Cell(NOTHING),
                *[Cell(NOTHING if each.steps is None else f"{each.steps:,}")] * trained,
            ]
            for label, each in zip(labels, self.ratings, strict=True)
        ]
        header = ["", "Rating", "Lead over the next", *["Training steps"] * trained]
        note = f"Plackett-Luce on {self.rate_by}, with random at 0. In brackets: 95% intervals."
        return [Table("Ratings", header, [rows], note), *self._matrix_tables(labels)]

    def _matrix_tables(self, labels: list[Cell]) -> list[Table]:
        """The matrix, in as many parts as a narrow terminal needs."""
        fair = self.matchups[0].fair_share
        note = f"Win share of the row's policy, alone among the column's. Fair: {fair:.1%}."
        tables = []
        for columns in np.array_split(range(len(labels)), -(-len(labels) // _MATRIX_COLUMNS)):
            rows = [
                [label, *(Cell(NOTHING if row[c] is None else f"{row[c]:.1%}") for c in columns)]
                for label, row in zip(labels, self.cross_play, strict=True)
            ]
            tables.append(Table("Cross-play", ["", *(f"{c + 1}." for c in columns)], [rows], note))
        return tables

    def _charts(self) -> list[Any]:
        from bidzoo_training.arena._reports import charts as _charts

        charts = [partial(_charts.ratings, self), partial(_charts.cross_play, self)]
        if any(each.run and each.steps is not None for each in self.ratings):
            charts.append(partial(_charts.rating_curve, self))
        return charts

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


def rate(
    game: str | Game,
    policies: Sequence[Source] | str | os.PathLike[str],
    *,
    num_players: int | None = None,
    games: int = DEFAULT_RATING_GAMES,
    seed: int = 0,
    rate_by: str = "wins",
    snapshots: int = DEFAULT_SNAPSHOTS,
    **options: Any,
) -> Ratings:
    """Rates policies, and up to `snapshots` checkpoints of each folder. `random` always joins.

    `games` is for each cell of the cross-play matrix. `rate_by="places"` fits the whole finishing
    order, and not only who won. `options` are as for `head_to_head`.
    """
    event = Event(game, num_players, games, seed, **options)
    if len(event.all_options) > 1:
        raise BidzooError("Ratings are for one player count at a time. Give a number of players.")
    given = [policies] if isinstance(policies, str | os.PathLike) else policies
    given = short_list("policies", given, MAX_POLICIES)
    snapshots = whole_number("snapshots", snapshots, 1, MAX_POLICIES)
    rate_by = one_of("rate_by", rate_by, RATE_BY)
    entrants, runs, notes = _field(event.game, given, snapshots)
    pairs = {
        pair: one_among(*pair, event.all_options[0], stream)
        for stream, pair in enumerate(permutations(entrants, 2))
    }
    arguments = [os.fspath(each) if isinstance(each, str | os.PathLike) else None for each in given]
    more_flags = {"rate_by": rate_by, "snapshots": snapshots if any(runs.values()) else None}
    contest, background = event.hold(list(pairs.values()), arguments, more_flags)
    beats, table_dependent = _compare(contest, entrants, pairs)
    return Ratings(
        background,
        ratings=_fit(contest, pairs, runs, rate_by),
        rate_by=rate_by,
        matchups=[contest.matchup(lineup) for lineup in contest.tallies],
        cycles=find_cycles(beats),
        table_dependent=table_dependent,
        _notes=notes,
    )


def _field(
    game: Game, given: Sequence[Source], snapshots: int
) -> tuple[list[Entrant], dict[Entrant, str | None], list[str]]:
    """Who takes part, the folder that each came from, and a note on any that were left out."""
    folders = [as_folder(game, source) for source in given]
    listed: list[tuple[Source, str | None, str | None]] = []
    notes = []
    for source, folder in zip(given, folders, strict=True):
        if folder is None:
            listed.append((source, None, None))
            continue
        paths, found = checkpoints_in(folder, snapshots)
        prefix = f"{folder.resolve().name}/" if sum(map(bool, folders)) > 1 else ""
        listed += [(path, prefix + path.stem, str(folder)) for path in paths]
        if found > len(paths):
            notes.append(
                f"{folder} has {found} checkpoints, of which {len(paths)} played. "
                "--snapshots sets how many."
            )
    if len(listed) > MAX_POLICIES:
        raise BidzooError(
            f"The arena rates at most {MAX_POLICIES} policies, not {len(listed)}. "
            "Name fewer, or lower --snapshots."
        )
    sources, names, runs = zip(*listed, (RANDOM.name, None, None), strict=True)
    entrants = enter(game, sources, names)
    if any(map(_is_random, entrants[:-1])):
        entrants.pop()
    if len(entrants) < 2:
        raise BidzooError("There is nothing to rate but random. Name some more policies.")
    return entrants, dict(zip(entrants, runs, strict=False)), notes


def _is_random(entrant: Entrant) -> bool:
    return isinstance(entrant.policy, ScriptedPolicy) and entrant.policy.name == RANDOM.name


def _fit(
    contest: Contest, pairs: Pairs, runs: Mapping[Entrant, str | None], rate_by: str
) -> list[Rating]:
    """With one policy among copies of another, the lone one's place is the whole order."""
    anchor = next(filter(_is_random, runs))
    entrants = sorted(runs, key=lambda entrant: entrant is not anchor)
    size = len(contest.lineups[0].seats)
    orders = np.concatenate([np.where(np.eye(size), *map(entrants.index, pair)) for pair in pairs])
    tallies = [contest.tallies.get(lineup) for lineup in pairs.values()]
    unplayed = np.zeros((GROUPS, size))
    counts = np.hstack([tally.grouped_places if tally else unplayed for tally in tallies])
    rng = np.random.default_rng(contest.plan.seed)
    model = Orders(orders, places=1 if rate_by == "wins" else size - 1)
    best, resampled = bootstrap_ratings(model, counts[counts.any(axis=1)], rng)

    def estimate(value: float, resamples: Any) -> Estimate:
        low, high = np.quantile(resamples, [ERROR_RATE / 2, 1 - ERROR_RATE / 2]).tolist()
        return Estimate(round(float(value), 3), Interval(round(low, 3), round(high, 3)))

    ranked = np.argsort(-best, kind="stable").tolist()
    ratings = []
    for index, below in zip(ranked, [*ranked[1:], None], strict=True):
        entrant, own = entrants[index], resampled[:, index]
        lead = None
        if below is not None:
            lead = estimate(best[index] - best[below], own - resampled[:, below])
        value, interval = estimate(best[index], own)
        ratings.append(Rating(entrant.name, value, interval, lead, runs[entrant], entrant.steps))
    return ratings


def _compare(
    contest: Contest, entrants: list[Entrant], pairs: Pairs
) -> tuple[dict[str, list[str]], list[tuple[str, str]]]:
    """Whom each policy is stronger than, and where it depends. All pairs share the error rate."""
    beats: dict[str, list[str]] = {entrant.name: [] for entrant in entrants}
    table_dependent = []
    for one, other in combinations(entrants, 2):
        there, back = pairs[one, other], pairs[other, one]
        duel = Duel(len(there.seats), contest.wins(there), contest.wins(back))
        outcome = outcome_of(duel.leans(ERROR_RATE / (len(pairs) // 2)))
        if outcome == STRONGER:
            beats[one.name].append(other.name)
        elif outcome == WEAKER:
            beats[other.name].append(one.name)
        elif outcome == DEPENDS:
            table_dependent.append((one.name, other.name))
    return beats, table_dependent
