"""Refuses a user's module that could not be trained, or that would cheat."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn

from bidzoo.errors import BidzooError
from bidzoo.kit import shown, whole_number
from bidzoo_training.portable import Encoder


def check_module(name: str, module: nn.Module, encoder: Encoder) -> None:
    spec = encoder.spec
    size = whole_number("memory_size", getattr(module, "memory_size", 0), 0, 2**20)
    features, secrets = map(torch.from_numpy, encoder.examples)
    count = len(features)
    memory = [torch.rand(count, size)] if size else []
    shapes = {"logits": (count, spec.num_moves), "values": (count,), "memory": (count, size)}
    wanted = dict(list(shapes.items())[: 2 + len(memory)])

    def run(secrets: Tensor) -> dict[str, Tensor]:
        try:
            with torch.random.fork_rng([]):  # The same noise each time, if the module makes any.
                outputs = module(features.clone(), secrets, *memory)
        except (RuntimeError, TypeError, IndexError, ValueError) as error:
            raise BidzooError(
                f'The network "{name}" fails on features of shape {tuple(features.shape)} and '
                f"secrets of shape {tuple(secrets.shape)}: {error}"
            ) from error
        if not isinstance(outputs, tuple | list) or len(outputs) != len(wanted):
            raise BidzooError(f'The network "{name}" must return ({", ".join(wanted)}).')
        for (part, shape), output in zip(wanted.items(), outputs, strict=True):
            found = tuple(output.shape) if isinstance(output, Tensor) else output
            if not isinstance(output, Tensor) or found != shape:
                raise BidzooError(
                    f'For {count} rows, the network "{name}" must return {part} as a tensor of '
                    f"shape {shape}, not {shown(found)}."
                )
        return dict(zip(wanted, outputs, strict=True))

    run(secrets)  # Lazy layers make their weights now.
    # A path through weights that start at zero would stay unseen until they had learnt.
    with torch.no_grad(), _shaken(module):
        told, blind = run(secrets + torch.rand_like(secrets)), run(torch.zeros_like(secrets))
    for part in wanted.keys() - {"values"}:
        if not torch.allclose(told[part], blind[part], rtol=0, atol=0, equal_nan=True):
            raise BidzooError(
                f'The network "{name}" lets its {part} depend on the secrets, which a player does '
                "not have. Only its values may."
            )


@contextmanager
def _shaken(module: nn.Module) -> Iterator[None]:
    before = {weight: weight.clone() for weight in module.parameters() if weight.requires_grad}
    for weight in before:
        weight.add_(torch.randn_like(weight), alpha=0.05)
    yield
    for weight, value in before.items():
        weight.copy_(value)
