"""How often `compare` tells two groups of one setting's seeds apart, in simulation."""

import harness  # isort: skip

from collections.abc import Callable
from typing import Any

import numpy as np

from bidzoo_training.arena._statistics.seeds import contrast
from bidzoo_training.arena._statistics.verdict import STRONGER, UNDECIDED

REPEATS = 3_000
SIZES = ((3, 3), (5, 5), (10, 10), (3, 10))
GAME_NOISE = (0.25 * 0.75 / 2_000) ** 0.5

Draw = Callable[[np.random.Generator, int], Any]

SEEDS: dict[str, Draw] = {
    "normal": lambda rng, count: rng.normal(0, 0.02, count),
    "skewed": lambda rng, count: -rng.exponential(0.02, count),
    "three in ten fail": lambda rng, count: (
        rng.normal(0, 0.01, count) - 0.1 * (rng.random(count) < 0.3)
    ),
    "all alike": lambda _rng, count: np.zeros(count),
}


def outcomes(draw: Draw, sizes: tuple[int, int], gap: float = 0) -> Any:
    """Each pair of seeds also has a quirk of its own, and any lone seed a bonus of 2 points."""
    rng, found = np.random.default_rng(0), []
    for _ in range(REPEATS):
        gaps = (
            gap
            + np.subtract.outer(*(draw(rng, size) for size in sizes))
            + rng.normal(0, 0.005, sizes)
        )
        there, back = 0.27 + np.array([gaps, -gaps]) + rng.normal(0, GAME_NOISE, (2, *sizes))
        found.append(contrast("a", "b", there, back, fair=0.25).verdict.outcome)
    return np.array(found)


if __name__ == "__main__":
    harness.heading(f"False verdicts between seeds of one setting, in {REPEATS:,} comparisons each")
    for name, draw in SEEDS.items():
        for sizes in SIZES:
            wrong = np.mean(outcomes(draw, sizes) != UNDECIDED)
            harness.report(f"{name}, {sizes[0]} and {sizes[1]} seeds", 100 * wrong, "%", at_most=5)
    harness.heading("Right verdicts, where the settings are two standard deviations apart")
    for sizes in SIZES:
        right = np.mean(outcomes(SEEDS["normal"], sizes, gap=0.04) == STRONGER)
        harness.report(f"{sizes[0]} and {sizes[1]} seeds", 100 * right, "%")
