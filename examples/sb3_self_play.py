"""Trains MaskablePPO against its earlier selves, then seats it among random players."""

import argparse

from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy

from bidzoo.sb3 import SelfPlayCallback, make_vec_env

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--game", default="for_sale")
parser.add_argument("--steps", type=int, default=1_000_000)
parser.add_argument("--out", default="self_play.zip")
args = parser.parse_args()

envs = make_vec_env(args.game, n_envs=256, opponents="heuristic")
model = MaskablePPO(
    "MlpPolicy", envs, n_steps=32, batch_size=512, n_epochs=4, learning_rate=2e-3, seed=0
)
model.learn(args.steps, callback=SelfPlayCallback(every=20_000, keep=4)).save(args.out)
print("Last opponents:", ", ".join(policy.name for policy in envs.opponents))

new_deals = make_vec_env(args.game, n_envs=1000, seed=1, opponents="random")
reward, _ = evaluate_policy(model, new_deals, n_eval_episodes=2000)
print(f"Win share among three random players: {(3 * reward + 1) / 4:.1%}")
print(f"Compare it: bidzoo arena {args.game} {args.out} heuristic")
