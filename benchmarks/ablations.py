"""What each part of the trainer is worth: For Sale's default recipe without it, at equal time.

Each row is one run with four players. Its figures are win shares in percent, with the larger half
of a 95% interval, which covers the games' luck and not the run's. The second seed shows that.
"""

import harness  # isort: skip

import argparse
import tempfile

from bidzoo import load_policy
from bidzoo_training import exploit, train
from bidzoo_training.arena import play_matchup

GAME, GAMES = "for_sale", 20_000
QUIET = {"players": 4, "evaluations": 1, "evaluation_games": 4, "snapshots": 0}
CHANGES = {
    "The full recipe": {},
    "The same, with another seed": {"seed": 1},
    "Adam in place of Muon": {"muon_rate": 0},
    "Raw features and actions": {"encoded": False},
    "A critic that sees no secrets": {"critic_sees_all": False},
    "No weight averaging": {"average": 0},
    "Constant, low entropy": {"entropy_coef": 0.015, "final_entropy": 1},
    "No margin bonus": {"margin_bonus": 0},
    "No earlier selves": {"snapshot_share": 0},
    "Self-play alone": {"snapshot_share": 0, "scripted_share": 0},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=1, help="for each run")
    minutes = parser.parse_args().minutes
    harness.heading(f"{minutes:g} minutes of training, and {minutes / 2:g} of best response")
    harness.row("Run", "Among heuristic", "Among the full recipe", "Its best response")
    full = None
    for label, change in CHANGES.items():
        with tempfile.TemporaryDirectory() as folder:
            result = train(GAME, out=folder, minutes=minutes, **QUIET, **change)
            player = load_policy(result.checkpoint, GAME)
            full = full or player
            matchups = [
                play_matchup(GAME, player, field, games=GAMES, seed=1)
                for field in ("heuristic", full)
            ]
            matchups.append(exploit(GAME, player, minutes=minutes / 2, games=GAMES).matchup)
        harness.row(label, *(harness.percent(each.win_share, each.interval) for each in matchups))


if __name__ == "__main__":
    main()
