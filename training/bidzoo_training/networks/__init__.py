"""What a network is, the shipped ones, the features that they read, checkpoints and players."""

from bidzoo_training.networks._adapting import adapted
from bidzoo_training.networks._checkpoints import (
    Checkpoint,
    load_checkpoint,
    network_from,
    new_info,
    save_checkpoint,
)
from bidzoo_training.networks._compiled import CompiledMlp
from bidzoo_training.networks._modules import Gru, Mlp
from bidzoo_training.networks._network import Network, seeded
from bidzoo_training.networks._passes import Workspace, backward_pass, forward_pass
from bidzoo_training.networks._policy import (
    NetworkPolicy,
    RecurrentPolicy,
    TrainedPolicy,
    load_network_policy,
    policy_for,
)
from bidzoo_training.networks._registry import new_network, register_network, rehearse
from bidzoo_training.networks._tensors import flattened, read_tensors, write_tensors
from bidzoo_training.portable import (
    ILLEGAL,
    Architecture,
    CheckpointInfo,
    Encoder,
    Spec,
    checkpoint_info,
    encoder_for,
    grouped,
    sample,
    sampled_actions,
)

__all__ = [
    "ILLEGAL",
    "Architecture",
    "Checkpoint",
    "CheckpointInfo",
    "CompiledMlp",
    "Encoder",
    "Gru",
    "Mlp",
    "Network",
    "NetworkPolicy",
    "RecurrentPolicy",
    "Spec",
    "TrainedPolicy",
    "Workspace",
    "adapted",
    "backward_pass",
    "checkpoint_info",
    "encoder_for",
    "flattened",
    "forward_pass",
    "grouped",
    "load_checkpoint",
    "load_network_policy",
    "network_from",
    "new_info",
    "new_network",
    "policy_for",
    "read_tensors",
    "register_network",
    "rehearse",
    "sample",
    "sampled_actions",
    "save_checkpoint",
    "seeded",
    "write_tensors",
]  # fmt: skip
