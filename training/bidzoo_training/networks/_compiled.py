"""An `Mlp` run without PyTorch, whose overhead on a CPU is as large as such a network's work."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from bidzoo.kit import kernel
from bidzoo_training.networks._network import Network

Floats = NDArray[np.float32]
"""`by_x` is the gradient of a loss by `x`."""


class CompiledMlp:
    """Computes what the network and autograd would, in float32, with the network's own weights.

    Those must lie on the CPU, and change only in place.
    """

    def __init__(self, network: Network) -> None:
        module: Any = network.module
        self._trunk = [_Layer(layer, rectifies=True) for layer in module.trunk]
        self._critic = _Layer(module.critic, rectifies=True)
        self._policy, self._value = _Layer(module.policy), _Layer(module.value)
        self._secrets = _Layer(module.critic_hidden)
        self._num_features = network.spec.num_features
        self._sees_all = network.architecture.critic_sees_all

    def forward(self, rows: Floats) -> tuple[Floats, Floats]:
        """The logits and the values."""
        state, secrets = rows[:, : self._num_features], rows[:, self._num_features :]
        for layer in self._trunk:
            state = layer.forward(state)
        known = self._secrets.forward(secrets if self._sees_all else np.zeros_like(secrets))
        values = self._value.forward(self._critic.forward(state, plus=known))
        return self._policy.forward(state), values[:, 0]

    def backward(self, by_logits: Floats, by_values: Floats) -> None:
        """Sets each weight's `grad`, from the gradients by what `forward` last gave."""
        by_critic = self._value.backward(by_values[:, None])
        by_state = self._critic.backward(by_critic)
        by_state += self._policy.backward(by_logits)
        self._secrets.set_gradients(by_critic)  # The critic's layer has rectified it.
        for layer in self._trunk[:0:-1]:
            by_state = layer.backward(by_state)
        self._trunk[0].set_gradients(by_state)


class _Layer:
    """A linear layer, which remembers its last inputs and outputs."""

    def __init__(self, layer: nn.Linear, *, rectifies: bool = False) -> None:
        self._layer, self._rectifies = layer, rectifies
        self._weight = layer.weight.detach().numpy()
        self._bias = None if layer.bias is None else layer.bias.detach().numpy()

    def forward(self, inputs: Floats, plus: Floats | None = None) -> Floats:
        self._inputs, self._outputs = inputs, inputs @ self._weight.T
        if plus is not None:
            self._outputs += plus
        if self._bias is not None:
            _add_bias(self._outputs, self._bias, 0.0 if self._rectifies else -np.inf)
        return self._outputs

    def backward(self, by_outputs: Floats) -> Floats:
        self.set_gradients(by_outputs)
        return np.dot(by_outputs, self._weight)

    def set_gradients(self, by_outputs: Floats) -> None:
        """If the layer rectifies, `by_outputs` first becomes zero where the outputs were."""
        if self._rectifies:
            _zero_where_off(by_outputs.ravel(), self._outputs.ravel())
        self._layer.weight.grad = torch.from_numpy(by_outputs.T @ self._inputs)
        if self._bias is not None:
            ones = np.ones(len(by_outputs), np.float32)  # A product is faster than a sum.
            self._layer.bias.grad = torch.from_numpy(ones @ by_outputs)


@kernel
def _add_bias(rows: Any, bias: Any, least: float) -> None:
    floor = np.float32(least)
    for row in range(len(rows)):
        for column in range(len(bias)):
            total = rows[row, column] + bias[column]
            rows[row, column] = floor if total < floor else total


@kernel
def _zero_where_off(gradients: Any, outputs: Any) -> None:
    for index in range(len(outputs)):
        gradients[index] *= np.float32(outputs[index] > 0)
