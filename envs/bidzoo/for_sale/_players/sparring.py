"""Families of simple rules, such as people put in a first bot. They widen a training population."""

from bidzoo.for_sale._players.heuristic import expected_check
from bidzoo.for_sale._reading import (
    MIDDLE_CARD,
    best_above_usual,
    best_on_offer,
    forfeit,
    gap,
    gap_above_usual,
    hand_at,
    hand_of,
    raise_within,
    rounds_to_come,
    sell_by_rank,
    standing_bid,
    sums_on_offer,
    usual_gap,
)
from bidzoo.for_sale._rules import BUYING, DECK_SIZE, PASS, SELL
from bidzoo.kit import Key, Record, lowest, rule, size, span, without_lowest
from bidzoo.kit.habits import jitter, likelihood, style


@rule
def save(sight: Record, legal: int, habits: Record, key: Key) -> int:
    if sight.phase[BUYING]:
        limit = min(habits.cap, habits.greed * gap(sight), sight.cash - habits.reserve)
        return raise_within(sight, limit, 0)
    lure = habits.by_best * best_above_usual(sight)
    lure += (1 - habits.by_best) * gap_above_usual(sight)
    lure += habits.haste + habits.sale_noise * jitter(key, 0)
    best_or_worst = 1.0 if lure > 0 else 0.0
    return sell_by_rank(legal, 0.5 if abs(lure) < habits.doubt else best_or_worst)


@rule
def budget(sight: Record, legal: int, habits: Record, key: Key) -> int:
    if sight.phase[BUYING]:
        appeal = habits.by_top * best_on_offer(sight) / 24
        appeal += (1 - habits.by_top) * gap(sight) / usual_gap(sight, DECK_SIZE)
        share = sight.cash / (rounds_to_come(sight) + 1 + habits.caution)
        return raise_within(sight, habits.splurge * appeal * share, 0)
    stakes = habits.by_gap * gap(sight) + (1 - habits.by_gap) * best_on_offer(sight)
    stakes += habits.by_mean * (sums_on_offer(sight)[0] / max(sight.market_size, 1) - 8)
    return sell_by_rank(legal, stakes / 15 + habits.haste + habits.sale_noise * jitter(key, 0))


@rule
def spend(sight: Record, legal: int, habits: Record, key: Key) -> int:
    if sight.phase[BUYING]:
        limit = min(habits.greed * (best_on_offer(sight) - habits.scorn), habits.purse * sight.cash)
        return raise_within(sight, limit + habits.bid_noise * jitter(key, 0), habits.jump)
    wanted = MIDDLE_CARD + habits.by_gap * gap_above_usual(sight) + habits.haste
    wanted += habits.by_best * best_above_usual(sight)
    hand = hand_of(legal)
    best = lowest(hand)
    while hand:
        card, hand = lowest(hand), without_lowest(hand)
        best = card if abs(card - wanted) < abs(best - wanted) else best
    return SELL + best


@rule
def reckon(sight: Record, legal: int, habits: Record, key: Key) -> int:
    if not sight.phase[BUYING]:
        return SELL + counted_sale(sight, hand_of(legal), habits, key)
    least = standing_bid(sight) + 1
    middling = (sums_on_offer(sight)[0] - sight.market[0]) / max(sight.market_size - 1, 1)
    hoped = habits.hope * best_on_offer(sight) + (1 - habits.hope) * middling
    wins = max(habits.hope, 1 / (sight.market_size - 1))
    cost = wins * least + (1 - wins) * forfeit(sight, least) - forfeit(sight, sight.bids[0])
    cost *= 1 + habits.thrift * rounds_to_come(sight) / (sight.cash + 1)
    gain = habits.point * (hoped - sight.market[0]) + habits.bid_noise * jitter(key, 0)
    return least if gain > cost and least <= sight.cash else PASS


@rule
def counted_sale(sight: Record, hand: int, habits: Record, key: Key) -> int:
    """The property whose expected check most exceeds its worth in a usual sale."""
    others = 0
    for place in range(1, sight.num_players):
        others |= hand_at(sight, place)
    stakes = gap(sight) / usual_gap(sight, 15) - 1
    best, best_value = lowest(hand), -1e9
    while hand:
        card, hand = lowest(hand), without_lowest(hand)
        beaten = size(others & span(1, card)) / max(size(others), 1)
        beaten += habits.forgetful * (card / DECK_SIZE - beaten)
        contested = likelihood(6 * (beaten - 0.5 - habits.heat * stakes))
        value = expected_check(sight, beaten + habits.wary * (contested - beaten))
        value += habits.sale_noise * jitter(key, card) - usual_gap(sight, habits.keep) * beaten
        if value > best_value:
            best, best_value = card, value
    return best


SAVER = style(
    "saver",
    "Bids a few coins at most, and sells either its best property or its worst",
    save,
    cap=(3, 0, 7),
    greed=(0.25, 0.1, 0.45),  # The limit, for each point between the best and the worst on offer.
    reserve=(2, -3, 7),  # The cash that it never bids.
    by_best=(0.3, 0, 1),  # How much the best check counts, beside the gap between the checks.
    haste=(0, -3, 3),
    doubt=(1, -1, 3),  # Stakes this near the usual ones get a middling property.
    sale_noise=(0, 0, 1.5),
)

BUDGETER = style(
    "budgeter",
    "Shares its cash out over the auctions, and sells as far up its hand as the checks are good",
    budget,
    splurge=(1.4, 0.6, 2.6),  # The limit in a usual auction, in even shares of the cash.
    by_top=(0.3, -0.2, 1),  # How much the best property counts, beside the gap to the worst.
    caution=(0.5, 0, 2),  # It budgets for this many more auctions than there are.
    by_gap=(0.8, 0, 1.4),
    by_mean=(0, -0.4, 0.8),
    haste=(-0.1, -0.45, 0.15),
    sale_noise=(0, 0, 0.15),
)

SPENDER = style(
    "spender",
    "Bids by the best property alone, and sells the property whose number suits the checks",
    spend,
    greed=(0.3, 0.12, 0.6),  # The limit, for each point of the best property
    scorn=(5, 0, 16),  # above this one,
    purse=(0.6, 0.25, 1),  # and as a share of the cash.
    jump=(0, -1, 1),  # The share of the limit that is bid at once.
    bid_noise=(0, 0, 1),
    by_gap=(2, 0, 4),
    by_best=(0.5, -0.5, 2.5),
    haste=(0, -7, 7),
)

RECKONER = style(
    "reckoner",
    "Weighs each raise against passing now, and counts the others' properties when it sells",
    reckon,
    observation="recall",
    point=(0.4, 0.15, 0.8),  # What a point of property is worth.
    hope=(0.4, 0, 1),  # How far it expects the best property, rather than a middling one.
    thrift=(1.5, 0, 5),  # How much dearer each auction to come makes cash.
    bid_noise=(0, 0, 0.8),
    forgetful=(0, 0, 1),  # How far it goes by a property's number, rather than by counting.
    wary=(0.5, 0, 1),  # How far it expects opponents to fit their picks to the stakes,
    heat=(0.7, 0.2, 1.2),  # and by how much.
    keep=(16, 11, 21),  # The span of checks expected in later sales.
    sale_noise=(0, 0, 1),
)

SPARRING = (SAVER, BUDGETER, SPENDER, RECKONER)
