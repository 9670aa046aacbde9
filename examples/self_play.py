"""Self-play in one file: PPO on whole games from `bidzoo.rollout`, with a game's features."""

import argparse

import numpy as np
import torch
from torch import nn

import bidzoo
from bidzoo_training.arena import play_matchup

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--game", default="for_sale")
parser.add_argument("--steps", type=int, default=8_000_000)
parser.add_argument("--seed", type=int, default=0)
args = parser.parse_args()
torch.manual_seed(args.seed)

sample = bidzoo.rollout(args.game, "random", num_games=1, observation="features")
width, num_actions = sample.observation.shape[1], sample.action_mask.shape[1]
layers = nn.Linear(width, 128), nn.ReLU(), nn.Linear(128, 128), nn.ReLU()
network = nn.Sequential(*layers, nn.Linear(128, 1 + num_actions))
optimizer = torch.optim.Adam(network.parameters(), lr=2e-3)


def think(observations, action_masks):
    """The log-probability of each action, and the reward that the player expects."""
    outputs = network(torch.from_numpy(observations))
    logits = outputs[:, 1:].masked_fill(torch.from_numpy(action_masks == 0), -1e9)
    return logits.log_softmax(dim=1), outputs[:, 0]


class Learner:
    observation = "features"

    @torch.no_grad()
    def act(self, observations, action_masks, rng):
        log_probs = think(observations, action_masks)[0].numpy()
        return (log_probs + rng.gumbel(size=log_probs.shape)).argmax(axis=1)


learner, rng = Learner(), np.random.default_rng(args.seed)
steps = 0
while steps < args.steps:
    optimizer.param_groups[0]["lr"] = 2e-3 * (1 - steps / args.steps)
    # The learner sits in every seat, and each turn is credited with its seat's final reward.
    played = bidzoo.rollout(args.game, learner, 256, rng.integers(2**32), observation="features")
    actions, returns = torch.from_numpy(played.action)[:, None], torch.from_numpy(played.returns)
    with torch.no_grad():
        log_probs, values = think(played.observation, played.action_mask)
        old_log_probs, advantages = log_probs.gather(1, actions)[:, 0], returns - values

    choices = np.flatnonzero(played.action_mask.sum(axis=1) > 1)
    for rows in np.array_split(rng.permutation(choices), 16):
        log_probs, values = think(played.observation[rows], played.action_mask[rows])
        ratios = (log_probs.gather(1, actions[rows])[:, 0] - old_log_probs[rows]).exp()
        gain = torch.minimum(ratios * advantages[rows], ratios.clamp(0.8, 1.2) * advantages[rows])
        entropy = -(log_probs.exp() * log_probs).sum(dim=1)
        loss = -gain + 0.5 * (values - returns[rows]) ** 2 - 0.02 * entropy
        optimizer.zero_grad()
        loss.mean().backward()
        optimizer.step()
    steps += len(played.action)

for field in ("heuristic", "random"):
    share = play_matchup(args.game, learner, field, games=4000).win_share
    print(f"Win share among three {field} players: {share:.1%}")
