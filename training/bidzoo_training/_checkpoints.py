"""Checkpoints: one safetensors file, whose metadata says what it is. No pickle is ever read."""

import json
import subprocess
from functools import cache
from pathlib import Path
from typing import Any, Literal

import safetensors
import safetensors.torch
import torch
from pydantic import BaseModel, ConfigDict, Json, ValidationError
from torch import Tensor

import bidzoo
from bidzoo.errors import BidzooError
from bidzoo.files import PathLike, write_atomically
from bidzoo.kit import Game
from bidzoo_training._encoder import encoder_for
from bidzoo_training._network import Architecture, Network

FORMAT_VERSION = 1
MAX_BYTES = 2**32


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


def new_network(game: Game, architecture: Architecture) -> Network:
    """A network whose weights are still to be set."""
    encoder = encoder_for(game, architecture.encoding, architecture.observation != "table")
    with torch.random.fork_rng(devices=[]):  # PyTorch's own initialisation draws global numbers.
        return Network(architecture, encoder)


def write_tensors(path: PathLike, tensors: dict[str, Tensor], metadata: dict[str, Any]) -> None:
    """Writes a safetensors file of the current format, with all but strings as JSON."""
    entries = {"format_version": FORMAT_VERSION, **metadata}
    text = {
        key: value if isinstance(value, str) else json.dumps(value)
        for key, value in entries.items()
    }
    copies = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    write_atomically(path, safetensors.torch.save(copies, text))


def read_tensors(path: PathLike) -> tuple[dict[str, Tensor], dict[str, str]]:
    """Reads what `write_tensors` wrote."""
    if not Path(path).is_file():
        raise BidzooError(f"There is no checkpoint file {path}.")
    if Path(path).stat().st_size > MAX_BYTES:
        raise BidzooError(f"{path} is larger than the limit of {MAX_BYTES // 2**30} GB.")
    try:
        with safetensors.safe_open(path, "pt") as file:
            metadata = file.metadata() or {}
            version = metadata.get("format_version", "")
            if not version.isdecimal():
                raise BidzooError(f"{path} is a safetensors file, but not one of bidzoo's.")
            if version != str(FORMAT_VERSION):
                raise BidzooError(
                    f"{path} has format version {version[:20]}, and this bidzoo reads "
                    f"{FORMAT_VERSION}. Upgrade bidzoo."
                )
            return {name: file.get_tensor(name).clone() for name in file.keys()}, metadata  # noqa: SIM118
    except (safetensors.SafetensorError, OSError) as error:
        raise BidzooError(f"{path} is cut off, or is not a checkpoint ({error}).") from None


def save_checkpoint(
    path: PathLike, network: Network, *, rules: list[dict[str, Any]], recipe: dict[str, Any],
    steps: int, seconds: float,
) -> None:  # fmt: skip
    game, architecture = network.encoder.game, network.architecture
    metadata = {
        "bidzoo_version": bidzoo.__version__,
        "game": game.name,
        "environment_version": game.version,
        "rules": rules,
        "observation": "recall" if architecture.observation == "recall" else "table",
        "architecture": architecture.model_dump(),
        "recipe": recipe,
        "seed": recipe["seed"],
        "steps": steps,
        "seconds": round(seconds, 1),
        "commit": _commit(),
    }
    write_tensors(path, network.state_dict(), metadata)


def checkpoint_info(path: PathLike) -> CheckpointInfo:
    """What a checkpoint says about itself."""
    return _checked_info(path, read_tensors(path)[1])


def load_checkpoint(path: PathLike, game: Game) -> tuple[Network, CheckpointInfo]:
    weights, metadata = read_tensors(path)
    info = _checked_info(path, metadata)
    if info.game != game.name:
        raise BidzooError(f"{path} is a checkpoint for {info.game}, not for {game.name}.")
    if info.environment_version != game.version:
        raise BidzooError(
            f"{path} was trained on {game.name}_v{info.environment_version}, "
            f"and this bidzoo has {game.name}_v{game.version}."
        )
    network = new_network(game, info.architecture)
    shapes = {name: tensor.shape for name, tensor in network.state_dict().items()}
    if shapes != {name: tensor.shape for name, tensor in weights.items()}:
        raise BidzooError(f"{path} is damaged: its weights do not fit its architecture.")
    network.load_state_dict(weights)
    if not all(weight.isfinite().all() for weight in network.parameters()):
        raise BidzooError(f"{path} is damaged: some of its weights are not finite.")
    return network, info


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
