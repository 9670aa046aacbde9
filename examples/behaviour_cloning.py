"""Behaviour cloning: a small network learns the master's moves, in the games of a weaker player."""

import argparse

import numpy as np
import torch
from torch import nn

import bidzoo
from bidzoo_training.arena import play_matchup

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--game", default="for_sale")
parser.add_argument("--games", type=int, default=10_000)
parser.add_argument("--epochs", type=int, default=10)
parser.add_argument("--out", default="taught_games.npz")
args = parser.parse_args()
torch.manual_seed(0)

played = bidzoo.rollout(
    args.game, "club", args.games, seed=0, observation="recall_features", teacher="master"
)
played.save(args.out)

with np.load(args.out) as saved:
    names = "observation", "action_mask", "teacher_probabilities", "game"
    seen, masks, targets, games = (torch.from_numpy(saved[name]) for name in names)
# Forced moves teach nothing. Whole games are held out, since a game's turns are alike.
free, held_out = masks.sum(dim=1) > 1, games % 10 == 0
train, test = (free & ~held_out).nonzero()[:, 0], (free & held_out).nonzero()[:, 0]

network = nn.Sequential(
    nn.Linear(seen.shape[1], 192),
    nn.ReLU(),
    nn.Linear(192, 192),
    nn.ReLU(),
    nn.Linear(192, masks.shape[1]),
)
optimizer = torch.optim.Adam(network.parameters(), lr=2e-3)


def logits(observations, action_masks):
    return network(observations).masked_fill(action_masks == 0, -1e9)


for _ in range(args.epochs):
    for rows in train[torch.randperm(len(train))].split(256):
        loss = nn.functional.cross_entropy(logits(seen[rows], masks[rows]), targets[rows])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    same = logits(seen[test], masks[test]).argmax(dim=1) == targets[test].argmax(dim=1)
    print(f"The master's likeliest move in held-out games: {same.float().mean():.1%}")


class Clone:
    observation = "recall_features"

    @torch.no_grad()
    def act(self, observations, action_masks, rng):
        return logits(torch.from_numpy(observations), torch.from_numpy(action_masks)).argmax(dim=1)


for field in ("heuristic", "random"):
    share = play_matchup(args.game, Clone(), field, games=4000).win_share
    print(f"Win share among three {field} players: {share:.1%}")
