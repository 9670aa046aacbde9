"""A training run with its folder: evaluation, metrics, saving and resuming."""

from bidzoo_training.runs._seeds import SeedRun, seeds_in, train_seeds
from bidzoo_training.runs._training import Round, TrainResult, train

__all__ = ["Round", "SeedRun", "TrainResult", "seeds_in", "train", "train_seeds"]
