"""One run on two processes beside one: its speed, and its strength after the same time.

It needs two idle cores. `--seconds` and `--seeds` make it shorter or surer.
"""

import harness  # isort: skip

import argparse
import os
import tempfile
from statistics import mean

from bidzoo_training import TrainResult, train
from bidzoo_training.arena import play_matchup

BRIEF = {"players": 4, "evaluations": 1, "evaluation_games": 100, "snapshots": 0}


def alone_among(one: TrainResult, others: TrainResult) -> str:
    matchup = play_matchup("for_sale", one.checkpoint, others.checkpoint, games=12_000)
    return harness.percent(matchup.win_share, matchup.interval)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=20)
    parser.add_argument("--seeds", type=int, default=3)
    args = parser.parse_args()
    harness.heading("Training on two processes")
    if harness.ALL_CORES:
        os.sched_setaffinity(0, harness.ALL_CORES)
    harness.row("Seed", "Speed of two beside one", "Two alone among one", "One alone among two")
    ratios = []
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(args.seeds):
            keys = BRIEF | {"minutes": args.seconds / 60, "seed": seed}
            one, two = (
                train("for_sale", out=f"{folder}/{seed}-{jobs}", jobs=jobs, **keys)
                for jobs in (1, 2)
            )
            ratios.append((two.steps / two.seconds) / (one.steps / one.seconds))
            shares = alone_among(two, one), alone_among(one, two)
            harness.row(str(seed), f"{ratios[-1]:.2f}×", *shares)
    harness.report("for_sale: two processes beside one, a core each", mean(ratios), at_least=1.7)


if __name__ == "__main__":
    main()
