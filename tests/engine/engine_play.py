"""Random play for the engine's tests."""

import numpy as np
import pytest

GAMES = ("for_sale", "flea_market")
TABLES = [("for_sale", n) for n in (3, 4, 5, 6)] + [("flea_market", n) for n in (3, 4, 5)]

each_game = pytest.mark.parametrize("game", GAMES)
each_table = pytest.mark.parametrize(("game", "num_players"), TABLES)


def random_actions(masks, rng):
    """One legal action for each mask."""
    return np.argmax(masks * (1 + rng.random(masks.shape)), axis=-1)


def play_on(env, seed=0, steps=10**6):
    """Plays at random in the default layout, and returns all that `last` gave, as plain values."""
    rng, trace = np.random.default_rng(seed), []
    for agent in env.agent_iter(steps):
        seen, reward, terminated, truncated, info = env.last()
        arrays = [array.tolist() for array in seen.values()]
        trace.append((agent, arrays, reward, terminated, truncated, info))
        env.step(None if terminated or truncated else random_actions(seen["action_mask"], rng))
    return trace


def run_batch(batch, step, steps):
    """Steps a batch on, and returns a copy of each of its arrays with time as the first axis.

    A row's choices depend on nothing but that row's masks.
    """
    history = []
    for number in range(steps):
        taste = 1 + np.random.default_rng(number).random(step.action_mask.shape[1])
        step = batch.step(np.argmax(step.action_mask * taste, axis=1))
        history.append([array.copy() for array in step])
    return type(step)(*map(np.array, zip(*history, strict=True)))


def same(one, other):
    """Whether two sequences of arrays are equal."""
    return all(np.array_equal(a, b) for a, b in zip(one, other, strict=True))
