"""The charts of each kind of result. Each draws on the Matplotlib `Axes` that it is given last."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial, singledispatch
from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import TwoSlopeNorm
from matplotlib.ticker import EngFormatter, MaxNLocator, PercentFormatter

from bidzoo_training.arena._play.folders import distinct_labels
from bidzoo_training.arena._play.style import Trait
from bidzoo_training.arena._reports.figures import FAINT, INK, Chart, legend, look, short
from bidzoo_training.arena._reports.grids import ORDINALS, Named, named_standings, numbered
from bidzoo_training.arena._results.comparison import Comparison
from bidzoo_training.arena._results.kinds import HeadToHead, MixedTable, OneWay, Rating, Ratings
from bidzoo_training.arena._results.report import Report
from bidzoo_training.arena._statistics.samples import Estimate
from bidzoo_training.arena._statistics.standings import Standing

_MOST_LABELLED_CELLS = 14
_FEWEST_READINGS = 10


@singledispatch
def charts_of(result: Report) -> list[Chart]:
    raise NotImplementedError(type(result))


@charts_of.register
def _(result: OneWay | HeadToHead | MixedTable) -> list[Chart]:
    by_players = isinstance(result, HeadToHead) and result.verdict.by_players
    charts = (win_shares, margins) if by_players else (placings, seat_effects)
    return [partial(chart, named_standings(result)) for chart in charts]


@charts_of.register
def _(result: Ratings) -> list[Chart]:
    trained = any(each.run and each.steps is not None for each in result.ratings)
    names = [result.labels[each.policy] for each in result.ratings]
    charts: list[Chart] = [partial(ratings, names, result), partial(cross_play, names, result)]
    return charts + [partial(rating_curve, result)] * trained


@charts_of.register
def _(result: Comparison) -> list[Chart]:
    clocks = dict.fromkeys(clock for setting in result.settings for clock in setting.curves)
    curves = [partial(learning_curves, clock, result) for clock in clocks]
    return [*curves, partial(seeds, result), partial(cross_play, result.runs, result)]


def placings(named: Named, axes: Axes) -> None:
    _shares_by_ordinal(axes, named, lambda standing: standing.placings)
    axes.set(title="Placings", xlabel="Place at the end")


def seat_effects(named: Named, axes: Axes) -> None:
    _shares_by_ordinal(axes, named, lambda standing: standing.seat_effects)
    axes.set(title="Win share by seat", xlabel="Place in the order of the first turn")


def win_shares(named: Named, axes: Axes) -> None:
    counts = _by_players(axes, named, lambda standing: standing.placings[0])
    _fair_shares(axes, [1 / count for count in counts])
    axes.set_title("Win share, alone among the other")


def margins(named: Named, axes: Axes) -> None:
    _by_players(axes, named, lambda standing: standing.score_margin)
    axes.axhline(0, color=INK, linewidth=0.8)
    axes.set_title("Score margin, alone among the other")


def _shares_by_ordinal(axes: Axes, named: Named, of: Callable[[Standing], list[Estimate]]) -> None:
    size = named[0][1].num_players
    _bars(axes, ORDINALS[:size], {name: of(each) for name, each in named})
    _fair_shares(axes, [1 / size] * size)


def _by_players(axes: Axes, named: Named, of: Callable[[Standing], Estimate]) -> list[int]:
    counts = sorted({each.num_players for _, each in named})
    series: dict[str, list[Estimate]] = {}
    for name, each in named:
        series.setdefault(name, []).append(of(each))
    _bars(axes, [str(count) for count in counts], series)
    axes.set_xlabel("Players")
    return counts


def _bars(axes: Axes, groups: Sequence[str], series: Mapping[str, Sequence[Estimate]]) -> None:
    width, bars = 0.76 / len(series), []
    for index, estimates in enumerate(series.values()):
        places = np.arange(len(estimates)) + (index - (len(series) - 1) / 2) * width
        means, colour = [each.mean for each in estimates], look(index, len(series))["color"]
        bars.append(axes.bar(places, means, 0.92 * width, color=colour)[0])
        axes.vlines(places, *zip(*(each.interval for each in estimates), strict=True), color=INK)
    axes.set_xticks(range(len(groups)), groups)
    legend(axes, bars, list(series))


def _fair_shares(axes: Axes, shares: Sequence[float]) -> None:
    places = np.arange(len(shares))
    axes.hlines(shares, places - 0.45, places + 0.45, color=INK, linestyle="--", linewidth=1)
    axes.set_ylabel("Share of games (dashes: fair)")
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.set_yticks([tick for tick in axes.get_yticks() if 0 <= tick <= min(axes.get_ylim()[1], 1)])


def ratings(names: Sequence[str], result: Ratings, axes: Axes) -> None:
    rated, places = result.ratings, np.arange(len(result.ratings))
    colour = look(0, 1)["color"]
    axes.hlines(places, *zip(*(each.interval for each in rated), strict=True), color=colour, lw=2)
    axes.plot([each.rating for each in rated], places, "o", color=colour, markersize=4.5)
    axes.set_yticks(places, numbered(map(short, names)))
    axes.set(title="Ratings, with 95% intervals", xlabel="Elo's scale, with random at 0")
    axes.set_ylim(len(rated) - 0.5, -0.5)


def cross_play(names: Sequence[str], result: Ratings | Comparison, axes: Axes) -> None:
    shares, fair = np.array(result.cross_play, float), result.matchups[0].fair_share
    places, ranks = np.arange(len(shares)), [str(rank + 1) for rank in range(len(shares))]
    top = max(np.nanmax(shares), min(2 * fair, 1))
    scale = TwoSlopeNorm(fair, 0, top)
    colours = colormaps["RdBu"].with_extremes(bad="#e6e9ed")
    image = axes.pcolormesh(
        places, places, shares, cmap=colours, norm=scale, edgecolors="white", linewidth=0.5
    )
    if len(shares) <= _MOST_LABELLED_CELLS:
        for (row, column), share in np.ndenumerate(shares):
            if not np.isnan(share):
                ink = "white" if abs(scale(share) - 0.5) > 0.3 else INK
                text = f"{100 * share:.0f}"
                axes.text(column, row, text, ha="center", va="center", color=ink, size=9)
    else:
        axes.tick_params(labelsize=6)
    axes.set_xticks(places, ranks)
    axes.set_yticks(places, numbered(short(name, 16) for name in names))
    axes.set(title="Cross-play: win share in %", xlabel="Among copies of", ylabel="Alone")
    axes.set_ylim(len(shares) - 0.5, -0.5)
    axes.grid(False)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    bar = axes.figure.colorbar(image, ax=axes, ticks=[0, fair, top], pad=0.02)
    bar.set_ticklabels(["0", f"{100 * fair:.0f} (fair)", f"{100 * top:.0f}"])
    bar.outline.set_visible(False)


def rating_curve(result: Ratings, axes: Axes) -> None:
    runs: dict[str, list[Rating]] = {}
    for each in sorted(result.ratings, key=lambda each: each.steps or 0):
        if each.run and each.steps is not None:
            runs.setdefault(each.run, []).append(each)
        else:
            axes.axhline(each.rating, color=FAINT, linestyle="--", linewidth=1)
            where, label = axes.get_yaxis_transform(), short(result.labels[each.policy])
            axes.text(1.005, each.rating, label, transform=where, va="center", size=9)
    lines = []
    for index, rated in enumerate(runs.values()):
        steps, style = [each.steps or 0 for each in rated], look(index, len(runs))
        lines += axes.plot(steps, [each.rating for each in rated], markersize=4.5, **style)
        lows, highs = zip(*(each.interval for each in rated), strict=True)
        axes.fill_between(steps, lows, highs, color=style["color"], alpha=0.18, linewidth=0)
    axes.set(title="Rating against training steps", xlabel="Decisions trained on")
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    legend(axes, lines, distinct_labels(map(Path, runs)))


def learning_curves(clock: str, result: Comparison, axes: Axes) -> None:
    lines = {}
    for index, setting in enumerate(result.settings):
        if curve := setting.curves.get(clock):
            colour = look(index, len(result.settings))["color"]
            (lines[setting.name],) = axes.plot(curve.at, curve.mean, color=colour)
            axes.fill_between(
                curve.at, curve.low, curve.high, color=colour, alpha=0.18, linewidth=0
            )
    axes.set(title="Learning, with 95% bands over seeds", ylabel="Win share in training's checks")
    axes.set_xlabel("Decisions trained on" if clock == "steps" else "Seconds of training")
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    legend(axes, list(lines.values()), list(lines))


def seeds(result: Comparison, axes: Axes) -> None:
    """A point for each run: how it does alone among the other settings' runs."""
    for index, setting in enumerate(result.settings):
        played = ([m.win_share for m in result.matchups if m.alone == run] for run in setting.runs)
        shares = [np.mean(each) for each in played if each]
        places = index + np.linspace(-0.2, 0.2, len(shares) + 2)[1:-1]
        axes.plot(shares, places, linestyle="", **look(index, len(result.settings)))
    axes.axvline(result.matchups[0].fair_share, color=INK, linestyle="--", linewidth=1)
    axes.set_yticks(range(len(result.settings)), [short(name, 16) for name in result.labels])
    axes.set_ylim(len(result.settings) - 0.5, -0.5)
    axes.set(title="Each seed", xlabel="Wins alone among the others (dashes: fair)")
    axes.xaxis.set_major_locator(MaxNLocator(5))
    axes.xaxis.set_major_formatter(PercentFormatter(1))


def style_charts(traits: Sequence[Trait], labels: Mapping[str, str]) -> list[Chart]:
    """A chart for each measure that has an axis."""
    return [partial(_trait, trait, labels) for trait in traits if trait.measure.axis]


def _trait(trait: Trait, labels: Mapping[str, str], axes: Axes) -> None:
    names, lines = list(trait.sums), []
    for index, name in enumerate(names):
        points = np.array(trait.curve(name)).reshape(-1, 3)
        if (sure := points[:, 2] >= _FEWEST_READINGS).any():
            points = points[sure]
        lines += axes.plot(*points.T[:2], markersize=3.5, linewidth=1.5, **look(index, len(names)))
    axes.set(title=trait.measure.title, xlabel=trait.measure.axis)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    if trait.measure.is_share:
        axes.set_ylim(-0.03, 1.03)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    legend(axes, lines, [labels[name] for name in names])
