"""Trains Tianshou's DQN, with masks, as player_0 among three random players."""

import argparse
import logging

import numpy as np
import torch
from tianshou.algorithm import DQN
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.multiagent.marl import MultiAgentOffPolicyAlgorithm
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.algorithm.random import MARLRandomDiscreteMaskedOffPolicyAlgorithm as RandomPlayer
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv, PettingZooEnv
from tianshou.trainer import OffPolicyTrainerParams
from tianshou.utils.net.common import Net

import bidzoo

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--game", default="for_sale")
parser.add_argument("--steps", type=int, default=32_000)
args = parser.parse_args()


def make_env():
    return PettingZooEnv(bidzoo.make_env(args.game, on_illegal="raise"))


logging.getLogger("tianshou").setLevel(logging.ERROR)  # It warns of every multi-agent reward.
np.random.seed(0)
torch.manual_seed(0)
env, envs = make_env(), DummyVectorEnv([make_env] * 64)
envs.seed(0)
features, actions = env.observation_space["observation"].shape, env.action_space
network = Net(state_shape=features, action_shape=int(actions.n), hidden_sizes=[64, 64])
learner = DQN(
    policy=DiscreteQLearningPolicy(model=network, action_space=actions, eps_training=0.2),
    optim=AdamOptimizerFactory(lr=1e-3),
    gamma=1.0,
    # The buffer holds all players' turns in a row, so a short horizon would end at a rival's view.
    n_step_return_horizon=200,
)
rivals = [RandomPlayer(actions) for _ in env.agents[1:]]
table = MultiAgentOffPolicyAlgorithm(algorithms=[learner, *rivals], env=env)
buffer = VectorReplayBuffer(args.steps, len(envs))
table.run_training(
    OffPolicyTrainerParams(
        training_collector=Collector(table, envs, buffer, exploration_noise=True),
        max_epochs=1,
        epoch_num_steps=args.steps,
        collection_step_num_env_steps=None,
        collection_step_num_episodes=len(envs),
        update_step_num_gradient_steps_per_sample=0.005,
        batch_size=1024,
        show_progress=False,
    )
)

rewards = Collector(table, envs).collect(n_episode=500, reset_before_collect=True).returns
# With four players, the reward is (4 * share of the win - 1) / 3.
print(f"Win share among three random players: {(3 * rewards[:, 0].mean() + 1) / 4:.1%}")
