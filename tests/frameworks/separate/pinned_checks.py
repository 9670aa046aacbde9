"""Tests that need RLlib, Tianshou or AgileRL. `make test-frameworks` names this file."""

import os
from importlib.metadata import requires, version

os.environ["RAY_ENABLE_AUTO_CONNECT"] = "0"  # Ray reads this on import. No test starts a cluster.

import numpy as np
import pytest
from agilerl.algorithms import PPO
from ray.rllib.env.multi_agent_env_runner import MultiAgentEnvRunner
from ray.rllib.env.multi_agent_episode import MultiAgentEpisode
from ray.rllib.examples.rl_modules.classes.action_masking_rlm import ActionMaskingTorchRLModule
from tianshou.algorithm.modelfree.reinforce import DiscreteActorPolicy
from tianshou.data import Batch
from tianshou.env import PettingZooEnv
from tianshou.utils.net.common import Net
from tianshou.utils.net.discrete import DiscreteActor

import bidzoo
from bidzoo import IllegalActionError
from frameworks.helpers import both_games, run_example, run_page, single, vector


def test_this_environment_has_old_releases_because_of_pins():
    assert version("gymnasium") == "1.2.2"
    assert version("pettingzoo").startswith("1.26.")
    assert any(need.startswith("gymnasium==1.2.2") for need in requires("ray"))
    assert any(need.startswith("pettingzoo<1.27") for need in requires("agilerl"))
    assert "tensordict==0.13.0" in requires("agilerl")  # Which TorchRL does not take.


@pytest.mark.parametrize(
    ("name", "steps"),
    [("rllib_ppo.py", 24_000), ("tianshou_dqn.py", 64_000), ("agilerl_ppo.py", 163_840)],
)
def test_the_example_learns(name, steps, tmp_path):
    assert run_example(name, "--steps", steps, cwd=tmp_path) > 35  # The fair share is 25.


@pytest.mark.parametrize("name", ["rllib_ppo.py", "tianshou_dqn.py", "agilerl_ppo.py"])
def test_the_example_runs_on_flea_market(name, tmp_path):
    assert 0 < run_example(name, "--game", "flea_market", "--steps", 2000, cwd=tmp_path) < 100


def test_rllib_pays_every_player_of_the_page_in_full():
    runner = MultiAgentEnvRunner(config=run_page("rllib")["config"])
    for game in runner.sample(num_episodes=5):
        players = game.agent_episodes.values()
        expected = [(4 * player.get_infos(-1)["win_share"] - 1) / 3 for player in players]
        assert [player.get_return() for player in players] == pytest.approx(expected)
        assert [player.get_infos(-1)["illegal_actions"] for player in players] == [0] * 4


def test_rllib_drops_a_reward_that_comes_before_an_agents_first_turn():
    game = MultiAgentEpisode()
    game.add_env_reset(observations={"early": 0})
    game.add_env_step({"late": 0}, {"early": 0}, {"late": 5.0})
    game.add_env_step({"early": 1, "late": 1}, {"late": 0}, {"late": 1.0})
    assert game.agent_episodes["late"].get_return() == 1.0


def test_rllibs_masking_module_needs_its_own_layout():
    env = single()
    with pytest.raises(KeyError, match="observations"):
        ActionMaskingTorchRLModule(
            observation_space=env.observation_space, action_space=env.action_space
        )


def test_the_tianshou_page_gives_masks():
    observation = run_page("tianshou")["observation"]
    assert np.flatnonzero(observation["mask"]).tolist() == list(range(15))


def test_the_policy_of_tianshous_ppo_ignores_masks():
    env = PettingZooEnv(bidzoo.make_env("for_sale"))
    seen, _ = env.reset(seed=0)

    class Reader(Net):
        def forward(self, obs, state=None, info=None):
            return super().forward(obs.obs, state, info)

    body = Reader(state_shape=seen["obs"].shape, hidden_sizes=[8])
    actor = DiscreteActor(preprocess_net=body, action_shape=62)
    policy = DiscreteActorPolicy(actor=actor, action_space=env.action_space)
    actions = policy(Batch(obs=Batch([seen] * 100), info={})).act.numpy()
    assert not np.array(seen["mask"])[actions].all()


def test_the_agilerl_page_plays_only_legal_actions():
    assert -1 / 3 <= run_page("agilerl")["reward"] <= 1


@both_games
def test_agilerl_misses_the_masks_without_the_flat_layout(game):
    envs = vector(game, 32, on_illegal="raise")
    agent = PPO(envs.single_observation_space, envs.single_action_space, num_envs=32)
    with pytest.raises(IllegalActionError):
        agent.test(envs)
