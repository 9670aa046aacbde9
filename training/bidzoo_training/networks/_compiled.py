"""An `Mlp` run without PyTorch, whose overhead on a CPU is larger than such a network's work."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from bidzoo.errors import BidzooError
from bidzoo.kit.arrays import Floats, Ints
from bidzoo_training.networks._network import Network
from bidzoo_training.networks._passes import BLOCK, Workspace, infer
from bidzoo_training.portable import GRAIN

_Mlp = Any
"""An `Mlp`, whose list of layers PyTorch gives no type."""

_LINE = 16
"""The floats in a line of the cache."""


class CompiledMlp:
    """Computes what `network` and autograd would, in float32, on one thread.

    It works on a copy of the weights, which `load` renews. They must lie on the CPU.
    """

    def __init__(self, network: Network) -> None:
        self._module: _Mlp = network.module
        self._sees_all = network.architecture.critic_sees_all
        self._row_width = network.encoder.width
        self.workspace = _workspace_for(network)
        self.load()

    def load(self) -> None:
        """Takes the network's weights as they are now, and clears the workspace's gradients."""
        module, space = self._module, self.workspace
        for weight, room in self._places(space.weights):
            room[:] = _array(weight)
        *hidden, of_state, of_critic, _, _ = space.onward
        for room, layer in (
            *zip(hidden, list(module.trunk)[1:], strict=True),
            (of_state, module.critic),
            (of_state[_padded(module.critic.out_features, GRAIN) :], module.policy),
            (of_critic, module.value),
        ):
            room[: layer.out_features, : layer.in_features] = _array(layer.weight)
        space.gradients.fill(0)

    def forward(self, rows: Floats) -> tuple[Floats, Floats]:
        """The logits and the values."""
        if rows.shape[1:] != (self._row_width,):
            raise BidzooError(f"rows must have shape (any, {self._row_width}), not {rows.shape}.")
        logits = np.empty((len(rows), self.workspace.num_moves), np.float32)
        values = np.empty(len(rows), np.float32)
        infer(self.workspace, rows, np.arange(len(rows)), logits, values)
        return logits, values

    def set_gradients(self) -> None:
        """Gives each weight, as its `grad`, what the workspace has summed since `load`."""
        if not self._sees_all:
            unused = self._module.critic_hidden.weight
            unused.grad = torch.zeros_like(unused)
        for weight, room in self._places(self.workspace.gradients):
            weight.grad = torch.from_numpy(room.copy())

    def _places(self, matrices: Floats) -> Iterator[tuple[Tensor, Floats]]:
        """Each weight, with its part of the workspace's `weights` or `gradients`."""
        module = self._module
        layers: list[nn.Linear] = [*module.trunk, module.critic, module.policy, module.value]
        for layer, matrix in zip(layers, matrices, strict=True):
            yield layer.bias, matrix[0, : layer.out_features]
            yield layer.weight, matrix[1 : 1 + layer.in_features, : layer.out_features].T
        if self._sees_all:
            layer, first = module.critic_hidden, 1 + _padded(module.critic.in_features, GRAIN)
            yield layer.weight, matrices[-3, first:][: layer.in_features, : layer.out_features].T


def _workspace_for(network: Network) -> Workspace:
    """Its layers are the trunk's, the critic's, the policy's and the value's.

    The secrets follow the trunk's last outputs, so that the critic reads both at once. The logits
    follow the critic's outputs, so that the trunk gets the gradients by both at once.
    """
    module: _Mlp = network.module
    spec, sees_all = network.spec, network.architecture.critic_sees_all
    states = [range(_LINE, _LINE + spec.num_features)]
    for layer in module.trunk:
        states.append(_after(states[-1], layer.out_features))
    state = states[-1]
    secrets = range(state.stop, state.stop + spec.num_secrets * sees_all)
    critic = _after(secrets, module.critic.out_features)
    logits = range(critic.stop, critic.stop + _padded(spec.num_moves, GRAIN))
    value = _after(logits, 1)

    inputs = [*states[:-1], range(state.start, secrets.stop), state, critic]
    reads = [range(each.start - 1, each.stop) for each in inputs]
    writes = [*states[1:], critic, logits, value]
    both_heads, nothing = range(critic.start, logits.stop), range(0)
    feeds = [*states[2:], both_heads, value[:1], nothing, nothing]
    units = _zeros(BLOCK, value.stop)
    units[:, [each.start for each in reads]] = 1

    def matrices(rows: list[range]) -> Floats:
        return _zeros(len(rows), max(map(len, rows)), max(map(len, writes)))

    return Workspace(
        units,
        inputs=_ends([states[0], secrets]),
        layers=np.hstack([_ends(reads), _ends(writes), _ends(feeds)]),
        weights=matrices(reads),
        gradients=matrices(reads),
        onward=matrices(feeds),
        num_moves=spec.num_moves,
    )


def _after(before: range, count: int) -> range:
    """Columns that start on a line of the cache, with room for a column of ones before them."""
    start = _padded(before.stop + 1, _LINE)
    return range(start, start + _padded(count, GRAIN))


def _zeros(*shape: int) -> Floats:
    """Each row fills an odd number of the cache's lines, or the rows would compete for a few."""
    shape = *shape[:-1], _padded(shape[-1], _LINE) | _LINE
    room = np.zeros(math.prod(shape) + _LINE, np.float32)
    return room[-room.ctypes.data // room.itemsize % _LINE :][: math.prod(shape)].reshape(shape)


def _padded(count: int, grain: int) -> int:
    return count + -count % grain


def _ends(stretches: list[range]) -> Ints:
    return np.array([(each.start, each.stop) for each in stretches])


def _array(weight: Tensor) -> Floats:
    return weight.detach().numpy()
