"""A review's tables, charts and positions, for the arena's page."""

import json
import zlib
from collections import Counter
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from bidzoo.records import as_text, match_from
from bidzoo_training.arena import Cell, Estimate, Exhibit, Grid, Layout, Report
from bidzoo_training.grading._decisions import Decision
from bidzoo_training.grading._report import POINTS, Review

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_ROWS = 12
_LOST = "Points lost a game"
_NOTE = "In brackets: 95% intervals. A seat that is far behind has little left to lose."


def file_name(record: Mapping[str, Any], decision: Decision) -> str:
    """Games of two reviews get different names, so that one folder can hold both."""
    mark = zlib.crc32(json.dumps(record).encode())
    return f"{record['game']}_game{decision.game}_{mark:08x}.json"


class ReviewLayout(Layout):
    def __init__(self, result: Report) -> None:
        self._review = review = cast(Review, result)
        super().__init__(result)
        self.subtitle = f"{len(review.decisions):,} decisions in {review.games:,} games"

    def _grids(self) -> list[Grid]:
        review, counts = self._review, Counter(each.mistake for each in self._review.decisions)
        totals = [_rows({"In all": review.loss}), _rows(review.by_phase)]
        if len(review.by_player) > 1:
            totals.append(_rows(review.by_player))
        rounds = sorted({number for each in review.by_round.values() for number in each})
        by_round = [
            [Cell(str(number)), *(_cell(each.get(number)) for each in review.by_round.values())]
            for number in rounds[:_MOST_ROWS]
        ]
        kinds = [[*row, Cell(f"{counts[row[0].text]:,}")] for row in _rows(review.by_mistake)]
        moves = [
            list(map(Cell, (_when(each), each.played, each.advised, f"{POINTS * each.cost:.1f}")))
            for each, *_ in review.costliest
        ]
        saved = "\n".join(each.command(each.file) for each in review.costliest if each.file)
        later = " The JSON has the later rounds." * (len(rounds) > _MOST_ROWS)
        return [
            Grid("The loss", ["", _LOST], totals, _NOTE),
            Grid("By kind of mistake", ["", _LOST, "Times"], [kinds], _NOTE),
            Grid("By round", ["Round", *review.by_round], [by_round], _NOTE + later),
            Grid("The costliest moves", ["", "Played", "The master", "Points"], [moves],
                 saved or "--records DIR saves these games for bidzoo replay."),
        ]  # fmt: skip

    def _charts(self) -> list[Callable[["Axes"], None]]:
        return [partial(_kinds, self._review.by_mistake), partial(_rounds, self._review.by_round)]

    def _exhibits(self) -> list[Exhibit]:
        exhibits = []
        for blunder in self._review.costliest:
            move, record, path = blunder
            file = Path(path).name if path else file_name(record, move)
            title = (
                f"{_when(move)}: {move.player} (player_{move.seat}) {move.mistake}. With "
                f'"{move.played}" the chance was {move.chance:.0%}, and with the master\'s '
                f'"{move.advised}" {move.expected:.0%}.'
            )
            position = as_text(match_from(record).rewound(move.turn))
            exhibits.append(
                Exhibit(title, position, blunder.command(file), file, json.dumps(record))
            )
        return exhibits


def _when(decision: Decision) -> str:
    return f"Game {decision.game}, {decision.phase}, round {decision.round}"


def _cell(loss: Estimate | None) -> Cell:
    if loss is None:
        return Cell("–")
    return Cell(f"{loss.mean:z.2f}", f"({loss.interval.low:z.2f} to {loss.interval.high:z.2f})")


def _rows(losses: Mapping[str, Estimate]) -> list[list[Cell]]:
    return [[Cell(name), _cell(loss)] for name, loss in losses.items()]


def _kinds(losses: Mapping[str, Estimate], axes: "Axes") -> None:
    kinds = list(losses.items())[:_MOST_ROWS]
    for place, (_, loss) in enumerate(kinds):
        axes.barh(place, loss.mean, 0.7, color="C0")
        axes.hlines(place, *loss.interval, color="black", linewidth=1)
    axes.set_yticks(range(len(kinds)), [kind for kind, _ in kinds])
    axes.set(title="By kind of mistake", xlabel=f"{_LOST}, with 95% intervals")
    axes.invert_yaxis()
    axes.grid(False)
    axes.grid(axis="x")


def _rounds(phases: Mapping[str, Mapping[int, Estimate]], axes: "Axes") -> None:
    for phase, losses in phases.items():
        means = [loss.mean for loss in losses.values()]
        (line,) = axes.plot(list(losses), means, marker="o", markersize=3.5, label=phase)
        low, high = ([loss.interval[end] for loss in losses.values()] for end in (0, 1))
        axes.fill_between(list(losses), low, high, color=line.get_color(), alpha=0.18, linewidth=0)
    axes.set(title="By round", xlabel="Round", ylabel=_LOST)
    axes.locator_params(axis="x", integer=True)
    axes.legend()
