"""The part of a trained player that needs no PyTorch: features, metadata, and play."""

from bidzoo_training.portable._checkpoints import (
    FORMAT_VERSION,
    Architecture,
    CheckpointInfo,
    checked_info,
    checkpoint_info,
    opened,
)
from bidzoo_training.portable._encoder import (
    ILLEGAL,
    Encoder,
    Spec,
    encoder_for,
    sample,
    sampled_actions,
)
from bidzoo_training.portable._numpy_policy import NumpyPolicy
from bidzoo_training.portable._policy import EncodedPolicy, MemorylessPolicy
from bidzoo_training.portable._products import ADD, GATE, GRAIN, RECTIFY, SET, product

__all__ = [
    "ADD", "FORMAT_VERSION", "GATE", "GRAIN", "ILLEGAL", "RECTIFY", "SET", "Architecture",
    "CheckpointInfo", "EncodedPolicy", "Encoder", "MemorylessPolicy", "NumpyPolicy", "Spec",
    "checked_info", "checkpoint_info", "encoder_for", "opened", "product", "sample",
    "sampled_actions",
]  # fmt: skip
