"""What each part of the trainer is worth: For Sale's default recipe without it, at equal time.

Each row is one run with four players. Its figures are win shares in percent, with the larger half
of a 95% interval, which covers the games' luck and not the run's. The second seed shows that.
"""

import harness  # isort: skip

import argparse
import tempfile

from bidzoo_training import exploit, train
from bidzoo_training.arena import play_matchup

GAME, GAMES = "for_sale", 12_000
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
    parser.add_argument("--minutes", type=float, default=0.4, help="for each run")
    minutes = parser.parse_args().minutes
    harness.heading(f"{minutes:g} minutes of training, and {minutes / 2:g} of best response")
    harness.row("Run", "Among heuristic", "Among the full recipe", "Its best response")
    with tempfile.TemporaryDirectory() as folder:
        exploiter = {"opponents": [f"{folder}/0.safetensors"], "opponent_share": 0.3}
        changes = CHANGES | {"With the full recipe's best response in the league": exploiter}
        for number, (label, change) in enumerate(changes.items()):
            run = train(GAME, out=f"{folder}/{number}", minutes=minutes, **QUIET, **change)
            fields = "heuristic", f"{folder}/0/policy.safetensors"
            matchups = [play_matchup(GAME, run.checkpoint, f, games=GAMES, seed=1) for f in fields]
            save = f"{folder}/{number}.safetensors"
            budget = {"method": "training", "minutes": minutes / 2, "games": GAMES}
            response = exploit(GAME, run.checkpoint, save=save, **budget)
            matchups.append(response.matchup)
            harness.row(label, *(harness.percent(m.win_share, m.interval) for m in matchups))


if __name__ == "__main__":
    main()
