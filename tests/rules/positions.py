"""Sets up games for the rules tests: by hand, or at random with every card and die scripted."""

import referee_flea_market as flea
import referee_for_sale as sale

import bidzoo

REFEREES = {"for_sale": sale.ForSale, "flea_market": flea.FleaMarket}
DEAL_KEYS = ("first_player", "properties", "checks", "items", "dice")


def start(game, **given):
    """An environment with the given options and deal, in which `player_0` opens by default."""
    deal = {"first_player": 0} | {key: given.pop(key) for key in DEAL_KEYS if key in given}
    env = bidzoo.make_env(game, **{"num_players": 3, "on_illegal": "raise"} | given)
    env.reset(seed=0, options={"deal": deal})
    return env


def play(env, *actions):
    """Plays the actions, and returns the seat that took each."""
    movers = []
    for action in actions:
        movers.append(mover(env))
        env.step(action)
    return movers


def mover(env):
    return env.possible_agents.index(env.agent_selection)


def legal(env, agent=None):
    return env.observe(agent or env.agent_selection)["action_mask"].nonzero()[0].tolist()


def each(env, field):
    """One field of each seat's own view."""
    return [getattr(env.view(agent), field) for agent in env.possible_agents]


def infos(env, key):
    return [env.infos[agent][key] for agent in env.possible_agents]


def over(env):
    return all(env.terminations.values()) or all(env.truncations.values())


def for_sale_deal(rng, num_players):
    checks = rng.sample(sale.CHECKS, 30)
    if rng.random() < 0.3:
        checks.sort(reverse=rng.random() < 0.5)  # Markets of like checks keep the scores level.
    return {
        "first_player": rng.randrange(num_players),
        "properties": rng.sample(sale.PROPERTIES, 30),
        "checks": checks,
    }


def flea_market_deal(rng, num_players, rounds):
    """Fair dice, or dice with few faces for equal prices; fair items, or all of them soon."""
    faces = rng.choice([range(1, 7), range(1, 7), (1, 2), (5, 6)])
    items = [sum(rng.choices(range(1, 7), k=3)) for _ in range(rounds + 1)]
    if rng.random() < 0.3:
        soon = flea.TOKENS + items[: rng.randrange(4)]
        items = (rng.sample(soon, len(soon)) + items)[: rounds + 1]
    return {
        "first_player": rng.randrange(num_players),
        "items": items,
        "dice": [[rng.choices(faces, k=3) for _ in range(num_players)] for _ in range(rounds)],
    }


def full_deal(game, rng, options):
    if game == "for_sale":
        return for_sale_deal(rng, options["num_players"])
    return flea_market_deal(rng, options["num_players"], options["max_rounds"])


def random_options(game, rng):
    """Any player count, with overrides from the whole of each option's range."""
    if game == "for_sale":
        n = rng.randint(3, 6)
        return {
            "num_players": n,
            "rules": rng.choice(list(sale.EDITIONS)),
            "starting_cash": rng.choice([None, 0, 1, 30, rng.randint(0, 30)]),
            "rounds": rng.choice([None, 1, 2, 30 // n, rng.randint(1, 30 // n)]),
            "pass_rounding": rng.choice([None, "down", "up"]),
        }
    cash = rng.choice([0, 5, 24, 9_000])
    return {
        "num_players": rng.randint(3, 5),
        "bonus_track": sorted(rng.choices(range(rng.choice([1, 5, 20, 10_001])), k=16)),
        "starting_cash": cash,
        "target_cash": cash + rng.choice([1, 10, 21, 1_000]),
        "max_rounds": rng.choice([1, 2, 5, 16, 20]),
    }


def random_habit(rng):
    """A way to choose among legal actions. Uniform play alone has few ties and short auctions."""
    return rng.choice(
        [
            rng.choice,
            lambda choices: rng.choice(choices[:2]),
            lambda choices: choices[0] if rng.random() < 0.9 else rng.choice(choices),
            lambda choices: choices[:2][-1] if rng.random() < 0.9 else choices[0],
            lambda choices: choices[-1] if rng.random() < 0.7 else rng.choice(choices),
        ]
    )
