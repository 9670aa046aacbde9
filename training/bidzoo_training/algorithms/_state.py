"""An algorithm's attributes as named tensors, and back."""

import numpy as np
import torch
from torch import Tensor, nn

from bidzoo_training.algorithms._optimiser import Optimiser
from bidzoo_training.networks import Network


def state_of(value: object) -> dict[str, Tensor]:
    """The tensors that hold `value`. There are none if it is of a kind that is not saved."""
    if isinstance(value, Network | nn.Module):
        return value.state_dict()
    if isinstance(value, Tensor):
        return {"tensor": value}
    if isinstance(value, np.ndarray | np.number | int | float):
        kind = "array" if isinstance(value, np.ndarray) else "number"
        return {kind: torch.from_numpy(np.array(value))}
    return {
        f"{number}.{index}.{name}": torch.as_tensor(moment)
        for number, optimiser in enumerate(_optimisers(value))
        for index, moments in optimiser.state_dict()["state"].items()
        for name, moment in moments.items()
        if moment is not None
    }


@torch.no_grad()
def restored(value: object, tensors: dict[str, Tensor], device: torch.device) -> object:
    """`value` as `state_of` found it, changed in place where something else may hold it."""
    if isinstance(value, Network | nn.Module):
        value.load_state_dict(tensors)
    elif "tensor" in tensors:
        if isinstance(value, Tensor) and value.requires_grad:
            return value.copy_(tensors["tensor"])
        return tensors["tensor"].to(device)
    elif "array" in tensors:
        return tensors["array"].numpy()
    elif "number" in tensors:
        return tensors["number"].item()
    for number, optimiser in enumerate(_optimisers(value)):
        state: dict[int, dict[str, Tensor]] = {}
        for key, tensor in tensors.items():
            owner, index, name = key.split(".")
            if int(owner) == number:
                state.setdefault(int(index), {})[name] = tensor
        optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
    return value


def _optimisers(value: object) -> list[torch.optim.Optimizer]:
    parts = value.parts if isinstance(value, Optimiser) else value
    candidates = parts if isinstance(parts, list) else [parts]
    return [each for each in candidates if isinstance(each, torch.optim.Optimizer)]
