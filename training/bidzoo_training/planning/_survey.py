"""Finds out, from random games, where a game's secret rounds lie and what a planner can do."""

from typing import Any, NamedTuple

import numpy as np

from bidzoo.engine import Tables, Turns
from bidzoo.kit import Game
from bidzoo.policies import RANDOM, ScriptedPolicy, Seating
from bidzoo_training.planning._matrix import MAX_CELLS, copied, open_choices
from bidzoo_training.planning._players import imagined

_GAMES = 64


class Survey(NamedTuple):
    obstacle: str | None
    """Why no planner can play the game, if none can."""
    open_before: bool = False
    """Whether players have open choices before the first secret round."""
    open_after: bool = False
    private: bool = False
    """Whether a seat knows things, beside its choice in the round, that its rivals do not."""

    @property
    def opening_only(self) -> bool:
        """Whether all the open choices can be learnt against the values alone."""
        return self.open_before and not self.open_after


def survey(game: Game, options: Any) -> Survey:
    """What random games with these options show."""
    if game.rules.imagine is None:
        return Survey(f"{game.title} has no `imagine` rule")
    tables, rng = Tables(game, _GAMES), np.random.default_rng(0)
    tables.start(np.arange(_GAMES), options, np.arange(_GAMES))
    seating = Seating([ScriptedPolicy(game, RANDOM)], np.zeros((_GAMES, game.players[-1])))
    begun, before, after, private, cells = np.zeros(_GAMES, bool), False, False, False, 0.0
    for player, rows in Turns(tables, seating.players):
        is_secret = tables.states["choosers"][rows] != 0
        before |= bool((~is_secret & ~begun[rows]).any())
        after |= bool((~is_secret & begun[rows]).any())
        if len(first := rows[is_secret & ~begun[rows]]):
            private |= _differs_unseen(tables, first, options)
            choices = open_choices(copied(game, tables.states, first))
            cells = max(cells, choices.sum(axis=2).prod(axis=1).max())
        begun[rows[is_secret]] = True
        tables.play(rows, seating.ask(player, tables, rows, rng))
    if not begun.any():
        return Survey(f"{game.title} has no secret choices under these rules")
    if cells > MAX_CELLS:
        return Survey(f"the seats can choose in {cells:,} ways at once, over {MAX_CELLS:,}")
    return Survey(None, before, after, private)


def _differs_unseen(tables: Tables, rows: Any, options: Any) -> bool:
    """Whether two games that fit the mover's observation can differ in what is on the table."""
    seen, own = tables.observe(rows, "recall"), np.arange(len(rows))
    one, other = (imagined(tables.game, options, *seen, own + key) for key in (0, _GAMES))
    return not np.array_equal(one.observe(own, "full")[0], other.observe(own, "full")[0])
