"""A PyTorch module, shipped or a user's, with the encoder that feeds it and what rebuilds it."""

import copy
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Self

import torch
from torch import Tensor, nn

from bidzoo.errors import BidzooError
from bidzoo.kit import Game
from bidzoo_training.networks._checks import check_module
from bidzoo_training.networks._modules import Gru, Mlp
from bidzoo_training.portable import Architecture, Encoder
from bidzoo_training.registry import Maker, Registry

_NETWORKS = Registry("network", {"mlp": Mlp, "gru": Gru})


def register_network(name: str) -> Callable[[Maker], Maker]:
    """A decorator that lets recipes and checkpoints name a `torch.nn.Module` class.

    The class is called with a `Spec`, and with the recipe's `network_options` as keywords.
    `forward(features, secrets)` returns logits `(N, num_moves)` and values `(N,)`. Only the values
    may depend on the secrets.

    A module with memory has the attribute `memory_size`. Its `forward` also takes the seats'
    memory, `(N, memory_size)`, which is zero at their first turn, and returns their next one.
    """
    return _NETWORKS.register(name)


class Network:
    """Runs a module on rows as `Encoder` lays them out. Get one from `new_network`."""

    def __init__(self, architecture: Architecture, encoder: Encoder, module: nn.Module) -> None:
        self.architecture, self.encoder, self.module = architecture, encoder, module
        self.game, self.spec = encoder.game, encoder.spec
        self.memory_size: int = getattr(module, "memory_size", 0)

    def __call__(self, rows: Tensor, memory: Tensor | None = None) -> tuple[Tensor, Tensor, Any]:
        """One turn of each seat: the logits, the values, and the next memory if there is one."""
        features, secrets = rows.tensor_split([self.spec.num_features], dim=1)
        if not self.architecture.critic_sees_all:
            secrets = torch.zeros_like(secrets)
        if self.memory_size:
            logits, values, memory = self.module(features, secrets, memory)
            return logits.float(), values.float(), memory.float()
        logits, values = self.module(features, secrets)
        return logits.float(), values.float(), None

    def play(self, features: Tensor, memory: Tensor | None = None) -> tuple[Tensor, Any]:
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
            *output, memory = self(turn, memory[: len(turn)])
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
            mean.lerp_(weight, share)
        for own, buffer in zip(self.module.buffers(), other.module.buffers(), strict=True):
            own.copy_(buffer)

    def state_dict(self) -> dict[str, Tensor]:
        return self.module.state_dict()

    def load_state_dict(self, weights: dict[str, Tensor]) -> None:
        self.module.load_state_dict(weights)


def new_network(game: Game, architecture: Architecture, seed: int | None = None) -> Network:
    """A checked network, in evaluation mode.

    `seed` decides its first weights. Leave it out if they are about to be replaced.
    """
    name, encoder = architecture.network, architecture.encoder(game)
    sizes = architecture.model_dump(include={"width", "depth", "critic_width"}, exclude_none=True)
    with seeded(seed or 0):
        module = _NETWORKS.make(name, encoder.spec, sizes | architecture.network_options)
        if not isinstance(module, nn.Module):
            raise BidzooError(f'The network "{name}" is not a torch.nn.Module.')
        module.eval()
        if type(module) not in (Mlp, Gru):
            check_module(name, module, encoder)
    if seed is not None and isinstance(module, Mlp):
        with seeded(seed):
            module.initialise()
    return Network(architecture, encoder, module)


@contextmanager
def seeded(seed: int, device: torch.device | None = None) -> Iterator[None]:
    """Seeds PyTorch's global numbers, which first weights and dropout use, and puts them back."""
    others = [device] if device is not None and device.type != "cpu" else []
    with torch.random.fork_rng(others, device_type=others[0].type if others else "cuda"):
        (torch.manual_seed if others else torch.default_generator.manual_seed)(seed)
        yield
