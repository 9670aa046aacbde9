"""What a game supplies for each of its scripted players."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from bidzoo.kit._compile import Record


@dataclass(frozen=True)
class Style:
    """A scripted player: a compiled function, and the numbers that set its habits."""

    name: str
    """What `load_policy` finds it by."""
    meaning: str
    """How it plays, in a few words."""
    choose: Callable[[Record, int, Record, Any], int]
    """`choose(sight, legal, habits, key)` returns one of the set `legal`. `key` is its luck."""
    habits: Mapping[str, float]
    """The usual value of each habit, by name."""
    ranges: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """Plausible values of each habit, for tuning and for a league's random players."""
    observation: str = "table"
    """The level of the sight that `choose` gets."""
    held_out: bool = False
    """Whether it is kept out of all training, to test trained players on."""
