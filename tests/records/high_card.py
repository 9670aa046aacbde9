"""A game with no optional parts, whose hidden cards are dealt before one that is seen.

Each player gets a card from 1 to 6, and then stays to score it, or folds. A 1 must fold.
"""

from dataclasses import dataclass

import numpy as np

from bidzoo import kit
from bidzoo.kit import Field, draw, only, rule, span, without

STAY, FOLD = range(2)


@dataclass(frozen=True)
class Options:
    num_players: int = 3


@rule
def start(game, deal):
    deck = span(1, 6)
    for seat in range(game.num_players):
        game.card[seat] = draw(game, deal, seat, deck)
        deck = without(deck, game.card[seat])


@rule
def legal_actions(game, seat):
    return only(FOLD) | only(STAY) * (game.card[seat] > 1)


@rule
def play(game, deal, action):
    game.stayed[game.mover] = action == STAY
    if game.mover == game.num_players - 1:
        game.status = kit.FINISHED
    else:
        game.mover += 1


@rule
def score(game, seat):
    return game.card[seat] * game.stayed[seat]


@rule
def observe(game, seat, sight, level):
    sight.card = game.card[seat]
    for other in range(game.num_players):
        sight.stayed[other] = game.stayed[other]


def hidden(game, seat):
    playing = game["status"] == kit.PLAYING
    return [other for other in range(game["num_players"]) if other != seat and playing]


GAME = kit.Game(
    name="records_high_card",
    title="High Card",
    version=0,
    players=range(2, 4),
    actions=("stay", "fold", "wait"),
    options=Options,
    configure=lambda game, options: None,
    rules=kit.Rules(
        kit.state_dtype(card=(np.int8, 3), stayed=(np.int8, 3)),
        start,
        legal_actions,
        play,
        score,
        score,
        observe,
    ),
    fields=kit.Fields([Field("card", "Your card", high=6), Field("stayed", "By seat", rows=3)]),
    deals=kit.Deals(
        keys=("cards",),
        read=lambda deal, options: dict(enumerate(deal.get("cards", ()))),
        write=lambda outcomes, options: {"cards": [outcomes[s] for s in sorted(outcomes)]},
        most_draws=lambda options: options.num_players,
        hidden=hidden,
    ),
    most_turns=lambda options: options.num_players,
    most_score=lambda options: 6,
)
