"""The part of a trained player that needs no PyTorch: features, metadata, and play."""

from bidzoo_training.portable._checkpoints import (
    FORMAT_VERSION,
    Architecture,
    CheckpointInfo,
    checked_info,
    checkpoint_info,
    damage_in as damage_in,
    grouped as grouped,
    opened,
)
from bidzoo_training.portable._encoder import (
    ILLEGAL,
    Encoder,
    Spec,
    encoder_for,
    sample,
    sampled_actions,
    spread_odds as spread_odds,
)
from bidzoo_training.portable._layers import Layers as Layers
from bidzoo_training.portable._numpy_policy import NumpyPolicy, mlp_layers as mlp_layers
from bidzoo_training.portable._policy import EncodedPolicy, MemorylessPolicy
from bidzoo_training.portable._products import (
    ADD as ADD,
    GATE as GATE,
    GRAIN as GRAIN,
    RECTIFY as RECTIFY,
    SET as SET,
    product as product,
)

__all__ = [
    "FORMAT_VERSION", "ILLEGAL", "Architecture", "CheckpointInfo", "EncodedPolicy", "Encoder",
    "MemorylessPolicy", "NumpyPolicy", "Spec", "checked_info", "checkpoint_info", "encoder_for",
    "opened", "sample", "sampled_actions",
]  # fmt: skip
