"""How the sales to come look, before their checks are turned up.

Checkpoints depend on every number here. To change one, raise the appraisal's version.
"""

from typing import Any

import numpy as np

from bidzoo.for_sale._rules import MAX_ROUNDS, score, standing, value_of
from bidzoo.kit import (
    Appraisal,
    Feature,
    Features,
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

QUANTILES = 7
SHARED = Features([
    Feature("deviation", "How far apart the checks to come are"),
    Feature("scarcity", "How few of them there are"),
    Feature("quantiles", "Their values about their mean, lowest first", rows=QUANTILES),
])  # fmt: skip
EACH_SEAT = Features([
    Feature("forecast", "The lead that the seat can expect at the end"),
    Feature("lead", "Its score now, above the table's mean"),
    Feature("tie_break", "How it fares in a tie"),
    Feature("strength", "The sum of its ranks"),
    Feature("ranks", "Each property's rank among the rivals', best first", rows=MAX_ROUNDS),
])  # fmt: skip


@rule
def write(game: Record, shared: Record, seats: Any) -> int:
    n, cards_left = game.num_players, size(game.hand[0])
    deviation = checks_to_come(int(np.int64(game.check_deck | game.market)), shared)
    doubt = 1.5 + 2.5 * np.sqrt(cards_left)  # About how far the sales to come can move a score.
    held = total = 0
    for seat in range(n):
        held, total = held | game.hand[seat], total + score(game, seat)
    for seat in range(n):
        own = seats[seat]
        hand: Any = np.int64(game.hand[seat])
        rank_hand(hand, held ^ hand, own)
        own.tie_break = tie_break(game, seat)
        own.lead = (score(game, seat) - total / n + 0.4 * own.tie_break) / doubt
        # A property that beats all the rivals' earns about one deviation more than the mean.
        own.forecast = own.lead + own.strength * deviation / doubt
    return cards_left


@rule
def checks_to_come(checks: int, shared: Record) -> float:
    """Describes these checks about their mean, which all seats gain alike. Gives their spread."""
    count, total, squares, left = max(size(checks), 1), 0, 0, checks
    while left:
        value, left = value_of(lowest(left)), without_lowest(left)
        total, squares = total + value, squares + value * value
    mean = total / count
    deviation = np.sqrt(max(squares / count - mean * mean, 0.0))
    shared.deviation, shared.scarcity = deviation - 4, 8 / count - 0.5
    for step in range(QUANTILES):
        place = (step * (count - 1) + QUANTILES // 2) // (QUANTILES - 1)
        usual = 2.2 * (step - QUANTILES // 2)
        shared.quantiles[step] = (value_of(nth(checks, place)) - mean - usual) / 2
    return deviation


@rule
def rank_hand(hand: int, rivals: int, own: Record) -> None:
    """Ranks each property, best first, from -1 below all the rivals' to 1 above them all."""
    step = 2 / max(size(rivals), 1)
    for place in range(min(size(hand), MAX_ROUNDS)):
        card = highest(hand)
        own.ranks[place] = size(rivals & span(1, card)) * step - 1
        own.strength += own.ranks[place]
        hand = without(hand, card)


@rule
def tie_break(game: Record, seat: int) -> float:
    """From -1 for a seat that loses every tie to 1 for one that wins them all."""
    point = 256**3 if game.properties_break_ties else 256
    own, ahead = standing(game, seat) & (point - 1), 0
    for other in range(game.num_players):
        theirs = standing(game, other) & (point - 1)
        ahead += (own > theirs) - (own < theirs)
    return ahead / (game.num_players - 1)


APPRAISAL = Appraisal(version=1, shared=SHARED.dtype, each_seat=EACH_SEAT.dtype, write=write)
