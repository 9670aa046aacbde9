"""`heuristic` puts a value on each move, from a forecast of what the opponents will do."""

from typing import NamedTuple

from bidzoo.for_sale._reading import (
    MIDDLE_CARD,
    best_on_offer,
    forfeit,
    gap_above_usual,
    hand_of,
    rounds_to_come,
    standing_bid,
    sums_of,
    usual_gap,
)
from bidzoo.for_sale._rules import BUYING, DECK_SIZE, PASS, SELL
from bidzoo.kit import Key, Record, lowest, rule, size, without_lowest
from bidzoo.kit.habits import clamp, jitter, likelihood, style


@rule
def choose(sight: Record, legal: int, habits: Record, key: Key) -> int:
    if sight.phase[BUYING]:
        return best_bid(sight, habits, key)
    return SELL + best_sale(sight, hand_of(legal), habits, key)


# Buying


class Rates(NamedTuple):
    """What properties and cash are worth in this auction."""

    point: float
    top_heavy: float
    need: float
    cushion: float


@rule
def rates_for(sight: Record, habits: Record) -> Rates:
    crowd = sight.num_players - 4
    all_cash = 0
    for place in range(sight.num_players):
        all_cash += sight.seat_cash[place]
    later = rounds_to_come(sight)
    need = later * (habits.thrift + habits.thrift_by_players * crowd)
    if later > 0:
        need += habits.thrift_at_all + habits.thrift_by_wealth * all_cash / sight.num_players
    point = habits.point + habits.point_by_players * crowd
    return Rates(point, habits.top_heavy, max(need, 0), habits.cushion)


@rule
def best_bid(sight: Record, habits: Record, key: Key) -> int:
    rates = rates_for(sight, habits)
    standing = standing_bid(sight)
    top = worth_at(sight, rates, sight.market_size - 1)
    passing = worth_at(sight, rates, 0) - cost(sight, rates, forfeit(sight, sight.bids[0]))
    best, best_value = PASS, passing + habits.bid_noise * jitter(key, 0)
    for bid in range(standing + 1, sight.cash + 1):
        won = top - cost(sight, rates, bid) + habits.pride
        if won + habits.bluff * (sight.market_size - 2) < passing:
            break
        value = value_of_bid(sight, habits, rates, bid, top, won)
        value -= habits.creep * (bid - standing - 1)
        if value > best_value:
            best, best_value = bid, value
    return best


@rule
def value_of_bid(
    sight: Record, habits: Record, rates: Rates, bid: int, top: float, won: float
) -> float:
    """Either all the opponents pass, or the turn comes back with some of the worst cards gone."""
    all_pass, passes = 1.0, 0.0
    price = bid + 1.0
    for place in range(1, sight.num_players):
        if not sight.passed[place]:
            probability = pass_probability(sight, habits, rates, place, price, passes, top)
            all_pass *= probability
            passes += probability
            price += 1 - probability
    opponents = sight.market_size - 1
    gone = clamp((passes - all_pass * opponents) / max(1 - all_pass, 1e-6), 0, opponents - 1)
    outbid = worth_at(sight, rates, gone) - cost(sight, rates, forfeit(sight, bid))
    if price < sight.cash + 0.5:
        outbid += habits.hope * max(0, top - cost(sight, rates, price) - outbid)
    outbid += habits.spite * price / (sight.num_players - 1)
    return all_pass * won + (1 - all_pass) * outbid


@rule
def pass_probability(
    sight: Record, habits: Record, rates: Rates, place: int, price: float, gone: float, top: float
) -> float:
    """How likely an opponent is to pass rather than bid `price`, once `gone` cards are taken."""
    cash = sight.seat_cash[place]
    if price > cash + 0.5:
        return 1.0
    worst = worth_at(sight, rates, gone)
    gain = habits.rival_greed * (top - worst)
    gain += habits.rival_patience * (worth_at(sight, rates, gone + 1) - worst)
    limit = gain / dearness(rates, cash - price / 2)
    limit += habits.rival_stake * sight.bids[place]
    return likelihood(habits.rival_shyness + (price - limit) * habits.certainty)


@rule
def worth_at(sight: Record, rates: Rates, rank: float) -> float:
    """What the property of this rank on offer is worth. A rank may lie between two."""
    last = sight.market_size - 1
    below = int(clamp(rank, 0, last))
    low, high = sight.market[below], sight.market[min(below + 1, last)]
    lead = low + (rank - below) * (high - low) - MIDDLE_CARD
    return rates.point * lead * (1 + rates.top_heavy * lead * (1 / DECK_SIZE))


@rule
def cost(sight: Record, rates: Rates, price: float) -> float:
    return price * dearness(rates, sight.cash - price / 2)


@rule
def dearness(rates: Rates, cash: float) -> float:
    """Cash scores its face value, and is worth more while it is short for the auctions to come."""
    return 1 + rates.need / (max(cash, 0) + rates.cushion)


# Selling


