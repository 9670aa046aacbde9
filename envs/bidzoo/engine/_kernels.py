"""The compiled loops that run any game's rules over an array of games.

Nothing here checks its input: callers pass rows that exist and actions that are legal.
"""

from functools import cache
from typing import Any

import numpy as np

from bidzoo.engine._payoffs import payoff, placing, win_share
from bidzoo.kit import (
    LEVELS,
    PLAYING,
    SEATS,
    TRUNCATED,
    Game,
    Record,
    deal_key,
    has,
    kernel,
    lowest,
    multiply,
    only,
    prefetch,
    rule,
    spread,
)

# Sights are written for a block of games and then scaled to floats together. Reading one back
# straight away would wait for its many small stores to land.
BLOCK = 16
# How many games lie between the stages of a batch's step. A block must hold more than that.
_LAG = 4


def new_scratch(game: Game, size: int = BLOCK) -> tuple[Any, Any]:
    """Room for `size` sights of `game`: as records, and the same memory as rows of numbers."""
    sights = np.zeros(size, game.fields.dtype)
    return sights, sights.view(np.int16).reshape(size, -1)


@kernel
def first_illegal(legal: Any, actions: Any) -> int:
    """The first row whose action is not in its set, or -1."""
    for row in range(len(actions)):
        if not has(legal[row], actions[row]):
            return row
    return -1


@kernel
def all_legal(legal: Any, actions: Any) -> bool:
    allowed = 1
    for row in range(len(actions)):
        action = actions[row]
        allowed &= (0 <= action < 63) & has(legal[row], action & 63)
    return allowed == 1


@kernel
def replace_illegal(legal: Any, actions: Any) -> int:
    """Puts the lowest legal action in the place of each illegal one, and counts those."""
    replaced = 0
    for row in range(len(actions)):
        allowed = has(legal[row], actions[row])
        actions[row] = actions[row] if allowed else lowest(legal[row])
        replaced += 1 - allowed
    return replaced


@rule
def clear(cells: Any, count: int) -> None:
    """Zeroes `cells[:count]`."""
    for index in range(count):
        cells[index] = 0


@rule
def begin(game: Record, key: Any, scripted: int) -> None:
    game.key = key
    game.scripted = scripted


@cache
def start_kernel(game: Game) -> Any:
    start, legal_actions = game.rules.start, game.rules.legal_actions

    def start_games(games: Any, rows: Any, template: Any, keys: Any, script: Any, log: Any) -> None:
        for index, row in enumerate(rows):
            games[row] = template[0]
            game = games[row]
            begin(game, keys[index], len(script))
            start(game, (script, log))
            game.legal = legal_actions(game, game.mover)

    return kernel(start_games)


@cache
def play_kernel(game: Game) -> Any:
    play, legal_actions = game.rules.play, game.rules.legal_actions

    def play_actions(games: Any, rows: Any, actions: Any, script: Any, log: Any) -> None:
        for index, row in enumerate(rows):
            game = games[row]
            play(game, (script, log), actions[index])
            game.legal = legal_actions(game, game.mover) if game.status == PLAYING else 0

    return kernel(play_actions)


@cache
def observe_kernel(game: Game, level_name: str) -> Any:
    observe, legal_actions = game.rules.observe, game.rules.legal_actions
    level, width = LEVELS.index(level_name), game.fields.sizes[level_name]
    factors, wait, num_actions = 1 / game.fields.scales, game.wait, len(game.actions)

    def observe_games(
        games: Any, rows: Any, seats: Any, together: bool, sights: Any, cells: Any,
        observations: Any, masks: Any,
    ) -> None:  # fmt: skip
        for first in range(0, len(rows), BLOCK):
            block = range(first, min(first + BLOCK, len(rows)))
            for index in block:
                game, seat = games[rows[index]], seats[index]
                clear(cells[index - first], width)
                observe(game, seat, sights[index - first], level)
                chooses = seat == game.mover or (together and has(game.choosers, seat) == 1)
                chooses = chooses and game.status == PLAYING
                legal = legal_actions(game, seat) if chooses else only(wait)
                spread(masks[index], legal, num_actions)
            for index in block:
                multiply(observations[index], cells[index - first], factors, width)

    return kernel(observe_games)


