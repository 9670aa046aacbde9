"""What each part of the trainer is worth: For Sale's default recipe without it, at equal time.

Figures are win shares in percent, alone at a table of four, with 95% intervals in which the seed
is the unit. The lead and the verdict are `compare`'s, beside other seeds of the full recipe.
"""

import harness  # isort: skip

import argparse
import tempfile
from pathlib import Path

from settings import across_seeds, contrasted, trained

from bidzoo_training import exploit
from bidzoo_training.arena import play_matchup

GAME, GAMES = "for_sale", 4000
QUIET = {"evaluations": 1, "evaluation_games": 4, "snapshots": 0}
CHANGES = {
    "The full recipe": {},
    "Muon in place of SOAP": {"optimiser": "muon", "minibatch": 2048},
    "Adam in place of SOAP": {"optimiser": "adam", "minibatch": 2048},
    "Not compiled": {"compiled": False},
    "Raw features and actions": {"encoded": False},
    "A critic that sees no secrets": {"critic_sees_all": False},
    "No weight averaging": {"average": 0},
    "A low entropy bonus from the start": {"entropy_coef": 0.015, "final_entropy": 1},
    "Sales and bids treated alike": {"secret_entropy": 1, "secret_weight": 1, "sharpening": 0},
    "No margin bonus": {"margin_bonus": 0},
    "Self-play alone": {"scripted_share": 0},
    "With earlier selves": {"snapshot_share": 0.1},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=0.25, help="for each run")
    parser.add_argument("--seeds", type=int, default=3, help="for each row")
    parser.add_argument("rows", nargs="*", default=CHANGES, help="their labels, by default all")
    args = parser.parse_args()
    budget = {"method": "training", "minutes": args.minutes / 3, "games": GAMES}
    harness.heading(f"{args.seeds} seeds of {args.minutes:g} minutes")
    harness.row("Setting", "Among heuristic", "Its best response", "Lead", "Verdict")
    with tempfile.TemporaryDirectory() as scratch:
        keys, full = QUIET | {"minutes": args.minutes}, Path(scratch, "full")
        trained(GAME, full, range(args.seeds, args.seeds + max(args.seeds, 5)), **keys)
        for label in args.rows:
            change = CHANGES[label]
            paths = trained(GAME, Path(scratch, label), range(args.seeds), **keys | change)
            columns = (
                [play_matchup(GAME, path, "heuristic", games=GAMES, seed=1) for path in paths],
                [exploit(GAME, path, **budget).matchup for path in paths],
            )
            shares = (across_seeds([m.win_share for m in column]) for column in columns)
            *_, lead, verdict = contrasted(GAME, Path(scratch, label), full, games=1500)
            harness.row(label, *shares, lead, verdict)


if __name__ == "__main__":
    main()
