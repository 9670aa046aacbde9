"""Flea Market as a network sees it: tokens by their odds, and cash by how far it is from winning.

Checkpoints depend on every number here. To change one, add an `Encoding` with the next version.
"""

from itertools import product
from typing import Any

import numpy as np

from bidzoo.flea_market._rules import BUY, FIRST_TOKEN, MAX_PLAYERS, NUM_TOKENS, OFFERS
from bidzoo.kit import FULL, Encoding, Record, rule

# The ways to roll each sum on three dice, out of 216.
WAYS = np.bincount([sum(dice) for dice in product(range(1, 7), repeat=3)]).astype(np.int16)

# Where each group of features starts.
SETTING = 0
OFFER = SETTING + 14
SEATS = OFFER + 21
PER_SEAT = 7
SECRETS = SEATS + PER_SEAT * MAX_PLAYERS
END = SECRETS + MAX_PLAYERS


@rule
def action(_sight: Record, move: int) -> int:
    return move


@rule
def features(sight: Record, out: Any, level: int) -> None:
    seats(sight, out[SETTING:], out[SEATS:])
    offer(sight, out[OFFER:])
    if level >= FULL and sight.phase[OFFERS]:
        for place in range(1, sight.num_players):
            out[SECRETS + place] = (sight.low_dice[place] + sight.high_dice[place] - 7) / 4


@rule
def seats(sight: Record, setting: Any, out: Any) -> None:
    """Each seat's standing, and what the table's standings come to."""
    tokens = owned = best_income = 0
    nearest, danger = sight.target_cash, 0
    for place in range(sight.num_players):
        income = 0
        for index in range(NUM_TOKENS):
            income += WAYS[FIRST_TOKEN + index] * sight.tokens[place, index]
            tokens += sight.tokens[place, index]
        short = sight.target_cash - sight.seat_cash[place]
        about = out[PER_SEAT * place :]
        about[0] = closeness(short)
        about[1] = income / 32
        about[2] = income / 32 * (short <= sight.bonus)
        about[3] = max(12 + sight.bonus - short, 0) / 8
        about[4] = sight.agent[place]
        about[5] = sight.owner[place]
        if sight.offers[place] and not sight.passed[place]:
            about[6] = (
                (sight.offers[place] <= sight.seat_cash[place]) * (13 - sight.offers[place]) / 6
            )
        owned += income
        if place > 0:
            nearest, best_income = min(nearest, short), max(best_income, income)
            danger += income * (short <= sight.bonus)
    setting[min(max(sight.num_players - 3, 0), 2)] = 1
    setting[3] = sight.phase[OFFERS]
    setting[4] = sight.bonus / 3 - 1
    setting[5] = tokens / 4 - 1.5
    setting[6] = owned / 72 - 1.5
    setting[7] = WAYS[sight.item] / 8 - 2
    setting[8] = WAYS[sight.item] * sight.bonus / 64 - 1
    setting[9] = closeness(nearest)
    setting[10] = best_income / 32 - 1.5
    setting[11] = danger / 32
    setting[12] = min(sight.cash, 14) / 7 - 1
    setting[13] = max(12 + sight.bonus - nearest, 0) / 8


@rule
def offer(sight: Record, out: Any) -> None:
    """The player's own dice, and what paying their sum would do to both sides of the sale."""
    low, high = sight.dice[0], sight.dice[1]
    price = low + high
    if sight.phase[OFFERS]:
        out[max(low - 1, 0)] = out[6 + max(high - 1, 0)] = 1
    else:
        out[12] = (price - 7) / 2
    out[13] = min(max(sight.cash - price, -4), 12) / 6 - 1
    out[14] = 1  # Unowned, unless a seller turns up.
    for place in range(1, sight.num_players):
        if sight.owner[place]:
            short = sight.target_cash - sight.seat_cash[place] - price
            out[14], out[15] = 0, closeness(short)
            out[16], out[17] = short <= 0, short <= sight.bonus
        if sight.offers[place] and not sight.passed[place]:
            out[18] += 0.5
            out[19] = max(out[19], sight.offers[place] / 4)
    out[20] = out[14] * sight.agent[0]


@rule
def closeness(short: int) -> float:
    return (21 - min(short, 45)) / 8


ENCODINGS = (
    Encoding(
        version=1,
        sizes={"table": SECRETS, "recall": SECRETS, "full": END},
        features=features,
        num_moves=BUY + 1,
        action=action,
    ),
)
