"""The arena beside a plain AEC loop with the same two networks, and how it scales.

Usage: python benchmarks/arena_speed.py [GAME CHECKPOINT CHECKPOINT]
"""

import harness  # isort: skip

import multiprocessing
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np

import bidzoo
from bidzoo_training.arena import head_to_head

AEC_GAMES = 40
ARENA_GAMES = 4_096
"""For each direction, and ten times as many to see how it scales."""


def aec_loop(game: str, first: bidzoo.Policy, second: bidzoo.Policy) -> int:
    """What one writes without the arena: each alone among the other, a decision at a time."""
    needs_recall = "recall" in (first.observation, second.observation)
    env = bidzoo.make_env(game, observation="recall" if needs_recall else "table")
    rng = np.random.default_rng(0)
    for number in range(AEC_GAMES):
        alone, field = (first, second) if number < AEC_GAMES / 2 else (second, first)
        env.reset(seed=number)
        lone_agent = env.possible_agents[number % len(env.possible_agents)]
        for agent in env.agent_iter():
            seen, _, terminated, truncated, _ = env.last()
            if terminated or truncated:
                env.step(None)
            else:
                policy = alone if agent == lone_agent else field
                env.step(policy.act(seen["observation"][None], seen["action_mask"][None], rng)[0])
    return AEC_GAMES


def arena(game: str, first: bidzoo.Policy, second: bidzoo.Policy, games: int) -> int:
    """A whole head to head, with its analysis of play and all its intervals."""
    return head_to_head(game, first, second, games=games).to_json()["total_games"]


def seconds_and_memory(game: str, sources: list[str], games: int) -> tuple[float, int]:
    first, second = (bidzoo.load_policy(source, game) for source in sources)
    arena(game, first, second, 8)
    start = time.perf_counter()
    arena(game, first, second, games)
    return time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def measure(game: str, sources: list[str]) -> None:
    first, second = (bidzoo.load_policy(source, game) for source in sources)
    jobs = {
        "AEC loop": lambda: aec_loop(game, first, second),
        "arena": lambda: arena(game, first, second, ARENA_GAMES),
    }
    rates = harness.best_rates(jobs, repeats=3)

    # Peak memory never falls, so each size gets a new process.
    fresh = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, fresh, max_tasks_per_child=1) as pool:
        few, many = (
            pool.submit(seconds_and_memory, game, sources, games).result()
            for games in (ARENA_GAMES, 10 * ARENA_GAMES)
        )
    ratios = rates["arena"] / rates["AEC loop"], many[0] / few[0], many[1] / few[1]
    harness.row(game, f"{rates['arena']:,.0f}", *(f"{ratio:.1f}×" for ratio in ratios))


if __name__ == "__main__":
    harness.heading("A head to head")
    harness.row("Game", "Games a second", "Beside the loop", "Tenfold games: time", "memory")
    for name in sys.argv[1:2] or bidzoo.list_games():
        measure(name, sys.argv[2:] or ["club", "novice"])
