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

__all__ = [
    "FORMAT_VERSION", "ILLEGAL", "Architecture", "CheckpointInfo", "EncodedPolicy", "Encoder",
    "MemorylessPolicy", "NumpyPolicy", "Spec", "checked_info", "checkpoint_info", "encoder_for",
    "opened", "sample", "sampled_actions",
]  # fmt: skip
