"""One run on two processes beside one: its speed, and its strength after 0.65 of the time.

It needs two idle cores. `--seconds` and `--seeds` make it shorter or surer.
"""

import harness  # isort: skip

import argparse
import os
import tempfile
from pathlib import Path
from statistics import mean

from settings import contrasted, trained

from bidzoo_training import checkpoint_info

TIME_SHARES = {1: 1, 2: 0.65}
BRIEF = {"evaluations": 1, "evaluation_games": 100, "snapshots": 0}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=40)
    parser.add_argument("--seeds", type=int, default=8)
    args = parser.parse_args()
    harness.heading("Training on two processes")
    if harness.ALL_CORES:
        os.sched_setaffinity(0, harness.ALL_CORES)
    rates = {}
    with tempfile.TemporaryDirectory() as scratch:
        one, two = Path(scratch, "one"), Path(scratch, "two")
        for jobs, folder in enumerate((one, two), 1):
            keys = BRIEF | {"minutes": TIME_SHARES[jobs] * args.seconds / 60}
            paths = trained("for_sale", folder, range(args.seeds), jobs=jobs, **keys)
            rates[jobs] = mean(info.steps / info.seconds for info in map(checkpoint_info, paths))
        harness.report("for_sale: two processes beside one", rates[2] / rates[1], at_least=1.7)
        harness.row("Two alone among one", "One alone among two", "Lead", "Verdict")
        harness.row(*contrasted("for_sale", two, one, games=3000))


if __name__ == "__main__":
    main()
