"""Players, and ways to compare, for the tests of the adapters."""

import dataclasses
import os
import re
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import bidzoo
from bidzoo.for_sale._rules import play as play_for_sale
from bidzoo.kit import FINISHED, rule

ROOT = Path(__file__).parents[2]
IDS = {"for_sale": "bidzoo/ForSale-v0", "flea_market": "bidzoo/FleaMarket-v0"}

both_games = pytest.mark.parametrize("game", IDS)
ignores_masks = pytest.mark.filterwarnings("ignore::bidzoo.IllegalActionWarning")


def choose(observation, mask):
    """A legal action that depends only on what is seen, so that it is the same in every API."""
    legal = np.flatnonzero(mask)
    weights = np.arange(1, 41)
    return int(legal[int(np.rint(observation[:40] * 128) @ weights) // 4 % 97 % len(legal)])


class Steady:
    """Plays `choose`, and notes the shape of each batch."""

    def __init__(self, observation="table"):
        self.observation = observation
        self.shapes = []

    def act(self, observations, action_masks, rng):
        self.shapes.append(observations.shape)
        return [choose(*row) for row in zip(observations, action_masks, strict=True)]


class Answers:
    """Returns whatever `answer(masks)` gives."""

    observation = "table"

    def __init__(self, answer):
        self.answer = answer

    def act(self, observations, action_masks, rng):
        return self.answer(action_masks)


@rule
def play_and_end(game, deal, action):
    play_for_sale(game, deal, action)
    game.status = FINISHED


FOR_SALE = bidzoo.get_game("for_sale")
ONE_TURN = dataclasses.replace(
    FOR_SALE, rules=dataclasses.replace(FOR_SALE.rules, play=play_and_end)
)
"""A game that is over after the opener's move, so that the others never get a turn."""


def single(game="for_sale", **options):
    return gymnasium.make(IDS[game], **options).unwrapped


def vector(game="for_sale", num_envs=4, **options):
    return gymnasium.make_vec(IDS[game], num_envs, **options)


def lowest(envs):
    return envs.action_masks().argmax(axis=-1)


def same(one, other):
    np.testing.assert_equal(one, other)


def run_page(name):
    """Runs the Python on a page of the docs, with short training, and returns its variables."""
    page = (ROOT / "docs" / "frameworks" / f"{name}.md").read_text()
    code = "\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL))
    variables = {}
    exec(re.sub(r"learn\([\d_]+", "learn(1", code), variables)
    return variables


def run_example(name, *flags, cwd):
    """Runs an example as a user would, and returns the last win share that it printed."""
    command = [sys.executable, ROOT / "examples" / name, *map(str, flags)]
    # Should RLlib ever need Ray after all, it must fail rather than start a cluster.
    variables = os.environ | {"OMP_NUM_THREADS": "1", "RAY_ENABLE_AUTO_CONNECT": "0"}
    done = subprocess.run(command, cwd=cwd, env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "IllegalActionWarning" not in done.stderr
    assert "not wrapped with" not in done.stderr
    return float(re.findall(r"Win share among three random players: ([\d.]+)%", done.stdout)[-1])
