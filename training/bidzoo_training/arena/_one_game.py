"""The luck of one finished game."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from bidzoo.engine import ONLY_ROW, Match, Tables
from bidzoo.errors import BidzooError
from bidzoo.files import PathLike
from bidzoo.records import as_record, match_from
from bidzoo_training.arena._luck.measure import measure_luck
from bidzoo_training.arena._play.appraisers import appraiser_for

# One game has no others to even out the noise of its twins, and can afford many.
_EFFORT = 20_000


def luck_of(played: Match | Mapping[str, Any] | PathLike) -> list[float]:
    """Measures what the cards and dice of a finished game were worth to each seat.

    Args:
        played: A `Match`, a record or a record's file.

    Returns:
        Each seat's luck, in shares of the win, and these add up to 0. A luck of 0.3 means that
        chance raised the seat's prospect of winning by about 30 points, all told.

    Raises:
        BidzooError: If the record is bad, or the game is not over.
    """
    match = played if isinstance(played, Match) else match_from(as_record(played))
    if not match.over:
        raise BidzooError("Luck is measured over a finished game, and this one is not over.")
    game, options, tables = match.game, match.options, Tables(match.game, 1)
    tables.script = match.script
    tables.start(ONLY_ROW, options, [match.key], scripted=True)
    moves, seats = np.array([match.actions]), np.arange(options.num_players)[None]
    appraiser, rng = appraiser_for(game, options), np.random.default_rng(0)
    (luck,) = measure_luck(tables, options, moves, seats, appraiser, rng, effort=_EFFORT)
    return (luck - luck.mean()).tolist()
