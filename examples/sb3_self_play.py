"""Trains MaskablePPO against its earlier selves, on features, and hands it to the arena."""

import argparse

import torch
from sb3_contrib import MaskablePPO

from bidzoo.sb3 import SelfPlayCallback, make_vec_env
from bidzoo_training.arena import play_matchup

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--game", default="for_sale")
parser.add_argument("--steps", type=int, default=1_000_000)
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--out", default="self_play.zip")
args = parser.parse_args()

envs = make_vec_env(args.game, n_envs=256, opponents="heuristic", observation="features")
model = MaskablePPO(
    "MlpPolicy",
    envs,
    n_steps=32,
    batch_size=512,
    n_epochs=4,
    learning_rate=lambda remaining: 0.003 * remaining,
    gamma=1.0,
    gae_lambda=0.65,
    ent_coef=0.01,
    policy_kwargs={"activation_fn": torch.nn.ReLU},
    seed=args.seed,
)
model.learn(args.steps, callback=SelfPlayCallback(every=20_000, keep=2)).save(args.out)
print("Last opponents:", ", ".join(policy.name for policy in envs.opponents))

for field in ("heuristic", "random"):
    share = play_matchup(args.game, args.out, field, games=4000).win_share
    print(f"Win share among three {field} players: {share:.1%}")
