"""How often `compare` tells two settings of equal mean strength apart, in simulation."""

import harness  # isort: skip

from collections.abc import Callable
from typing import Any

import numpy as np

from bidzoo_training.arena._statistics.seeds import contrast
from bidzoo_training.arena._statistics.verdict import STRONGER, UNDECIDED

REPEATS = 3_000
SIZES = ((3, 3), (5, 5), (3, 10), (9, 9), (12, 12), (20, 20))
GAME_NOISE = (0.25 * 0.75 / 2_000) ** 0.5

Draw = Callable[[np.random.Generator, int], Any]

SEEDS: dict[str, Draw] = {
    "normal": lambda rng, count: rng.normal(0, 0.02, count),
    "skewed": lambda rng, count: 0.02 - rng.exponential(0.02, count),
    "three in ten fail": lambda rng, count: (
        rng.normal(0, 0.01, count) - 0.1 * ((rng.random(count) < 0.3) - 0.3)
    ),
    "steady": lambda rng, count: rng.normal(0, 0.01, count),
    "all alike": lambda _rng, count: np.zeros(count),
}


def outcomes(draws: tuple[Draw, Draw], sizes: tuple[int, int], gap: float = 0) -> Any:
    """Each pair of seeds also has a quirk of its own, and any lone seed a bonus of 2 points."""
    rng, found = np.random.default_rng(0), []
    for _ in range(REPEATS):
        gaps = (
            gap
            + np.subtract.outer(*(draw(rng, size) for draw, size in zip(draws, sizes, strict=True)))
            + rng.normal(0, 0.005, sizes)
        )
        there, back = 0.27 + np.array([gaps, -gaps]) + rng.normal(0, GAME_NOISE, (2, *sizes))
        found.append(contrast("a", "b", there, back, fair=0.25).verdict.outcome)
    return np.array(found)


if __name__ == "__main__":
    harness.heading(f"Verdicts in {REPEATS:,} trials, by the seeds of each setting")
    harness.row("Seeds", *(f"{one} and {other}" for one, other in SIZES))
    for pair in [*((name, name) for name in SEEDS), ("three in ten fail", "steady")]:
        draws = SEEDS[pair[0]], SEEDS[pair[1]]
        wrong = (np.mean(outcomes(draws, sizes) != UNDECIDED) for sizes in SIZES)
        harness.row(f"False: {' beside '.join(dict.fromkeys(pair))}", *map("{:.1%}".format, wrong))
    right = (np.mean(outcomes((SEEDS["normal"],) * 2, sizes, 0.04) == STRONGER) for sizes in SIZES)
    harness.row("Right: two standard deviations apart", *map("{:.1%}".format, right))
