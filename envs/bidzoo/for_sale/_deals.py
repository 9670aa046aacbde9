"""For Sale's scripted deals: who opens, and each deck from the top."""

from collections.abc import Mapping
from typing import Any

from bidzoo.errors import BidzooError
from bidzoo.for_sale._options import Options
from bidzoo.for_sale._rules import (
    CHECK_SLOTS,
    CHECKS,
    DECK_SIZE,
    OPENER_SLOT,
    PROPERTY_SLOTS,
    value_of,
)
from bidzoo.kit import Deals, has, short_list, whole_number


def read(deal: Mapping[str, Any], options: Options) -> dict[int, int]:
    outcomes = dict(enumerate(read_properties(deal.get("properties")), PROPERTY_SLOTS))
    outcomes |= dict(enumerate(read_checks(deal.get("checks")), CHECK_SLOTS))
    if (opener := deal.get("first_player")) is not None:
        outcomes[OPENER_SLOT] = whole_number("first_player", opener, 0, options.num_players - 1)
    return outcomes


def read_properties(entries: object) -> list[int]:
    cards: list[int] = []
    for index, entry in enumerate(short_list("properties", entries, DECK_SIZE)):
        card = whole_number(f"properties[{index}]", entry, 1, DECK_SIZE)
        if card in cards:
            raise BidzooError(f"properties[{index}] is {card} again, but there is one of each.")
        cards.append(card)
    return cards


def read_checks(entries: object) -> list[int]:
    cards: list[int] = []
    for index, entry in enumerate(short_list("checks", entries, DECK_SIZE)):
        value = whole_number(f"checks[{index}]", entry, 0, 15)
        card = 2 * value + (2 * value in cards)
        if not has(CHECKS, card):
            raise BidzooError(f"checks[{index}] is {value}, but checks are worth 0, or 2 to 15.")
        if card in cards:
            raise BidzooError(f"checks[{index}] is a third {value}, but there are two of each.")
        cards.append(card)
    return cards


def write(outcomes: Mapping[int, int], _options: Options) -> dict[str, Any]:
    def deck(first: int) -> list[int]:
        return [outcomes[slot] for slot in range(first, first + DECK_SIZE) if slot in outcomes]

    return {
        "first_player": outcomes[OPENER_SLOT],
        "properties": deck(PROPERTY_SLOTS),
        "checks": [value_of(card) for card in deck(CHECK_SLOTS)],
    }


DEALS = Deals(
    keys=("first_player", "properties", "checks"),
    read=read,
    write=write,
    most_draws=lambda options: 1 + 2 * options.num_players * options.rounds,
)
