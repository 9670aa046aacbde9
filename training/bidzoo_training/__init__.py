"""Self-play, checkpoints, best responses and search. The arena is `bidzoo_training.arena`."""

import importlib
from typing import TYPE_CHECKING, Any

from bidzoo.extras import needs_extra

if TYPE_CHECKING:
    from bidzoo_training._checkpoints import CheckpointInfo, checkpoint_info
    from bidzoo_training._learner import Progress
    from bidzoo_training._policy import NetworkPolicy, load_network_policy
    from bidzoo_training._recipe import Recipe, load_recipe
    from bidzoo_training._training import TrainResult, train
    from bidzoo_training.planning._exploit import Exploit, exploit
    from bidzoo_training.planning._search import SearchPolicy

__all__ = [
    "CheckpointInfo", "Exploit", "NetworkPolicy", "Progress", "Recipe", "SearchPolicy",
    "TrainResult", "checkpoint_info", "exploit", "load_network_policy", "load_recipe", "train",
]  # fmt: skip

_MODULES = {
    "_checkpoints": ("CheckpointInfo", "checkpoint_info"),
    "planning._exploit": ("Exploit", "exploit"),
    "_learner": ("Progress",),
    "_policy": ("NetworkPolicy", "load_network_policy"),
    "_recipe": ("Recipe", "load_recipe"),
    "planning._search": ("SearchPolicy",),
    "_training": ("TrainResult", "train"),
}


def __getattr__(name: str) -> Any:
    """Loads each name at its first use, so that listing the players needs no PyTorch."""
    for module, names in _MODULES.items():
        if name in names:
            with needs_extra("train", "Training"):
                return getattr(importlib.import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
