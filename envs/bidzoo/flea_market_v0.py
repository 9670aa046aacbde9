"""Flea Market for PettingZoo."""

from bidzoo._pettingzoo import constructors
from bidzoo.flea_market import GAME

__all__ = ["env", "parallel_env", "raw_env"]

env, raw_env, parallel_env = constructors(GAME)