@cache
def score_kernel(game: Game) -> Any:
    score = game.rules.score

    def score_seats(games: Any, rows: Any, seats: Any, scores: Any) -> None:
        for index, row in enumerate(rows):
            scores[index] = score(games[row], seats[index])

    return kernel(score_seats)


@cache
def result_kernel(game: Game) -> Any:
    score, standing = game.rules.score, game.rules.standing

    def judge_games(
        games: Any, rows: Any, reward: int, standings: Any, scores: Any, ranks: Any, shares: Any,
        rewards: Any,
    ) -> None:  # fmt: skip
        for index, row in enumerate(rows):
            game = games[row]
            n = game.num_players
            for seat in range(n):
                scores[index, seat], standings[seat] = score(game, seat), standing(game, seat)
            for seat in range(n if game.status != PLAYING else 0):
                ahead, level = placing(standings, seat, n)
                ranks[index, seat] = 1 + ahead
                shares[index, seat] = win_share(ahead, level)
                rewards[index, seat] = payoff(reward, scores[index], standings, seat, n)

    return kernel(judge_games)


@cache
def imagine_kernel(game: Game) -> Any:
    imagine, legal_actions = game.rules.imagine, game.rules.legal_actions
    assert imagine is not None

    def imagine_games(games: Any, rows: Any, template: Any, keys: Any, sights: Any) -> None:
        for index, row in enumerate(rows):
            games[row] = template[0]
            game = games[row]
            begin(game, keys[index], 0)
            imagine(game, sights[index])
            game.legal = legal_actions(game, game.mover)

    return kernel(imagine_games)


@cache
def step_kernel(game: Game, level_name: str) -> Any:
    """Plays, judges, restarts and observes in one pass, while each game is in the cache.

    One game is played while earlier ones are observed and scaled, so that the processor has the
    stages' unlike work to overlap. Rows are unsigned and seats are masked, which spares Numba its
    checks for negative indices.
    """
    rules = game.rules
    start, play, legal_actions = rules.start, rules.play, rules.legal_actions
    observe, score, standing = rules.observe, rules.score, rules.standing
    level, width = LEVELS.index(level_name), game.fields.sizes[level_name]
    factors, num_actions = 1 / game.fields.scales, len(game.actions)

    def step_games(
        actions: Any, games: Any, first_lane: int, seed: Any, template: Any, script: Any, log: Any,
        reward: int, sights: Any, cells: Any, standings: Any, legal: Any, scores: Any,
        observations: Any, masks: Any, players: Any, rewards: Any, done: Any, truncated: Any,
    ) -> None:  # fmt: skip
        deal, n = (script, log[:0]), template[0].num_players & (SEATS - 1)
        clear(rewards, len(rewards))
        clear(done, len(done))
        clear(truncated, len(truncated))
        for front in range(len(games) + 2 * _LAG):
            if front < len(games):
                row = np.uint32(front)
                prefetch(observations[row], width)
                prefetch(masks[row], num_actions)
                game = games[row]
                play(game, deal, actions[row])
                if game.status != PLAYING:
                    done[row], truncated[row] = True, game.status == TRUNCATED
                    for seat in range(n):
                        scores[row, seat], standings[seat] = score(game, seat), standing(game, seat)
                    for seat in range(n):
                        rewards[row * n + seat] = payoff(reward, scores[row], standings, seat, n)
                    episode = game.episode + 1
                    games[row] = template[0]
                    game.episode = episode
                    begin(game, deal_key(seed, first_lane + front, episode), 0)
                    start(game, deal)
            if front >= 2 * _LAG:
                row = np.uint32(front - 2 * _LAG)
                multiply(observations[row], cells[row % BLOCK], factors, width)
            if _LAG <= front < len(games) + _LAG:
                row = np.uint32(front - _LAG)
                game = games[row]
                players[row] = seat = game.mover & (SEATS - 1)
                legal[row] = game.legal = legal_actions(game, seat)
                spread(masks[row], game.legal, num_actions)
                clear(cells[row % BLOCK], width)
                observe(game, seat, sights[row % BLOCK], level)

    return kernel(step_games)
