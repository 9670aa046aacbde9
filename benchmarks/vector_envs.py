"""The native vector environments beside the frameworks' own loops over single environments."""

import harness  # isort: skip

from collections.abc import Callable
from functools import partial

import gymnasium
import numpy as np
from stable_baselines3.common.vec_env import DummyVecEnv

from bidzoo.sb3 import make_vec_env

NUM_ENVS = 1024
STEPS = 16
OPTIONS = {"opponents": "heuristic", "layout": "flat", "on_illegal": "raise"}
IDS = {spec.kwargs["game"]: name for name, spec in gymnasium.registry.items() if "bidzoo/" in name}


def gymnasium_job(envs: gymnasium.vector.VectorEnv) -> Callable[[], int]:
    """The learner plays the lowest legal action, which costs next to nothing to find."""
    _, info = envs.reset(seed=0)

    def job() -> int:
        nonlocal info
        for _ in range(STEPS):
            *_, info = envs.step(info["action_mask"].argmax(axis=1))
        return STEPS * NUM_ENVS

    return job


def sb3_job(envs: DummyVecEnv) -> Callable[[], int]:
    """The masks are fetched as `MaskablePPO` fetches them."""
    envs.seed(0)
    envs.reset()

    def job() -> int:
        for _ in range(STEPS):
            envs.step(np.stack(envs.env_method("action_masks")).argmax(axis=1))
        return STEPS * NUM_ENVS

    return job


def main() -> None:
    harness.heading("Learner steps a second")
    harness.row("Game", "`make_vec`", "Beside `SyncVectorEnv`", "SB3", "Beside `DummyVecEnv`")
    for game, name in IDS.items():
        single = partial(gymnasium.make, name, **OPTIONS)
        # With same-step autoreset, every step that is counted is a decision of the learner's.
        mode = {"autoreset_mode": gymnasium.vector.AutoresetMode.SAME_STEP}
        jobs = {
            "gymnasium.make_vec": gymnasium_job(
                gymnasium.make_vec(name, NUM_ENVS, **mode, **OPTIONS)
            ),
            "SyncVectorEnv": gymnasium_job(
                gymnasium.vector.SyncVectorEnv([single] * NUM_ENVS, **mode)
            ),
            "bidzoo.sb3.make_vec_env": sb3_job(make_vec_env(game, NUM_ENVS, **OPTIONS)),
            "DummyVecEnv": sb3_job(DummyVecEnv([single] * NUM_ENVS)),
        }
        rates = harness.best_rates(jobs, repeats=3)
        own, theirs, sb3, dummy = rates.values()
        harness.row(
            game, f"{own:,.0f}", f"{own / theirs:.0f}×", f"{sb3:,.0f}", f"{sb3 / dummy:.0f}×"
        )


if __name__ == "__main__":
    main()
