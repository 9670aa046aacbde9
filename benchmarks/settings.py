"""Trains a setting under several seeds and compares it with another, for the benchmarks."""

import harness  # isort: skip

from collections.abc import Sequence
from pathlib import Path

from scipy import stats

from bidzoo_training import Recipe, train
from bidzoo_training.arena import compare


def trained(recipe: Recipe | str, folder: Path, seeds: range, **keys) -> list[Path]:
    """The checkpoints of a run for each seed in `folder`. Those that are there already are kept."""
    runs = [folder / f"seed-{seed}" for seed in seeds]
    for seed, run in zip(seeds, runs, strict=True):
        if not (run / "baselines.json").exists():
            train(recipe, out=run, resume=run.exists(), seed=seed, players=4, **keys)
    return [run / "policy.safetensors" for run in runs]


def across_seeds(shares: Sequence[float]) -> str:
    """The seeds' mean in percent, with Student's 95% interval."""
    mean = sum(shares) / len(shares)
    return harness.percent(mean, stats.t.interval(0.95, len(shares) - 1, mean, stats.sem(shares)))


def contrasted(game: str, first: Path, second: Path, games: int) -> list[str]:
    """Each setting alone among the other, the first one's lead, and `compare`'s verdict on it."""
    (found,) = compare(game, [first, second], games=games, seed=1).contrasts
    figures = found.first_alone, found.second_alone, found.lead
    return [*(harness.percent(each.mean, each.interval) for each in figures), found.verdict.outcome]
