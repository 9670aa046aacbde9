"""Settings against each other, each with a run for every seed."""

import csv
import io
import os
from collections import Counter
from collections.abc import Sequence
from itertools import combinations, product
from pathlib import Path
from typing import Any

import numpy as np

from bidzoo.errors import BidzooError
from bidzoo.files import PathLike, read_text
from bidzoo.kit import Game, listed, short_list, shown
from bidzoo_training.arena._meeting import Meeting
from bidzoo_training.arena._play.blocks import Lineup
from bidzoo_training.arena._play.contest import Contest, one_among
from bidzoo_training.arena._play.entrants import enter, printable
from bidzoo_training.arena._play.folders import POLICY_FILE, distinct_labels, runs_in
from bidzoo_training.arena._play.style import Trait
from bidzoo_training.arena._ratings import DEFAULT_RATING_GAMES
from bidzoo_training.arena._results.comparison import Comparison, Setting
from bidzoo_training.arena._results.report import Background
from bidzoo_training.arena._statistics.samples import ERROR_RATE
from bidzoo_training.arena._statistics.seeds import Contrast, Curve, contrast, curve_of, overall
from bidzoo_training.arena._statistics.standings import Matchup, cross_play

MAX_RUNS = 200

_MAX_METRICS_BYTES = 100_000_000
_CLOCKS = ("steps", "seconds")


def compare(
    game: str | Game,
    folders: Sequence[PathLike],
    *,
    num_players: int | None = None,
    games: int = DEFAULT_RATING_GAMES,
    seed: int = 0,
    **options: Any,
) -> Comparison:
    """Compares settings across their seeds. Each of `folders` holds a run folder for each seed.

    Every run plays `games` alone among every run of each other setting. The other arguments are
    as for `head_to_head`.
    """
    meeting = Meeting(game, num_players, games, seed, **options)
    paths = _checked(folders)
    found = [runs_in(path, meeting.warnings) for path in paths]
    if (count := sum(map(len, found))) > MAX_RUNS:
        raise BidzooError(f"At most {MAX_RUNS} runs can be compared at once, not {count}.")
    settings, sources = [], []
    for path, label, runs in zip(paths, map(printable, distinct_labels(paths)), found, strict=True):
        names = [label if run == path else printable(f"{label}/{run.name}") for run in runs]
        settings.append(Setting(label, str(path), names, _curves(runs, meeting.warnings)))
        sources += [run / POLICY_FILE for run in runs]
    names = [name for setting in settings for name in setting.runs]
    entrants = dict(zip(names, enter(meeting.game, sources, names), strict=True))
    for setting in settings:
        _refuse_copies(setting, [entrants[name].digest for name in setting.runs])

    lineups: list[Lineup] = []
    for one, other in combinations(settings, 2):
        for pair in product(
            map(entrants.__getitem__, one.runs), map(entrants.__getitem__, other.runs)
        ):
            # Each pair has deals of its own, so that their luck shows in the seeds' spread.
            series = len(lineups)
            lineups += [
                one_among(*seats, meeting.options, series + back, series)
                for back, seats in enumerate((pair, pair[::-1]))
            ]

    def conclude(contest: Contest, background: Background) -> Comparison:
        matchups = [contest.matchup(lineup) for lineup in contest.tallies]
        contrasts = _contrasts(settings, matchups)
        style = [_pooled(trait, settings) for trait in background.style]
        return Comparison(
            background._replace(style=style), settings, overall(contrasts), contrasts, matchups
        )

    return meeting.hold(lineups, meeting.command("compare", list(map(str, paths))), conclude)


def _checked(folders: Any) -> list[Path]:
    given = [folders] if isinstance(folders, str | os.PathLike) else folders
    given = short_list("folders", given, MAX_RUNS)
    if len(given) < 2:
        raise BidzooError("Comparing needs at least two folders, one for each setting.")
    for folder in given:
        if not isinstance(folder, str | os.PathLike) or not os.path.isdir(folder):
            raise BidzooError(
                f"{shown(folder)} is not a folder. Give the --out of bidzoo train --seeds."
            )
    ((folder, times),) = Counter(Path(each).resolve() for each in given).most_common(1)
    if times > 1:
        raise BidzooError(f"{folder} is given twice. Give each setting once.")
    return list(map(Path, given))


def _refuse_copies(setting: Setting, digests: list[str | None]) -> None:
    runs = zip(setting.runs, digests, strict=True)
    if copies := [name for name, digest in runs if digests.count(digest) > 1]:
        raise BidzooError(
            f"{listed(copies, 'and')} are copies, so they cannot count as separate seeds. Keep one."
        )


def _curves(runs: list[Path], warnings: list[str]) -> dict[str, Curve]:
    histories = []
    for run in runs:
        try:
            histories.append(_history(run / "metrics.csv"))
        except BidzooError as error:
            warnings.append(f"{error} That run is left out of the learning curves.")
    clocks = enumerate(_CLOCKS if histories else ())
    return {
        clock: curve_of([rows[:, [column, -1]] for rows in histories]) for column, clock in clocks
    }


def _history(path: Path) -> Any:
    """A row for each evaluation in training: its steps, seconds and win share."""
    columns = (*_CLOCKS, "win_share")
    reader = csv.DictReader(io.StringIO(read_text(path, limit=_MAX_METRICS_BYTES).lower()))
    try:
        rows = np.array(sorted([float(row[name]) for name in columns] for row in reader))
        if len(rows) and np.isfinite(rows).all():
            return rows
    except (KeyError, TypeError, ValueError, csv.Error):
        pass
    raise BidzooError(f"{path} lacks numbers for {listed(columns, 'and')}.")


def _contrasts(settings: list[Setting], matchups: list[Matchup]) -> list[Contrast]:
    """All pairs share the error rate."""
    pairs, contrasts = list(combinations(settings, 2)), []
    for one, other in pairs:
        shares, split = np.array(cross_play(one.runs + other.runs, matchups), float), len(one.runs)
        there, back = shares[:split, split:], shares[split:, :split].T
        contrasts.append(
            contrast(
                one.name, other.name, there, back, matchups[0].fair_share, ERROR_RATE / len(pairs)
            )
        )
    return contrasts


def _pooled(trait: Trait, settings: list[Setting]) -> Trait:
    parts = {
        each.name: [trait.sums[run] for run in each.runs if run in trait.sums] for each in settings
    }
    return Trait(
        trait.measure, {name: np.sum(sums, axis=0) for name, sums in parts.items() if sums}
    )
