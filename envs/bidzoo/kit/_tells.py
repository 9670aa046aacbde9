"""What a game supplies so that a player can learn to read its rivals."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from bidzoo.kit._compile import Record
from bidzoo.kit._style import Style


@dataclass(frozen=True, eq=False)
class Tells:
    """What opponents' moves give away. Its rules read recall sights, and fill zeroed records.

    An opponent is named by its `place`, from 1 clockwise. `before` and `now` are the sights of two
    turns in a row, and `before` is all zero at the first.
    """

    version: int
    """Stored in checkpoints. What a released version computes never changes."""
    secret_actions: range
    """The actions that are chosen in secret, and in no other way."""
    deeds: np.dtype[np.void]
    """The `float32` fields for what one opponent did in the open between two turns."""
    write_deeds: Callable[[Record, Record, int, Record], None]
    """`write_deeds(before, now, place, out)` leaves `out` zero if the opponent did nothing."""
    choices: Callable[[Record, int], int]
    """`choices(sight, place)` is the set of secret actions that the opponent now chooses from."""
    choice: np.dtype[np.void]
    """The `float32` fields for one of those actions, with all that may speak for it."""
    write_choice: Callable[[Record, int, int, Record], None]
    """`write_choice(sight, place, action, out)`."""
    revealed: Callable[[Record, int], int]
    """`revealed(sight, place)` is the opponent's action in the last secret round."""
    sparring: tuple[Style, ...] = ()
    """More styles to train on, beside the game's own. No list of players offers them."""
