"""A report as a tidy table: one figure in each row, under the same columns in every report."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from bidzoo.files import PathLike, write_csv
from bidzoo_training.arena._statistics.samples import Estimate, Interval
from bidzoo_training.arena._statistics.standings import Matchup, Standing

FORMAT_VERSION = 1

_REPLY_COUNTS = ("replies", "invalid_replies", "fallbacks")


class Figure(NamedTuple):
    """One row."""

    policy: str
    among: str | None
    """The policy in the other seats, if they all held one."""
    num_players: int | None
    measure: str
    value: float | None
    low: float | None = None
    high: float | None = None
    games: int | None = None


def figures_of(standings: Iterable[Standing]) -> Iterator[Figure]:
    for each in standings:
        alone, field = (each.alone, each.field) if isinstance(each, Matchup) else (each.name, None)
        (wins, *places), fair = each.placings, each.fair_share
        estimates = {
            "win_share": wins,
            "gain": Estimate(wins.mean - fair, Interval(*(end - fair for end in wins.interval))),
            "mean_place": each.mean_place,
            "score_margin": each.score_margin,
            **{f"place_{place}_share": share for place, share in enumerate(places, 2)},
            **{f"seat_{seat}_win_share": share for seat, share in enumerate(each.seat_effects, 1)},
        }
        for measure, (value, interval) in estimates.items():
            yield Figure(alone, field, each.num_players, measure, value, *interval, each.games)


def save_figures(path: PathLike, origin: Mapping[str, Any], figures: Iterable[Figure]) -> None:
    """Writes a CSV file. `origin` is the report's `provenance`."""
    shared = {"format_version": FORMAT_VERSION, "game": origin["game"], "seed": origin["seed"]}
    counts = (
        Figure(policy["name"], None, None, measure, policy[measure])
        for policy in origin["policies"]
        for measure in _REPLY_COUNTS
        if measure in policy
    )
    write_csv(path, (shared | figure._asdict() for figure in (*figures, *counts)))


def save_standings(
    path: PathLike, origin: Mapping[str, Any], standings: Iterable[Standing]
) -> None:
    """Writes `standings` or matchups to `path` as a tidy CSV, like a report's `save_csv`.

    `origin` is what `provenance` returned for them.
    """
    save_figures(path, origin, figures_of(standings))
