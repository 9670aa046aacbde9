"""Tests that need SuperSuit. `make test-frameworks` names this file."""

import numpy as np
import pytest
import supersuit
from sb3_contrib import MaskablePPO

import bidzoo


def vectorised(table, copies):
    envs = supersuit.pettingzoo_env_to_vec_env_v1(table)
    return supersuit.concat_vec_envs_v1(envs, copies, base_class="stable_baselines3")


def test_the_vector_wrappers_hide_the_masks_from_maskable_ppo():
    envs = vectorised(bidzoo.make_parallel_env("for_sale", layout="flat"), 1)
    with pytest.raises((AttributeError, ValueError), match=r"has_attr|action.mask"):
        MaskablePPO("MlpPolicy", envs).learn(1)


def test_copies_of_a_table_that_was_reset_get_their_own_deals():
    table = bidzoo.make_parallel_env("for_sale", num_players=6)
    table.reset()
    assert len(np.unique(vectorised(table, 4).reset()["observation"][::6], axis=0)) == 4


def test_the_win_share_that_the_infos_lose_follows_from_the_reward():
    table = bidzoo.make_parallel_env("for_sale")
    table.reset(seed=0)
    envs = vectorised(table, 1)
    seen, dones = envs.reset(), [False]
    table.reset()
    while not dones[0]:
        actions = seen["action_mask"].argmax(axis=1)
        *_, true_infos = table.step(dict(zip(table.agents, actions, strict=True)))
        seen, rewards, dones, infos = envs.step(actions)
    assert [info["win_share"] for info in infos] == [0] * 4
    shares = [info["win_share"] for info in true_infos.values()]
    assert (1 + (4 - 1) * rewards) / 4 == pytest.approx(shares, abs=1e-6)
