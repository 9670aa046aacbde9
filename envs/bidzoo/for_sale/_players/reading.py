"""What every For Sale player reads off the table."""

from bidzoo.for_sale._rules import DECK_SIZE, SELL
from bidzoo.kit import Record, nth, rule, size
from bidzoo.kit.habits import clamp

MIDDLE_CARD = (DECK_SIZE + 1) / 2


@rule
def standing_bid(sight: Record) -> int:
    bid = 0
    for place in range(sight.num_players):
        bid = max(bid, sight.bids[place])
    return bid


@rule
def forfeit(sight: Record, bid: int) -> int:
    """What a player who has bid this much pays on passing."""
    return (bid + sight.rounds_up) // 2


@rule
def rounds_to_come(sight: Record) -> int:
    """The rounds of this phase that follow the present one."""
    return sight.rounds - sight.round - 1


@rule
def best_on_offer(sight: Record) -> int:
    return sight.market[sight.market_size - 1]


@rule
def gap(sight: Record) -> int:
    """How far the best card on offer is above the worst."""
    return best_on_offer(sight) - sight.market[0]


@rule
def usual_gap(sight: Record, width: float) -> float:
    """The mean gap in a full market, of cards whose values are spread evenly over `width`."""
    return width * (sight.num_players - 1) / (sight.num_players + 1)


@rule
def hand_of(legal: int) -> int:
    """While selling, the set of properties in hand."""
    return legal >> SELL


@rule
def sell_by_rank(legal: int, height: float) -> int:
    """Sells the property that far up the hand: 0 is the worst, and 1 the best."""
    return nth(legal, int(clamp(height * size(legal), 0, size(legal) - 1)))
