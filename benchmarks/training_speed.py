"""The trainer beside its core's limit, and its memory over a run."""

import harness  # isort: skip

import resource
import sys
import tempfile

import torch
from torch.utils.flop_counter import FlopCounterMode

import bidzoo
from bidzoo_training import Learner, Recipe, load_recipe, train
from bidzoo_training.algorithms import Compute

SECONDS = 12
BRIEF = {"players": 4, "evaluations": 1, "evaluation_games": 100, "snapshots": 0}


def own_run(recipe: Recipe) -> tuple[float, float]:
    """The trainer's rate, and the process's peak memory in MB."""
    with tempfile.TemporaryDirectory() as folder:
        result = train(recipe, out=folder, minutes=SECONDS / 60, **BRIEF)
    unit = 2**20 if sys.platform == "darwin" else 2**10
    return result.steps / result.seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / unit


def operations_per_decision(recipe: Recipe) -> float:
    """In all the matrix products of an iteration: inference, opponents and the update."""
    learner = Learner(load_recipe(recipe, players=4, compiled=False))  # PyTorch counts them.
    with FlopCounterMode(display=False) as counter:
        next(learner.rounds())
    return counter.get_total_flops() / learner.steps


def product_limit(recipe: Recipe) -> float:
    """The operations a second of this core, on a minibatch and a layer at the run's precision."""
    rows, layer = torch.randn(recipe.minibatch, recipe.width), torch.eye(recipe.width)

    def multiply() -> int:
        for _ in range(200):
            rows @ layer
        return 200 * 2 * rows.numel() * recipe.width

    with Compute(recipe).precision():
        rows = (rows @ layer).clone()  # In that precision, so that no conversion is timed.
        layer = layer.to(rows.dtype)
        return harness.best_rates({"limit": multiply})["limit"]


def main() -> None:
    harness.heading("Training")
    harness.row("Game", "Decisions a second", "Of the core's limit for products", "Peak memory")
    for game in bidzoo.list_games():
        recipe = load_recipe(game)
        rate, peak = own_run(recipe)
        used = rate * operations_per_decision(recipe) / product_limit(recipe)
        harness.row(game, f"{rate:,.0f}", f"{used:.0%}", f"{peak:.0f} MB")


if __name__ == "__main__":
    main()
