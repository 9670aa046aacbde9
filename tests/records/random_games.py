"""Seeded games to record, draw and resample."""

from pathlib import Path

import numpy as np

import bidzoo

COMMITTED = Path(__file__).parent / "games"
GAMES = ["for_sale", "flea_market"]
TABLES = [(name, count) for name in GAMES for count in bidzoo.get_game(name).players]


def is_over(env):
    return env.terminations[env.agent_selection] or env.truncations[env.agent_selection]


def play_on(env, moves=10**6, seed=0):
    """Plays at random among the four lowest legal actions, so that auctions last a while."""
    rng = np.random.default_rng(seed)
    for _ in range(moves):
        if is_over(env):
            break
        env.step(rng.choice(np.flatnonzero(env.last()[0]["action_mask"])[:4]))
    return env


def played(game, moves=10**6, seed=0, deal=None, **options):
    env = bidzoo.make_env(game, **options)
    env.reset(seed=seed, options={"deal": deal})
    return play_on(env, moves, seed)


def scores(env):
    return [env.infos[agent]["score"] for agent in env.possible_agents]
