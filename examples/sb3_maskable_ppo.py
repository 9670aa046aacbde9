"""Trains MaskablePPO among three random players, then measures it on new deals."""

import argparse

from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy

from bidzoo.sb3 import make_vec_env

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--game", default="for_sale")
parser.add_argument("--steps", type=int, default=300_000)
parser.add_argument("--games", type=int, default=10_000, help="to measure it on")
parser.add_argument("--out", default="maskable_ppo.zip")
args = parser.parse_args()

envs = make_vec_env(args.game, n_envs=256, opponents="random")
model = MaskablePPO(
    "MlpPolicy", envs, n_steps=32, batch_size=512, n_epochs=4, learning_rate=2e-3, seed=0
)
model.learn(args.steps).save(args.out)

new_deals = make_vec_env(args.game, n_envs=1000, seed=1, opponents="random")
reward, spread = evaluate_policy(model, new_deals, n_eval_episodes=args.games)
# With four players, the reward is (4 * share of the win - 1) / 3.
share, margin = (3 * reward + 1) / 4, 1.96 * (3 * spread / 4) / args.games**0.5
print(f"Win share among three random players: {share:.1%} +/- {margin:.1%}")
