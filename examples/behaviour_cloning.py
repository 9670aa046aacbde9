"""Behaviour cloning: a small network learns to copy the champion from a dataset of its games."""

import argparse

import numpy as np
import torch
from torch import nn

import bidzoo

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--game", default="for_sale")
parser.add_argument("--games", type=int, default=10_000)
parser.add_argument("--epochs", type=int, default=5)
parser.add_argument("--out", default="champion_games.npz")
args = parser.parse_args()
torch.manual_seed(0)

bidzoo.rollout(args.game, "champion", args.games, seed=0).save(args.out)

with np.load(args.out) as saved:
    seen, masks, actions, games = (
        torch.from_numpy(saved[name]) for name in ("observation", "action_mask", "action", "game")
    )
# Forced moves teach nothing. Whole games are held out, since a game's turns are alike.
free, held_out = masks.sum(dim=1) > 1, games % 10 == 0
train, test = (free & ~held_out).nonzero()[:, 0], (free & held_out).nonzero()[:, 0]

network = nn.Sequential(nn.Linear(seen.shape[1], 256), nn.ReLU(), nn.Linear(256, masks.shape[1]))
optimizer = torch.optim.Adam(network.parameters(), lr=3e-3)


def logits(observations, action_masks):
    return network(observations).masked_fill(action_masks == 0, -torch.inf)


for _ in range(args.epochs):
    for rows in train[torch.randperm(len(train))].split(256):
        loss = nn.functional.cross_entropy(logits(seen[rows], masks[rows]), actions[rows])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    same = logits(seen[test], masks[test]).argmax(dim=1) == actions[test]
    print(f"The champion's move in held-out games: {same.float().mean():.1%}")


class Clone:
    observation = "table"

    @torch.no_grad()
    def act(self, observations, action_masks, rng):
        return logits(torch.from_numpy(observations), torch.from_numpy(action_masks)).argmax(dim=1)


played = bidzoo.rollout(args.game, [Clone(), "random", "random", "random"], 2000, seed=1)
reward = played.reward[played.done & (played.seat == 0)].mean()
print(f"Win share among three random players: {(3 * reward + 1) / 4:.1%}")
