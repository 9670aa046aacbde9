"""What a game is written with: its description, its fields, chance, bit sets and input checks."""

from bidzoo.kit._bits import (
    has,
    highest,
    lowest,
    members_of,
    next_clockwise,
    nth,
    only,
    seat_after,
    set_of,
    size,
    span,
    spread,
    steps_to,
    without,
    without_lowest,
)
from bidzoo.kit._chance import Deal, below, draw, roll, uniform
from bidzoo.kit._checks import one_of, short_list, whole_number
from bidzoo.kit._compile import Record, rule
from bidzoo.kit._fields import FULL, RECALL, Choice, Field, Fields, Flag, Members, View, each_seat
from bidzoo.kit._game import (
    FINISHED,
    PLAYING,
    TRUNCATED,
    Deals,
    Encoding,
    Game,
    Rules,
    Style,
    option,
    state_dtype,
)

__all__ = [
    "FINISHED", "FULL", "PLAYING", "RECALL", "TRUNCATED", "Choice", "Deal", "Deals", "Encoding",
    "Field", "Fields", "Flag", "Game", "Members", "Record", "Rules", "Style", "View", "below",
    "draw", "each_seat", "has", "highest", "lowest", "members_of", "next_clockwise", "nth",
    "one_of", "only", "option", "roll", "rule", "seat_after", "set_of", "short_list", "size",
    "span", "spread", "state_dtype", "steps_to", "uniform", "whole_number", "without",
    "without_lowest",
]  # fmt: skip
