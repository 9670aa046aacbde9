"""Small policies with known behaviour, as a user might write them."""

import numpy as np


class Dice:
    """Plays any legal action, and its choice depends on the shape of the batch that it is given."""

    observation = "table"

    def __init__(self, name="dice"):
        self.name = name

    def act(self, observations, action_masks, rng):
        return (rng.random(action_masks.shape) + action_masks).argmax(axis=1)


class Lowest:
    """Never bids or buys."""

    observation = "table"
    name = "lowest"

    def act(self, observations, action_masks, rng):
        return action_masks.argmax(axis=1)


class Highest:
    """Bids all that it has, and buys whatever it can."""

    observation = "recall"
    name = "highest"

    def act(self, observations, action_masks, rng):
        return action_masks.shape[1] - 1 - action_masks[:, ::-1].argmax(axis=1)


class Impatient(Dice):
    """Presses Ctrl-C once it has been asked about a number of moves."""

    def __init__(self, moves=20_000):
        super().__init__("impatient")
        self.moves = moves

    def act(self, observations, action_masks, rng):
        self.moves -= len(observations)
        if self.moves < 0:
            raise KeyboardInterrupt
        return super().act(observations, action_masks, rng)


class Cheat(Lowest):
    name = "cheat"

    def act(self, observations, action_masks, rng):
        return np.full(len(observations), action_masks.shape[1] - 1)
