"""The look that all charts share, and their place on a figure."""

import io
import textwrap
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import matplotlib
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

Chart = Callable[[Axes], None]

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
    "axes.prop_cycle": cycler(color=_COLOURS),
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
_LEGEND_LETTERS = 56
# The inches of one chart, whose text can then still be read on a phone.
_CHART_WIDTH = 4.7


def look(index: int, count: int) -> dict[str, Any]:
    """The colour and marker of one of `count` policies."""
    if count <= len(_COLOURS):
        return {"color": _COLOURS[index], "marker": _MARKERS[index]}
    colour = matplotlib.colormaps["turbo"](0.05 + 0.9 * index / (count - 1))
    return {"color": colour, "marker": _MARKERS[index % len(_MARKERS)]}


def short(name: str, most: int = 28) -> str:
    """Labels have lost the ends that they share, so they differ at both of those that are left."""
    return name if len(name) <= most else f"{name[: most // 2 - 1]}…{name[-most // 2 :]}"


def legend(axes: Axes, handles: Sequence[Artist], names: Sequence[str]) -> None:
    """Goes under the chart, where it hides nothing."""
    # The space keeps Matplotlib from hiding a name that starts with an underscore.
    labels = [f" {short(name)}" for name in names]
    columns = _LEGEND_LETTERS // (max(map(len, labels)) + 6) or 1
    axes.figure.legend(
        handles, labels, loc="outside lower center", ncols=columns, handletextpad=0.3
    )


def render(
    groups: Sequence[Sequence[Chart]],
    image_format: str,
    names: int,
    *,
    head: Sequence[str] = (),
    foot: Sequence[str] = (),
) -> bytes:
    """One image, with each group's charts two abreast, and high enough to list that many names."""
    rows = [group[first : first + 2] for group in groups for first in range(0, len(group), 2)]
    head, foot = _wrapped(head, 115), _wrapped(foot, 170)
    height = len(rows) * max(3.3 + 0.1 * names, 1.2 + 0.24 * names)
    size = 11 if head else _CHART_WIDTH, height + 0.25 * len(head) + 0.15 * len(foot)
    image = io.BytesIO()
    with matplotlib.rc_context(_LOOK), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(size, layout="constrained")
        if head:
            figure.suptitle("\n".join(head), x=0.008, ha="left", size=12, linespacing=1.5)
        if foot:
            figure.supxlabel("\n".join(foot), x=0.008, ha="left", size=7.5, color=_SMALL_PRINT)
        strips = figure.subfigures(len(rows), squeeze=False, hspace=0.03)[:, 0]
        for row, strip in zip(rows, strips, strict=True):
            for chart, part in zip(row, strip.subfigures(1, len(row), False)[0], strict=True):
                chart(part.subplots())
        figure.savefig(image, format=image_format, dpi=120)
    return image.getvalue()


def _wrapped(lines: Sequence[str], width: int) -> list[str]:
    return [part for line in lines for part in textwrap.wrap(line, width, break_on_hyphens=False)]
