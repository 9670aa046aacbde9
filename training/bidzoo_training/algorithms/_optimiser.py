"""Gradient steps: SOAP or Muon for a network's matrices, and Adam for the rest."""

import math
from contextlib import nullcontext

import torch
from torch import Tensor, nn

from bidzoo.errors import BidzooError
from bidzoo_training.algorithms._compute import Compute
from bidzoo_training.algorithms._muon import Muon
from bidzoo_training.algorithms._soap import LONGEST_SIDE, Soap
from bidzoo_training.networks import Mlp, Network
from bidzoo_training.recipes import Recipe
from bidzoo_training.threads import without_subnormals

MAX_GRADIENT_NORM = 1.0
_NEVER_FINITE = (
    "The loss or its gradient is not finite before the first step. Look in the algorithm and the "
    "network for a division by 0, or a logarithm or root of it."
)


class DivergedError(BidzooError):
    """The loss or its gradient stopped being finite. The `message` says what to try."""

    def __init__(self, message: str = "The loss is no longer finite. Try lower learning rates."):
        super().__init__(message)


class Optimiser:
    """The optimiser that the recipe names for the network's weights, with its schedule."""

    def __init__(self, network: Network, recipe: Recipe, compute: Compute) -> None:
        self._module, self._recipe, self._compute = network.module, recipe, compute
        self._weights = [weight for weight in network.module.parameters() if weight.requires_grad]
        if not self._weights:
            raise BidzooError(f'The network "{recipe.network}" has no weights to train.')
        layers = _layers(network, self._weights) if recipe.optimiser == "soap" else {}
        matrices = _hidden_matrices(network) if recipe.optimiser == "muon" else set()
        hidden = [weight for weight in self._weights if weight in matrices]
        taken = {*hidden, *layers, *layers.values()}
        self.parts: list[torch.optim.Optimizer] = []
        if others := [weight for weight in self._weights if weight not in taken]:
            fused = compute.device.type != "mps"
            self.parts.append(
                torch.optim.Adam(others, recipe.adam_rate, betas=(0.9, 0.99), fused=fused)
            )
        if hidden:
            self.parts.append(Muon(hidden, recipe.learning_rate))
        if layers:
            self.parts.append(Soap(layers, recipe.learning_rate))

    def schedule(self, fraction: float) -> float:
        """Sets the learning rates for this point of the run, and gives the one to log."""
        rate = 1 + (self._recipe.final_rate - 1) * fraction
        for part in self.parts:
            part.param_groups[0]["lr"] = rate * part.defaults["lr"]
        return rate * self._recipe.learning_rate

    def moments(self) -> list[Tensor]:
        """All that it remembers of earlier steps, in an order that every process agrees on."""
        states = (part.state.get(weight, {}) for part in self.parts for weight in self._weights)
        return [moment for state in states for _, moment in sorted(state.items())]

    def settle(self) -> None:
        """Ends an iteration: the processes average what they have learnt, and SOAP turns."""
        module = self._module
        self._compute.average([*module.parameters(), *module.buffers(), *self.moments()])
        if any(isinstance(part, Soap) and part.turn() for part in self.parts):
            self._compute.copy_first(self.moments())  # Unlike processors find unlike axes.

    def descend(self, loss: Tensor) -> None:
        """One step down the gradient of `loss`, which is clipped."""
        for weight in self._weights:
            weight.grad = None
        loss.backward()
        self.step()

    @without_subnormals()
    def step(self) -> None:
        """The same, for gradients that are already in the weights' `grad`."""
        if self._compute.size > 1:
            for weight in self._weights:  # So that every process has moments for the same ones.
                weight.grad = torch.zeros_like(weight) if weight.grad is None else weight.grad
        # `clip_grad_norm_` takes several times as long, while all other threads wait.
        gradients = [weight.grad for weight in self._weights if weight.grad is not None]
        norm = torch.cat([each.flatten() for each in gradients]).norm().item() if gradients else 0
        if not math.isfinite(norm):
            raise DivergedError() if self.moments() else DivergedError(_NEVER_FINITE)
        for gradient in gradients if norm > MAX_GRADIENT_NORM else ():
            gradient *= MAX_GRADIENT_NORM / norm
        for part in self.parts:
            with self._compute.precision() if isinstance(part, Muon) else nullcontext():
                part.step()


def _layers(network: Network, weights: list[nn.Parameter]) -> dict[Tensor, Tensor | None]:
    """The matrices for SOAP, each with its linear layer's bias if that is trained.

    A single row, such as the critic's head, is left out: with steps that large the values jitter.
    """
    linear = (layer for layer in network.module.modules() if isinstance(layer, nn.Linear))
    owners = {layer.bias: layer.weight for layer in linear if layer.bias in set(weights)}
    biases = {matrix: bias for bias, matrix in owners.items()}  # A shared one has just one owner.
    matrices = (weight for weight in weights if weight.ndim == 2 and len(weight) > 1)
    return {matrix: biases.get(matrix) for matrix in matrices if max(matrix.shape) <= LONGEST_SIDE}


def _hidden_matrices(network: Network) -> set[Tensor]:
    """The layers' matrices, but for those of the heads, which have a row for each output."""
    module, moves = network.module, network.spec.num_moves
    if isinstance(module, Mlp) and network.is_shipped:
        heads = {module.policy, module.value, module.critic_hidden}
    else:
        linear = (layer for layer in module.modules() if isinstance(layer, nn.Linear))
        heads = {layer for layer in linear if layer.out_features in (1, moves, moves + 1)}
    kinds = nn.Linear, nn.RNNCellBase, nn.RNNBase, nn.MultiheadAttention
    return {
        weight
        for layer in module.modules()
        if isinstance(layer, kinds) and layer not in heads
        for weight in layer.parameters(recurse=False)
        if weight.ndim == 2
    }
