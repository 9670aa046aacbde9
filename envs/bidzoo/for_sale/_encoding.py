"""For Sale as a network sees it: leads and gaps rather than cards, and moves relative to the table.

Checkpoints depend on every number here. To change one, add an `Encoding` with the next version.
"""

from typing import Any

import numpy as np

from bidzoo.for_sale._observation import CHECK_VALUES, cards_in
from bidzoo.for_sale._rules import BUYING, MAX_PLAYERS, MAX_ROUNDS, PASS, PROPERTIES, SELL
from bidzoo.kit import (
    FULL,
    RECALL,
    Encoding,
    Record,
    highest,
    lowest,
    nth,
    rule,
    size,
    span,
    without,
    without_lowest,
)

RIVALS = MAX_PLAYERS - 1
MAX_RAISE = 9

# Where each group of features starts.
SETTING = 0
HAND = SETTING + 12
AUCTION = HAND + MAX_ROUNDS + 3
SALE = AUCTION + 23 + 3 * RIVALS
MEMORY = SALE + 8 + RIVALS
SECRETS = MEMORY + 7 + MAX_ROUNDS + 6 * RIVALS
END = SECRETS + RIVALS


@rule
def action(sight: Record, move: int) -> int:
    """Move 0 passes, the next ones raise by 1, 2 and so on, and the rest sell the k-th best."""
    if move == 0:
        return PASS
    if move <= MAX_RAISE:
        total = standing_bid(sight) + move
        return total if total <= sight.cash else -1
    hand, better = cards_in(sight.properties), move - MAX_RAISE - 1
    return SELL + nth(hand, size(hand) - 1 - better) if better < size(hand) else -1


@rule
def features(sight: Record, out: Any, level: int) -> None:
    setting(sight, out[SETTING:])
    own_hand(sight, out[HAND:])
    if sight.phase[BUYING]:
        auction(sight, out[AUCTION:])
    else:
        sale(sight, out[SALE:])
    if level >= RECALL:
        memory(sight, out[MEMORY:])
    if level >= FULL:
        for rival in range(RIVALS):
            out[SECRETS + rival] = sight.picks[rival + 1] / 16


@rule
def setting(sight: Record, out: Any) -> None:
    left = sight.rounds - sight.round
    out[min(max(sight.num_players - 3, 0), 3)] = 1
    out[4] = sight.rounds_up
    out[5] = sight.phase[BUYING]
    out[6] = sight.rounds / 4 - 1.5
    out[7] = sight.starting_cash / 8 - 2
    out[8] = left / 4
    out[9] = left == 1
    out[10] = left == 2
    out[11] = sight.cash / 8


@rule
def own_hand(sight: Record, out: Any) -> None:
    hand = cards_in(sight.properties)
    out[0] = (lowest(hand) - 10) / 8 if hand else 0
    out[1] = surplus(hand) / 16
    out[2] = (sight.score - sight.cash) / 8 - (0 if sight.phase[BUYING] else sight.round)
    for place in range(min(size(hand), MAX_ROUNDS)):
        out[3 + place] = (highest(hand) - 12) / 8
        hand = without(hand, highest(hand))


@rule
def auction(sight: Record, out: Any) -> None:
    cash, bid, standing = sight.cash, sight.bids[0], standing_bid(sight)
    count, worst = max(sight.market_size, 2), sight.market[0]
    out[0] = worst / 8 - 1
    out[1] = (sight.market[count - 1] - worst) / 8
    out[2] = (sight.market[count - 1] - sight.market[count - 2]) / 4
    for place in range(1, count):
        out[2 + place] = (sight.market[place] - worst) / 8
    out[6 + count] = 1
    out[13] = bid / 4
    out[14] = standing / 4
    out[15] = standing == 0
    out[16] = bid & 1  # Whether a bid is odd decides what passing on it costs.
    out[17] = standing & 1
    out[18] = (cash - standing) / 8
    out[19] = cash / max(sight.rounds - sight.round, 1) / 4
    richest = richest_bidder = total = 0
    for place in range(1, sight.num_players):
        theirs, bidding = sight.seat_cash[place], 1 - sight.passed[place]
        out[22 + place] = (theirs - cash) / 4
        out[22 + RIVALS + place] = bidding * sight.bids[place] / 4
        out[22 + 2 * RIVALS + place] = bidding
        richest, total = max(richest, theirs), total + theirs
        richest_bidder = max(richest_bidder, theirs * bidding)
    out[20] = (richest - cash) / 4
    out[21] = min(richest_bidder - standing, 8) / 4
    out[22] = total / max(sight.num_players - 1, 1) / 8


