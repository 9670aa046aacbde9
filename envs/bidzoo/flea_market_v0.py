"""Flea Market for PettingZoo."""

from bidzoo._pettingzoo import constructors
from bidzoo.flea_market import GAME

__all__ = ["env", "raw_env"]

env, raw_env = constructors(GAME)
