"""Tests that need TorchRL. `make test-frameworks` names this file; plain `pytest` passes it by."""

from importlib.metadata import requires

import pytest
import torch
from packaging.requirements import Requirement
from pettingzoo.utils import BaseParallelWrapper
from torchrl.envs import GymWrapper, PettingZooWrapper
from torchrl.envs.utils import check_env_specs

import bidzoo
from frameworks.helpers import both_games, ignores_masks, run_example, run_page, vector


@both_games
def test_the_example_learns(game, tmp_path):
    flags = "--game", game, "--steps", {"for_sale": 200_000, "flea_market": 500_000}[game]
    assert run_example("torchrl_ppo.py", *flags, cwd=tmp_path) > 50


def test_the_page_plays_a_game_to_the_end():
    assert run_page("torchrl")["game"]["next", "done"][-1]


@both_games
@pytest.mark.parametrize("layout", ["dict", "flat"])
@pytest.mark.parametrize("make", [bidzoo.make_env, bidzoo.make_parallel_env])
def test_the_pettingzoo_wrapper_finds_the_masks_and_the_rewards(game, layout, make):
    torch.manual_seed(0)
    options = {"max_rounds": 5} if game == "flea_market" else {}
    table = make(game, layout=layout, on_illegal="raise", reward="margin", **options)
    env = PettingZooWrapper(table, use_mask=True, return_state=True, done_on_any=True, seed=0)
    check_env_specs(env)
    last = env.rollout(1000)["next"][-1]
    scores, rewards = (
        torch.cat([last[group][key].flatten() for group in env.group_map])
        for key in (("info", "score"), "reward")
    )
    assert last["done"]
    assert rewards.tolist() == pytest.approx((scores - scores.mean()).tolist())


class ExtraInfo(BaseParallelWrapper):
    """Adds to each agent's info what `extra` gives, as bidzoo takes care not to."""

    def __init__(self, extra):
        super().__init__(bidzoo.make_parallel_env("for_sale", rounds=1))
        self.extra = extra

    def reset(self, seed=None, options=None):
        return self.extended(*self.env.reset(seed, options))

    def step(self, actions):
        return self.extended(*self.env.step(actions))

    def extended(self, *results):
        for agent, info in results[-1].items():
            info |= self.extra(results[0][agent], over=not self.env.agents)
        return results


def roll_out(extra):
    return PettingZooWrapper(ExtraInfo(extra), use_mask=True, seed=0).rollout(100)


@pytest.mark.parametrize(
    "extra",
    [
        lambda observation, over: {"action_mask": observation["action_mask"]},
        lambda observation, over: {"bonus": 1.0} if over else {},
    ],
)
def test_the_wrapper_fails_on_a_second_mask_and_on_info_keys_that_change(extra):
    assert roll_out(lambda observation, over: {"bonus": 1.0})["next", "done"][-1]
    with pytest.raises(TypeError, match="item assignment"):
        roll_out(extra)


def test_it_needs_a_newer_tensordict_than_agilerl_pins():
    (need,) = (need for need in map(Requirement, requires("torchrl")) if need.name == "tensordict")
    assert "0.13.0" not in need.specifier


@ignores_masks
def test_the_vector_environment_goes_on_through_many_games():
    games = vector(num_envs=3, rounds=1, autoreset_mode="Disabled")
    steps = GymWrapper(games, categorical_action_encoding=True).rollout(
        20, break_when_any_done=False
    )["next"]
    assert steps["done"].sum() >= 12
    assert (steps["action_mask"][..., -1] == steps["done"][..., 0]).all()


@ignores_masks
def test_same_step_autoreset_fails_on_dicts_in_gymnasiums_own_vector_environment_too():
    same_step = {"autoreset_mode": "SameStep"}
    for options in (same_step, {"vectorization_mode": "sync", "vector_kwargs": same_step}):
        with pytest.raises(TypeError, match="0-d tensordict"):
            GymWrapper(vector(rounds=1, **options), categorical_action_encoding=True).rollout(20)


def test_next_step_autoreset_is_refused():
    with pytest.raises(RuntimeError, match="autoreset_mode"):
        GymWrapper(vector())
