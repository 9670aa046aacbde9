"""`heuristic` puts a value in money on each move, from a forecast of what the rivals will do."""

from typing import Any

from bidzoo._habits import clamp, likelihood, style, whim
from bidzoo.for_sale._players.reading import (
    MIDDLE_CARD,
    forfeit,
    gap,
    hand_of,
    rounds_to_come,
    standing_bid,
    usual_gap,
)
from bidzoo.for_sale._rules import BUYING, DECK_SIZE, PASS, SELL
from bidzoo.kit import Record, lowest, rule, size, without_lowest

LARGEST_RAISE = 6


@rule
def choose(sight: Record, legal: int, habits: Record, key: Any) -> int:
    if sight.phase[BUYING]:
        return best_bid(sight, habits, key)
    return SELL + best_sale(sight, hand_of(legal), habits, key)


# Buying


@rule
def best_bid(sight: Record, habits: Record, key: Any) -> int:
    best = PASS
    best_value = worth_at(sight, habits, 0) - cost(sight, habits, forfeit(sight, sight.bids[0]))
    best_value += habits.bid_noise * whim(key, 0)
    standing = standing_bid(sight)
    for bid in range(standing + 1, min(standing + LARGEST_RAISE, sight.cash) + 1):
        value = value_of_bid(sight, habits, bid) - habits.creep * (bid - standing - 1)
        if value > best_value:
            best, best_value = bid, value
    return best


@rule
def value_of_bid(sight: Record, habits: Record, bid: int) -> float:
    """Either all the rivals pass, or the turn comes back with some of the worst cards gone."""
    rivals = sight.market_size - 1
    top = worth_at(sight, habits, rivals)
    all_pass, passes, price = 1.0, 0.0, bid + 1.0
    for place in range(1, sight.num_players):
        if not sight.passed[place]:
            chance = chance_of_pass(sight, habits, place, price, passes, top)
            all_pass *= chance
            passes += chance
            price += 1 - chance
    won = top - cost(sight, habits, bid) + habits.pride
    gone = (passes - all_pass * rivals) / max(1 - all_pass, 1e-6)
    fallback = worth_at(sight, habits, clamp(gone, 0, rivals - 1))
    outbid = fallback - cost(sight, habits, forfeit(sight, bid))
    outbid += habits.hope * max(0, top - cost(sight, habits, price) - outbid)
    outbid += habits.spite * (price - standing_bid(sight)) / (sight.num_players - 1)
    return all_pass * won + (1 - all_pass) * outbid


@rule
def chance_of_pass(
    sight: Record, habits: Record, place: int, price: float, gone: float, top: float
) -> float:
    """How likely a rival is to pass rather than bid `price`, once `gone` cards are taken."""
    cash = sight.seat_cash[place]
    if price > cash + 0.5:
        return 1.0
    worst = worth_at(sight, habits, gone)
    gain = habits.rival_greed * (top - worst)
    gain += habits.rival_patience * (worth_at(sight, habits, gone + 1) - worst)
    limit = gain / dearness(sight, habits, cash - price / 2) + habits.rival_nerve
    limit += habits.rival_stake * sight.bids[place]
    return likelihood((price - limit) * habits.certainty)


@rule
def worth_at(sight: Record, habits: Record, rank: float) -> float:
    """What the property of this rank on offer should sell for. A rank may lie between two."""
    last = sight.market_size - 1
    below = int(clamp(rank, 0, last))
    low, high = sight.market[below], sight.market[min(below + 1, last)]
    lead = low + (rank - below) * (high - low) - MIDDLE_CARD
    point = habits.point + habits.point_by_players * (sight.num_players - 4)
    return point * lead * (1 + habits.top_heavy * lead / DECK_SIZE)


@rule
def cost(sight: Record, habits: Record, price: float) -> float:
    return price * dearness(sight, habits, sight.cash - price / 2)


@rule
def dearness(sight: Record, habits: Record, cash: float) -> float:
    """Cash scores its face value, and is worth more while it is short for the auctions to come."""
    thrift = habits.thrift + habits.thrift_by_players * (sight.num_players - 4)
    return 1 + max(0, thrift * rounds_to_come(sight) / (max(cash, 0) + habits.cushion) - habits.ease)


