"""A transformer that reads the bids in order: a network on For Sale's `"history"` observation.

Run this file to train it. Or import it, which registers it, as in `bidzoo train for_sale --import
history_transformer --observation history --set network=history_transformer`.
"""

import argparse

import torch
from torch import nn

import bidzoo_training
from bidzoo.kit.events import MAX_EVENTS, SCALE
from bidzoo_training.arena import play_matchup


@bidzoo_training.register_network("history_transformer")
class HistoryTransformer(nn.Module):
    """One token for the position, which chooses the move, and one for each event."""

    def __init__(self, spec, size=32, heads=2, layers=1):
        super().__init__()
        self.events = spec.features["events"]
        self.position = nn.Linear(self.events.start, size)
        # In For Sale an event's kind, place and value are all below 64.
        self.kind, self.place, self.value = (nn.Embedding(64, size) for _ in range(3))
        self.order = nn.Embedding(MAX_EVENTS, size)
        layer = nn.TransformerEncoderLayer(size, heads, 2 * size, dropout=0, batch_first=True)
        self.encoder = nn.TransformerEncoder(layer, layers, enable_nested_tensor=False)
        self.moves = nn.Linear(size, spec.num_moves)
        self.critic = nn.Sequential(
            nn.Linear(size + spec.num_secrets, size), nn.ReLU(), nn.Linear(size, 1)
        )

    def forward(self, features, secrets):
        events = (features[:, self.events] * SCALE).long().view(-1, MAX_EVENTS, 3)
        longest = int(events[..., 0].any(dim=0).sum())  # Kind 0 is padding.
        kinds, places, values = events[:, :longest].unbind(dim=2)
        told = self.kind(kinds) + self.place(places) + self.value(values)
        position = self.position(features[:, : self.events.start])
        tokens = torch.cat([position[:, None], told + self.order.weight[:longest]], dim=1)
        padding = nn.functional.pad(kinds == 0, (1, 0))
        read = position + self.encoder(tokens, src_key_padding_mask=padding)[:, 0]
        return self.moves(read), self.critic(torch.cat([read, secrets], dim=1))[:, 0]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=100_000)
    steps = parser.parse_args().steps

    small_rounds = {"games": 32, "minibatch": 256, "evaluations": 2, "evaluation_games": 40}
    network = {"observation": "history", "network": "history_transformer"}
    run = bidzoo_training.train("for_sale", players=4, steps=steps, **network, **small_rounds)
    share = play_matchup("for_sale", run.checkpoint, "random", games=400).win_share
    print(f"The player is {run.checkpoint}")
    print(f"Win share among three random players: {share:.1%}")
