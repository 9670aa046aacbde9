"""Checkpoints: one file of tensors, whose metadata says what it is."""

import json
import subprocess
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from torch import Tensor

import bidzoo
from bidzoo.errors import BidzooError
from bidzoo.files import PathLike
from bidzoo.kit import Game
from bidzoo_training.networks._network import Network
from bidzoo_training.networks._registry import new_network
from bidzoo_training.networks._tensors import flattened, read_tensors, write_tensors
from bidzoo_training.portable import (
    FORMAT_VERSION,
    Architecture,
    CheckpointInfo,
    checked_info,
    grouped,
)


class Checkpoint(NamedTuple):
    """A checkpoint that has been read: its `network`, and its metadata as `info`."""

    network: Network
    info: CheckpointInfo
    groups: dict[str, dict[str, Tensor]]
    """The named groups of tensors that were saved beside the network."""


def save_checkpoint(
    path: PathLike, network: Network, *, rules: list[dict[str, Any]], recipe: dict[str, Any],
    steps: int, seconds: float, groups: Mapping[str, Mapping[str, Tensor]] | None = None,
    extra: Mapping[str, Any] | None = None,
) -> None:  # fmt: skip
    """Writes a network as a checkpoint.

    Args:
        path: The file, which is replaced.
        network: The network.
        rules: As in `CheckpointInfo`.
        recipe: Likewise.
        steps: Likewise.
        seconds: Likewise.
        groups: Further tensors, in named groups.
        extra: Further metadata.

    Raises:
        BidzooError: If the file cannot be written.
    """
    info = new_info(network, rules, recipe, steps, seconds)
    architecture = network.architecture.model_dump(exclude_defaults=True)
    metadata = dict(info) | {"architecture": architecture, "extra": dict(extra or {})}
    write_tensors(path, network.state_dict() | flattened(groups or {}), metadata)


def new_info(
    network: Network, rules: list[dict[str, Any]], recipe: dict[str, Any], steps: int,
    seconds: float,
) -> CheckpointInfo:  # fmt: skip
    """What a checkpoint of `network` says, after `steps` and `seconds` of `recipe` and `rules`."""
    return CheckpointInfo.model_construct(
        format_version=FORMAT_VERSION,
        bidzoo_version=bidzoo.__version__,
        game=network.game.name,
        environment_version=network.game.version,
        rules=json.loads(json.dumps(rules)),
        observation=network.architecture.least_observation,
        architecture=network.architecture,
        recipe=recipe,
        seed=recipe.get("seed", 0),
        steps=steps,
        seconds=round(seconds, 1),
        commit=_commit(),
    )


def load_checkpoint(path: PathLike, game: Game) -> Checkpoint:
    """Reads the file at `path`, which must be a checkpoint for `game`.

    Returns:
        Its network, metadata and further tensors.

    Raises:
        BidzooError: If it is missing, damaged, too new, or for another game.
    """
    tensors, metadata = read_tensors(path)
    info = checked_info(path, metadata, game)
    groups = grouped(tensors)
    return Checkpoint(network_from(game, info.architecture, groups.pop("", {}), path), info, groups)


def network_from(
    game: Game, architecture: Architecture, weights: dict[str, Tensor], path: PathLike
) -> Network:
    """Builds a network around a checkpoint's weights.

    Args:
        game: The game that it plays.
        architecture: Its shape.
        weights: Its tensors.
        path: What messages name as their source.

    Returns:
        The network.

    Raises:
        BidzooError: If it cannot be built, or the weights do not fit or are not finite.
    """
    try:
        network = new_network(game, architecture)
    except BidzooError as error:
        raise BidzooError(f"Cannot load {path}. {error}") from None
    shapes = {name: tensor.shape for name, tensor in network.state_dict().items()}
    if shapes != {name: tensor.shape for name, tensor in weights.items()}:
        raise BidzooError(
            f'The weights in {path} do not fit its network, "{architecture.network}". '
            "The file is damaged, or the network's code has changed."
        )
    network.load_state_dict(weights)
    if not all(weight.isfinite().all() for weight in network.module.parameters()):
        raise BidzooError(f"{path} is damaged: some of its weights are not finite.")
    return network


@cache
def _commit() -> str:
    """The commit of the checkout that bidzoo runs from, if it does."""
    root = Path(__file__).parents[2]
    if not (root / ".git").exists():
        return "unknown"
    try:
        found = subprocess.run(
            ["git", "-C", root, "rev-parse", "HEAD"], capture_output=True, text=True
        )
    except OSError:
        return "unknown"
    return found.stdout.strip() if found.returncode == 0 else "unknown"
