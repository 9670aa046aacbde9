"""A player who reads its rivals, and plays against the weaknesses that their moves show."""

from bidzoo_training.shark._checkpoints import load_shark
from bidzoo_training.shark._policy import SharkPolicy
from bidzoo_training.shark._population import Population
from bidzoo_training.shark._training import train_shark

__all__ = ["Population", "SharkPolicy", "load_shark", "train_shark"]
