"""Trains AgileRL's PPO on a game's features among `heuristic`, and hands it to the arena."""

import argparse

import gymnasium
import numpy as np
import torch
from agilerl.algorithms import PPO
from agilerl.training.train_on_policy import train_on_policy

from bidzoo_training.arena import play_matchup

IDS = {"for_sale": "bidzoo:bidzoo/ForSale-v0", "flea_market": "bidzoo:bidzoo/FleaMarket-v0"}
# Flea Market has more luck, so it leans more on the critic.
LAMBDAS = {"for_sale": 0.65, "flea_market": 0.45}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--game", default="for_sale", choices=LAMBDAS)
parser.add_argument("--steps", type=int, default=1_000_000)
parser.add_argument("--seed", type=int, default=0)
args = parser.parse_args()


class LateEnds(gymnasium.vector.VectorWrapper):
    """Reports each game's end one step late, which is where AgileRL's advantages look for it.

    Without this they never carry a game's reward back beyond its last move.
    """

    ended = False

    def step(self, actions):
        seen, rewards, terminations, truncations, infos = self.env.step(actions)
        ended, self.ended = self.ended, terminations | truncations
        never = np.zeros_like(terminations)
        return seen, rewards, never | ended, never, infos


torch.manual_seed(args.seed)
envs = gymnasium.make_vec(
    IDS[args.game],
    num_envs=256,
    opponents="heuristic",
    observation="features",
    layout="flat",  # AgileRL finds the masks in the infos.
    autoreset_mode="SameStep",
)
envs = LateEnds(envs)
envs.reset(seed=args.seed)
agent = PPO(
    envs.single_observation_space,
    envs.single_action_space,
    num_envs=envs.num_envs,
    learn_step=8192,
    batch_size=1024,
    lr=1.5e-3,
    gamma=1.0,
    gae_lambda=LAMBDAS[args.game],
    net_config={"encoder_config": {"hidden_size": [64]}, "latent_dim": 64},
    share_encoders=False,  # With a shared one it does not learn Flea Market.
)
(agent,), _ = train_on_policy(
    envs, args.game, "PPO", [agent], max_steps=args.steps, evo_steps=args.steps, verbose=False
)


class Trained:
    observation = "features"

    def act(self, observations, action_masks, rng):
        return agent.get_action(observations, action_mask=action_masks)[0]


for field in ("heuristic", "random"):
    share = play_matchup(args.game, Trained(), field, games=4000).win_share
    print(f"Win share among three {field} players: {share:.1%}")
