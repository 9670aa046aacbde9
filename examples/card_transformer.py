"""A network of your own: a transformer over the cards of For Sale.

Run this file to train it. Or import it, which registers it, as in
`bidzoo train for_sale --import card_transformer --set network=card_transformer`.
"""

import argparse

import torch
from torch import nn

import bidzoo_training
from bidzoo_training.arena import play_matchup

# The features that hold a number for each card: your properties, and those or the checks on offer.
CARDS = ("hand", "above_worst", "check_steps")
# Move 0 passes and nine moves raise. The next ones sell the best property, the second best...
FIRST_SALE = 10


@bidzoo_training.register_network("card_transformer")
class CardTransformer(nn.Module):
    """One token for each card, and one for the whole position, which chooses the bids."""

    def __init__(self, spec, size=32, heads=2, layers=1):
        super().__init__()
        self.groups = [spec.features[name] for name in CARDS]
        sizes = [group.stop - group.start for group in self.groups]
        self.hand_size = sizes[0]
        self.position = nn.Linear(spec.num_features, size)
        self.card = nn.Linear(1, size)
        self.places = nn.Parameter(0.3 * torch.randn(sum(sizes), size))
        layer = nn.TransformerEncoderLayer(size, heads, 2 * size, dropout=0, batch_first=True)
        self.encoder = nn.TransformerEncoder(layer, layers)
        self.moves = nn.Linear(size, spec.num_moves)
        self.sell = nn.Linear(size, 1)
        self.critic = nn.Sequential(
            nn.Linear(size + spec.num_secrets, size), nn.ReLU(), nn.Linear(size, 1)
        )

    def forward(self, features, secrets):
        cards = torch.cat([features[:, group] for group in self.groups], dim=1)
        tokens = [self.position(features)[:, None], self.card(cards[..., None]) + self.places]
        read = self.encoder(torch.cat(tokens, dim=1))
        position, hand = read[:, 0], read[:, 1 : 1 + self.hand_size]
        logits = self.moves(position)
        logits[:, FIRST_SALE : FIRST_SALE + self.hand_size] += self.sell(hand)[..., 0]
        return logits, self.critic(torch.cat([position, secrets], dim=1))[:, 0]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=500_000)
    steps = parser.parse_args().steps

    small_rounds = {"games": 64, "minibatch": 256, "evaluations": 2, "evaluation_games": 40}
    run = bidzoo_training.train(
        "for_sale", players=4, network="card_transformer", steps=steps, **small_rounds
    )
    share = play_matchup("for_sale", run.checkpoint, "random", games=400).win_share
    print(f"The player is {run.checkpoint}")
    print(f"Win share among three random players: {share:.1%}")
