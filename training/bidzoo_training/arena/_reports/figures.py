"""Lays charts out on a figure, and draws how each policy plays."""

import io
import textwrap
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from bidzoo_training.arena._play.style import Habit
from bidzoo_training.arena._reports.grids import brief

Chart = Callable[[Any], None]

INK, FAINT, _SMALL_PRINT = "#1f2933", "#8a94a0", "#5b6673"
# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333")
_MARKERS = "osD^vPX"
_LOOK: dict[Any, Any] = {
    # Names are the user's text, in which a dollar sign starts no formula.
    "text.parse_math": False,
    "text.usetex": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "bidzoo",
    "font.size": 10,
    "text.color": INK,
    "axes.titlelocation": "left",
    "axes.titleweight": "bold",
    "axes.titlesize": 11,
    "axes.edgecolor": FAINT,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.axisbelow": True,
    "grid.color": "#e6e9ed",
    "legend.frameon": False,
    "legend.fontsize": 9,
}
_WIDTH, _ROW_HEIGHT = 11, 3.4
_FEWEST_READINGS = 10


def look(index: int, count: int) -> dict[str, Any]:
    """The colour and marker of one of `count` policies."""
    if count <= len(_COLOURS):
        return {"color": _COLOURS[index], "marker": _MARKERS[index]}
    colour = matplotlib.colormaps["turbo"](0.05 + 0.9 * index / (count - 1))
    return {"color": colour, "marker": _MARKERS[index % len(_MARKERS)]}


def short(name: str, most: int = 28) -> str:
    """Paths differ at their ends, so those are kept."""
    name = brief(name)
    return name if len(name) <= most else f"…{name[1 - most :]}"


def legend(axes: Any, handles: Sequence[Any], names: Sequence[str], **place: Any) -> None:
    # The space keeps Matplotlib from hiding a name that starts with an underscore.
    axes.legend(handles, [f" {short(name)}" for name in names], handletextpad=0.3, **place)


def render(
    rows: Sequence[Sequence[Chart]],
    image_format: str,
    *,
    first_height: float = 0,
    head: Sequence[str] = (),
    foot: Sequence[str] = (),
) -> bytes:
    """One image, with the charts two abreast. Each of `rows` starts a new row."""
    rows = [row[first : first + 2] for row in rows for first in range(0, len(row), 2)]
    heights = [max(first_height, _ROW_HEIGHT), *[_ROW_HEIGHT] * (len(rows) - 1)]
    head, foot = _wrapped(head, 115), _wrapped(foot, 170)
    height = sum(heights) + 0.25 * len(head) + 0.15 * len(foot)
    image = io.BytesIO()
    with matplotlib.rc_context(_LOOK), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure((_WIDTH, height), layout="constrained")
        if head:
            figure.suptitle("\n".join(head), x=0.008, ha="left", size=12, linespacing=1.5)
        if foot:
            figure.supxlabel("\n".join(foot), x=0.008, ha="left", size=7.5, color=_SMALL_PRINT)
        strips = figure.subfigures(len(rows), squeeze=False, height_ratios=heights, hspace=0.03)
        for row, strip in zip(rows, strips[:, 0], strict=True):
            for chart, axes in zip(row, strip.subplots(1, len(row), squeeze=False)[0], strict=True):
                chart(axes)
        figure.savefig(image, format=image_format, dpi=120)
    return image.getvalue()


def _wrapped(lines: Sequence[str], width: int) -> list[str]:
    return [part for line in lines for part in textwrap.wrap(line, width, break_on_hyphens=False)]


def style_rows(habits: Sequence[Habit]) -> list[list[Chart]]:
    """A chart for each measure that has an axis."""
    along = [habit for habit in habits if habit.measure.axis]
    return [[partial(_habit, habit, index) for index, habit in enumerate(along)]] if along else []


def _habit(habit: Habit, position: int, axes: Any) -> None:
    names, lines = list(habit.sums), []
    for index, name in enumerate(names):
        points = np.array(habit.curve(name)).reshape(-1, 3)
        if (sure := points[:, 2] >= _FEWEST_READINGS).any():
            points = points[sure]
        lines += axes.plot(*points.T[:2], markersize=3.5, linewidth=1.5, **look(index, len(names)))
    axes.set(title=habit.measure.title, xlabel=habit.measure.axis)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    if habit.measure.is_share:
        axes.set_ylim(-0.03, 1.03)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    if position == 1 or len(habit.sums) <= 2:
        place = {"loc": "upper left", "bbox_to_anchor": (1, 1)} if len(names) > 2 else {}
        legend(axes, lines, names, ncols=1 + (len(names) - 1) // 14, **place)
