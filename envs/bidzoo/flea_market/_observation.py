"""What a Flea Market player sees, and the way back from that to a game."""

from bidzoo.flea_market._options import most_score
from bidzoo.flea_market._rules import (
    BANK,
    FIRST_TOKEN,
    LAST_TOKEN,
    MAX_OFFER,
    MAX_PLAYERS,
    NUM_TOKENS,
    OFFERS,
    SALE,
    TOKENS,
    hold_dice,
)
from bidzoo.kit import (
    FULL,
    Choice,
    Field,
    Fields,
    Flag,
    Members,
    Record,
    below,
    clockwise_from,
    each_seat,
    only,
    rule,
    seat_after,
    seats_from,
    spread,
    steps_to,
    without,
)

PLACES = range(MAX_PLAYERS)

FIELDS = Fields(
    table=[
        Field("num_players", "Players at the table", high=MAX_PLAYERS, scale=8),
        Field("target_cash", "The cash that wins", high=most_score, scale=32),
        Choice("phase", "Offers, sale or over", of=("offers", "sale", "over")),
        Field("item", "The token on sale", high=LAST_TOKEN, scale=16),
        Field("bonus", "What the bank pays an item's owner", high=most_score, scale=8),
        Field("cash", "Your cash", high=most_score, scale=32),
        Field("dice", "Your dice, lower first; 0 if you own the item", high=6, scale=8, rows=2),
        Choice("agent", "Places from you to the Agent", of=PLACES),
        Choice("owner", "Places from you to the item's owner, if it has one", of=PLACES),
        Field("seat_cash", "Each seat's cash", high=most_score, scale=32,
              rows=MAX_PLAYERS, count=each_seat),
        Field("offers", "Once the dice are shown: each seat's price; else 0", high=MAX_OFFER,
              scale=8, rows=MAX_PLAYERS, count=each_seat),
        Flag("passed", "Who has passed on this item", rows=MAX_PLAYERS, count=each_seat),
        Members("tokens", "Each seat's tokens. The others, but for the item, are on the board",
                of=range(FIRST_TOKEN, LAST_TOKEN + 1), rows=MAX_PLAYERS, count=each_seat),
    ],
    secrets=[
        Field("low_dice", "Each seat's lower die", high=6, scale=8,
              rows=MAX_PLAYERS, count=each_seat),
        Field("high_dice", "Each seat's higher die", high=6, scale=8,
              rows=MAX_PLAYERS, count=each_seat),
        Flag("choosing", "Who may still roll again", rows=MAX_PLAYERS, count=each_seat),
    ],
)  # fmt: skip


@rule
def observe(game: Record, seat: int, sight: Record, level: int) -> None:
    n = game.num_players
    sight.num_players = n
    sight.target_cash = game.target_cash
    sight.phase[game.phase] = 1
    sight.item = game.item
    sight.bonus = game.bonus
    sight.cash = game.cash[seat]
    sight.dice[0], sight.dice[1] = game.low_die[seat], game.high_die[seat]
    sight.agent[steps_to(seat, game.agent, n)] = 1
    sight.owner[steps_to(seat, game.owner, n)] = game.owner != BANK
    clockwise_from(sight.seat_cash, game.cash, seat, n)
    shown = game.phase != OFFERS  # Until then no seats are copied, which is faster than an `if`.
    clockwise_from(sight.offers, game.offer, seat * shown, n * shown)
    spread(sight.passed, seats_from(game.passers, seat, n), MAX_PLAYERS)
    for place in range(n):
        tokens = game.tokens[seat_after(seat, place, n)]
        spread(sight.tokens[place], tokens >> FIRST_TOKEN, NUM_TOKENS)
    if level >= FULL:
        clockwise_from(sight.low_dice, game.low_die, seat, n)
        clockwise_from(sight.high_dice, game.high_die, seat, n)
        spread(sight.choosing, seats_from(game.choosers, seat, n), MAX_PLAYERS)


@rule
def imagine(game: Record, sight: Record) -> None:
    """Rivals get fresh dice while these are secret, and have yet to choose what to do with them."""
    game.num_players = sight.num_players
    game.target_cash = sight.target_cash
    game.phase = OFFERS if sight.phase[OFFERS] else SALE
    game.item, game.bonus, game.owner = sight.item, sight.bonus, BANK
    game.board = without(TOKENS, sight.item)
    for seat in range(game.num_players):
        game.cash[seat] = sight.seat_cash[seat]
        for index in range(NUM_TOKENS):
            game.tokens[seat] |= only(FIRST_TOKEN + index) * sight.tokens[seat, index]
        game.board &= ~game.tokens[seat]
        if sight.agent[seat]:
            game.agent = seat
        if sight.owner[seat]:
            game.owner = seat
        elif game.phase == OFFERS:
            game.buyers |= only(seat)
            game.choosers |= only(seat)
            slot = -2 * (seat + 1)  # Below all the slots of the rounds to come.
            hold_dice(game, seat, 1 + below(game.key, slot, 6), 1 + below(game.key, slot + 1, 6))
        else:
            game.buyers |= only(seat) * (1 - sight.passed[seat])
            game.passers |= only(seat) * sight.passed[seat]
            hold_dice(game, seat, sight.offers[seat] // 2, (sight.offers[seat] + 1) // 2)
    hold_dice(game, 0, sight.dice[0], sight.dice[1])
