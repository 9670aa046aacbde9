"""Hot Potato: a small game with open moves alone, and no appraisal or fold.

A card is turned up. In turn each player pays a chip onto it, or takes it with its chips and begins
the next card. Chips count for a player, and cards against.
"""

from dataclasses import dataclass

import numpy as np

import bidzoo
from bidzoo import kit
from bidzoo.kit import Field, Members, only, rule, seat_after

PLAYERS, CHIPS, TAKE, PAY = 3, 2, 0, 1
CARDS = range(2, 6)
DECK, ALL_CHIPS, ALL_CARDS = kit.set_of(CARDS), PLAYERS * CHIPS, sum(CARDS)


@dataclass(frozen=True)
class Options:
    num_players: int = 2


@rule
def turn_up(game, deal):
    game.card = kit.draw(game, deal, 4 - kit.size(game.deck), game.deck)
    game.deck = kit.without(game.deck, game.card)


@rule
def start(game, deal):
    game.deck = DECK
    for seat in range(game.num_players):
        game.chips[seat] = CHIPS
    turn_up(game, deal)


@rule
def legal_actions(game, seat):
    return only(TAKE) | only(PAY) * (game.chips[seat] > 0)


@rule
def play(game, deal, action):
    seat = game.mover
    if action == PAY:
        game.chips[seat], game.pot = game.chips[seat] - 1, game.pot + 1
        game.mover = seat_after(seat, 1, game.num_players)
        return
    game.chips[seat], game.pot = game.chips[seat] + game.pot, 0
    game.taken[seat] += game.card
    if game.deck:
        turn_up(game, deal)
    else:
        game.status = kit.FINISHED


@rule
def score(game, seat):
    return ALL_CARDS + game.chips[seat] - game.taken[seat]


@rule
def observe(game, seat, sight, level):
    sight.num_players, sight.card, sight.pot = game.num_players, game.card, game.pot
    kit.spread(sight.deck, game.deck >> 2, 4)
    for place in range(game.num_players):
        other = seat_after(seat, place, game.num_players)
        sight.chips[place], sight.taken[place] = game.chips[other], game.taken[other]


@rule
def imagine(game, sight):
    game.num_players, game.card, game.pot = sight.num_players, sight.card, sight.pot
    for index in range(4):
        game.deck |= only(index + 2) * sight.deck[index]
    for seat in range(game.num_players):
        game.chips[seat], game.taken[seat] = sight.chips[seat], sight.taken[seat]


def read_deal(deal, options):
    given = kit.short_list("cards", deal.get("cards"), len(CARDS))
    cards = [kit.whole_number("a card", card, CARDS[0], CARDS[-1]) for card in given]
    if len(set(cards)) < len(cards):
        raise bidzoo.BidzooError(f"There is one card of each value, but cards is {cards}.")
    return dict(enumerate(cards))


EACH_SEAT = {"rows": PLAYERS, "count": kit.each_seat}
GAME = kit.Game(
    name="hot_potato",
    title="Hot Potato",
    version=0,
    players=range(2, PLAYERS + 1),
    actions=("take", "pay", "wait"),
    options=Options,
    configure=lambda game, options: None,
    rules=kit.Rules(
        kit.state_dtype(
            deck=np.int8, card=np.int8, pot=np.int8, chips=(np.int8, PLAYERS),
            taken=(np.int8, PLAYERS),
        ),
        start, legal_actions, play, score, score, observe, imagine,
    ),
    fields=kit.Fields([
        Field("num_players", "The players", high=PLAYERS, scale=4),
        Field("card", "The card turned up", high=CARDS[-1], scale=2),
        Field("pot", "The chips on it", high=ALL_CHIPS, scale=2),
        Members("deck", "The cards to come", of=CARDS),
        Field("chips", "Each player's chips", high=ALL_CHIPS, scale=2, **EACH_SEAT),
        Field("taken", "The sum of each player's cards", high=ALL_CARDS, scale=4, **EACH_SEAT),
    ]),
    deals=kit.Deals(
        ("cards",), read_deal,
        lambda outcomes, options: {"cards": [outcomes[slot] for slot in sorted(outcomes)]},
        lambda options: len(CARDS),
    ),
    most_turns=lambda options: len(CARDS) * (ALL_CHIPS + 1),
    most_score=lambda options: ALL_CARDS + ALL_CHIPS,
)  # fmt: skip
bidzoo.register(GAME)
