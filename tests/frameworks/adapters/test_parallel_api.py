import copy
import pickle

import numpy as np
import pettingzoo
import pytest
from pettingzoo.test import parallel_api_test, parallel_seed_test, render_test
from pettingzoo.utils import aec_to_parallel

import bidzoo
from bidzoo import (
    BidzooError,
    IllegalActionError,
    IllegalActionWarning,
    flea_market_v0,
    for_sale_v0,
)
from frameworks.helpers import IDS, both_games, ignores_masks, same

PASS, SELL, WAIT = 0, 30, 61
DEAL = {"first_player": 0, "properties": [4, 12, 30], "checks": [0, 8, 15]}
TABLES = [(game, n) for game in IDS for n in bidzoo.get_game(game).players]


def one_round(**options):
    env = for_sale_v0.parallel_env(num_players=3, rounds=1, **options)
    env.reset(seed=0, options={"deal": DEAL})
    return env


def at_the_sale(**options):
    """player_0 holds 4, player_1 holds 12 and player_2 holds 30, all for nothing."""
    env = one_round(**options)
    env.step({"player_0": PASS})
    env.step({"player_1": PASS})
    return env


def lowest_for_all(env):
    return {agent: env.observe(agent)["action_mask"].argmax() for agent in env.agents}


def legal(env):
    return [np.flatnonzero(env.observe(agent)["action_mask"]).tolist() for agent in env.agents]


@ignores_masks
@pytest.mark.parametrize(("game", "num_players"), TABLES)
def test_pettingzoo_accepts_it(game, num_players):
    def make():
        return bidzoo.make_parallel_env(game, num_players=num_players)

    parallel_api_test(make())
    parallel_seed_test(make)


@both_games
def test_every_render_mode_passes_the_render_test(game, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    render_test(lambda render_mode: bidzoo.make_env(game, render_mode=render_mode))


@both_games
@pytest.mark.parametrize("layout", ["dict", "rllib", "flat"])
def test_every_agent_is_in_every_dict_to_the_end(game, layout):
    env = bidzoo.make_parallel_env(game, layout=layout)
    observations, infos = env.reset(seed=1, options={"a checker's own key": 1})
    keys = set(infos["player_0"])
    assert ("action_mask" in keys) == (layout == "flat")
    while env.agents:
        masks = infos if layout == "flat" else observations
        step = env.step({a: env.action_space(a).sample(masks[a]["action_mask"]) for a in masks})
        observations, rewards, terminated, _, infos = step
        assert all(list(each) == ["player_0", "player_1", "player_2", "player_3"] for each in step)
        assert all(env.observation_space(a).contains(observations[a]) for a in observations)
        assert all(type(reward) is float for reward in rewards.values())
        assert all(set(info) == keys for info in infos.values())
        assert set(terminated.values()) == {not env.agents}
        assert env.state_space.contains(env.state())
    assert sum(info["win_share"] for info in infos.values()) == pytest.approx(1)


def test_on_an_open_turn_all_but_one_wait():
    assert legal(one_round()) == [list(range(15)), [WAIT], [WAIT]]


def test_a_sale_is_one_step_for_all():
    env = at_the_sale()
    assert legal(env) == [[SELL + 4], [SELL + 12], [SELL + 30]]
    _, rewards, terminated, truncated, infos = env.step(lowest_for_all(env))
    assert [info["score"] for info in infos.values()] == [14, 22, 29]
    assert list(rewards.values()) == [-0.5, -0.5, 1.0]
    assert all(terminated.values())
    assert not any(truncated.values())
    with pytest.raises(BidzooError, match="Call reset"):
        env.step({})


def test_rerolls_are_one_step_for_all_but_the_owner():
    env = flea_market_v0.parallel_env(num_players=3)
    env.reset(seed=0, options={"deal": {"first_player": 1, "items": [9, 9]}})
    assert legal(env) == [[0, 1, 2]] * 3
    for _ in range(4):  # All keep their dice, and all pass, so the Agent gets the item.
        env.step(lowest_for_all(env))
    assert legal(env) == [[0, 1, 2], [5], [0, 1, 2]]


def test_a_game_cut_short_is_truncated():
    env = flea_market_v0.parallel_env(max_rounds=1)
    env.reset(seed=0)
    while env.agents:
        _, _, terminated, truncated, _ = env.step(lowest_for_all(env))
    assert all(truncated.values())
    assert not any(terminated.values())


@pytest.mark.parametrize("kind", [int, np.int32, np.int64, np.array, lambda a: np.array([a])])
def test_actions_arrive_in_many_types(kind):
    env = one_round()
    env.step({"player_0": kind(3), "player_1": kind(WAIT), "player_2": None})
    assert env.view("player_0").bids == (3, 0, 0)


@pytest.mark.parametrize(
    ("last", "error", "message"),
    [
        ({"player_2": PASS}, IllegalActionError, r"0 \(pass\) is illegal for player_2.*60"),
        ({"player_2": 62}, ValueError, "from 0 to 61, not 62"),
        ({"player_2": 1.5}, ValueError, "whole number"),
        ({}, BidzooError, "player_2 is to choose"),
        ({"player_2": 60, "player_7": 0}, BidzooError, 'Unknown agent "player_7"'),
    ],
)
def test_a_refused_step_changes_nothing(last, error, message):
    env = at_the_sale(on_illegal="raise")
    state, record = env.state(), env.record()
    with pytest.raises(error, match=message):
        env.step({"player_0": SELL + 4, "player_1": SELL + 12} | last)
    same(env.state(), state)
    assert env.record() == record


def test_a_step_needs_a_reset_and_a_dict():
    with pytest.raises(BidzooError, match="Call reset"):
        for_sale_v0.parallel_env().step({})
    with pytest.raises(BidzooError, match="dict from agent to action"):
        one_round().step([0, WAIT, WAIT])


def test_illegal_actions_are_replaced_and_counted_also_out_of_turn():
    env = one_round()
    with pytest.warns(IllegalActionWarning) as caught:
        *_, infos = env.step({"player_0": 20, "player_1": 3, "player_2": WAIT})
    assert len(caught) == 1
    assert [info["illegal_actions"] for info in infos.values()] == [1, 1, 0]
    assert env.view("player_0").properties == (4,)


@both_games
@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_goes_on_from_the_same_place(game, clone):
    env = bidzoo.make_parallel_env(game)
    env.reset(seed=3)
    env.step(lowest_for_all(env))
    twin = clone(env)
    same(env.determinize("player_1", seed=5).observe("player_1"), env.observe("player_1"))
    for _ in range(12):
        actions = lowest_for_all(env)
        same(twin.step(actions), env.step(actions))


def test_the_generic_conversion_refuses_uneven_turns():
    with pytest.raises(AssertionError, match="is_parallelizable"):
        aec_to_parallel(for_sale_v0.env())


@both_games
def test_it_is_registered_where_pettingzoo_has_a_registry(game):
    has_registry = tuple(map(int, pettingzoo.__version__.split(".")[:2])) >= (1, 27)
    assert hasattr(pettingzoo, "make") == has_registry
    if has_registry:
        for api, kind in [("aec", pettingzoo.AECEnv), ("parallel", pettingzoo.ParallelEnv)]:
            env = pettingzoo.make(api, f"bidzoo/{game}_v0", num_players=3)
            assert isinstance(env, kind)
            assert (env.metadata["name"], env.max_num_agents) == (f"{game}_v0", 3)
