"""What an opponent's bids, passes and picks give away.

Checkpoints depend on every number here. To change one, raise the version of the tells.
"""

import numpy as np

from bidzoo.for_sale._reading import (
    best_on_offer,
    describe_unseen_checks,
    gap,
    hand_at,
    moments,
    properties_on_offer,
    rounds_to_come,
    score_at,
    standing_bid,
    sums_on_offer,
    surplus,
    top_step,
)
from bidzoo.for_sale._rules import BUYING, DECK_SIZE, SELL, SELLING
from bidzoo.kit import Record, Tells, highest, lowest, rule, size, span


def floats(*names: str) -> np.dtype[np.void]:
    return np.dtype([(name, np.float32) for name in names])


AUCTION = floats(
    "seen", "bidders", "best", "gap", "top_step", "low_step", "cash", "budget", "cash_lead",
    "rounds_to_come", "last_round",
)  # fmt: skip
DEEDS = np.dtype([
    # How the opponent left the auction of the turn before.
    ("old", AUCTION),
    ("exit", floats("won", "price", "free", "bid_before", "faced", "faced_at_most", "above_worst",
                    "below_best", "step_up")),
    # What it has done in the present one.
    ("new", AUCTION),
    ("move", floats("bid", "raised_by", "jumped", "odd", "opened", "passed", "faced", "taken")),
    ("table", floats("players", "rounds_up")),
])  # fmt: skip
CHOICE = floats(
    "card", "height", "is_best", "is_worst", "step_up", "step_down", "beaten", "beaten_best",
    "held", "two_held", "best_held", "worst_held", "mean_held", "lead", "players", "worst_check",
    "best_check", "gap", "top_step", "low_step", "mean_check", "deviation", "later_mean",
    "later_deviation", "last_picks",
)  # fmt: skip


@rule
def write_deeds(before: Record, now: Record, place: int, out: Record) -> None:
    goes_on = before.phase[BUYING] and now.phase[BUYING] and before.round == now.round
    if before.phase[BUYING] and not before.passed[place] and (not goes_on or now.passed[place]):
        auction(before, place, out.old)
        leaving(before, now, place, goes_on, out.exit)
    if (now.passed[place] and not goes_on) or (now.bids[place] and not now.passed[place]):
        auction(now, place, out.new)
        moving(now, place, out.move)
    if out.old.seen or out.new.seen:
        out.table.players = now.num_players / 2 - 2
        out.table.rounds_up = now.rounds_up


@rule
def auction(sight: Record, place: int, out: Record) -> None:
    cash = sight.known_cash[place]
    later = rounds_to_come(sight)
    out.seen = 1
    out.bidders = sight.market_size / 2 - 1.5
    out.best, out.gap = best_on_offer(sight) / 6 - 4, gap(sight) / 7 - 2
    out.top_step, out.low_step = top_step(sight) / 5, (sight.market[1] - sight.market[0]) / 5
    out.cash = cash / 5 - 2
    out.budget = min(cash / (later + 1), 12) / 3 - 1
    out.rounds_to_come, out.last_round = later / 2 - 1, later == 0
    for other in range(sight.num_players):
        out.cash_lead += (cash - sight.known_cash[other]) / (3 * sight.num_players)


@rule
def leaving(before: Record, now: Record, place: int, goes_on: bool, out: Record) -> None:
    market = properties_on_offer(before)
    card = lowest(hand_at(now, place) & market)
    price = paid(before, now, place)
    out.won = card == highest(market)
    out.price, out.free = price / 2, price == 0
    out.bid_before = before.bids[place] / 3
    at_least = at_most = bid_faced(now, place) if goes_on else standing_bid(before)
    for other in range(now.num_players):
        at_most = max(at_most, paid(before, now, other))
    out.faced, out.faced_at_most = at_least / 3, at_most / 3
    out.above_worst, out.below_best = (card - lowest(market)) / 7, (highest(market) - card) / 7
    out.step_up = 0 if out.won else max(lowest(market & span(card + 1, DECK_SIZE)) - card, 0) / 5


@rule
def moving(now: Record, place: int, out: Record) -> None:
    bid, faced = now.bids[place], bid_faced(now, place)
    out.faced, out.opened = faced / 3, faced == 0
    if now.passed[place]:
        out.passed = 1
    else:
        out.bid, out.raised_by = bid / 3, (bid - faced) / 2
        out.jumped = bid > faced + 1
        out.odd = bid & 1
    for other in range(1, place):
        out.taken += now.passed[other] / 2


@rule
def bid_faced(now: Record, place: int) -> int:
    """The standing bid at this place's latest turn, which came after those of the places before."""
    faced = 0
    for other in range(place):
        faced = max(faced, now.bids[other])
    return faced


@rule
def paid(before: Record, now: Record, place: int) -> int:
    return before.known_cash[place] - now.known_cash[place]


@rule
def choices(sight: Record, place: int) -> int:
    return hand_at(sight, place) << SELL if sight.phase[SELLING] else 0


@rule
def write_choice(sight: Record, place: int, action: int, out: Record) -> None:
    card = action - SELL
    hand = hand_at(sight, place)
    held = size(hand)
    opponents = sight.num_players - 1
    below, above = hand & span(0, card - 1), hand & span(card + 1, DECK_SIZE)
    out.card = card / 8 - 2
    out.height = 4 * (size(below) + 0.5) / held - 2
    out.is_best, out.is_worst = above == 0, below == 0
    out.step_up = (lowest(above) - card) / 5 if above else 0
    out.step_down = (card - highest(below)) / 5 if below else 0
    out.held, out.two_held = held / 2 - 2, held == 2
    out.mean_held = surplus(hand) / held / 5
    out.best_held, out.worst_held = highest(hand) / 6 - 4, lowest(hand) / 6 - 1
    best_score = 0
    for other in range(sight.num_players):
        if other != place:
            theirs = hand_at(sight, other)
            out.beaten += (3 * size(theirs & span(0, card)) / held - 1.5) / opponents
            out.beaten_best += 2 / opponents if card > highest(theirs) else 0
            out.last_picks += (sight.last_picks[other] / 8 - 2) / opponents if sight.round else 0
            best_score = max(best_score, score_at(sight, other))
    out.lead = (score_at(sight, place) - best_score) / 10
    out.players = opponents / 2 - 1.5
    sale(sight, out)


@rule
def sale(sight: Record, out: Record) -> None:
    out.worst_check, out.best_check = sight.market[0] / 3 - 1, best_on_offer(sight) / 2.5 - 5
    out.gap = gap(sight) / 3 - 3
    out.top_step, out.low_step = top_step(sight) / 3, (sight.market[1] - sight.market[0]) / 3
    total, squares = sums_on_offer(sight)
    mean, deviation = moments(sight.market_size, total, squares)
    out.mean_check, out.deviation = mean / 2 - 4, deviation - 3.5
    out.later_mean, out.later_deviation = describe_unseen_checks(sight)


@rule
def revealed(sight: Record, place: int) -> int:
    return SELL + sight.last_picks[place]


TELLS = Tells(
    version=1,
    secret_actions=range(SELL + 1, SELL + DECK_SIZE + 1),
    deeds=DEEDS,
    write_deeds=write_deeds,
    choices=choices,
    choice=CHOICE,
    write_choice=write_choice,
    revealed=revealed,
)
