"""Shows a game in each render mode."""

import warnings
from typing import Any

from bidzoo._match import Match


def as_text(match: Match) -> str:
    """The whole table, for a spectator."""
    views = [match.view(seat, "full") for seat in range(match.options.num_players)]
    describe = match.game.describe or (lambda views: "\n".join(map(str, views)))
    return describe(views) + ("" if match.over else f"\nplayer_{match.mover} to move")


def render(match: Match, mode: str | None) -> Any:
    if mode is None:
        warnings.warn("render() needs a render_mode in the constructor.", stacklevel=3)
        return None
    if mode == "human":
        print(as_text(match), end="\n\n")
        return None
    return as_text(match)
