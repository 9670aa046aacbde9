"""The events that the observation `"history"` adds to recall.

It ends with `MAX_EVENTS` rows of three whole numbers, each divided by `SCALE`: an event's kind, the
place of the seat that it concerns, and a value. The oldest comes first, and rows of zeros follow
the latest. Events are told from what the seat sees before and after a turn, so they hold no secret.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from bidzoo.kit._compile import Record, rule

__all__ = ["FIRST_KIND", "MAX_EVENTS", "MOVE", "SCALE", "Events", "note"]

MAX_EVENTS = 256
"""Of a longer game, the latest are kept."""
SCALE = 64

MOVE = 1
"""The kind of a move made in the open, whose value is the action. A secret choice is no event."""
FIRST_KIND = 2
"""A game's own kinds start here."""


@dataclass(frozen=True)
class Events:
    """What happens in a game beside its open moves, such as a card turned up or a secret shown.

    Without this, each entry of a seat's recall that changes is an event. Its kind is `FIRST_KIND`
    plus the entry's index, and its value is the new number.
    """

    kinds: Mapping[int, str]
    """Words for each kind, from `FIRST_KIND` to 63, with the blanks `{who}` and `{value}`."""
    tell: Callable[[Record, Record, Record], None]
    """The rule `tell(before, after, history)` calls `note` for each event that a turn brought.

    It gets one seat's recall sights. For the deal, `before` is all zeros.
    """


@rule
def note(history: Record, kind: int, place: int, value: int) -> None:
    """Adds an event, in the rule `Events.tell`.

    Args:
        history: As `tell` was given it.
        kind: One of `Events.kinds`.
        place: The seat that it concerns, counted clockwise from the viewer.
        value: A number that is at most 63, or the highest of any field.
    """
    event = history.events[history.count % MAX_EVENTS]
    event[0], event[1], event[2] = kind, place, value
    history.count += 1
