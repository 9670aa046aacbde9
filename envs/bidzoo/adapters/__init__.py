"""PettingZoo and Gymnasium. `bidzoo.sb3` and `bidzoo.openspiel` build on these."""

from bidzoo.adapters._aec import TurnBasedEnv
from bidzoo.adapters._gymnasium import LearnerEnv
from bidzoo.adapters._learner_tables import Flags, LearnerTables, split_rows
from bidzoo.adapters._parallel import SimultaneousEnv
from bidzoo.adapters._pettingzoo import env_class, make_env, make_parallel_env
from bidzoo.adapters._register import register
from bidzoo.adapters._replay import replay
from bidzoo.adapters._rivals import MAX_OPPONENTS, Opponents

__all__ = [
    "MAX_OPPONENTS",
    "Flags",
    "LearnerEnv",
    "LearnerTables",
    "Opponents",
    "SimultaneousEnv",
    "TurnBasedEnv",
    "env_class",
    "make_env",
    "make_parallel_env",
    "register",
    "replay",
    "split_rows",
]
