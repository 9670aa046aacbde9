"""Finished games, played again in stretches.

A stretch is one open choice, or all the secret choices of a round, with the forced moves and the
draws that follow. So between stretches nothing is half decided, and a game can be appraised.
"""

from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bidzoo.engine import NO_SCRIPT, Rows, Script, Tables
from bidzoo.kit import PLAYING, Game, has, kernel, lowest, only, size, without
from bidzoo_training.arena._luck.chances import Chances


class Stretch(NamedTuple):
    rows: Rows
    """The games that had one more."""
    before: NDArray[np.void]
    picks: NDArray[np.int8]
    """For each of these games the action of each seat that chose, and else -1."""
    odds: NDArray[np.float32]
    """For each game and seat the chance of each action, or zeros where these were not told."""


def holding(game: Game, states: NDArray[np.void], script: Script = NO_SCRIPT) -> Tables:
    """These very records as `Tables`."""
    tables = Tables(game, 0)
    tables.states, tables.script = states, script
    return tables


def replay(tables: Tables, moves: Any, chances: Chances | None = None) -> Iterator[Stretch]:
    """Plays the games that `tables` has started, and yields each stretch once it is played.

    `moves[game, turn]` are their actions, up to the end.
    """
    game, seats = tables.game, int(tables.states["num_players"].max())
    turns, rows = np.zeros(len(moves), np.int64), np.arange(len(moves))
    while len(rows := rows[tables.legal[rows] != 0]):
        before = tables.states.take(rows)
        picks = np.full((len(rows), seats), -1, np.int8)
        odds = np.zeros((*picks.shape, len(game.actions) if chances else 0), np.float32)
        # A policy is asked about the very observation that it had, so the turns go one by one.
        ahead, turn = tables.copy(rows), turns[rows]
        owing = before["choosers"] | 1 << before["mover"]
        while len(live := np.flatnonzero((owing >> ahead.movers) & (ahead.legal != 0))):
            movers, actions = ahead.movers[live], moves[rows[live], turn[live]]
            if chances:
                chances.fill(odds, rows, ahead, live, actions)
            picks[live, movers] = actions
            owing[live] ^= 1 << movers
            turn[live] += 1
            ahead.play(live, actions)
        after = tables.states.take(rows)
        played = play_stretch(game, after, picks, tables.script)
        for step in range(played.max() if tables.keeps_history else 0):  # The kernel notes nothing.
            longer = rows[played > step]
            tables.play(longer, moves[longer, turns[longer] + step])
        turns[rows] += played
        tables.states.put(rows, after)
        yield Stretch(rows, before, picks, odds)


def play_stretch(
    game: Game, states: NDArray[np.void], picks: Any, script: Script = NO_SCRIPT
) -> NDArray[np.int64]:
    """Plays a stretch in each game, and counts its turns. `logged` then tells if it drew."""
    turns = np.zeros(len(states), np.int64)
    _stretch_kernel(game)(states, picks, script, np.zeros((1, 3), np.int64), turns)
    return turns


@cache
def _stretch_kernel(game: Game) -> Any:
    play, legal_actions = game.rules.play, game.rules.legal_actions

    def play_stretches(games: Any, picks: Any, script: Any, log: Any, turns: Any) -> None:
        for row in range(len(games)):
            game = games[row]
            game.logged = 0
            owing = game.choosers | only(game.mover)
            while game.legal != 0:
                if has(owing, game.mover):
                    action, owing = int(picks[row, game.mover]), without(owing, game.mover)
                    # Only in a game that lets one secret choice bear on another.
                    if action < 0 or not has(game.legal, action):
                        action = lowest(game.legal)
                else:
                    free, owing = size(game.legal) > 1, 0
                    for seat in range(game.num_players):
                        if has(game.choosers, seat):
                            free |= size(legal_actions(game, seat)) > 1
                    if free:
                        break
                    action = lowest(game.legal)
                play(game, (script, log), action)
                game.legal = legal_actions(game, game.mover) if game.status == PLAYING else 0
                turns[row] += 1

    return kernel(play_stretches)
