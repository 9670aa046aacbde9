"""A short cut for a scripted player's turns.

It plays all that follow one another in one compiled loop. The style gets the same sight as through
`act`, but without the round trip through floats and Python at every turn.
"""

from functools import cache
from typing import Any

import numpy as np

from bidzoo.engine import NO_LOG, Tables, clear, new_scratch
from bidzoo.kit import LEVELS, PLAYING, Game, has, kernel, lowest, mix, size
from bidzoo.policies._scripted import ScriptedPolicy


def is_scripted(policy: object, tables: Tables) -> bool:
    return type(policy) is ScriptedPolicy and policy._game is tables.game


def play_scripted(
    policy: Any, tables: Tables, rows: Any, players: Any, player: int, rng: np.random.Generator
) -> None:
    """Plays on in these games for as long as a seat of this player's is to move."""
    play_on = _play_on_kernel(tables.game, policy._style.choose, policy.observation)
    keys, scratch = rng.bit_generator.random_raw(len(rows)), new_scratch(tables.game, 1)
    rows = np.asarray(rows, np.int64)
    play_on(
        tables.states, rows, players, player, policy._own, keys, *scratch, tables.script, NO_LOG
    )


@cache
def _play_on_kernel(game: Game, choose: Any, level_name: str) -> Any:
    observe, play, legal_actions = game.rules.observe, game.rules.play, game.rules.legal_actions
    level, width, wait = LEVELS.index(level_name), game.fields.sizes[level_name], game.wait

    def play_on(
        games: Any, rows: Any, players: Any, player: int, habits: Any, keys: Any, sights: Any,
        cells: Any, script: Any, log: Any,
    ) -> None:  # fmt: skip
        for index, row in enumerate(rows):
            game, turn = games[row], 0
            while game.status == PLAYING and players[row, game.mover] == player:
                legal, action = game.legal, lowest(game.legal)
                if size(legal) > 1:
                    clear(cells[0], width)
                    observe(game, game.mover, sights[0], level)
                    wanted = choose(sights[0], legal, habits[0], mix(keys[index], turn))
                    action = wanted if 0 <= wanted < wait and has(legal, wanted) else action
                play(game, (script, log), action)
                game.legal = legal_actions(game, game.mover) if game.status == PLAYING else 0
                turn += 1

    return kernel(play_on)
