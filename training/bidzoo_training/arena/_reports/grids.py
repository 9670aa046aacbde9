"""Results as tables of plain text, which the terminal and the page both lay out."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from bidzoo_training.arena._play.style import Habit
from bidzoo_training.arena._play.tally import Standing
from bidzoo_training.arena._statistics.samples import Estimate

NOTHING = "–"
_ORDINALS = ("1st", "2nd", "3rd", "4th", "5th", "6th", "7th")


class Cell(NamedTuple):
    text: str
    aside: str = ""
    """Shown more faintly, after the text."""


class Table(NamedTuple):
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


def standings_table(title: str, columns: Mapping[str, Standing], note: str) -> Table:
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
    return Table(title, ["", *map(brief, columns)], sections, note)


def style_table(habits: Sequence[Habit]) -> Table:
    """A row for each policy, and a column for each quantity."""
    distinct = {habit.measure.title: habit for habit in habits}

    def cell(habit: Habit, policy: str) -> Cell:
        mean = habit.mean(policy)
        form = ".1%" if habit.measure.is_share else ".2f"
        return Cell(NOTHING if mean is None else f"{mean:{form}}")

    rows = [
        [Cell(brief(policy)), *(cell(habit, policy) for habit in distinct.values())]
        for policy in habits[0].sums
    ]
    return Table("How they play", ["", *distinct], [rows], "Means over all of a policy's seats.")
