"""Games between policies, and positions written by hand, for the tests of the scripted players."""

import numpy as np

import bidzoo
from bidzoo.engine._tables import Tables
from bidzoo.kit._chance import deal_keys

GAMES = [bidzoo.get_game(name) for name in ("for_sale", "flea_market")]
STYLES = [(game, style) for game in GAMES for style in game.styles]
STYLE_IDS = [f"{game.name}-{style.name}" for game, style in STYLES]


def usual_tables(game):
    return [{"num_players": n, **preset} for preset in game.presets for n in game.players]


def dealt(game, options, count, seed=0):
    tables, rows = Tables(game, count), np.arange(count)
    tables.start(rows, game.make_options(**options), deal_keys(seed, rows))
    return tables


def fair_shares(game, lone, field, options, count, seed=0):
    """The wins of one `lone` among `field`s, where 1 is its fair share. Seats take turns."""
    tables, rng = dealt(game, options, count, seed), np.random.default_rng(seed)
    lone, field = bidzoo.load_policy(lone, game), bidzoo.load_policy(field, game)
    everything = np.arange(count)
    seats = everything % options["num_players"]
    while len(rows := np.flatnonzero(~tables.over)):
        is_lone = tables.movers[rows] == seats[rows]
        for policy, own in ((lone, rows[is_lone]), (field, rows[~is_lone])):
            tables.play(own, policy.act(*tables.observe(own, policy.observation), rng))
    return tables.results(everything).win_shares[everything, seats] * options["num_players"]


def choices(game, name, legal, fields, **habits):
    """Every action that a style takes, over many tries, when it sees these fields."""
    game, tries = bidzoo.get_game(game), 200
    observation = np.zeros(game.fields.sizes["table"], np.float32)
    for field, numbers in fields.items():
        numbers = np.ravel(numbers)
        observation[game.fields.slices("table")[field]][: len(numbers)] = numbers
    observation /= game.fields.scales[: len(observation)]
    mask = np.isin(game.actions, legal)
    assert mask.sum() == len(legal)
    actions = bidzoo.load_policy(name, game, **habits).act(
        np.tile(observation, (tries, 1)), np.tile(mask, (tries, 1)), np.random.default_rng(0)
    )
    return {game.actions[action] for action in actions}
