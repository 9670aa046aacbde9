"""What happens in Flea Market beside buying and passing. Who rolled again is never shown."""

from bidzoo.flea_market._rules import OFFERS, SALE
from bidzoo.kit import Record, rule
from bidzoo.kit.events import FIRST_KIND, Events, note

ITEM, BONUS, PRICE = range(FIRST_KIND, FIRST_KIND + 3)


@rule
def tell(before: Record, after: Record, history: Record) -> None:
    prices = 0
    for place in range(after.num_players):
        prices += after.offers[place]
        if before.phase[OFFERS] and after.phase[SALE] and after.offers[place]:
            note(history, PRICE, place, after.offers[place])
    # A round opens by clearing the prices, even if its bonus then ends the game.
    if not before.phase[OFFERS] and not prices:
        for place in range(after.num_players):
            if after.agent[place]:
                note(history, ITEM, place, after.item)
        for place in range(after.num_players):
            if after.owner[place]:
                note(history, BONUS, place, after.bonus)


EVENTS = Events(
    kinds={
        ITEM: "Token {value} came up, with {who} as the Agent",
        BONUS: "{who} owned it and got a bonus of ${value}",
        PRICE: "{who} showed a price of ${value}",
    },
    tell=tell,
)