@rule
def sale(sight: Record, out: Any) -> None:
    count, worst = max(sight.market_size, 2), sight.market[0]
    out[0] = worst / 4 - 1
    out[1] = (sight.market[count - 1] - worst) / 4 - 2
    out[2] = (sight.market[count - 1] - sight.market[count - 2]) / 3
    for place in range(1, count):
        out[2 + place] = (sight.market[place] - sight.market[place - 1]) / 3
    if sight.round > 0:
        for place in range(1, sight.num_players):
            out[7 + place] = sight.last_picks[place] / 8 - 2


@rule
def memory(sight: Record, out: Any) -> None:
    hand = cards_in(sight.properties)
    own_score = sight.known_cash[0] + sight.check_totals[0]
    rival_cards, best_lead, best_prospect = 0, -99.0, -99.0
    for rival in range(sight.num_players - 1):
        cards = cards_in(sight.rival_properties[rival])
        lead = sight.known_cash[rival + 1] + sight.check_totals[rival + 1] - own_score
        prospect = lead + (surplus(cards) - surplus(hand)) / 2  # A point sells for about a half.
        about = out[7 + MAX_ROUNDS + 6 * rival :]
        about[0], about[1] = lead / 8, prospect / 8
        if cards:
            about[2] = (highest(cards) - highest(hand)) / 8
            about[3] = (lowest(cards) - lowest(hand)) / 8
            about[4] = size(cards & span(highest(hand), 30)) / 2
            about[5] = size(cards & span(1, lowest(hand))) / 2
        rival_cards |= cards
        best_lead, best_prospect = max(best_lead, lead), max(best_prospect, prospect)
    out[0] = 1
    out[1], out[2] = best_lead / 8, best_prospect / 6
    if sight.phase[BUYING]:
        out[3], out[4] = properties_to_come(sight)
    else:
        out[5], out[6] = checks_to_come(sight)
    for place in range(min(size(hand), MAX_ROUNDS)):
        beaten = size(rival_cards & span(1, highest(hand)))
        out[7 + place] = 3 * beaten / max(size(rival_cards), 1) - 1
        hand = without(hand, highest(hand))


@rule
def properties_to_come(sight: Record) -> tuple[float, float]:
    cards = PROPERTIES ^ cards_in(sight.seen_properties)
    count = total = squares = 0
    while cards:
        card, cards = lowest(cards), without_lowest(cards)
        count, total, squares = count + 1, total + card, squares + card * card
    mean, deviation = moments(count, total, squares)
    return ((mean - 15.5) / 3, (deviation - 8) / 2) if count else (0.0, 0.0)


@rule
def checks_to_come(sight: Record) -> tuple[float, float]:
    count = total = squares = 0
    for value in range(CHECK_VALUES):
        left = 0 if value == 1 else 2 - sight.seen_checks[value]
        count, total, squares = count + left, total + left * value, squares + left * value * value
    mean, deviation = moments(count, total, squares)
    return ((mean - 8) / 2, deviation - 4) if count else (0.0, 0.0)


@rule
def moments(count: int, total: int, squares: int) -> tuple[float, float]:
    mean = total / max(count, 1)
    return mean, np.sqrt(max(squares / max(count, 1) - mean * mean, 0.0))


@rule
def surplus(cards: int) -> float:
    """The points by which these properties beat as many average ones."""
    total = 0.0
    while cards:
        total, cards = total + lowest(cards) - 15.5, without_lowest(cards)
    return total


@rule
def standing_bid(sight: Record) -> int:
    standing = 0
    for place in range(MAX_PLAYERS):
        standing = max(standing, sight.bids[place])
    return standing


ENCODINGS = (
    Encoding(
        version=1,
        sizes={"table": MEMORY, "recall": SECRETS, "full": END},
        features=features,
        num_moves=1 + MAX_RAISE + MAX_ROUNDS,
        action=action,
    ),
)