# Selling


@rule
def best_sale(sight: Record, hand: int, habits: Record, key: Any) -> int:
    """The property whose check now, less what it would add to later sales, is the highest."""
    stakes = gap(sight) - usual_gap(sight, 15)
    rival_pick = MIDDLE_CARD + habits.rival_pick + habits.heat * stakes
    rival_pick += habits.top_pull * (sight.market[sight.market_size - 1] - sight.market[1])
    later = size(hand) - 1
    best, best_value, given_up, rank = lowest(hand), -1e9, 0.0, 0
    while hand:
        card, hand = lowest(hand), without_lowest(hand)
        beats_one = likelihood((card - rival_pick) * habits.sharpness)
        value = expected_check(sight, beats_one) - given_up + habits.sale_noise * whim(key, card)
        if value > best_value:
            best, best_value = card, value
        # To sell the next card up is to keep this one in its place. Better cards are kept for
        # the sales with the wider gaps, so a point matters more the higher it is in the hand.
        height = (rank + 0.5) / later - 0.5
        middle = (lowest(hand) + card) / 2 - MIDDLE_CARD
        point = habits.keep + habits.keep_by_players * (sight.num_players - 4)
        point *= 1 + habits.keep_best * height + habits.keep_high * middle / DECK_SIZE
        given_up += point * (lowest(hand) - card)
        rank += 1
    return best


@rule
def expected_check(sight: Record, beats_one: float) -> float:
    """The mean check for a property that beats each rival's with this chance."""
    rivals = sight.market_size - 1
    total, ways, beats_all = 0.0, 1.0, 1.0
    for beaten in range(rivals + 1):
        total = total * (1 - beats_one) + ways * beats_all * sight.market[beaten]
        ways *= (rivals - beaten) / (beaten + 1)
        beats_all *= beats_one
    return total


HEURISTIC = style(
    "heuristic",
    "Forecasts the rivals' passes and picks, and makes the move that is worth the most",
    choose,
    point=(0.45, 0.2, 0.8),  # What a point of property sells for.
    point_by_players=(0.0, -0.08, 0.08),
    top_heavy=(0.1, -0.5, 0.8),  # How much more a point is worth among the high cards.
    thrift=(2.0, 0.0, 6.0),  # How much dearer the auctions to come make cash.
    thrift_by_players=(0.0, -0.6, 0.6),
    cushion=(3.0, 1.0, 10.0),  # Keeps the last coins from seeming priceless.
    ease=(0.1, 0.0, 1.0),  # How much of a shortage of cash is shrugged off.
    pride=(0.0, -2.0, 2.0),  # What winning an auction is worth in itself.
    hope=(0.3, 0.0, 1.0),  # The chance to win after all, once outbid.
    spite=(0.0, -0.5, 1.0),  # The pleasure in making rivals pay.
    creep=(0.1, -0.2, 0.8),  # The dislike of raising by more than 1.
    rival_greed=(0.6, 0.1, 1.3),  # What rivals are thought to pay for the best card,
    rival_patience=(0.4, 0.0, 1.5),  # for the next one up,
    rival_nerve=(0.5, -2.0, 3.0),  # for nothing at all,
    rival_stake=(0.4, 0.0, 1.0),  # and for having bid already.
    certainty=(0.6, 0.1, 1.5),  # The trust in that forecast.
    bid_noise=(0.2, 0.0, 1.5),
    rival_pick=(0.0, -6.0, 6.0),  # Where rivals' picks are thought to lie, from the middle card,
    heat=(1.2, 0.0, 2.5),  # how they rise with the gap between the checks,
    top_pull=(0.0, -0.8, 0.8),  # and with the best check's lead over the second worst.
    sharpness=(0.1, 0.04, 0.25),  # The trust in that forecast.
    keep=(0.3, 0.1, 0.6),  # What a point of property is worth in later sales,
    keep_by_players=(0.02, -0.06, 0.08),
    keep_best=(0.6, -0.3, 1.5),  # more so at the top of the hand,
    keep_high=(0.0, -1.0, 1.0),  # and among the high cards.
    sale_noise=(0.2, 0.0, 1.5),
)
