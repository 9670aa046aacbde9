"""One table, seated by hand."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from bidzoo.errors import BidzooError
from bidzoo.kit import Game, short_list, shown
from bidzoo_training.arena._meeting import Event
from bidzoo_training.arena._play.blocks import Lineup
from bidzoo_training.arena._play.contest import DEFAULT_GAMES
from bidzoo_training.arena._play.entrants import Source, enter
from bidzoo_training.arena._play.tally import Standing
from bidzoo_training.arena._reports.grids import Table, standings_table
from bidzoo_training.arena._results.report import Report

_COLUMNS = 2


@dataclass(frozen=True, repr=False)
class MixedTable(Report):
    """The result of `mixed_table`."""

    _kind = "mixed_table"

    seats: list[str]
    standings: list[Standing]
    """One for each policy, with figures for each seat that it held."""

    def _title(self) -> str:
        return f"{self._background.game.title}: a table of {', '.join(self.seats)}"

    def _conclusion(self) -> list[str]:
        ranked = sorted(self.standings, key=lambda standing: -standing.win_share)
        shares = ", ".join(f"{each.name} {each.win_share:.1%}" for each in ranked)
        return [f"Wins for each seat held, where {ranked[0].fair_share:.1%} is fair: {shares}."]

    def _tables(self) -> list[Table]:
        note = "Figures are for each seat held. In brackets: 95% intervals."
        named = [(standing.name, standing) for standing in self.standings]
        parts = (dict(named[first : first + _COLUMNS]) for first in range(0, len(named), _COLUMNS))
        return [standings_table(" and ".join(part), part, note) for part in parts]

    def _charts(self) -> list[Any]:
        from bidzoo_training.arena._reports import charts as _charts

        named = [(standing.name, standing) for standing in self.standings]
        return [partial(chart, named) for chart in (_charts.placings, _charts.seat_effects)]

    def _findings(self) -> dict[str, Any]:
        standings = [standing.to_json() for standing in self.standings]
        return {"seats": self.seats, "standings": standings, "matchups": []}


def mixed_table(
    game: str | Game,
    seats: Sequence[Source],
    *,
    num_players: int | None = None,
    games: int = DEFAULT_GAMES,
    seed: int = 0,
    **options: Any,
) -> MixedTable:
    """Seats these policies clockwise, and plays each deal once for every rotation of the table.

    A policy may be given more than once. `options` are as for `head_to_head`.
    """
    seats = short_list("seats", seats, 100)
    if num_players not in (None, len(seats)):
        raise BidzooError(
            f"A table takes a policy for each seat. With {len(seats)} of them, "
            f"the player count cannot be {shown(num_players)}."
        )
    event = Event(game, len(seats), games, seed, **options)
    keys = [os.fspath(each) if isinstance(each, str | os.PathLike) else id(each) for each in seats]
    distinct = dict(zip(keys, seats, strict=True))
    entrants = dict(zip(distinct, enter(event.game, list(distinct.values())), strict=True))
    lineup = Lineup(tuple(entrants[key] for key in keys), event.all_options[0])
    sources = [entrant.source for entrant in lineup.seats]
    contest, background = event.hold([lineup], sources, {"table": True})
    most_score = event.game.most_score(lineup.options)
    standings = [
        Standing(entrant.name, samples, most_score)
        for entrant, samples in zip(lineup.entrants, contest.tallies[lineup].samples, strict=True)
    ]
    return MixedTable(background, [entrant.name for entrant in lineup.seats], standings)
