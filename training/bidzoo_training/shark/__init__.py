"""A player who reads its rivals, and plays against the weaknesses that their moves show."""

from typing import TYPE_CHECKING

from bidzoo_training._lazy import loaded_at_first_use
from bidzoo_training.shark._checkpoints import load_shark, shark_in as shark_in
from bidzoo_training.shark._policy import SharkPolicy
from bidzoo_training.shark._population import Population

if TYPE_CHECKING:
    from bidzoo_training.shark._training import SharkLearner as SharkLearner, train_shark

__all__ = ["Population", "SharkPolicy", "load_shark", "train_shark"]

__getattr__ = loaded_at_first_use(__name__, {"_training": ("SharkLearner", "train_shark")})
