"""Results as grids of plain text, which the terminal and the page both show."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import singledispatch
from itertools import groupby
from typing import NamedTuple

import numpy as np

from bidzoo_training.arena._play.style import Trait
from bidzoo_training.arena._results.comparison import Comparison
from bidzoo_training.arena._results.kinds import HeadToHead, MixedTable, OneWay, Ratings
from bidzoo_training.arena._results.report import Report
from bidzoo_training.arena._statistics.samples import Estimate
from bidzoo_training.arena._statistics.standings import Standing

Named = Sequence[tuple[str, Standing]]

NOTHING = "–"
ORDINALS = ("1st", "2nd", "3rd", "4th", "5th", "6th", "7th")
_BRACKETS = "In brackets: 95% intervals."
_ALONE = f"Alone: in one seat, among copies of the other policy. {_BRACKETS}"
_STANDINGS_ABREAST = 2
_MATRIX_COLUMNS = 7
_MOST_RUNS_LISTED = 14


class Cell(NamedTuple):
    """The `text` of one cell of a `Grid`."""

    text: str
    aside: str = ""
    """Shown more faintly, after the text."""


class Grid(NamedTuple):
    """A table with a `title`, a `header` and a `note`. Its first column holds labels."""

    title: str
    header: list[str]
    sections: list[list[list[Cell]]]
    """Groups of rows."""
    note: str = ""


def numbered(names: Iterable[str]) -> list[str]:
    return [f"{number}. {name}" for number, name in enumerate(names, 1)]


def named_standings(result: OneWay | HeadToHead | MixedTable) -> Named:
    if isinstance(result, MixedTable):
        return [(result.labels[standing.name], standing) for standing in result.standings]
    matchups = [result.matchup] if isinstance(result, OneWay) else result.matchups
    return [(f"{result.labels[matchup.alone]} alone", matchup) for matchup in matchups]


def share_cell(estimate: Estimate, games: int) -> Cell:
    low, high = estimate.interval
    # Many games earn a second decimal, without which the interval could look like a point.
    digits = 2 if games >= 100_000 else 1
    aside = f"({100 * low:.{digits}f} to {100 * high:.{digits}f})"
    return Cell(f"{estimate.mean:.{digits}%}", aside)


def number_cell(estimate: Estimate, form: str) -> Cell:
    low, high = estimate.interval
    return Cell(f"{estimate.mean:{form}}", f"({low:{form}} to {high:{form}})")


def standings_grid(title: str, columns: Mapping[str, Standing], note: str) -> Grid:
    """A column for each of these standings, which have one player count."""
    standings = list(columns.values())
    size, fair = standings[0].num_players, standings[0].fair_share

    def row(label: str, cell: Callable[[Standing], Cell]) -> list[Cell]:
        return [Cell(label), *map(cell, standings)]

    def place(index: int) -> list[Cell]:
        label = f"{ORDINALS[index]} place" if index else f"Win share (fair: {fair:.1%})"
        return row(label, lambda each: share_cell(each.placings[index], each.games))

    def seat(index: int) -> list[Cell]:
        label = f"Wins, moving {ORDINALS[index]}"
        return row(label, lambda each: share_cell(each.seat_effects[index], each.games))

    sections = [
        [place(0), row("Games", lambda each: Cell(f"{each.games:,}", f"({each.deals:,} deals)"))],
        [
            *map(place, range(1, size)),
            row("Mean place", lambda each: number_cell(each.mean_place, ".2f")),
            row("Score margin", lambda each: number_cell(each.score_margin, "+.2f")),
        ],
        [seat(index) for index in range(size)],
    ]
    return Grid(title, ["", *columns], sections, note)


def style_grid(traits: Sequence[Trait], labels: Mapping[str, str]) -> Grid:
    """A row for each policy, and a column for each quantity."""
    distinct = {trait.measure.title: trait for trait in traits}

    def cell(trait: Trait, policy: str) -> Cell:
        mean = trait.mean(policy)
        form = ".1%" if trait.measure.is_share else ".2f"
        return Cell(NOTHING if mean is None else f"{mean:{form}}")

    rows = [
        [Cell(labels[policy]), *(cell(trait, policy) for trait in distinct.values())]
        for policy in traits[0].sums
    ]
    return Grid("How they play", ["", *distinct], [rows], "Means over all of a policy's seats.")


def cross_play_grids(names: Sequence[str], result: Ratings | Comparison) -> list[Grid]:
    """The matrix, in as many parts as a narrow terminal needs."""
    fair, grids = result.matchups[0].fair_share, []
    note = f"Win share of the row's policy, alone among the column's. Fair: {fair:.1%}."
    for part in np.array_split(range(len(names)), -(-len(names) // _MATRIX_COLUMNS)):
        rows = [
            [Cell(name), *(Cell(NOTHING if row[c] is None else f"{row[c]:.1%}") for c in part)]
            for name, row in zip(numbered(names), result.cross_play, strict=True)
        ]
        grids.append(Grid("Cross-play", ["", *(f"{c + 1}." for c in part)], [rows], note))
    return grids


@singledispatch
def grids_of(result: Report) -> list[Grid]:
    raise NotImplementedError(type(result))


@grids_of.register
def _(result: OneWay | HeadToHead) -> list[Grid]:
    sequential = isinstance(result, HeadToHead) and result.sequential
    note = _ALONE + " Those of the win shares allow for the early stop." * sequential
    counts = groupby(named_standings(result), lambda named: named[1].num_players)
    return [standings_grid(f"{count} players", dict(named), note) for count, named in counts]


@grids_of.register
def _(result: MixedTable) -> list[Grid]:
    note = f"Figures are for each seat held. {_BRACKETS}"
    named = named_standings(result)
    firsts = range(0, len(named), _STANDINGS_ABREAST)
    parts = (dict(named[first : first + _STANDINGS_ABREAST]) for first in firsts)
    return [standings_grid(" and ".join(part), part, note) for part in parts]


@grids_of.register
def _(result: Ratings) -> list[Grid]:
    names = [result.labels[each.policy] for each in result.ratings]
    trained = any(each.run for each in result.ratings)
    rows = [
        [
            Cell(label),
            number_cell(Estimate(each.rating, each.interval), "z.0f"),
            number_cell(each.lead, "z.0f") if each.lead else Cell(NOTHING),
            *[Cell(NOTHING if each.steps is None else f"{each.steps:,}")] * trained,
        ]
        for label, each in zip(numbered(names), result.ratings, strict=True)
    ]
    header = ["", "Rating", "Lead over the next", *["Training steps"] * trained]
    note = f"Plackett-Luce on {result.rate_by}, with random at 0. {_BRACKETS}"
    return [Grid("Ratings", header, [rows], note), *cross_play_grids(names, result)]


@grids_of.register
def _(result: Comparison) -> list[Grid]:
    rows = [
        [
            Cell(f"{each.first} against {each.second}"),
            *(
                share_cell(figure, games=0) if figure else Cell(NOTHING)
                for figure in (each.first_alone, each.second_alone, each.lead)
            ),
        ]
        for each in result.contrasts
    ]
    fair = result.matchups[0].fair_share
    note = f"Win shares alone among the other, over all pairs of seeds. Fair: {fair:.1%}. "
    note += "In brackets: 95% intervals, with the seed as the unit."
    settings = Grid("Settings", ["", "First alone", "Second alone", "Lead"], [rows], note)
    few = len(result.runs) <= _MOST_RUNS_LISTED
    return [settings, *(cross_play_grids(result.runs, result) if few else ())]
