"""`NUMBA_DISABLE_JIT=1` gives the very games that compiled code does. This file runs in both."""

import hashlib
import os
import subprocess
import sys

import numpy as np

import bidzoo
from bidzoo.engine import Tables
from bidzoo.kit import FULL, kernel


def arrays_from_every_rule(game):
    names = bidzoo.list_policies(game)
    for first in (0, 4):
        played = bidzoo.rollout(game, names[first : first + 4], 1, seed=first)
        yield played.state
    yield features_of(game, played.state[:, : game.fields.sizes["full"]])

    batch = bidzoo.make_batch(game, 3, seed=1, observation="recall", num_players=5)
    step, rng = batch.reset(), np.random.default_rng(0)
    for _ in range(250):
        step = batch.step((step.action_mask * rng.uniform(1, 2, game.wait + 1)).argmax(axis=1))
    assert batch.final_scores.any()
    yield from (*step, batch.final_scores)

    imagined = Tables(game, 3)
    imagined.imagine(range(3), game.make_options(), [1, 2, 3], step.observation)
    yield imagined.state(range(3))

    env = bidzoo.make_env(game)
    env.reset(seed=2)
    env.step(0)
    yield bidzoo.replay(env.determinize("player_0", 0).record()).state()


def features_of(game, observations):
    features = game.encodings[0].features

    def encode(sights, out):
        for row in range(len(out)):
            features(sights[row], out[row], FULL)

    out = np.zeros((len(observations), game.encodings[0].sizes["full"]), np.float32)
    kernel(encode)(game.fields.sights(observations), out)
    return out


def digests():
    games = map(bidzoo.get_game, ("for_sale", "flea_market"))
    arrays = (array for game in games for array in arrays_from_every_rule(game))
    return [hashlib.sha256(array.tobytes()).hexdigest() for array in arrays]


def test_rules_run_as_plain_python_and_do_the_same():
    variables = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    done = subprocess.run([sys.executable, __file__], env=variables, capture_output=True, text=True)
    assert done.stderr == ""
    assert done.stdout.split() == digests()


if __name__ == "__main__":
    print(*digests())
