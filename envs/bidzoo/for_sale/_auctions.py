"""What a planner needs for the auctions: which bids are alike, and how the auctions to come look.

Checkpoints depend on every number here. To change one, raise the appraisal's version.
"""

import numpy as np

from bidzoo.for_sale._encoding import moments
from bidzoo.for_sale._rules import MAX_ROUNDS
from bidzoo.kit import (
    Appraisal,
    Feature,
    Features,
    Record,
    has,
    highest,
    lowest,
    nth,
    rule,
    size,
    span,
    steps_to,
    without,
    without_lowest,
)
from bidzoo.kit.arrays import Records

QUANTILES = 5
SHARED = Features([
    Feature("rounds", "Rounds in each phase"),
    Feature("rounds_up", "Whether a passer's half is rounded up"),
    Feature("budget", "The mean cash for each auction left"),
    Feature("mean", "Of the properties to come"),
    Feature("deviation", "How far apart they are"),
    Feature("quantiles", "Their ranks among all that will be bought, lowest first", rows=QUANTILES),
])  # fmt: skip
EACH_SEAT = Features([
    # Who bids after whom decides so much that the seats are best kept in that order.
    Feature("turn", "How early it bids in the next auction"),
    Feature("forecast", "The lead that the seat can expect at the end"),
    Feature("lead", "Its cash, above the table's mean"),
    Feature("budget", "Its cash for each auction left"),
    Feature("poverty", "How little it has to bid with"),
    Feature("richest_lead", "Its cash above the richest rival's, as far as a bid can tell"),
    Feature("strength", "The sum of its ranks"),
    Feature("ranks", "Each property's likely rank in the sales, best first", rows=MAX_ROUNDS - 1),
])  # fmt: skip


@rule
def fold(game: Record) -> None:
    """A beaten bid matters only by its half, a passer's not at all, and checks by their sum."""
    for seat in range(game.num_players):
        bid = game.bid[seat]
        if bid < game.standing_bid:
            bid = max((bid + game.rounds_up) // 2 * 2 - game.rounds_up, 0)
        game.bid[seat] = bid * has(game.bidders, seat)
        for sale in range(MAX_ROUNDS):
            game.checks[seat, sale] = 0


@rule
def write(game: Record, shared: Record, seats: Records) -> int:
    n, left = game.num_players, game.rounds - game.round
    to_come, held, total = int(np.int64(game.property_deck | game.market)), 0, 0
    for seat in range(n):
        held, total = held | game.hand[seat], total + game.cash[seat]
    shared.rounds, shared.rounds_up = game.rounds / 2 - 3, game.rounds_up
    shared.budget = total / (n * left * 2) - 1.5
    describe_deck(to_come, held, left * n, shared)
    doubt = 2 + 2.5 * np.sqrt(game.rounds) + left / 2  # About how far a score can still move.
    for seat in range(n):
        own, cash = seats[seat], game.cash[seat]
        own.turn = 0.5 - steps_to(game.mover, seat, n) / n
        hand = int(np.int64(game.hand[seat]))
        rank_hand(hand, held ^ hand, to_come, left * (n - 1), own)
        richest = 0
        for other in range(n):
            richest = max(richest, game.cash[other] * (other != seat))
        own.lead, own.budget = 2 * (cash - total / n) / doubt, min(cash / left, 8) / 2 - 1.5
        own.poverty, own.richest_lead = 3 / (cash + 2), min(max(cash - richest, -3), 3) / 3
        own.forecast = 0.65 * own.lead + 4.3 * own.strength / doubt
    return left


@rule
def describe_deck(to_come: int, held: int, bought: int, shared: Record) -> None:
    count, total, squares, cards = size(to_come), 0, 0, to_come
    while cards:
        card, cards = lowest(cards), without_lowest(cards)
        total, squares = total + card, squares + card * card
    mean, deviation = moments(count, total, squares)
    shared.mean, shared.deviation = (mean - 15.5) / 3, (deviation - 8) / 2
    for step in range(QUANTILES):
        card = nth(to_come, (2 * step + 1) * count // (2 * QUANTILES))
        usual = (2 * step + 1) / QUANTILES - 1
        shared.quantiles[step] = 4 * (rank(card, held, to_come, bought) - usual)


@rule
def rank_hand(hand: int, rivals: int, to_come: int, bought: int, own: Record) -> None:
    for place in range(min(size(hand), MAX_ROUNDS - 1)):
        card = highest(hand)
        own.ranks[place] = rank(card, rivals, to_come, bought)
        own.strength += own.ranks[place]
        hand = without(hand, card)


@rule
def rank(card: int, held: int, to_come: int, bought: int) -> float:
    """From -1 to 1, among the properties `held` and as many as will be `bought` of the others."""
    below = span(1, card - 1)
    beaten = size(held & below) + size(to_come & below) * bought / size(to_come)
    return 2 * beaten / (size(held) + bought) - 1


AUCTION_APPRAISAL = Appraisal(
    version=1, shared=SHARED.dtype, each_seat=EACH_SEAT.dtype, write=write
)
