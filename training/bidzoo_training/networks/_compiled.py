"""An `Mlp` run without PyTorch, whose overhead on a CPU is as large as such a network's work."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from bidzoo.kit import kernel
from bidzoo_training.networks._network import Network

Floats = NDArray[np.float32]


class CompiledMlp:
    """Computes what the network and autograd would, in float32, with the network's own weights.

    Those must lie on the CPU, and change only in place.
    """

    def __init__(self, network: Network) -> None:
        module: Any = network.module
        self._trunk = [_Layer(layer) for layer in module.trunk]
        self._policy, self._value = _Layer(module.policy), _Layer(module.value)
        self._critic, self._secrets = _Layer(module.critic), _Layer(module.critic_hidden)
        self._num_features = network.spec.num_features
        self._sees_all = network.architecture.critic_sees_all

    def forward(self, rows: Floats) -> tuple[Floats, Floats]:
        """The logits and the values."""
        state, secrets = rows[:, : self._num_features], rows[:, self._num_features :]
        for layer in self._trunk:
            state = layer.rectified(layer.product(state))
        critic = self._critic.product(state)
        critic += self._secrets.product(secrets if self._sees_all else np.zeros_like(secrets))
        values = self._value.output(self._critic.rectified(critic))
        return self._policy.output(state), values[:, 0]

    def backward(self, by_logits: Floats, by_values: Floats) -> None:
        """Sets each weight's `grad`, from the loss's gradients by what `forward` last gave."""
        self._value.learn(by_values[:, None])
        by_critic = by_values[:, None] * self._value.weight
        self._critic.learn(by_critic, rectified=self._value.inputs)
        self._secrets.learn(by_critic)
        self._policy.learn(by_logits)

        by_state, state = by_logits @ self._policy.weight, self._policy.inputs
        by_state += by_critic @ self._critic.weight
        for layer in reversed(self._trunk):
            layer.learn(by_state, rectified=state)
            if layer is not self._trunk[0]:
                by_state, state = by_state @ layer.weight, layer.inputs


class _Layer:
    """Views of a linear layer's weights, and its last inputs."""

    def __init__(self, layer: nn.Linear) -> None:
        self._layer, self.weight = layer, layer.weight.detach().numpy()
        self._bias = None if layer.bias is None else layer.bias.detach().numpy()
        self.inputs: Floats = np.zeros((0, layer.in_features), np.float32)

    def product(self, inputs: Floats) -> Floats:
        self.inputs = inputs
        return inputs @ self.weight.T

    def rectified(self, product: Floats) -> Floats:
        _add_bias(product, self._bias, np.float32(0))
        return product

    def output(self, inputs: Floats) -> Floats:
        product = self.product(inputs)
        _add_bias(product, self._bias, np.float32(-np.inf))
        return product

    def learn(self, by_outputs: Floats, rectified: Floats | None = None) -> None:
        """Sets the gradients. First it zeroes `by_outputs` where the `rectified` ones were zero."""
        if self._bias is not None:
            by_bias = np.zeros_like(self._bias)
            _back_to_bias(by_outputs, rectified, by_bias)
            self._layer.bias.grad = torch.from_numpy(by_bias)
        self._layer.weight.grad = torch.from_numpy(by_outputs.T @ self.inputs)


@kernel
def _add_bias(rows: Any, bias: Any, floor: Any) -> None:
    for row in range(len(rows)):
        for column in range(len(bias)):
            total = rows[row, column] + bias[column]
            rows[row, column] = floor if total < floor else total


@kernel
def _back_to_bias(by_outputs: Any, rectified: Any, by_bias: Any) -> None:
    for row in range(len(by_outputs)):
        for column in range(len(by_bias)):
            slope = by_outputs[row, column]
            if rectified is not None:
                slope = slope if rectified[row, column] > 0 else np.float32(0)
                by_outputs[row, column] = slope
            by_bias[column] += slope
