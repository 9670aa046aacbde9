"""Trains AgileRL's PPO on the native vector environment. It finds the masks in the infos."""

import argparse

import gymnasium
import torch
from agilerl.algorithms import PPO
from agilerl.training.train_on_policy import train_on_policy

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--env", default="bidzoo/ForSale-v0")
parser.add_argument("--steps", type=int, default=163_840)
args = parser.parse_args()

torch.manual_seed(0)
envs = gymnasium.make_vec(
    f"bidzoo:{args.env}", num_envs=256, opponents="random", layout="flat", autoreset_mode="SameStep"
)
envs.reset(seed=0)
agent = PPO(
    envs.single_observation_space,
    envs.single_action_space,
    num_envs=envs.num_envs,
    learn_step=8192,
    batch_size=512,
    lr=2e-3,
)
(agent,), _ = train_on_policy(
    envs, args.env, "PPO", [agent], max_steps=args.steps, evo_steps=args.steps, verbose=False
)

reward = agent.test(envs, loop=8)
# With four players, the reward is (4 * share of the win - 1) / 3.
print(f"Win share among three random players: {(3 * reward + 1) / 4:.1%}")
