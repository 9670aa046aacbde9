"""Self-play, checkpoints, best responses and search. The arena is `bidzoo_training.arena`."""

from typing import TYPE_CHECKING

from bidzoo_training._lazy import loaded_at_first_use

if TYPE_CHECKING:
    from bidzoo_training.algorithms import Algorithm, register_algorithm
    from bidzoo_training.networks import (
        NetworkPolicy,
        RecurrentPolicy,
        Spec,
        load_network_policy,
        register_network,
    )
    from bidzoo_training.planning import Exploit, MasterPolicy, SearchPolicy, exploit
    from bidzoo_training.portable import CheckpointInfo, checkpoint_info
    from bidzoo_training.recipes import Recipe, load_recipe
    from bidzoo_training.runs import Round, SeedRun, TrainResult, seeds_in, train, train_seeds
    from bidzoo_training.selfplay import Learner, Progress, register_reward

__all__ = [
    "Algorithm", "CheckpointInfo", "Exploit", "Learner", "MasterPolicy", "NetworkPolicy",
    "Progress", "Recipe", "RecurrentPolicy", "Round", "SearchPolicy", "SeedRun", "Spec",
    "TrainResult", "checkpoint_info", "exploit", "load_network_policy", "load_recipe",
    "register_algorithm", "register_network", "register_reward", "seeds_in", "train", "train_seeds",
]  # fmt: skip

__getattr__ = loaded_at_first_use(__name__, {
    "algorithms": ("Algorithm", "register_algorithm"),
    "networks": (
        "NetworkPolicy", "RecurrentPolicy", "Spec", "load_network_policy", "register_network",
    ),
    "planning": ("Exploit", "MasterPolicy", "SearchPolicy", "exploit"),
    "portable": ("CheckpointInfo", "checkpoint_info"),
    "recipes": ("Recipe", "load_recipe"),
    "runs": ("Round", "SeedRun", "TrainResult", "seeds_in", "train", "train_seeds"),
    "selfplay": ("Learner", "Progress", "register_reward"),
})  # fmt: skip
