"""For Sale in plain Python, written from the rules and not from the engine."""

import math

from referee_base import Referee, seen_from

PASS, WAIT = 0, 61
PROPERTIES = list(range(1, 31))
CHECKS = [0, *range(2, 16)] * 2

# Cash and rounds for three, four, five and six players, and how a passer's half is rounded.
EDITIONS = {
    "base": ((14, 14, 14, 14), (8, 5, 4, 5), "down"),
    "gryphon": ((18, 18, 14, 14), (8, 7, 6, 5), "up"),
    "iello": ((28, 21, 16, 14), (10, 7, 6, 5), "up"),
}


def bid(total):
    return total


def sell(card):
    return 30 + card


class ForSale(Referee):
    WAIT = WAIT

    def __init__(
        self, deal, num_players=4, rules="base", starting_cash=None, rounds=None, pass_rounding=None
    ):
        super().__init__(num_players)
        cash, lengths, rounding = EDITIONS[rules]
        self.starting_cash = cash[self.n - 3] if starting_cash is None else starting_cash
        self.rounds = rounds or lengths[self.n - 3]
        self.rounds_up = (pass_rounding or rounding) == "up"
        self.properties_break_ties = rules == "base"

        self.property_deck, self.check_deck = list(deal["properties"]), list(deal["checks"])
        self.seen_properties, self.seen_checks = [], []
        self.cash = [self.starting_cash] * self.n
        self.bought = [[] for _ in self.seats]
        self.hands = [[] for _ in self.seats]
        self.checks = [[] for _ in self.seats]
        self.picks, self.last_picks = [], [0] * self.n
        self.phase, self.round = "buying", 0
        self.open_auction(deal["first_player"])

    def turn_up(self, deck, seen):
        self.market = sorted(deck.pop(0) for _ in self.seats)
        seen += self.market

    def open_auction(self, opener):
        self.turn_up(self.property_deck, self.seen_properties)
        self.bids = [0] * self.n
        self.still_in = self.clockwise(opener)

    @property
    def mover(self):
        return self.still_in[0] if self.phase == "buying" else len(self.picks)

    def choices(self):
        if self.phase == "selling":
            return [sell(card) for card in sorted(self.hands[self.mover])]
        return [PASS, *range(max(self.bids) + 1, self.cash[self.mover] + 1)]

    def play(self, action):
        assert action in self.choices()
        if self.phase == "selling":
            self.pick(action - 30)
        elif action == PASS:
            self.drop_out()
        else:
            self.bids[self.mover] = action
            self.still_in.append(self.still_in.pop(0))

    def take_lowest(self, seat, price):
        card = self.market.pop(0)
        self.bought[seat].append(card)
        self.hands[seat].append(card)
        self.cash[seat] -= price

    def drop_out(self):
        passer = self.still_in.pop(0)
        half = self.bids[passer] / 2
        self.take_lowest(passer, math.ceil(half) if self.rounds_up else math.floor(half))
        if len(self.still_in) > 1:
            return
        [winner] = self.still_in
        self.take_lowest(winner, self.bids[winner])
        self.round += 1
        if self.round < self.rounds:
            self.open_auction(winner)
        else:
            self.phase, self.round = "selling", 0
            self.turn_up(self.check_deck, self.seen_checks)

    def pick(self, card):
        self.picks.append(card)
        if len(self.picks) < self.n:
            return
        for sold, check in zip(sorted(self.picks), self.market, strict=True):
            seller = self.picks.index(sold)
            self.hands[seller].remove(sold)
            self.checks[seller].append(check)
        self.picks, self.last_picks = [], self.picks
        self.round += 1
        if self.round < self.rounds:
            self.turn_up(self.check_deck, self.seen_checks)
        else:
            self.phase, self.market = "over", []

    def scores(self):
        return [sum(checks) + cash for checks, cash in zip(self.checks, self.cash, strict=True)]

    def standings(self):
        everyone = zip(self.scores(), self.cash, self.bought, strict=True)
        if self.properties_break_ties:
            return [(score, cash, max(cards), sum(cards)) for score, cash, cards in everyone]
        return [(score, cash) for score, cash, _ in everyone]

    def views(self):
        """What each seat knows with a perfect memory."""
        buying, blank = self.phase == "buying", (0,) * self.n
        public = {
            "num_players": self.n,
            "rounds": self.rounds,
            "starting_cash": self.starting_cash,
            "rounds_up": self.rounds_up,
            "properties_break_ties": self.properties_break_ties,
            "phase": self.phase,
            "round": self.round,
            "market_size": len(self.market),
            "market": tuple(self.market),
            "seen_properties": tuple(sorted(self.seen_properties)),
            "seen_checks": tuple(map(self.seen_checks.count, range(16))),
        }
        by_seat = {
            "seat_cash": tuple(self.cash) if buying else blank,
            "bids": tuple(self.bids) if buying else blank,
            "passed": tuple(buying and seat not in self.still_in for seat in self.seats),
            "last_picks": tuple(self.last_picks),
            "known_cash": tuple(self.cash),
            "check_totals": tuple(map(sum, self.checks)),
            "best_property": tuple(max(cards, default=0) for cards in self.bought),
            "property_sum": tuple(map(sum, self.bought)),
        }
        hands, scores = tuple(tuple(sorted(hand)) for hand in self.hands), self.scores()
        return [
            public
            | {name: seen_from(seat, entries) for name, entries in by_seat.items()}
            | {
                "cash": self.cash[seat],
                "properties": hands[seat],
                "checks": tuple(self.checks[seat]),
                "score": scores[seat],
                "pick": self.picks[seat] if seat < len(self.picks) else 0,
                "turn": self.clockwise(seat).index(self.mover) if buying else 0,
                "rival_properties": seen_from(seat, hands)[1:],
            }
            for seat in self.seats
        ]
