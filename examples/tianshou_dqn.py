"""Trains Tianshou's DQN on a game's features among `heuristic`, and hands it to the arena."""

import argparse

import gymnasium
import numpy as np
import torch
from tianshou.algorithm import DQN
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Batch, Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv
from tianshou.trainer import OffPolicyTrainerParams
from tianshou.utils.net.common import Net

from bidzoo_training.arena import play_matchup

IDS = {"for_sale": "bidzoo:bidzoo/ForSale-v0", "flea_market": "bidzoo:bidzoo/FleaMarket-v0"}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--game", default="for_sale", choices=IDS)
parser.add_argument("--steps", type=int, default=600_000)
parser.add_argument("--seed", type=int, default=0)
args = parser.parse_args()


class TianshousKeys(gymnasium.ObservationWrapper):
    def observation(self, seen):
        return {"obs": seen["observation"], "mask": seen["action_mask"] != 0}

    def step(self, action):
        """Leaves out the info, which Tianshou is slow to store."""
        return *super().step(action)[:4], {}

    def reset(self, **how):
        return super().reset(**how)[0], {}


def make_env():
    table = {"opponents": "heuristic", "observation": "features", "on_illegal": "raise"}
    return TianshousKeys(gymnasium.make(IDS[args.game], **table))


np.random.seed(args.seed)
torch.manual_seed(args.seed)
env, envs = make_env(), DummyVectorEnv([make_env] * 128)
envs.seed(1000 * args.seed)
features, actions = env.observation_space["observation"].shape, env.action_space
network = Net(state_shape=features, action_shape=int(actions.n), hidden_sizes=[128, 128])
policy = DiscreteQLearningPolicy(model=network, action_space=actions, eps_training=0.05)
learner = DQN(
    policy=policy,
    optim=AdamOptimizerFactory(lr=5e-4),
    gamma=1.0,
    n_step_return_horizon=2,
    target_update_freq=100,
)
buffer = VectorReplayBuffer(200_000, len(envs))
learner.run_training(
    OffPolicyTrainerParams(
        training_collector=Collector(learner, envs, buffer, exploration_noise=True),
        max_epochs=1,
        epoch_num_steps=args.steps,
        collection_step_num_env_steps=8 * len(envs),
        update_step_num_gradient_steps_per_sample=1 / 64,
        batch_size=512,
        show_progress=False,
    )
)


class Trained:
    observation = "features"

    @torch.no_grad()
    def act(self, observations, action_masks, rng):
        return policy(Batch(obs={"obs": observations, "mask": action_masks != 0}, info={})).act


for field in ("heuristic", "random"):
    share = play_matchup(args.game, Trained(), field, games=4000).win_share
    print(f"Win share among three {field} players: {share:.1%}")
