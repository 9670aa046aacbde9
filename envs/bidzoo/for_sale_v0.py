"""For Sale for PettingZoo."""

from bidzoo._pettingzoo import constructors
from bidzoo.for_sale import GAME

__all__ = ["env", "raw_env"]

env, raw_env = constructors(GAME)
