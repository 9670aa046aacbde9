"""Flea Market for PettingZoo."""

from bidzoo.adapters import SimultaneousEnv, TurnBasedEnv, env_class
from bidzoo.flea_market import GAME

__all__ = ["env", "parallel_env", "raw_env"]

env = raw_env = env_class(TurnBasedEnv, GAME, __name__, "raw_env")
parallel_env = env_class(SimultaneousEnv, GAME, __name__, "parallel_env")
