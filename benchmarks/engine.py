"""The batch beside pgx and beside filling its arrays, and the AEC loop beside tic-tac-toe.

Both engines replay random legal actions that were chosen beforehand, so only stepping is timed,
and both start a finished game anew at once. Each gets its best batch size.

`--avx2` holds both to the instructions that most laptops have, and times only the batches.
"""

import harness  # isort: skip

import tracemalloc
from collections.abc import Callable
from typing import Any

import jax
import numpy as np
import pgx
from pettingzoo.classic import tictactoe_v3
from pgx.experimental import auto_reset

import bidzoo

SIZES = (1024, 4096, 16384)
STEPS = 2_000_000
Job = Callable[[], int]


def batch_jobs(game: str, size: int) -> tuple[Job, Job]:
    """Stepping the batch, and merely filling the arrays that a step writes."""
    games, rng = bidzoo.make_batch(game, size, seed=0, on_illegal="raise"), np.random.default_rng(0)
    policy, step, plan = bidzoo.load_policy("random", game), games.reset(), []
    for _ in range(STEPS // size):
        plan.append(policy.act(step.observation, step.action_mask, rng))
        games.step(plan[-1])

    def play() -> int:
        games.reset(seed=0)
        for actions in plan:
            games.step(actions)
        return len(plan) * size

    def fill() -> int:
        for _ in plan:
            for array in step:
                array.fill(0)
        return len(plan) * size

    return play, fill


def pgx_job(size: int, *, restart: bool) -> Job:
    """Leduc hold'em. Without `restart`, pgx skips dealing new games, which flatters it."""
    env, rng = pgx.make("leduc_holdem"), np.random.default_rng(0)
    step = jax.jit(jax.vmap(auto_reset(env.step, env.init) if restart else env.step))
    keys = jax.random.split(jax.random.key(0), (1 + STEPS // size // (4 if restart else 1), size))
    first = state = jax.jit(jax.vmap(env.init))(keys[0])
    plan = []
    for key in keys[1:]:
        legal = np.asarray(state.legal_action_mask)
        plan.append((jax.numpy.asarray((rng.random(legal.shape) * legal).argmax(axis=1)), key))
        state = step(state, *plan[-1])

    def play() -> int:
        state = first
        for actions, key in plan:
            state = step(state, actions, key)
        jax.block_until_ready(state)
        return len(plan) * size

    return play


def aec_job(env: Any, games: int) -> Job:
    def episode(seed: int, choose: Callable[[Any], int]) -> list[Any]:
        env.reset(seed=seed)
        actions = []
        for _agent in env.agent_iter():
            observation, _, terminated, truncated, _ = env.last()
            actions.append(None if terminated or truncated else choose(observation))
            env.step(actions[-1])
        return actions

    rng = np.random.default_rng(0)
    plans = [
        episode(seed, lambda seen: int(rng.choice(np.flatnonzero(seen["action_mask"]))))
        for seed in range(games)
    ]

    def play() -> int:
        for seed, plan in enumerate(plans):
            env.reset(seed=seed)
            for _agent, action in zip(env.agent_iter(), plan, strict=True):
                env.last()
                env.step(action)
        return sum(map(len, plans))

    return play


def memory(game: str, size: int = 4096) -> float:
    """The bytes that each game holds, after many steps."""
    tracemalloc.start()
    games = bidzoo.make_batch(game, size, seed=0)
    step = games.reset()
    for _ in range(1000):
        games.step(step.action_mask.argmax(axis=1))
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return held / size


def batches() -> None:
    harness.heading("Batch steps, held to AVX2" if harness.AVX2_ALONE else "Batch steps")
    jobs = {}
    for size in SIZES:
        jobs[f"pgx {size}"] = pgx_job(size, restart=True)
        jobs[f"pgx-bare {size}"] = pgx_job(size, restart=False)
        for game in bidzoo.list_games():
            jobs[f"{game} {size}"], jobs[f"{game}-fill {size}"] = batch_jobs(game, size)
    rates = harness.best_rates(jobs, repeats=7)

    def best(name: str) -> float:
        return max(rates[f"{name} {size}"] for size in SIZES)

    header = "Million steps a second", "Beside pgx", "Beside pgx with no new deals"
    harness.row("Game", *header, "Beside just filling the arrays", "Bytes a game")
    for game in bidzoo.list_games():
        ratios = (f"{best(game) / best(peer):.2f}×" for peer in ("pgx", "pgx-bare", f"{game}-fill"))
        harness.row(game, f"{best(game) / 1e6:.1f}", *ratios, f"{memory(game):.0f}")


def aec_loop() -> None:
    harness.heading("The AEC loop")
    jobs = {game: aec_job(bidzoo.make_env(game), 500) for game in bidzoo.list_games()}
    rates = harness.best_rates(jobs | {"tictactoe_v3": aec_job(tictactoe_v3.env(), 300)})
    harness.row("Game", "Steps a second", "Beside tic-tac-toe")
    for game in jobs:
        harness.row(game, f"{rates[game]:,.0f}", f"{rates[game] / rates['tictactoe_v3']:.1f}×")


if __name__ == "__main__":
    batches()
    if not harness.AVX2_ALONE:
        aec_loop()
