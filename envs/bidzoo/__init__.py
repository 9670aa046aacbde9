"""Auction board games as reinforcement-learning environments."""

import importlib
from typing import Any

from bidzoo import flea_market, for_sale
from bidzoo._batch import Batch, Step, make_batch
from bidzoo._pettingzoo import make_env
from bidzoo._policies import Policy, PolicyLoader, list_policies, load_policy
from bidzoo._register import register
from bidzoo._registry import get_game, list_games
from bidzoo.errors import BidzooError, IllegalActionError, IllegalActionWarning, MissingExtraError

__version__ = "0.1.0"

__all__ = [
    "Batch",
    "BidzooError",
    "IllegalActionError",
    "IllegalActionWarning",
    "MissingExtraError",
    "Policy",
    "PolicyLoader",
    "Step",
    "get_game",
    "list_games",
    "list_policies",
    "load_policy",
    "make_batch",
    "make_env",
    "register",
]

register(for_sale.GAME)
register(flea_market.GAME)


_LAZY = {
    "make_parallel_env": "bidzoo._pettingzoo",
    "replay": "bidzoo._records",
    "load_record": "bidzoo._records",
    "save_record": "bidzoo._records",
}


def __getattr__(name: str) -> Any:
    """Loads the adapters that need an extra, and the PettingZoo modules, at their first use."""
    if name in ("sb3", "openspiel", "for_sale_v0", "flea_market_v0"):
        return importlib.import_module(f"bidzoo.{name}")
    if name in _LAZY:
        return getattr(importlib.import_module(_LAZY[name]), name)
    raise AttributeError(f"module 'bidzoo' has no attribute {name!r}")
