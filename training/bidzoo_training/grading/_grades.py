"""The one place that turns a master's chances into grades."""

from typing import NamedTuple

import numpy as np

from bidzoo.errors import BidzooError, listed, shown
from bidzoo.kit.arrays import Bools, Doubles, Floats, Ints, Masks
from bidzoo.policies import checked_inputs
from bidzoo_training.planning import contradicted, survey
from bidzoo_training.players import MasterPolicy

LEAST_IN_A_MIX = 0.02
"""At a secret choice a master gives every move some probability. Less is no part of its mix."""


class Grades(NamedTuple):
    """A master's view of some positions. Arrays are `[position, action]`, in shares of the win."""

    probabilities: Doubles
    """How often the master makes each move."""
    chances: Doubles
    """The mover's chance of winning after each move, among masters. NaN if it is illegal."""

    @property
    def in_mix(self) -> Bools:
        """Whether the master plays the move itself."""
        likeliest = self.probabilities.max(axis=1, keepdims=True)
        return self.probabilities >= np.minimum(likeliest, LEAST_IN_A_MIX)

    @property
    def advised(self) -> Ints:
        """`[position]`: the master's likeliest move."""
        return self.probabilities.argmax(axis=1)

    @property
    def expected(self) -> Doubles:
        """`[position]`: the chance of winning if the master makes the move."""
        return np.nansum(self.probabilities * self.chances, axis=1)

    @property
    def costs(self) -> Doubles:
        """What each move loses, or NaN if it is illegal.

        A move is set beside the master's own play, and not beside the highest chance, and one
        that looks better costs less than nothing. So errors in the chances cancel in a sum.
        """
        return self.expected[:, None] - self.chances


def grade(master: MasterPolicy, observations: Floats, action_masks: Masks) -> Grades:
    """Grades every legal move in some positions, from what the mover knows.

    Args:
        master: From `load_judge`. It remembers the rounds that it has just solved, so grading costs
            least with the object that plays the other seats, while the round is in play.
        observations: A row for each position, with the mover's `"recall"` observation.
        action_masks: The mover's mask in each.

    Returns:
        The grades, which are the same each time.

    Raises:
        BidzooError: If `master` is none, or was loaded for other rules than an observation shows.
    """
    if not isinstance(master, MasterPolicy):
        raise BidzooError(f"Only a master from load_judge can grade, not {shown(master)}.")
    game, options = master.round_values.game, master.options
    seen, masks = checked_inputs(game, "recall", observations, action_masks)
    if others := contradicted(game, options, seen, survey(game, options).shown):
        raise BidzooError(
            f"These positions have another {listed(others, 'and')} than {master.name} was loaded "
            "for. Give their options to load_judge."
        )
    return Grades(*master.assess(seen, masks))
