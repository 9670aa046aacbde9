"""Finds out, from random games, what kinds of choice a game has, and so what a planner can do."""

from collections.abc import Iterable
from dataclasses import asdict
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import numpy as np

from bidzoo.engine import Tables, Turns, masks_of
from bidzoo.errors import BidzooError
from bidzoo.kit import Game
from bidzoo.kit.arrays import Floats, Ints, Keys, Masks, Options
from bidzoo_training.planning._lookahead import drawn
from bidzoo_training.planning._matrix import MAX_CELLS, open_choices

_GAMES, _TURNS = 64, 1000


class Survey(NamedTuple):
    obstacle: str | None
    """Why no planner can play the game, if none can."""
    is_cut_short: bool = False
    """Whether games are truncated so soon that a judge would have to know the time."""
    turns: float = 0
    """The choices in a game, on average."""
    secret: bool = False
    """Whether players have secret choices."""
    open_before: bool = False
    """Whether they have open choices before the first secret round."""
    open_after: bool = False
    private_in_open: bool = False
    """Whether at an open turn a seat knows things that the mover does not."""
    private_in_secret: bool = False
    """The same at a secret one, beside the choices of that round."""
    shown: frozenset[str] = frozenset()
    """The options that every observation has as a field."""

    @property
    def open(self) -> bool:
        return self.open_before or self.open_after

    def is_private(self, secret: bool) -> bool:
        return self.private_in_secret if secret else self.private_in_open


@lru_cache(maxsize=256)
def survey(game: Game, options: Options) -> Survey:
    """What random games with these options show."""
    if game.rules.imagine is None:
        return Survey(f"{game.title} has no `imagine` rule")
    tables, rng = Tables(game, _GAMES), np.random.default_rng(0)
    tables.start(tables.rows, options, tables.rows)
    begun, before, after, cells = np.zeros(_GAMES, bool), False, False, 0.0
    private, turns = np.zeros(2, bool), 0.0
    shown = frozenset(game.fields.dtype.names or ()).intersection(asdict(options))
    for _, rows in islice(Turns(tables, np.zeros((_GAMES, game.players[-1]))), _TURNS):
        turns += len(rows) / _GAMES
        is_secret = tables.choosers[rows] != 0
        before |= bool((~is_secret & ~begun[rows]).any())
        after |= bool((~is_secret & begun[rows]).any())
        if len(first := rows[is_secret & ~begun[rows]]):
            cells = max(cells, open_choices(tables.copy(first)).sum(axis=2).prod(axis=1).max())
        begun[rows[is_secret]] = True
        seen, masks = tables.observe(rows, "recall")
        shown -= set(contradicted(game, options, seen, shown))
        one, other = (imagined(game, options, seen, masks, rows + key) for key in (0, _GAMES))
        differs = (_whole(one) != _whole(other)).any(axis=1)
        private[is_secret[differs].astype(int)] = True
        tables.play(rows, drawn(masks, rng.random(len(rows))))
    if cells > MAX_CELLS and not private[1]:
        return Survey(f"the seats can choose in {cells:,} ways at once, over {MAX_CELLS:,}")
    if not (before or begun.any()):
        return Survey(f"a player of {game.title} has no choice under these rules")
    is_cut_short = bool(tables.truncated.any())
    kinds = bool(begun.any()), before, after, bool(private[0]), bool(private[1])
    return Survey(None, is_cut_short, turns, *kinds, shown)


def _whole(tables: Tables) -> Floats:
    return tables.observe(tables.rows, "full")[0]


def contradicted(game: Game, options: Options, seen: Floats, names: Iterable[str]) -> list[str]:
    """The options with these `names` that differ from an observation's field of the same name."""
    sights = game.fields.sights(seen)
    return [
        name for name in sorted(names) if not np.array_equiv(sights[name], getattr(options, name))
    ]


def imagined(game: Game, options: Options, seen: Floats, masks: Masks, keys: Keys | Ints) -> Tables:
    """Games that fit these recall observations, each with the observer to move in seat 0."""
    tables = Tables(game, len(seen))
    tables.imagine(tables.rows, options, keys, seen)
    forbidden = (masks != 0) & ~masks_of(game, tables.legal)
    is_seated = (game.players[0] <= tables.counts) & (tables.counts <= game.players[-1])
    if forbidden.any() or not is_seated.all():
        raise BidzooError("A mask allows an action that the rules forbid in its observation.")
    return tables