@rule
def best_sale(sight: Record, hand: int, habits: Record, key: Key) -> int:
    """The property whose check now, less what it would add to later sales, is the highest."""
    held = size(hand)
    middle = middle_pick(sight, hand, habits)
    stakes = stakes_of(sight, habits)
    # Opponents with few cards left cannot fit their picks to the stakes.
    freedom = (held - 1) / (held + 1)
    sharpness = habits.sharpness * (0.5 + freedom)
    best, best_value = lowest(hand), -1e9
    given_up = 0.0
    for rank in range(held):
        card, hand = lowest(hand), without_lowest(hand)
        beats_one = likelihood((card - middle - habits.heat * freedom * stakes) * sharpness)
        value = expected_check(sight, beats_one) - given_up + habits.sale_noise * jitter(key, card)
        value -= habits.order * held * ((rank + 0.5) / held - 0.5 - stakes) ** 2
        if value > best_value:
            best, best_value = card, value
        # To sell the next card up is to keep this one in its place, for a later sale. The higher
        # that place is in the hand, the higher the stakes that it is kept for.
        later_stakes = (rank + 0.5) / max(held - 1, 1) - 0.5
        later_pick = middle + habits.later_pick + habits.later_heat * freedom * later_stakes
        weaker = likelihood((lowest(hand) - later_pick) * habits.later_sharpness)
        weaker -= likelihood((card - later_pick) * habits.later_sharpness)
        given_up += weaker * (usual_gap(sight, habits.keep) + habits.keep_best * later_stakes)
    return best


@rule
def stakes_of(sight: Record, habits: Record) -> float:
    """How much this sale matters beside others, from -0.5 to 0.5."""
    lead = gap_above_usual(sight)
    lead *= 1 + habits.gap_by_players * (sight.num_players - 4)
    lead += habits.top_pull * (best_on_offer(sight) - sight.market[1] - usual_gap(sight, 15) + 3)
    return likelihood(habits.by_gap * lead + habits.haste) - 0.5


@rule
def middle_pick(sight: Record, hand: int, habits: Record) -> float:
    """Where opponents' picks lie at middling stakes, given the cards that they cannot have."""
    middle = MIDDLE_CARD + habits.rival_pick
    middle += habits.like_mine * (sums_of(hand)[0] / size(hand) - MIDDLE_CARD)
    sold = 0.0
    for place in range(1, sight.num_players if sight.round else 0):
        sold += sight.last_picks[place] - MIDDLE_CARD
    return middle - habits.memory * sold / (size(hand) * (sight.num_players - 1))


@rule
def expected_check(sight: Record, beats_one: float) -> float:
    """The mean check for a property that beats each opponent's with this probability."""
    opponents = sight.market_size - 1
    total, ways, beats_all = 0.0, 1.0, 1.0
    for beaten in range(opponents + 1):
        total = total * (1 - beats_one) + ways * beats_all * sight.market[beaten]
        ways *= (opponents - beaten) / (beaten + 1)
        beats_all *= beats_one
    return total


HEURISTIC = style(
    "heuristic",
    "Forecasts the others' passes and picks, and makes the move that is worth the most",
    choose,
    point=(1.38, 0.4, 2.0),  # What a point of property is worth.
    point_by_players=(-0.0221, -0.2, 0.2),
    top_heavy=(0.403, -0.5, 0.8),  # How much more a point is worth among the high cards.
    thrift=(9.25, 0.0, 16.0),  # How much dearer each auction to come makes cash,
    thrift_by_players=(0.31, -1.5, 2.0),
    thrift_at_all=(2.76, -5.0, 10.0),  # there being any,
    thrift_by_wealth=(0.397, -0.8, 1.5),  # and the cash at the table.
    cushion=(1.32, 0.2, 5.0),  # Keeps the last coins from seeming priceless.
    pride=(-0.931, -4.0, 2.0),  # What winning an auction is worth in itself.
    bluff=(1.12, 0.0, 5.0),  # The loss risked on a win, for each opponent beyond the first.
    hope=(0.654, 0.0, 1.2),  # The chance to win after all, once outbid.
    spite=(0.192, -0.8, 1.0),  # The pleasure in making opponents pay.
    creep=(0.0532, -0.5, 0.5),  # The dislike of raising by more than 1.
    rival_greed=(0.131, -0.3, 1.2),  # What opponents are thought to pay for the best card,
    rival_patience=(0.0614, -0.3, 1.2),  # for the next one up,
    rival_stake=(0.125, -0.2, 1.0),  # and for having bid already.
    certainty=(0.0603, 0.0, 0.3),  # The trust in that forecast.
    rival_shyness=(0.0954, -0.6, 0.8),  # How ready they are to pass at any price.
    bid_noise=(0.154, 0.0, 1.5),
    by_gap=(0.388, 0.05, 0.55),  # The stakes of a sale, by the gap between the checks,
    gap_by_players=(0.0619, -0.2, 0.3),
    top_pull=(-0.0392, -0.6, 0.6),  # by the best check's lead over the second worst,
    haste=(0.215, -0.6, 0.6),  # and in any case.
    rival_pick=(2.47, -5.0, 5.0),  # Where their picks are thought to lie, from the middle card,
    like_mine=(-0.449, -0.8, 0.6),  # by the height of this hand,
    memory=(1.28, -1.0, 2.0),  # by what they sold last,
    heat=(28.8, 15.0, 55.0),  # and at high stakes.
    sharpness=(0.199, 0.06, 0.32),  # The trust in that forecast.
    later_pick=(1.08, -5.0, 5.0),  # The same for later sales.
    later_heat=(19.8, 5.0, 40.0),
    later_sharpness=(0.147, 0.04, 0.25),
    keep=(17.7, 9.0, 24.0),  # The span of checks expected in later sales,
    keep_best=(6.01, 0.0, 18.0),  # and how much wider in those that the best cards are kept for.
    order=(1.98, 0.0, 4.0),  # The wish to match a card's place in the hand to the stakes.
    sale_noise=(0.144, 0.0, 1.5),
)
