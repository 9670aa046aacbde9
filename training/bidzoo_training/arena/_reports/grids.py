"""Results as grids of plain text, which the terminal and the page both show."""

from collections.abc import Callable, Mapping, Sequence
from functools import singledispatch
from itertools import groupby
from typing import NamedTuple

import numpy as np

from bidzoo_training.arena._play.style import Trait
from bidzoo_training.arena._results.kinds import HeadToHead, MixedTable, OneWay, Ratings
from bidzoo_training.arena._results.report import Report
from bidzoo_training.arena._statistics.samples import Estimate
from bidzoo_training.arena._statistics.standings import Standing

NOTHING = "–"
_ORDINALS = ("1st", "2nd", "3rd", "4th", "5th", "6th", "7th")
_BRACKETS = "In brackets: 95% intervals."
_ALONE = f"Alone: in one seat, among copies of the other policy. {_BRACKETS}"
_STANDINGS_ABREAST = 2
_MATRIX_COLUMNS = 7


class Cell(NamedTuple):
    text: str
    aside: str = ""
    """Shown more faintly, after the text."""


class Grid(NamedTuple):
    """The first column holds labels, and the others figures."""

    title: str
    header: list[str]
    sections: list[list[list[Cell]]]
    """Groups of rows."""
    note: str = ""


def brief(name: str) -> str:
    """A policy's name, for where there is little room."""
    return name.replace(".safetensors", "")


def ordinal(index: int) -> str:
    return _ORDINALS[index]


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
        label = f"{ordinal(index)} place" if index else f"Win share (fair: {fair:.1%})"
        return row(label, lambda each: share_cell(each.placings[index], each.games))

    def seat(index: int) -> list[Cell]:
        label = f"Wins, moving {ordinal(index)}"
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
    return Grid(title, ["", *map(brief, columns)], sections, note)


def style_grid(traits: Sequence[Trait]) -> Grid:
    """A row for each policy, and a column for each quantity."""
    distinct = {trait.measure.title: trait for trait in traits}

    def cell(trait: Trait, policy: str) -> Cell:
        mean = trait.mean(policy)
        form = ".1%" if trait.measure.is_share else ".2f"
        return Cell(NOTHING if mean is None else f"{mean:{form}}")

    rows = [
        [Cell(brief(policy)), *(cell(trait, policy) for trait in distinct.values())]
        for policy in traits[0].sums
    ]
    return Grid("How they play", ["", *distinct], [rows], "Means over all of a policy's seats.")


def matrix_grids(
    title: str, labels: Sequence[str], columns: Sequence[str],
    shares: Sequence[Sequence[float | None]], note: str,
) -> list[Grid]:  # fmt: skip
    """A matrix of shares, in as many parts as a narrow terminal needs."""
    grids = []
    for part in np.array_split(range(len(columns)), -(-len(columns) // _MATRIX_COLUMNS)):
        rows = [
            [Cell(label), *(Cell(NOTHING if row[c] is None else f"{row[c]:.1%}") for c in part)]
            for label, row in zip(labels, shares, strict=True)
        ]
        grids.append(Grid(title, ["", *(columns[c] for c in part)], [rows], note))
    return grids


@singledispatch
def grids_of(result: Report) -> list[Grid]:
    raise NotImplementedError(type(result))


@grids_of.register
def _(result: OneWay) -> list[Grid]:
    matchup = result.matchup
    columns = {f"{matchup.alone} alone": matchup}
    return [standings_grid(f"{matchup.num_players} players", columns, _ALONE)]


@grids_of.register
def _(result: HeadToHead) -> list[Grid]:
    note = _ALONE + " Those of the win shares allow for the early stop." * result.sequential
    return [
        standings_grid(f"{count} players", {f"{each.alone} alone": each for each in pair}, note)
        for count, pair in groupby(result.matchups, lambda matchup: matchup.num_players)
    ]


@grids_of.register
def _(result: MixedTable) -> list[Grid]:
    note = f"Figures are for each seat held. {_BRACKETS}"
    named = [(standing.name, standing) for standing in result.standings]
    firsts = range(0, len(named), _STANDINGS_ABREAST)
    parts = (dict(named[first : first + _STANDINGS_ABREAST]) for first in firsts)
    return [standings_grid(" and ".join(part), part, note) for part in parts]


@grids_of.register
def _(result: Ratings) -> list[Grid]:
    labels = [f"{rank}. {brief(each.policy)}" for rank, each in enumerate(result.ratings, 1)]
    trained = any(each.run for each in result.ratings)
    rows = [
        [
            Cell(label),
            number_cell(Estimate(each.rating, each.interval), "z.0f"),
            number_cell(each.lead, "z.0f") if each.lead else Cell(NOTHING),
            *[Cell(NOTHING if each.steps is None else f"{each.steps:,}")] * trained,
        ]
        for label, each in zip(labels, result.ratings, strict=True)
    ]
    header = ["", "Rating", "Lead over the next", *["Training steps"] * trained]
    note = f"Plackett-Luce on {result.rate_by}, with random at 0. {_BRACKETS}"
    ranks, fair = [f"{rank + 1}." for rank in range(len(labels))], result.matchups[0].fair_share
    key = f"Win share of the row's policy, alone among the column's. Fair: {fair:.1%}."
    matrix = matrix_grids("Cross-play", labels, ranks, result.cross_play, key)
    return [Grid("Ratings", header, [rows], note), *matrix]
