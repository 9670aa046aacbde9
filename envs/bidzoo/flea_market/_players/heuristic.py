"""`heuristic` asks what a sale does to its lead, over opponents weighted by their threat."""

from math import exp
from typing import NamedTuple

from bidzoo.flea_market._reading import (
    ODDS,
    highest_safe_price,
    odds_held,
    place_of,
    richest_cash,
)
from bidzoo.flea_market._rules import (
    BANK,
    BUY,
    KEEP,
    MAX_OFFER,
    OFFERS,
    PASS,
    REROLL_HIGHER,
    REROLL_LOWER,
)
from bidzoo.kit import Key, Record, gather, has, rule, span, without
from bidzoo.kit.habits import clamp, jitter, likelihood, style


class Stakes(NamedTuple):
    """How the race stands."""

    worth: float
    """What the item is worth to an average seat."""
    seller: int
    seller_threat: float
    """The seller's share of the threat from all opponents; for an unowned item, the Agent's."""


@rule
def choose(sight: Record, _legal: int, habits: Record, key: Key) -> int:
    stakes = size_up(sight, habits)
    noise = habits.noise * jitter(key, 0)
    if sight.phase[OFFERS]:
        return best_roll(sight, habits, stakes, noise)
    price = sight.offers[0]
    if price > highest_safe_price(sight, 0):
        return PASS
    gain = gain_by_buying(sight, habits, stakes, price) + noise
    return BUY if gain > gain_by_passing(sight, habits, stakes) else PASS


@rule
def size_up(sight: Record, habits: Record) -> Stakes:
    to_go = sight.target_cash - richest_cash(sight)
    income = habits.income + habits.income_by_players * (sight.num_players - 4)
    income += habits.income_by_distance * to_go + habits.income_by_bonus * sight.bonus
    seller = place_of(sight.owner)
    holder = place_of(sight.agent) if seller == BANK else seller
    threats, holder_threat = 1e-9, 0.0
    for place in range(1, sight.num_players):
        lead = sight.seat_cash[place] - richest_cash(sight) + income * odds_held(sight, place)
        threat = exp(clamp(habits.fear * lead, -20, 20))
        threats += threat
        holder_threat = threat if place == holder else holder_threat
    worth = income * ODDS[sight.item] + habits.any_token
    return Stakes(worth, seller, habits.rivalry * holder_threat / threats)


@rule
def gain_by_buying(sight: Record, habits: Record, stakes: Stakes, price: int) -> float:
    """How much the lead grows, against the item's staying with its owner or going to the Agent."""
    behind = richest_cash(sight) - sight.cash
    appetite = habits.appetite_behind * behind + habits.appetite_held * odds_held(sight, 0)
    gain = stakes.worth + appetite * ODDS[sight.item] - price
    gain -= habits.reserve * max(0, habits.low_cash - (sight.cash - price))
    # One sale or bonus from the target, cash is worth more than its face value.
    setback = in_reach(sight, habits, sight.cash) - in_reach(sight, habits, sight.cash - price)
    gain -= habits.home_straight * setback
    if stakes.seller == BANK:
        if sight.agent[0]:
            return gain - habits.free_hope * stakes.worth
        return gain + habits.denial * stakes.seller_threat * stakes.worth
    cash = sight.seat_cash[stakes.seller]
    lift = in_reach(sight, habits, cash + price) - in_reach(sight, habits, cash)
    danger = habits.disarm * in_reach(sight, habits, cash) * ODDS[sight.item]
    return gain + stakes.seller_threat * (stakes.worth + danger - price - habits.wariness * lift)


@rule
def in_reach(sight: Record, habits: Record, cash: int) -> float:
    """From 0 to 1: whether one bonus would take this cash to the target."""
    return likelihood((cash + sight.bonus + habits.reach - sight.target_cash) * habits.reach_edge)


@rule
def gain_by_passing(sight: Record, habits: Record, stakes: Stakes) -> float:
    """The same measure for a pass, after which an opponent with a lower offer may buy."""
    gain, unsold = 0.0, 1.0
    opponents = span(1, max(sight.num_players - 1, 0))  # A nonsense sight may have no players.
    waiting = opponents & ~gather(sight.passed) & ~gather(sight.owner)
    while waiting:
        buyer, price = 0, -1
        for place in range(1, sight.num_players):
            if has(waiting, place) and sight.offers[place] > price:
                buyer, price = place, sight.offers[place]
        waiting = without(waiting, buyer)
        if price <= highest_safe_price(sight, buyer):
            buys = likelihood((stakes.worth + habits.rival_nerve - price) * habits.certainty)
            gain += unsold * buys * gain_if_another_buys(sight, habits, stakes, price)
            unsold *= 1 - buys
    if stakes.seller == BANK and sight.agent[0]:
        gain += (unsold - habits.free_hope) * stakes.worth
    return gain


