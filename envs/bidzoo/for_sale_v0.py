"""For Sale for PettingZoo."""

from bidzoo._pettingzoo import constructors
from bidzoo.for_sale import GAME

__all__ = ["env", "parallel_env", "raw_env"]

env, raw_env, parallel_env = constructors(GAME)
