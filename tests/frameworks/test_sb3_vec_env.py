import copy

import gymnasium
import numpy as np
import pytest
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3 import PPO
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.vec_env import DummyVecEnv, VecFrameStack, VecNormalize

from bidzoo import BidzooError, IllegalActionWarning
from bidzoo.sb3 import make_vec_env
from frameworks.helpers import (
    FOR_SALE,
    IDS,
    ONE_TURN,
    Steady,
    both_games,
    ignores_masks,
    lowest,
    same,
    single,
    vector,
)

QUICK = {"n_steps": 16, "batch_size": 16, "n_epochs": 1, "seed": 0}


@ignores_masks
@both_games
@pytest.mark.parametrize("layout", ["dict", "flat"])
def test_sb3_accepts_the_single_environment(game, layout):
    check_env(single(game, layout=layout))


@ignores_masks
@pytest.mark.parametrize("layout", ["dict", "flat"])
@pytest.mark.parametrize(
    "table",
    [
        {"game": "for_sale", "rounds": 2},
        {"game": "flea_market", "max_rounds": 5, "target_cash": 30},
        {"game": ONE_TURN},
    ],
)
def test_it_matches_sb3s_own_vector_environment(table, layout):
    options = table | {"opponents": Steady(), "layout": layout}
    native = make_vec_env(**options)
    peer = DummyVecEnv([lambda: gymnasium.make(IDS["for_sale"], **options)])
    native.seed(3), peer.seed(3)
    same(native.reset(), dict(peer.reset()) if layout == "dict" else peer.reset())
    native.action_space.seed(0)
    length = episodes = 0
    for _ in range(60):
        same(get_action_masks(native), get_action_masks(peer))
        same(native.reset_infos, peer.reset_infos)
        actions = np.array([native.action_space.sample()])
        step, length = native.step(actions), length + 1
        _, (reward,), (done,), (info,) = step
        if done:
            episode = info.pop("episode")
            assert (episode["r"], episode["l"]) == (pytest.approx(reward), length)
            length, episodes = 0, episodes + 1
        same(step, peer.step(actions))
    assert episodes >= 5


@both_games
def test_every_row_matches_the_gymnasium_vector_environment(game):
    envs = make_vec_env(game, 16, seed=2, opponents=["random", "heuristic"])
    peer = vector(
        game, 16, opponents=["random", "heuristic"], layout="flat", autoreset_mode="SameStep"
    )
    same(envs.reset(), peer.reset(seed=2)[0])
    ended = set()
    for _ in range(80):
        actions = lowest(peer)
        observations, rewards, dones, infos = envs.step(actions)
        expected, paid, terminated, truncated, info = peer.step(actions)
        same((observations, rewards, dones), (expected, np.float32(paid), terminated | truncated))
        for row in np.flatnonzero(dones):
            same(infos[row]["terminal_observation"], info["final_obs"][row])
            assert infos[row]["rank"] == info["final_info"]["rank"][row]
            ended.add(row)
    assert len(ended) > 8


def test_returned_arrays_are_fresh():
    envs = make_vec_env("for_sale", 4, seed=0, rounds=1)
    kept, copies = [envs.reset()], []
    for _ in range(6):
        copies.append(copy.deepcopy(kept[-1]))
        kept.append((envs.env_method("action_masks"), envs.step(lowest(envs))))
    same(kept[:-1], copies)


@both_games
def test_plain_ppo_trains_although_it_ignores_masks(game):
    with pytest.warns(IllegalActionWarning):
        model = PPO("MlpPolicy", make_vec_env(game, 4), **QUICK).learn(256)
    assert model.ep_info_buffer


@pytest.mark.parametrize(
    ("policy", "make"),
    [
        ("MlpPolicy", lambda **o: gymnasium.make(IDS["for_sale"], layout="flat", **o)),
        ("MultiInputPolicy", lambda **o: gymnasium.make(IDS["for_sale"], **o)),
        ("MultiInputPolicy", lambda **o: make_vec_env("for_sale", 2, layout="dict", **o)),
        ("MlpPolicy", lambda **o: VecFrameStack(make_vec_env("for_sale", 2, **o), 3)),
        ("MlpPolicy", lambda **o: VecNormalize(make_vec_env("flea_market", 2, max_rounds=3, **o))),
    ],
)
def test_maskable_ppo_finds_the_masks(policy, make):
    assert MaskablePPO(policy, make(on_illegal="raise"), **QUICK).learn(64).ep_info_buffer


def test_sb3_refuses_a_dict_for_mlp_policy_and_a_gymnasium_vector_environment():
    with pytest.raises(ValueError, match="MultiInputPolicy"):
        MaskablePPO("MlpPolicy", single())
    with pytest.raises(ValueError, match="not a Gymnasium environment"):
        MaskablePPO("MlpPolicy", vector(layout="flat"))


def test_options_script_the_next_reset_only():
    envs = make_vec_env("for_sale", 2, seed=0, seat=0)
    envs.set_options({"deal": {"first_player": 0, "properties": np.array([1, 2, 3, 4])}})
    assert [FOR_SALE.view(row).market for row in envs.reset()] == [(1, 2, 3, 4)] * 2
    assert FOR_SALE.view(envs.reset()[0]).market[-1] > 4
    envs.set_options([{"deal": {"first_player": 0}}, {}])
    with pytest.raises(BidzooError, match="same options"):
        envs.reset()


def test_attributes_and_methods_answer_for_the_games_asked():
    envs = make_vec_env("for_sale", 8, seed=0)
    envs.reset()
    assert envs.has_attr("action_masks")
    assert not envs.has_attr("lives")
    assert envs.get_attr("seat", [2, 5]) == envs.seats[[2, 5]].tolist()
    same(envs.env_method("action_masks", indices=3), [envs.action_masks()[3]])
    envs.env_method("set_opponents", "random")
    assert [policy.name for policy in envs.opponents] == ["random"]
    with pytest.raises(BidzooError, match="leave out indices"):
        envs.env_method("set_opponents", "random", indices=0)


def test_set_attr_changes_the_opponents_and_refuses_the_seat():
    envs = make_vec_env("for_sale", 4)
    envs.set_attr("opponents", "miser")
    assert [policy.name for policy in envs.opponents] == ["miser"]
    with pytest.raises(BidzooError, match="seat cannot be changed"):
        envs.set_attr("seat", 0)


def test_frames_stack_in_the_dict_layout_too():
    envs = VecFrameStack(make_vec_env("for_sale", 4, layout="dict", on_illegal="raise"), 3)
    model = MaskablePPO("MultiInputPolicy", envs, n_steps=16, batch_size=32).learn(64)
    assert model.observation_space["observation"].shape == (3 * 84,)


def test_max_episode_steps_truncates():
    envs = make_vec_env("for_sale", 2, seed=0, max_episode_steps=2)
    envs.reset()
    steps = [envs.step(envs.action_masks().argmax(axis=1)) for _ in range(4)]
    assert [dones.all() for _, _, dones, _ in steps] == [False, True] * 2
    last = steps[-1][3][0]
    assert (last["TimeLimit.truncated"], last["episode"]["l"], last["episode"]["r"]) == (True, 2, 0)
