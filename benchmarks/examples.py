"""What each example reaches among `heuristic`, and the trainer's race with the best of them.

Usage: python benchmarks/examples.py [NAME ...], of the names in EXAMPLES.
Run `make test-frameworks` first, which makes the environments that they need.
"""

import harness  # isort: skip

import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import bidzoo
from bidzoo_training import Learner, arena, load_recipe

ROOT = Path(__file__).resolve().parents[1]
RACER = "sb3_maskable_ppo"
EXAMPLES = {  # The environment, the seeds, and the steps in each game.
    RACER: ("", 3, 1_000_000, 3_000_000),
    "jax_ppo": ("-torchrl", 3, 1_000_000, 3_000_000),
    "sb3_self_play": ("", 1, 1_000_000, 1_000_000),
    "self_play": ("", 1, 8_000_000, 8_000_000),
    "torchrl_ppo": ("-torchrl", 1, 1_000_000, 2_000_000),
    "agilerl_ppo": ("-pinned", 1, 1_000_000, 2_000_000),
    "rllib_ppo": ("-pinned", 1, 300_000, 300_000),
    "tianshou_dqn": ("-pinned", 1, 600_000, 300_000),
}
AMONG_HEURISTIC = {"players": 4, "scripted_share": 1, "baseline_share": 1, "alone_share": 1}
SHORT_RUN = {  # Flea Market's default recipe is tuned for minutes, and the race takes seconds.
    "for_sale": {},
    "flea_market": {
        "games": 512,
        "minibatch": 4096,
        "learning_rate": 0.04,
        "adam_rate": 0.005,
        "gae_lambda": 0.5,
        "value_coef": 8,
    },
}


def run(name: str, game: str, steps: int, seed: int) -> tuple[float, float]:
    """Its win share in percent, and the processor time of all that it does."""
    python = ROOT / f".venv{EXAMPLES[name][0]}" / "bin" / "python"
    flags = f"--game {game} --steps {steps} --seed {seed}".split()
    start = sum(os.times()[2:4])
    with tempfile.TemporaryDirectory() as folder:
        command = [python, ROOT / "examples" / f"{name}.py", *flags]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
    (share,) = re.findall(r"heuristic players: ([\d.]+)%", done.stdout)
    return float(share), sum(os.times()[2:4]) - start


def measure(name: str, game: str, steps: int) -> tuple[float, float]:
    shares, seconds = np.transpose([run(name, game, steps, s) for s in range(EXAMPLES[name][1])])
    listed = ", ".join(f"{share:.1f}" for share in shares)
    harness.row(f"`{name}`", game, f"{steps:,}", f"{seconds.mean():.0f}", listed)
    return shares.mean(), seconds.mean()


def own_run(game: str, steps: int, seed: int) -> tuple[float, float]:
    """The same for the default recipe, with only `heuristic` to play against."""
    learner = Learner(
        load_recipe(game, steps=steps, seed=seed, **AMONG_HEURISTIC | SHORT_RUN[game])
    )
    start = time.process_time()
    list(learner.rounds())
    seconds = time.process_time() - start
    met = arena.play_matchup(game, learner.policy(), "heuristic", games=10_000)
    return 100 * met.win_share, seconds


def race(game: str, their_steps: int, goal: float, their_seconds: float) -> None:
    """Longer and longer runs, until the mean of three seeds is as strong as the racer's."""
    their_seconds -= run(RACER, game, 1, 0)[1]  # Imports, and the closing games.
    steps, share, seconds = their_steps // 2, 0.0, 0.0
    while share < goal and seconds < their_seconds:
        steps = int(1.2 * steps)
        share, seconds = np.mean([own_run(game, steps, seed) for seed in range(3)], axis=0)
    theirs, own = f"{goal:.1f} in {their_seconds:.0f} s", f"{share:.1f} in {seconds:.1f} s"
    harness.row(game, theirs, own, f"{their_seconds / seconds:.0f}×")


if __name__ == "__main__":
    harness.heading("The examples, alone among `heuristic`")
    harness.row("Example", "Game", "Steps", "Seconds", "Wins in percent, for each seed")
    found = {
        (name, game): measure(name, game, steps)
        for name in sys.argv[1:] or EXAMPLES
        for game, steps in zip(bidzoo.list_games(), EXAMPLES[name][2:], strict=True)
    }
    harness.heading("The race: wins in percent, and the time to train")
    harness.row("Game", "`MaskablePPO`", "bidzoo", "Faster by")
    for game, steps in zip(bidzoo.list_games(), EXAMPLES[RACER][2:], strict=True):
        if (RACER, game) in found:
            race(game, steps, *found[RACER, game])
