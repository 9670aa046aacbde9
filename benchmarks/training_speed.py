"""The trainer beside MaskablePPO, on one process and on two, and its memory over a run.

MaskablePPO gets the network's shape, the minibatch and the single epoch of the default recipe,
on bidzoo's native VecEnv, against the cheapest opponents that there are. It is credited with its
forced moves, which bidzoo's trainer neither trains on nor counts.
"""

import harness  # isort: skip

import csv
import os
import resource
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from sb3_contrib import MaskablePPO
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import nn

import bidzoo
from bidzoo.sb3 import make_vec_env
from bidzoo_training import Progress, Recipe, load_recipe, train

SECONDS = 12
BRIEF = {"players": 4, "evaluations": 1, "evaluation_games": 100, "snapshots": 0}


class Trunk(BaseFeaturesExtractor):
    """Layers that the policy and the critic share, as in bidzoo's network."""

    def __init__(self, space, width: int, depth: int) -> None:
        super().__init__(space, width)
        sizes = [space.shape[0]] + [width] * (depth - 1)
        self.layers = nn.Sequential(*(f for n in sizes for f in (nn.Linear(n, width), nn.ReLU())))

    def forward(self, observations):
        return self.layers(observations)


def maskable_ppo_rate(recipe: Recipe) -> float:
    network = {
        "features_extractor_class": Trunk,
        "features_extractor_kwargs": {"width": recipe.width, "depth": recipe.depth},
        "net_arch": {"pi": [], "vf": [recipe.critic_width]},
        "activation_fn": nn.ReLU,
    }
    envs = make_vec_env(recipe.game, n_envs=1024, opponents="random")
    model = MaskablePPO(
        "MlpPolicy",
        envs,
        n_steps=32,
        batch_size=recipe.minibatch,
        n_epochs=1,
        policy_kwargs=network,
    )
    model.learn(1)
    start, steps = time.perf_counter(), 0
    while time.perf_counter() - start < SECONDS:
        steps += model.learn(1).num_timesteps
    return steps / (time.perf_counter() - start)


def own_run(recipe: Recipe) -> tuple[float, list[float]]:
    """The trainer's rate, and the process's peak memory in MB after each round."""
    peaks: list[float] = []
    unit = 2**20 if sys.platform == "darwin" else 2**10

    def watch(_progress: Progress) -> None:
        peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / unit)

    with tempfile.TemporaryDirectory() as folder:
        result = train(recipe, out=folder, minutes=SECONDS / 60, progress=watch, **BRIEF)
    return result.steps / result.seconds, peaks


def torchrun(processes: int) -> list[str]:
    local = ["--master-addr=127.0.0.1", "--local-addr=127.0.0.1"]
    return ["-m", "torch.distributed.run", f"--nproc-per-node={processes}", *local]


def command_rate(launcher: list[str]) -> float:
    with tempfile.TemporaryDirectory() as folder:
        command = ["-m", "bidzoo_app", "train", "for_sale", f"--minutes={SECONDS / 60}"]
        flags = [f"--out={folder}", *(f"--set={key}={value}" for key, value in BRIEF.items())]
        subprocess.run(
            [sys.executable, *launcher, *command, *flags], check=True, capture_output=True
        )
        with Path(folder, "metrics.csv").open() as file:
            return float(list(csv.DictReader(file))[-1]["decisions_per_second"])


def main() -> None:
    harness.heading("Training")
    for game in bidzoo.list_games():
        recipe = load_recipe(game)
        (own, peaks), theirs = own_run(recipe), maskable_ppo_rate(recipe)
        harness.report(f"{game}: bidzoo", own, "decisions a second")
        harness.report(f"{game}: MaskablePPO", theirs, "decisions a second")
        harness.report(f"{game}: beside MaskablePPO", own / theirs, at_least=4)
        harness.report(f"{game}: peak memory", peaks[-1], "MB", at_most=2048)
        harness.report(
            f"{game}: its growth in the second half", peaks[-1] - peaks[len(peaks) // 2], "MB"
        )
    if len(harness.ALL_CORES) > 1:
        os.sched_setaffinity(0, harness.ALL_CORES)
    one, two = (command_rate(torchrun(processes)) for processes in (1, 2))
    harness.report(
        "for_sale: two torchrun processes beside one, a core each", two / one, at_least=1.6
    )
    with ThreadPoolExecutor(2) as pool:
        apart = sum(pool.map(command_rate, [[], []]))
    harness.report("for_sale: two unrelated runs beside one, which is the ceiling", apart / one)


if __name__ == "__main__":
    main()