@rule
def gain_if_another_buys(sight: Record, habits: Record, stakes: Stakes, price: float) -> float:
    bargain = stakes.worth - price
    loss = habits.envy * bargain / (sight.num_players - 1)
    if stakes.seller == BANK:
        return habits.denial * stakes.seller_threat * stakes.worth - loss
    return stakes.seller_threat * bargain - loss


@rule
def best_roll(sight: Record, habits: Record, stakes: Stakes, noise: float) -> int:
    """A high offer chooses early, and a low one is cheap."""
    low, high = sight.dice[0], sight.dice[1]
    keep = lower_again = higher_again = 0.0
    for price in range(low + 1, min(high + 6, MAX_OFFER) + 1):
        value = value_of_offer(sight, habits, stakes, price, noise)
        keep += value if price == low + high else 0
        lower_again += value / 6 if price > high else 0
        higher_again += value / 6 if price <= low + 6 else 0
    if keep >= max(lower_again, higher_again) and keep > 0:
        return KEEP
    return REROLL_LOWER if lower_again > higher_again else REROLL_HIGHER


@rule
def value_of_offer(
    sight: Record, habits: Record, stakes: Stakes, price: int, noise: float
) -> float:
    if price > highest_safe_price(sight, 0):
        return 0.0
    # An opponent gets in first with an offer above this one that is still worth paying.
    eager = stakes.worth + habits.rival_limit
    snatched = odds_of_less(eager) - odds_of_less(price + 0.5)
    comes_round = 1.0
    for _ in range(sight.num_players - (1 if stakes.seller == BANK else 2)):
        comes_round *= 1 - clamp(habits.rush * snatched, 0, 1)
    gain = gain_by_buying(sight, habits, stakes, price) + habits.keenness + noise
    gain += habits.envy_ahead * max(0, stakes.worth - 6) / (sight.num_players - 1)
    return comes_round * max(0, gain)


@rule
def odds_of_less(price: float) -> float:
    """Roughly how often two dice show less than this."""
    return likelihood((price - 7) * 0.4)


HEURISTIC = style(
    "heuristic",
    "Values a token by its odds and the time left, and weighs what each sale does for the others",
    choose,
    income=(42.1, 0.0, 90.0),  # What a token that came up in every round would still earn,
    income_by_players=(14.8, 0.0, 28.0),
    income_by_distance=(2.54, 0.0, 5.0),  # more so the further the richest is from the target,
    income_by_bonus=(6.02, -3.0, 8.0),  # and the higher the bonus.
    any_token=(0.377, -3.0, 3.0),  # What even the rarest token is worth.
    appetite_behind=(0.645, -2.0, 2.0),  # Extra income seen for each dollar behind the richest,
    appetite_held=(-48.4, -80.0, 80.0),  # and for the odds already held.
    reserve=(0.119, 0.0, 0.6),  # The dislike of each dollar spent below `low_cash`.
    low_cash=(6.59, 0.0, 14.0),
    fear=(0.269, 0.0, 0.4),  # How fast an opponent's threat grows with their lead.
    rivalry=(0.935, 0.0, 2.0),  # How much the seller's gain counts as a loss.
    denial=(0.573, 0.0, 1.5),  # The wish to keep a free item from the Agent.
    free_hope=(0.164, 0.0, 0.8),  # As the Agent, the probability that all will pass.
    reach=(1.31, -4.0, 10.0),  # How far beyond one bonus the target counts as in reach,
    reach_edge=(0.37, 0.1, 1.0),  # and how sharply.
    home_straight=(4.49, -3.0, 12.0),  # The dislike of falling out of reach,
    wariness=(8.25, -3.0, 15.0),  # and of lifting a seller into it.
    disarm=(15.6, -20.0, 120.0),  # The wish to take a token from a seller in reach.
    envy=(0.296, 0.0, 2.0),  # How much an opponent's bargain counts as a loss,
    envy_ahead=(0.039, 0.0, 2.0),  # also before the dice are shown.
    rival_nerve=(-1.28, -4.0, 4.0),  # What opponents are thought to pay above an item's worth,
    certainty=(0.436, 0.1, 1.5),  # and the trust in that forecast.
    rival_limit=(-2.58, -4.0, 4.0),  # The same, before the dice are shown.
    rush=(0.472, 0.0, 2.0),  # The fear that a higher offer gets in first.
    keenness=(-0.136, -2.0, 3.0),  # What having the choice is worth in itself.
    noise=(0.241, 0.0, 2.0),
)
