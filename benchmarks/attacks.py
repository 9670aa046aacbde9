"""What best responses gain on the shipped players: by `exploit`, and by plain rollouts.

Usage: python benchmarks/attacks.py [NAME ...], of rollouts and the names in ATTACKS.
"""

import harness  # isort: skip

import sys

import numpy as np

import bidzoo
from bidzoo.engine import Tables, Turns
from bidzoo.kit import deal_keys
from bidzoo_training import exploit
from bidzoo_training.planning import imagined

SEED = 2028
STEEP_TRACK = (0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 12, 12, 12)
ATTACKS = {
    "four": ("for_sale", "master", {"minutes": 20, "games": 2400}),
    "three": ("for_sale", "master", {"minutes": 10, "num_players": 3, "games": 1500}),
    "five": ("for_sale", "master", {"minutes": 10, "num_players": 5, "games": 1000}),
    "six": ("for_sale", "master", {"minutes": 10, "num_players": 6, "games": 1920}),
    "gryphon": ("for_sale", "master", {"minutes": 10, "rules": "gryphon", "games": 1000}),
    "iello": ("for_sale", "master", {"minutes": 10, "rules": "iello", "games": 1000}),
    "flea": ("flea_market", "master", {"minutes": 4, "games": 1600}),
    "track": ("flea_market", "master", {"minutes": 4, "bonus_track": STEEP_TRACK, "games": 1600}),
    "champion": ("for_sale", "champion-recall", {"minutes": 1, "games": 600}),
    "flea-champion": ("flea_market", "champion", {"minutes": 2, "games": 4000}),
}
DEALS, MOVES, FIRST_ROLLOUTS, SECOND_ROLLOUTS = 75, 6, 24, 128


def attack(game: str, policy: str, how: dict) -> None:
    found = exploit(game, policy, seed=SEED, luck_adjusted=True, **how)
    if not found.finished:
        sys.exit(f"The attack on {policy} was cut short, so it has no figure.")
    rules = "a steep track" if "bonus_track" in how else how.get("rules", "usual")
    table = f"{found.matchup.num_players}, {rules}"
    gain = harness.percent(found.gain, found.gain_interval)
    harness.row(
        game,
        f"`{policy}`",
        table,
        f"`{found.method}`",
        *map(str, (how["minutes"], how["games"], gain)),
    )


def rollouts(name: str) -> None:
    """Tries a pass and the smallest raises with the master's network in all seats, and then the
    best of them beside the master's own bid. It shares no planner with the master."""
    game, rng = bidzoo.get_game("for_sale"), np.random.default_rng(SEED)
    master, options = bidzoo.load_policy(name, game), game.make_options()

    def auctions(tables: Tables, choose) -> np.ndarray:
        """Plays on to the first sale, and gives the chances there."""
        turns = Turns(tables, np.zeros((len(tables.states), 4)))
        for _, rows in turns:
            turns.stop(rows[tables.choosers[rows] != 0])
            if len(rows := rows[tables.choosers[rows] == 0]):
                tables.play(rows, choose(tables, rows))
        return master.round_values.chances(tables, tables.rows)

    def by_network(tables: Tables, rows: np.ndarray) -> np.ndarray:
        return master.open_policy.act(*tables.observe(rows, "recall"), rng)

    def best(seen: np.ndarray, mask: np.ndarray, actions: np.ndarray, count: int) -> int:
        keys = np.tile(rng.bit_generator.random_raw(count), len(actions))
        tables = imagined(game, options, seen[None].repeat(len(keys), 0), mask[None], keys)
        tables.play(tables.rows, actions.repeat(count))
        return actions[auctions(tables, by_network)[:, 0].reshape(-1, count).mean(1).argmax()]

    def at_the_table(tables: Tables, rows: np.ndarray) -> np.ndarray:
        seen, masks = tables.observe(rows, "recall")
        actions = master.act(seen, masks, rng)
        for row in np.flatnonzero(tables.movers[rows] == rows % 4):
            asked = seen[row], masks[row]
            tried = best(*asked, np.flatnonzero(masks[row])[:MOVES], FIRST_ROLLOUTS)
            if tried != actions[row]:
                actions[row] = best(*asked, np.array([actions[row], tried]), SECOND_ROLLOUTS)
        return actions

    tables = Tables(game, 4 * DEALS)
    tables.start(tables.rows, options, deal_keys(SEED, np.arange(DEALS)).repeat(4))
    gains = (
        auctions(tables, at_the_table)[tables.rows, tables.rows % 4].reshape(-1, 4).mean(1) - 0.25
    )
    gain = f"{100 * gains.mean():.1f} ±{196 * gains.std(ddof=1) / DEALS**0.5:.1f}"
    harness.row(
        "for_sale",
        f"`{name}`",
        "4, usual",
        "rollouts, judged at the first sale",
        "",
        str(4 * DEALS),
        gain,
    )


if __name__ == "__main__":
    harness.heading("Points that a best response gains, adjusted for luck")
    harness.row("Game", "Policy", "Players, rules", "Method", "Minutes", "Games", "Gain")
    for name in sys.argv[1:] or [*ATTACKS, "rollouts"]:
        rollouts("master") if name == "rollouts" else attack(*ATTACKS[name])
