"""Reads a checkpoint once, with PyTorch if that is installed and else with NumPy alone."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from numpy.typing import ArrayLike

from bidzoo import MissingExtraError
from bidzoo.extras import needs_extra
from bidzoo.files import PathLike
from bidzoo.kit import Game, shown
from bidzoo_training.portable import CheckpointInfo, EncodedPolicy, NumpyPolicy, checkpoint_info


class Opened(NamedTuple):
    policy: EncodedPolicy
    """The checkpoint's network as a player."""
    info: CheckpointInfo
    groups: Mapping[str, Mapping[str, ArrayLike]]
    """The named groups of tensors that were saved beside it."""


def open_checkpoint(
    path: PathLike, game: Game, name: str | None = None, observation: str | None = None
) -> Opened:
    name = name or str(path)
    try:
        with needs_extra("train", f"The player {shown(name)}"):
            from bidzoo_training.networks import load_checkpoint, policy_for
    except MissingExtraError:
        if not checkpoint_info(path).is_portable:
            raise
        portable = NumpyPolicy(path, game, name=name, observation=observation)
        return Opened(portable, portable.info, portable.groups)
    network, info, groups = load_checkpoint(path, game)
    return Opened(policy_for(network, name, observation, Path(path), info), info, groups)
