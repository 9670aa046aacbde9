"""Trains RLlib's PPO, with its masking module, among three random players.

The sampler and the learner run in this process, so Ray is not started.
"""

import argparse

import numpy as np
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.rl_module import RLModuleSpec
from ray.rllib.env.single_agent_env_runner import SingleAgentEnvRunner
from ray.rllib.examples.rl_modules.classes.action_masking_rlm import ActionMaskingTorchRLModule

import bidzoo  # noqa: F401 - registers the environments

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--env", default="bidzoo/ForSale-v0")
parser.add_argument("--steps", type=int, default=40_000)
args = parser.parse_args()

table = {"opponents": "random", "layout": "rllib", "on_illegal": "raise"}
module = RLModuleSpec(ActionMaskingTorchRLModule, model_config={"fcnet_hiddens": [64, 64]})
config = (
    PPOConfig()
    .environment(args.env, env_config=table)
    .env_runners(num_env_runners=0, num_envs_per_env_runner=32)
    .rl_module(rl_module_spec=module)
    .training(lr=2e-3, gamma=1.0, use_kl_loss=False)
    .debugging(seed=0)
)
sampler = SingleAgentEnvRunner(config=config)
learner = config.build_learner(spaces=sampler.get_spaces())

for _ in range(0, args.steps, 2000):
    sampler.module.set_state(learner.module["default_policy"].get_state(inference_only=True))
    learner.update(episodes=sampler.sample(num_timesteps=2000), num_epochs=4, minibatch_size=256)

reward = np.mean([game.get_return() for game in sampler.sample(num_episodes=500, explore=False)])
# With four players, the reward is (4 * share of the win - 1) / 3.
print(f"Win share among three random players: {(3 * reward + 1) / 4:.1%}")
