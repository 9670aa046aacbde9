"""A `CompiledMlp`'s passes, for compiled code.

A block of rows goes through all layers and back before the next begins, so it stays in the cache.
"""

from typing import NamedTuple

from bidzoo.kit import kernel, rule
from bidzoo.kit.arrays import Floats, Ints
from bidzoo_training.portable import ADD, GATE, RECTIFY, SET, product

BLOCK = 96


class Workspace(NamedTuple):
    """All that the passes need of a network. Each pair of numbers is a stretch of `units`."""

    units: Floats
    """A row for each decision of a block: its inputs, and every layer's outputs, side by side."""
    inputs: Ints
    """Where the features go, and where the secrets do."""
    layers: Ints
    """For each layer: what it reads, what it writes, and what that feeds. If any, it rectifies."""
    weights: Floats
    """Each layer's bias, for the column of ones that it reads first, and its matrix transposed."""
    gradients: Floats
    """The same for the gradients by them."""
    onward: Floats
    """For each layer, the matrices of those that read it."""
    num_moves: int
    """How many logits the network gives."""


@rule
def forward_pass(space: Workspace, rows: Floats, block: Ints) -> tuple[Floats, Floats]:
    """The logits and the values for `rows[block]`, worked out in `space`."""
    units, taken = space.units[: len(block)], 0
    for first, end in space.inputs:
        for index, row in enumerate(block):
            _copy(space.units[index, first:end], rows[row, taken:])
        taken += end - first
    for layer, (read, read_end, first, end, fed, fed_end) in enumerate(space.layers):
        mode = RECTIFY if fed < fed_end else SET
        product(units[:, first:end], units[:, read:read_end], space.weights[layer, :, :], mode)
    logits, value = space.layers[-2, 2], space.layers[-1, 2]
    return units[:, logits : logits + space.num_moves], units[:, value]


@rule
def backward_pass(space: Workspace, count: int) -> None:
    """Adds to `space.gradients`, for the `count` rows of the last forward pass.

    The gradients by the logits and the values must have taken those outputs' place. Each layer's
    outputs then give way to the gradients by them in turn.
    """
    units = space.units[:count]
    for layer in range(len(space.layers) - 1, -1, -1):
        read, read_end, first, end, fed, fed_end = space.layers[layer]
        if fed < fed_end:
            product(units[:, first:end], units[:, fed:fed_end], space.onward[layer, :, :], GATE)
        gradients = space.gradients[layer, : read_end - read, : end - first]
        product(gradients, units[:, read:read_end].T, units[:, first:end], ADD)


@kernel
def infer(space: Workspace, rows: Floats, chosen: Ints, logits: Floats, values: Floats) -> None:
    for first in range(0, len(chosen), BLOCK):
        block = chosen[first : first + BLOCK]
        own_logits, own_values = forward_pass(space, rows, block)
        for index, row in enumerate(block):
            _copy(logits[row], own_logits[index])
            values[row] = own_values[index]


@rule
def _copy(out: Floats, numbers: Floats) -> None:
    for index in range(len(out)):
        out[index] = numbers[index]
