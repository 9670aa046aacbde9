"""Checkpoints: one file of tensors, whose metadata says what it is."""

import subprocess
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Json, ValidationError
from torch import Tensor

import bidzoo
from bidzoo.errors import BidzooError
from bidzoo.files import PathLike
from bidzoo.kit import Game
from bidzoo_training.networks._network import Architecture, Network, new_network
from bidzoo_training.networks._tensors import flattened, grouped, read_tensors, write_tensors


class CheckpointInfo(BaseModel):
    """A checkpoint's metadata."""

    model_config = ConfigDict(frozen=True)

    format_version: int
    bidzoo_version: str
    game: str
    environment_version: int
    rules: Json[list[dict[str, Any]]]
    """Each set of game options that it was trained under, with the player count."""
    observation: Literal["table", "recall"]
    """What it plays from, unless told otherwise."""
    architecture: Json[Architecture]
    recipe: Json[dict[str, Any]]
    seed: int
    steps: int
    """The decisions that it was trained on."""
    seconds: float
    commit: str
    extra: Json[dict[str, Any]] = {}
    """What a player that is more than one network says of its other parts."""


class Checkpoint(NamedTuple):
    network: Network
    info: CheckpointInfo
    groups: dict[str, dict[str, Tensor]]
    """The named groups of tensors that were saved beside the network."""


def save_checkpoint(
    path: PathLike, network: Network, *, rules: list[dict[str, Any]], recipe: dict[str, Any],
    steps: int, seconds: float, groups: Mapping[str, Mapping[str, Tensor]] | None = None,
    extra: Mapping[str, Any] | None = None,
) -> None:  # fmt: skip
    """Writes `network`, any further `groups` of tensors, and the rest as its `CheckpointInfo`."""
    game, architecture = network.game, network.architecture
    metadata = {
        "bidzoo_version": bidzoo.__version__,
        "game": game.name,
        "environment_version": game.version,
        "rules": rules,
        "observation": "recall" if architecture.observation == "recall" else "table",
        "architecture": architecture.model_dump(exclude_defaults=True),
        "recipe": recipe,
        "seed": recipe["seed"],
        "steps": steps,
        "seconds": round(seconds, 1),
        "commit": _commit(),
        "extra": dict(extra or {}),
    }
    write_tensors(path, network.state_dict() | flattened(groups or {}), metadata)


def checkpoint_info(path: PathLike) -> CheckpointInfo:
    """What a checkpoint says about itself."""
    return _checked_info(path, read_tensors(path)[1])


def load_checkpoint(path: PathLike, game: Game) -> Checkpoint:
    """Reads the file at `path`, which must be a checkpoint for `game`."""
    tensors, metadata = read_tensors(path)
    info = _checked_info(path, metadata)
    if info.game != game.name:
        raise BidzooError(f"{path} is a checkpoint for {info.game}, not for {game.name}.")
    if info.environment_version != game.version:
        raise BidzooError(
            f"{path} was trained on {game.name}_v{info.environment_version}, "
            f"and this bidzoo has {game.name}_v{game.version}."
        )
    groups = grouped(tensors)
    return Checkpoint(network_from(game, info.architecture, groups.pop("", {}), path), info, groups)


def network_from(
    game: Game, architecture: Architecture, weights: dict[str, Tensor], path: PathLike
) -> Network:
    """A network of this architecture with these weights. Errors name `path` as their source."""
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


def _checked_info(path: PathLike, metadata: dict[str, str]) -> CheckpointInfo:
    try:
        return CheckpointInfo.model_validate(metadata)
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))
        raise BidzooError(
            f'{path} is not a policy checkpoint: "{where}" in its metadata: {first["msg"].lower()}.'
        ) from None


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
