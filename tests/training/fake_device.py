"""A stand-in for a GPU. Its tensors hold real numbers on the CPU, but obey a GPU's rules."""

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves, tree_map_only

DEVICE = torch.device("mps", 0)


def is_there(tensor):
    return getattr(tensor.untyped_storage(), "is_there", False)


def put_there(tensor):
    tensor.untyped_storage().is_there = True
    return tensor


class FakeDevice(TorchFunctionMode):
    """Refuses what MPS does: tensors of two devices together, NumPy, doubles and `foreach`."""

    def __init__(self):
        super().__init__()
        self.products = 0

    def __torch_function__(self, function, _types, arguments=(), keywords=None):
        name, keywords = function.__name__, dict(keywords or {})
        tensors = [x for x in tree_leaves((arguments, keywords)) if isinstance(x, torch.Tensor)]
        there = any(map(is_there, tensors))
        if function == torch.Tensor.device.__get__ and there:
            return DEVICE
        if name in ("to", "cpu"):
            return self._move(name, *arguments, **keywords)
        assert not (there and (name in ("numpy", "__array__") or "_foreach" in name)), name
        if there and name not in ("copy_", "__set__", "_has_compatible_shallow_copy_type"):
            assert all(is_there(x) or x.ndim == 0 for x in tensors), f"{name} on two devices"
        if keywords.get("device") == DEVICE:
            there, keywords["device"] = True, "cpu"
        self.products += there and name == "linear"
        result = function(*arguments, **keywords)
        return (
            tree_map_only(torch.Tensor, put_there, result) if there and name != "copy_" else result
        )

    def _move(self, name, tensor, *arguments, **keywords):
        device, dtype, *_ = torch._C._nn._parse_to(
            *arguments or ["cpu"] * (name == "cpu"), **keywords
        )
        moved = tensor.to(dtype or tensor.dtype, copy=True)
        if not (is_there(tensor) if device is None else device.type == DEVICE.type):
            return moved
        assert moved.dtype != torch.float64
        return put_there(moved)
