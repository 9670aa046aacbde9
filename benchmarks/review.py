"""Whether a review's grades add up to the real loss in the same games, wherever a master judges.

Usage: python benchmarks/review.py [--games G] [--store] [GAME ...]
With --store, each figure goes into the shipped master's file, as its own error.
"""

import harness  # isort: skip

import argparse

import numpy as np

import bidzoo
from bidzoo_training.grading import judge_errors
from bidzoo_training.players import bundled

WEAK, STRONG, SEED = "heuristic", "champion", 2029
RULES = {
    "for_sale": [
        *({"num_players": n} for n in (3, 4, 5, 6)),
        *({"num_players": n, "rules": "gryphon"} for n in (3, 4, 5, 6)),
        *({"num_players": n, "rules": "iello"} for n in (3, 4, 5)),  # With six it is gryphon.
        *({"num_players": 4, "starting_cash": cash} for cash in (11, 17)),
    ],
    "flea_market": [
        *({"num_players": n} for n in (3, 4, 5)),
        *({"num_players": 4, "bonus_track": [bonus] * 16} for bonus in (2, 12)),
    ],
}


class Greedy:
    """Games the grades: it makes the move that its judge rates highest."""

    name, observation, thread_safe = "greedy", "recall", True

    def __init__(self, master):
        self.master = master

    def act(self, observations, action_masks, rng):
        return np.nanargmax(self.master.win_chances(observations, action_masks), axis=1)


def named(rules: dict) -> str:
    if track := rules.get("bonus_track"):
        return f"every bonus ${track[0]}"
    return (
        f"${rules['starting_cash']},000"
        if "starting_cash" in rules
        else rules.get("rules", "usual")
    )


def measure(game: str, games: int, store: bool) -> None:
    harness.heading(f"{game}: points lost among masters, in {games:,} games each")
    harness.row("Players", "Rules", f"`{WEAK}`: graded", "real", f"`{STRONG}`: graded", "real")
    master, found = bidzoo.load_policy("master", game), []
    for rules in RULES[game]:
        errors = list(judge_errors(master, [WEAK, STRONG], games, seed=SEED, **rules))
        cells = [(f"{e.graded:.1f}", f"{e.real:.1f} ±{e.margin:.1f}") for e in errors]
        harness.row(str(rules["num_players"]), named(rules), *cells[0], *cells[1])
        found += errors
    (gamed,) = judge_errors(master, [Greedy(master)], 2 * games, seed=SEED)
    harness.heading(f"{game}: `greedy`, in {2 * games:,} games")
    harness.row("Graded", "Real")
    harness.row(f"{gamed.graded:z.1f}", f"{gamed.real:z.1f} ±{gamed.margin:.1f}")
    if store:
        master.errors = tuple(found)
        master.save(bundled.checkpoints(game)["master"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", metavar="GAME", nargs="*", default=list(RULES))
    parser.add_argument("--games", type=int, default=3000, help="for each policy and set of rules")
    parser.add_argument("--store", action="store_true")
    args = parser.parse_args()
    for name in args.names:
        measure(name, args.games, args.store)
