"""The payoff matrix of a population, for methods such as PSRO."""

from collections.abc import Sequence
from itertools import permutations
from typing import Any

import numpy as np

from bidzoo import get_game
from bidzoo.kit import Game, short_list
from bidzoo.kit.arrays import Doubles
from bidzoo.policies import PolicySource
from bidzoo_training.arena._play.contest import Contest, GameCounter, Plan, one_among
from bidzoo_training.arena._play.entrants import enter, warn_of_other_rules
from bidzoo_training.arena._ratings import DEFAULT_RATING_GAMES

MAX_POLICIES = 200


def payoff_matrix(
    game: str | Game,
    policies: Sequence[PolicySource],
    *,
    num_players: int | None = None,
    games: int = DEFAULT_RATING_GAMES,
    seed: int = 0,
    threads: int = 1,
    progress: GameCounter | None = None,
    luck_adjusted: bool = False,
    **game_options: Any,
) -> Doubles:
    """The win share of each policy alone among copies of each other one.

    Args:
        game: A game, or its name.
        policies: Each is anything that `load_policy` takes.
        num_players: By default the game's usual count.
        games: For each cell.
        seed: Picks the deals and the policies' own luck.
        threads: How many blocks of deals are played at the same time.
        progress: Is told the games finished, and their total.
        luck_adjusted: Whether to take the luck out of the figures.
        **game_options: The game's own options.

    Returns:
        A square array in the order given, with the lone policy as the row. The diagonal needs no
        games: by symmetry, a policy among its own copies gets exactly its fair share.

    Raises:
        BidzooError: If an argument is wrong, there are over 200 policies, or one breaks a rule.
    """
    game = get_game(game)
    plan = Plan(games, seed, 1, threads, progress, luck_adjusted=luck_adjusted)
    count = game.options.num_players if num_players is None else num_players
    options = game.make_options(num_players=count, **game_options)
    entrants = enter(game, short_list("policies", policies, MAX_POLICIES))
    warn_of_other_rules(entrants, [options], stacklevel=2)
    shares = np.full((len(entrants), len(entrants)), 1 / options.num_players)
    cells = {
        (row, column): one_among(entrants[row], entrants[column], options, stream)
        for stream, (row, column) in enumerate(permutations(range(len(entrants)), 2))
    }
    if cells:
        contest = Contest(game, list(cells.values()), plan)
        contest.play()
        for cell, lineup in cells.items():
            shares[cell] = contest.matchup(lineup).win_share
    return shares
