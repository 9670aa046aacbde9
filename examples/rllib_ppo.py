"""Trains RLlib's PPO on a game's features among `heuristic`, and hands it to the arena.

The sampler and the learner run in this process, so Ray is not started.
"""

import argparse

import torch
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.rl_module import RLModuleSpec
from ray.rllib.env.single_agent_env_runner import SingleAgentEnvRunner
from ray.rllib.examples.rl_modules.classes.action_masking_rlm import ActionMaskingTorchRLModule

from bidzoo_training.arena import play_matchup

IDS = {"for_sale": "bidzoo/ForSale-v0", "flea_market": "bidzoo/FleaMarket-v0"}
# Flea Market has more luck, so it leans more on the critic.
LAMBDAS = {"for_sale": 0.65, "flea_market": 0.45}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--game", default="for_sale", choices=LAMBDAS)
parser.add_argument("--steps", type=int, default=300_000)
parser.add_argument("--seed", type=int, default=0)
args = parser.parse_args()

table = {"opponents": "heuristic", "observation": "features", "layout": "rllib"}
layers = {"fcnet_hiddens": [64, 64], "fcnet_activation": "relu"}
config = (
    PPOConfig()
    .environment(IDS[args.game], env_config=table | {"on_illegal": "raise"})
    .env_runners(num_env_runners=0, num_envs_per_env_runner=64)
    .rl_module(rl_module_spec=RLModuleSpec(ActionMaskingTorchRLModule, model_config=layers))
    .training(lr=2e-3, gamma=1.0, lambda_=LAMBDAS[args.game], entropy_coeff=0.01, use_kl_loss=False)
    .debugging(seed=args.seed)
)
sampler = SingleAgentEnvRunner(config=config)
learner = config.build_learner(spaces=sampler.get_spaces())
module = learner.module["default_policy"]

for _ in range(0, args.steps, 4000):
    sampler.module.set_state(module.get_state(inference_only=True))
    learner.update(episodes=sampler.sample(num_timesteps=4000), num_epochs=4, minibatch_size=512)


class Trained:
    observation = "features"

    def act(self, observations, action_masks, rng):
        seen = {
            "observations": torch.tensor(observations),
            "action_mask": torch.tensor(action_masks),
        }
        return module.forward_inference({"obs": seen})["action_dist_inputs"].argmax(dim=1)


for field in ("heuristic", "random"):
    share = play_matchup(args.game, Trained(), field, games=4000).win_share
    print(f"Win share among three {field} players: {share:.1%}")
