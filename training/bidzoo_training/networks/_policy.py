"""A network as a player."""

from pathlib import Path

import numpy as np
import torch
from numpy.typing import ArrayLike

from bidzoo.engine import get_game
from bidzoo.errors import BidzooError
from bidzoo.files import PathLike
from bidzoo.kit import Game
from bidzoo.kit.arrays import Doubles, Floats, Ints
from bidzoo.policies import MemoryPolicy
from bidzoo_training.networks._checkpoints import load_checkpoint, new_info, save_checkpoint
from bidzoo_training.networks._modules import Mlp
from bidzoo_training.networks._network import Network
from bidzoo_training.portable import CheckpointInfo, EncodedPolicy, MemorylessPolicy, mlp_layers


class TrainedPolicy(EncodedPolicy):
    """What `NetworkPolicy` and `RecurrentPolicy` share. Get one from `load_policy`.

    Args:
        network: What it plays with, on the CPU.
        observation: What it plays from. By default it has recall only if it needs it.
        name: What reports call it.
        path: The checkpoint that it came from.
        info: That checkpoint's metadata.
    """

    def __init__(
        self, network: Network, observation: str | None, name: str, path: Path | None = None,
        info: CheckpointInfo | None = None,
    ) -> None:  # fmt: skip
        super().__init__(network.game, network.architecture, observation, name, path, info)
        self.network, self.module = network, network.module
        """The `torch.nn.Module` that it plays with."""
        self.thread_safe = network.is_shipped or bool(getattr(self.module, "thread_safe", False))

    def save(self, path: PathLike) -> None:
        """Writes the network as a checkpoint.

        Args:
            path: The file, which is replaced. `load_policy` reads it back, if its name ends with
                `.safetensors`.

        Raises:
            BidzooError: If the file cannot be written.
        """
        info = self.info or new_info(self.network, [], {}, 0, 0)
        save_checkpoint(
            path, self.network, rules=info.rules, recipe=info.recipe, steps=info.steps,
            seconds=info.seconds,
        )  # fmt: skip

    def values(self, observations: ArrayLike, memory: Floats | None = None) -> Floats:
        """Asks the critic.

        Args:
            observations: A row for each position. The critic learnt with the secrets in view. They
                count as zero here, unless the observations are longer than the policy needs, and
                hold them.
            memory: For a network that has one.

        Returns:
            The reward that it expects for the mover in each.
        """
        seen, masks = self._checked(observations)
        rows = np.hstack([self.features(seen), self.encoder.read_secrets(seen, masks)])
        if not len(rows):
            return np.zeros(0, np.float32)
        with torch.inference_mode():
            return self.network(torch.from_numpy(rows), self._memory(memory, len(rows)))[1].numpy()

    def _memory(self, memory: Floats | None, count: int) -> torch.Tensor | None:
        shape = count, self.network.memory_size
        if not self.network.memory_size:
            return None
        if memory is None or np.shape(memory) != shape:
            raise BidzooError(f"{self.name} needs its seats' memory, with shape {shape}.")
        return torch.tensor(memory, dtype=torch.float32)

    def _play(self, features: Floats, memory: Floats | None) -> tuple[Floats, Floats | None]:
        with torch.inference_mode():
            before = self._memory(memory, len(features))
            logits, after = self.network.play(torch.from_numpy(features), before)
            return logits.contiguous().numpy(), None if after is None else after.numpy()


class NetworkPolicy(TrainedPolicy, MemorylessPolicy):
    """A `TrainedPolicy` that samples its actions from a network that has no memory."""

    _address = 0

    def _play(self, features: Floats, memory: Floats | None) -> tuple[Floats, Floats | None]:
        module = self.module
        if type(module) is not Mlp:
            return super()._play(features, memory)
        # The layers lie on the module's own memory, which a copy of the policy has elsewhere.
        if (address := module.policy.weight.data_ptr()) != self._address:
            weights = {name: each.numpy() for name, each in module.state_dict().items()}
            self._layers, self._address = mlp_layers(weights), address
        return self._layers(features), None

    def critic(self, rows: Floats) -> Floats:
        with torch.inference_mode():
            return self.network(torch.from_numpy(rows))[1].numpy()


class RecurrentPolicy(TrainedPolicy, MemoryPolicy):
    """A `TrainedPolicy` that samples from a network with memory, which whoever seats it keeps."""

    def new_memory(self, count: int) -> Floats:
        return np.zeros((count, self.network.memory_size), np.float32)

    def act_with_memory(
        self,
        observations: ArrayLike,
        action_masks: ArrayLike,
        memory: Floats | None,
        rng: np.random.Generator,
    ) -> tuple[Ints, Floats]:
        thought = self._think(observations, action_masks, memory)
        return thought.actions(rng), np.asarray(thought.memory)

    def probabilities_with_memory(
        self, observations: ArrayLike, action_masks: ArrayLike, memory: Floats | None
    ) -> Doubles:
        """The chances from which `act_with_memory` draws.

        Args:
            observations: As for `act_with_memory`.
            action_masks: Likewise.
            memory: Likewise.

        Returns:
            The chance of each action, with a row for each observation.
        """
        return self._think(observations, action_masks, memory).probabilities()


def policy_for(
    network: Network, name: str, observation: str | None = None, path: Path | None = None,
    info: CheckpointInfo | None = None,
) -> NetworkPolicy | RecurrentPolicy:  # fmt: skip
    """Makes a player of a network on the CPU.

    `network`, `name`, `observation`, `path` and `info` are as for `TrainedPolicy`.

    Returns:
        A policy, which has memory if the network does.
    """
    kind = RecurrentPolicy if network.memory_size else NetworkPolicy
    return kind(network, observation, name, path, info)


def load_network_policy(
    path: PathLike, game: str | Game, *, name: str | None = None, observation: str | None = None
) -> NetworkPolicy | RecurrentPolicy:
    """Loads a checkpoint's network as a player, in PyTorch.

    Args:
        path: The checkpoint.
        game: The game that it plays, or its name.
        name: What reports call it, by default its path.
        observation: For a network that was trained on both, the one to play from.

    Returns:
        A policy, which has memory if the network does.

    Raises:
        BidzooError: If the file is missing, damaged, too new or for another game, or its network is
            not registered.
    """
    network, info, _ = load_checkpoint(path, get_game(game))
    return policy_for(network, name or str(path), observation, Path(path), info)
