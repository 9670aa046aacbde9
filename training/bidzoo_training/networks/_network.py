"""A PyTorch module, shipped or a user's, with the encoder that feeds it and what rebuilds it."""

import copy
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Self, cast

import torch
from torch import Tensor, nn

from bidzoo.errors import BidzooError
from bidzoo.kit import shown, whole_number
from bidzoo_training.networks._modules import Gru, Mlp
from bidzoo_training.portable import Architecture, Encoder


class Network:
    """Runs a `module` of this `architecture` on rows as its `encoder` lays them out.

    Get one from `new_network`.
    """

    def __init__(self, architecture: Architecture, encoder: Encoder, module: nn.Module) -> None:
        self.architecture, self.encoder, self.module = architecture, encoder, module
        self.game, self.spec = encoder.game, encoder.spec
        self.memory_size = whole_number("memory_size", getattr(module, "memory_size", 0), 0, 2**20)
        self.is_shipped = type(module) in (Mlp, Gru)

    def __call__(
        self, rows: Tensor, memory: Tensor | None = None
    ) -> tuple[Tensor, Tensor, Tensor | None]:
        """One turn of each seat: the logits, the values, and the next memory if there is one."""
        features, secrets = rows.tensor_split([self.spec.num_features], dim=1)
        if not self.architecture.critic_sees_all:
            secrets = torch.zeros_like(secrets)
        outputs = self.module(features, secrets, *([memory] if self.memory_size else []))
        logits, values, *after = self._checked(outputs, len(rows))
        return logits, values, after[0] if after else None

    def _checked(self, outputs: object, count: int) -> list[Tensor]:
        """What the module returned for `count` rows, which compiled code trusts to fit them."""
        name = self.architecture.network
        shapes = {"logits": (count, self.spec.num_moves), "values": (count,)}
        if self.memory_size:
            shapes["memory"] = count, self.memory_size
        if not isinstance(outputs, tuple | list) or len(outputs) != len(shapes):
            raise BidzooError(f'The network "{name}" must return ({", ".join(shapes)}).')
        # One row's value may have been squeezed to a number.
        outputs = [torch.atleast_1d(x).float() if isinstance(x, Tensor) else x for x in outputs]
        for (part, shape), output in zip(shapes.items(), outputs, strict=True):
            if not isinstance(output, Tensor) or output.shape != shape:
                found = tuple(output.shape) if isinstance(output, Tensor) else output
                raise BidzooError(
                    f'For {count} rows, the network "{name}" must return {part} as a tensor of '
                    f"shape {shape}, not {shown(found)}."
                )
        return outputs

    def play(self, features: Tensor, memory: Tensor | None = None) -> tuple[Tensor, Tensor | None]:
        """The logits and the next memory, from what the players themselves know."""
        if type(self.module) is Mlp:  # Spares it the critic.
            return self.module.policy(self.module.read(features)), None
        logits, _, memory = self(nn.functional.pad(features, (0, self.spec.num_secrets)), memory)
        return logits, memory

    def unroll(self, rows: Tensor, turn_sizes: Sequence[int]) -> tuple[Tensor, Tensor]:
        """The logits and values of whole games, through time.

        `rows` holds every seat's first turn, then every second one, and so on, `turn_sizes` of
        each. The seats keep their order, and those with the most turns come first.
        """
        memory, outputs = rows.new_zeros(turn_sizes[0], self.memory_size), []
        for turn in rows.split(list(turn_sizes)):
            *output, after = self(turn, memory[: len(turn)])
            memory = cast(Tensor, after)
            outputs.append(output)
        logits, values = map(torch.cat, zip(*outputs, strict=True))
        return logits, values

    def copy(self, device: torch.device | str | None = None) -> Self:
        """A network with weights of its own, on `device` or else where this one is."""
        twin = copy.copy(self)
        twin.module = copy.deepcopy(self.module).to(device).eval()
        return twin

    @torch.no_grad()
    def move_towards(self, other: "Network", share: float) -> None:
        """One step of a moving average of `other`'s weights. Its buffers are taken as they are."""
        for mean, weight in zip(self.module.parameters(), other.module.parameters(), strict=True):
            mean.lerp_(weight.to(mean.device), share)
        for own, buffer in zip(self.module.buffers(), other.module.buffers(), strict=True):
            own.copy_(buffer.to(own.device))

    def state_dict(self) -> dict[str, Tensor]:
        return self.module.state_dict()

    def load_state_dict(self, weights: dict[str, Tensor]) -> None:
        self.module.load_state_dict(weights)


@contextmanager
def seeded(seed: int, device: torch.device | None = None) -> Iterator[None]:
    """Gives PyTorch's global generators, with that of `device`, this `seed` for a while."""
    others = [device] if device is not None and device.type != "cpu" else []
    with torch.random.fork_rng(others, device_type=others[0].type if others else "cuda"):
        (torch.manual_seed if others else torch.default_generator.manual_seed)(seed)
        yield
