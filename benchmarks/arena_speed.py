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
    harness.heading(f"The arena: {game}, {' against '.join(sources)}")
    first, second = (bidzoo.load_policy(source, game) for source in sources)
    jobs = {
        "AEC loop": lambda: aec_loop(game, first, second),
        "arena": lambda: arena(game, first, second, ARENA_GAMES),
    }
    rates = harness.best_rates(jobs, repeats=3)
    for name, rate in rates.items():
        harness.report(name, rate, "games/s")
    harness.report("arena / AEC loop", rates["arena"] / rates["AEC loop"], at_least=20)

    # Peak memory never falls, so each size gets a new process.
    fresh = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, fresh, max_tasks_per_child=1) as pool:
        few, many = (
            pool.submit(seconds_and_memory, game, sources, games).result()
            for games in (ARENA_GAMES, 10 * ARENA_GAMES)
        )
    harness.report("time for ten times the games", many[0] / few[0], at_most=12)
    harness.report("peak memory for ten times the games", many[1] / few[1], at_most=2)


if __name__ == "__main__":
    if len(sys.argv) == 4:
        measure(sys.argv[1], sys.argv[2:])
    elif len(sys.argv) == 1:
        for name in bidzoo.list_games():
            measure(name, ["club", "novice"])
    else:
        sys.exit(__doc__)
