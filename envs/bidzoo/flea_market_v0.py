"""Flea Market for PettingZoo."""

from bidzoo._aec import TurnBasedEnv
from bidzoo._parallel import SimultaneousEnv
from bidzoo._pettingzoo import env_class
from bidzoo.flea_market import GAME

__all__ = ["env", "parallel_env", "raw_env"]

env = raw_env = env_class(TurnBasedEnv, GAME, __name__, "raw_env")
parallel_env = env_class(SimultaneousEnv, GAME, __name__, "parallel_env")
