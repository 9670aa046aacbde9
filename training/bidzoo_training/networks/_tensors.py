"""Files of named tensors, in safetensors. No pickle is ever read."""

import json
from collections.abc import Mapping
from typing import Any

import safetensors.torch
from torch import Tensor

from bidzoo.files import PathLike, write_atomically
from bidzoo_training.portable import FORMAT_VERSION, opened


def write_tensors(path: PathLike, tensors: dict[str, Tensor], metadata: dict[str, Any]) -> None:
    """Writes `tensors` to the safetensors file `path`, with `metadata`: strings, or else JSON."""
    entries = {"format_version": FORMAT_VERSION, **metadata}
    text = {
        key: value if isinstance(value, str) else json.dumps(value)
        for key, value in entries.items()
    }
    # Copied, since safetensors refuses tensors that share memory, as tied weights do.
    copies = {name: tensor.detach().cpu().clone().contiguous() for name, tensor in tensors.items()}
    write_atomically(path, safetensors.torch.save(copies, text))


def read_tensors(path: PathLike) -> tuple[dict[str, Tensor], dict[str, str]]:
    """The tensors and the metadata that `write_tensors` wrote to `path`."""
    with opened(path, "pt") as file:
        return {name: file.get_tensor(name).clone() for name in file.keys()}, file.metadata()  # noqa: SIM118


def flattened(groups: Mapping[str, Mapping[str, Tensor]]) -> dict[str, Tensor]:
    """`groups` of tensors as one, each under the name `group/name`."""
    return {f"{group}/{name}": t for group, part in groups.items() for name, t in part.items()}
