"""PettingZoo's own checks."""

import pickle
from functools import partial

import pytest
from engine_play import each_game, each_table
from pettingzoo.test import api_test, seed_test
from pettingzoo.test.state_test import state_test

import bidzoo

# The checker has a list of PettingZoo's own masked games, and warns about all others.
pytestmark = [
    pytest.mark.filterwarnings("ignore:Observation is not a NumPy array"),
    pytest.mark.filterwarnings("ignore:Observation space for each agent probably should be"),
    pytest.mark.filterwarnings("ignore::bidzoo.IllegalActionWarning"),
]


def module_of(game):
    return getattr(bidzoo, f"{game}_v0")


@each_table
def test_api(game, num_players):
    api_test(module_of(game).env(num_players=num_players), num_cycles=200)


@each_game
@pytest.mark.parametrize(
    "options",
    [{"layout": "flat"}, {"observation": "recall", "reward": "margin"}, {"on_illegal": "raise"}],
    ids=str,
)
def test_api_with_other_options(game, options):
    api_test(module_of(game).raw_env(**options), num_cycles=200)


def test_api_when_truncated():
    api_test(bidzoo.flea_market_v0.env(max_rounds=2), num_cycles=200)


@each_table
def test_seed(game, num_players):
    seed_test(partial(module_of(game).env, num_players=num_players), num_cycles=100)


@each_table
def test_state(game, num_players):
    module = module_of(game)
    state_test(module.env(num_players=num_players), module.parallel_env(num_players=num_players))


@each_game
def test_raw_env_is_a_class_as_in_pettingzoo(game):
    class Mine(module_of(game).raw_env):
        pass

    assert Mine.metadata["name"] == f"{game}_v0"
    api_test(Mine(num_players=3), num_cycles=20)
    for make in (module_of(game).env, module_of(game).parallel_env):
        assert isinstance(pickle.loads(pickle.dumps(make())), make)
