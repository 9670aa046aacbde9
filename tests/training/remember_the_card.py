"""A game that only memory can win.

Each of two players is shown a card of their own, from 1 to 4, on a turn that leaves no choice.
After one more such turn, each scores a point for naming their card.
"""

from dataclasses import dataclass

import numpy as np

from bidzoo import kit
from bidzoo.kit import Choice, draw, only, rule, span

NOD = 0


@dataclass(frozen=True)
class Options:
    num_players: int = 2


@rule
def start(game, deal):
    for seat in range(2):
        game.card[seat] = draw(game, deal, seat, span(1, 4))


@rule
def legal_actions(game, seat):
    return only(NOD) if game.round < 2 else span(1, 4)


@rule
def play(game, deal, action):
    game.named[game.mover] = action
    game.round += game.mover
    game.mover = 1 - game.mover
    if game.round == 3:
        game.status = kit.FINISHED


@rule
def score(game, seat):
    return int(game.named[seat] == game.card[seat])


@rule
def observe(game, seat, sight, level):
    sight.round[min(game.round, 2)] = 1
    sight.card[game.card[seat] - 1] = game.round == 0


GAME = kit.Game(
    name="remember_the_card",
    title="Remember the Card",
    version=0,
    players=range(2, 3),
    actions=("nod", "name 1", "name 2", "name 3", "name 4", "wait"),
    options=Options,
    configure=lambda game, options: None,
    rules=kit.Rules(
        kit.state_dtype(card=(np.int8, 2), named=(np.int8, 2), round=np.int8),
        start,
        legal_actions,
        play,
        score,
        score,
        observe,
    ),
    fields=kit.Fields(
        [Choice("round", "The round", of=range(3)), Choice("card", "Your card", of=range(1, 5))]
    ),
    deals=kit.Deals(
        keys=("cards",),
        read=lambda deal, options: dict(enumerate(deal.get("cards", ()))),
        write=lambda outcomes, options: {"cards": [outcomes[s] for s in sorted(outcomes)]},
        most_draws=lambda options: 2,
    ),
    most_turns=lambda options: 6,
    most_score=lambda options: 1,
)
