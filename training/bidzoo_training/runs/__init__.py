"""A training run with its folder: evaluation, metrics, saving and resuming."""

from bidzoo_training.runs._training import Round, TrainResult, train

__all__ = ["Round", "TrainResult", "train"]
