"""Training, the arena and reviews on 1 to N threads, by the clock. It needs that many idle cores.

Each job does the same work on each number of threads, and ends with the same result. The job under
`torchrun` has that many processes in their place, and makes as many decisions.
"""

import harness  # isort: skip

import argparse
import csv
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from bidzoo_training import train
from bidzoo_training.arena import head_to_head
from bidzoo_training.grading import review

BRIEF = {"evaluations": 1, "evaluation_games": 2, "snapshots": 0}


def training(recipe: str, steps: float, threads: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        result = train(recipe, out=folder, steps=steps, threads=threads, **BRIEF)
    return result.seconds


def processes(recipe: str, steps: float, threads: int) -> float:
    torchrun = f"-m torch.distributed.run --standalone --nproc-per-node {threads} -m bidzoo_app"
    flags = [f"--set={key}={value}" for key, value in BRIEF.items()]
    with tempfile.TemporaryDirectory() as folder:
        command = f"{torchrun} train {recipe} --steps {steps:.0f} --threads 1 --out".split()
        subprocess.run([sys.executable, *command, folder, *flags], capture_output=True, check=True)
        *_, last = csv.DictReader(Path(folder, "metrics.csv").read_text().splitlines())
    return float(last["seconds"]) * steps / float(last["steps"])


def timed(work, *arguments, **keys) -> float:
    start = time.perf_counter()
    work(*arguments, **keys)
    return time.perf_counter() - start


JOBS = {
    "train for_sale": partial(training, "for_sale", 1.5e6),
    "train flea_market": partial(training, "flea_market", 3e6),
    "train for_sale-quick-master": partial(training, "for_sale-quick-master", 2e6),
    "torchrun train for_sale": partial(processes, "for_sale", 3e6),
    "arena for_sale champion club": partial(
        timed, head_to_head, "for_sale", "champion", "club", games=20_000
    ),
    "arena for_sale heuristic steady": partial(
        timed, head_to_head, "for_sale", "heuristic", "steady", games=50_000
    ),
    "review for_sale club": partial(timed, review, "for_sale", "club"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=len(harness.ALL_CORES) or os.cpu_count())
    parser.add_argument("--repeats", type=int, default=2)
    args = parser.parse_args()
    if harness.ALL_CORES:
        os.sched_setaffinity(0, harness.ALL_CORES)
    counts = sorted({2**power for power in range(args.threads.bit_length())} | {args.threads})
    harness.heading("Speed beside one thread", f"{args.threads} cores")
    harness.row("Job", "Seconds on one", *(f"{count} threads" for count in counts[1:]))
    for name, job in JOBS.items():
        job(threads=counts[-1])  # Loads the compiled code.
        seconds = dict.fromkeys(counts, float("inf"))
        for count in counts * args.repeats:  # In turns, so that a slow spell hits all alike.
            seconds[count] = min(seconds[count], job(threads=count))
        ratios = (f"{seconds[1] / seconds[count]:.2f}×" for count in counts[1:])
        harness.row(f"`{name}`", f"{seconds[1]:.1f}", *ratios)


if __name__ == "__main__":
    main()
