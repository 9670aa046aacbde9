"""What happens in For Sale beside the bids and passes."""

from bidzoo.for_sale._rules import BUYING, SELLING
from bidzoo.kit import Record, rule
from bidzoo.kit.events import FIRST_KIND, Events, note

PROPERTY, TOOK, CHECK, SOLD = range(FIRST_KIND, FIRST_KIND + 4)


@rule
def tell(before: Record, after: Record, history: Record) -> None:
    round_ended = after.round != before.round
    for card in range(before.market_size):
        for place in range(after.num_players):
            if after.property_sum[place] - before.property_sum[place] == before.market[card] > 0:
                note(history, TOOK, place, before.market[card])
    if before.phase[SELLING] and round_ended:
        for place in range(after.num_players):
            note(history, SOLD, place, after.last_picks[place])
    if round_ended or after.market_size > before.market_size:
        for card in range(after.market_size):
            note(history, PROPERTY if after.phase[BUYING] else CHECK, 0, after.market[card])


EVENTS = Events(
    kinds={
        PROPERTY: "Properties turned up: {value}",
        TOOK: "{who} took property {value}",
        CHECK: "Checks turned up: {value}",
        SOLD: "{who} sold property {value}",
    },
    tell=tell,
)
