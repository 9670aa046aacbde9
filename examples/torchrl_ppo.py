"""Trains TorchRL's PPO on a game's features among `heuristic`, and hands it to the arena."""

import argparse

import gymnasium
import torch
from tensordict.nn import TensorDictModule
from torchrl.collectors import Collector
from torchrl.envs import DTypeCastTransform, GymWrapper
from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor, ValueOperator
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE

from bidzoo_training.arena import play_matchup

IDS = {"for_sale": "bidzoo:bidzoo/ForSale-v0", "flea_market": "bidzoo:bidzoo/FleaMarket-v0"}
# Flea Market has more luck, so it leans more on the critic.
LAMBDAS = {"for_sale": 0.65, "flea_market": 0.45}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--game", default="for_sale", choices=LAMBDAS)
parser.add_argument("--steps", type=int, default=1_000_000)
parser.add_argument("--seed", type=int, default=0)
args = parser.parse_args()

torch.manual_seed(args.seed)
games = gymnasium.make_vec(
    IDS[args.game],
    num_envs=512,
    opponents="heuristic",
    observation="features",
    autoreset_mode="Disabled",
)
env = GymWrapper(games, categorical_action_encoding=True)
env = env.append_transform(DTypeCastTransform(torch.int8, torch.bool, in_keys=["action_mask"]))
env.set_seed(args.seed)
(features,) = games.single_observation_space["observation"].shape
layers = {"num_cells": [64, 64], "activation_class": torch.nn.ReLU}
network = MLP(features, int(games.single_action_space.n), **layers)
actor = ProbabilisticActor(
    TensorDictModule(network, ["observation"], ["logits"]),
    in_keys={"logits": "logits", "mask": "action_mask"},
    distribution_class=MaskedCategorical,
    return_log_prob=True,
)
critic = ValueOperator(MLP(features, 1, **layers))
advantage = GAE(gamma=1.0, lmbda=LAMBDAS[args.game], value_network=critic)
loss = ClipPPOLoss(actor, critic, normalize_advantage=True)
optimizer = torch.optim.Adam(loss.parameters(), lr=3e-3)
batches = max(args.steps // 8192, 1)
schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, batches)

for batch in Collector(env, actor, frames_per_batch=8192, total_frames=8192 * batches):
    with torch.no_grad():
        steps = advantage(batch).reshape(-1).exclude("next")
    for _ in range(4):
        for rows in torch.randperm(len(steps)).split(1024):
            terms = loss(steps[rows])
            optimizer.zero_grad()
            (terms["loss_objective"] + terms["loss_critic"] + terms["loss_entropy"]).backward()
            optimizer.step()
    schedule.step()


class Trained:
    observation = "features"

    @torch.no_grad()
    def act(self, observations, action_masks, rng):
        logits = network(torch.tensor(observations))
        return logits.masked_fill(torch.tensor(action_masks == 0), -torch.inf).argmax(dim=1)


for field in ("heuristic", "random"):
    share = play_matchup(args.game, Trained(), field, games=4000).win_share
    print(f"Win share among three {field} players: {share:.1%}")
