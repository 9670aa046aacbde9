"""Trains TorchRL's PPO, with masks, on the native vector environment."""

import argparse

import gymnasium
import torch
from tensordict.nn import TensorDictModule
from torchrl.collectors import Collector
from torchrl.envs import DTypeCastTransform, GymWrapper
from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor, ValueOperator
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--env", default="bidzoo/ForSale-v0")
parser.add_argument("--steps", type=int, default=163_840)
args = parser.parse_args()

torch.manual_seed(0)
games = gymnasium.make_vec(
    f"bidzoo:{args.env}", num_envs=256, opponents="random", autoreset_mode="Disabled"
)
env = GymWrapper(games, categorical_action_encoding=True)
env = env.append_transform(DTypeCastTransform(torch.int8, torch.bool, in_keys=["action_mask"]))
env.set_seed(0)
(features,) = games.single_observation_space["observation"].shape
network = MLP(features, int(games.single_action_space.n), num_cells=[64, 64])
actor = ProbabilisticActor(
    TensorDictModule(network, ["observation"], ["logits"]),
    in_keys={"logits": "logits", "mask": "action_mask"},
    distribution_class=MaskedCategorical,
    return_log_prob=True,
)
critic = ValueOperator(MLP(features, 1, num_cells=[64, 64]))
advantage = GAE(gamma=1.0, lmbda=0.95, value_network=critic)
loss = ClipPPOLoss(actor, critic, normalize_advantage=True)
optimizer = torch.optim.Adam(loss.parameters(), lr=2e-3)

for batch in Collector(env, actor, frames_per_batch=8192, total_frames=args.steps):
    with torch.no_grad():
        steps = advantage(batch).reshape(-1)
    for _ in range(4):
        for rows in torch.randperm(len(steps)).split(512):
            terms = loss(steps[rows])
            optimizer.zero_grad()
            (terms["loss_objective"] + terms["loss_critic"] + terms["loss_entropy"]).backward()
            optimizer.step()
    reward = steps["next", "reward"][steps["next", "done"]].mean()
    # With four players, the reward is (4 * share of the win - 1) / 3.
    print(f"Win share among three random players: {(3 * reward + 1) / 4:.1%}")
