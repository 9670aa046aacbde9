"""The default network without PyTorch, so that trained players need none."""

from pathlib import Path

import numpy as np

from bidzoo.engine import get_game
from bidzoo.errors import BidzooError
from bidzoo.files import PathLike
from bidzoo.kit import Game
from bidzoo.kit.arrays import Floats
from bidzoo_training.portable._checkpoints import (
    CheckpointInfo,
    checked_info,
    damage_in,
    grouped,
    opened,
)
from bidzoo_training.portable._layers import Layers, Weights
from bidzoo_training.portable._policy import MemorylessPolicy


def mlp_layers(weights: Weights) -> Layers:
    """Those from the features to the logits, among the weights of an `mlp` network."""
    depth = sum(key.startswith("trunk.") for key in weights) // 2
    return Layers(weights, [*(f"trunk.{number}" for number in range(depth)), "policy"])


class NumpyPolicy(MemorylessPolicy):
    """Plays the checkpoint of an `mlp` network as `NetworkPolicy` does.

    Args:
        path: The checkpoint.
        game: The game that it must be for.
        name: By default the path.
        observation: For a network that was trained on both, the one to play from.

    Raises:
        BidzooError: If the file is bad, or its network is no `mlp`.
    """

    info: CheckpointInfo

    def __init__(
        self, path: PathLike, game: str | Game, *, name: str | None = None,
        observation: str | None = None,
    ) -> None:  # fmt: skip
        game = get_game(game)
        with opened(path, "numpy") as file:
            info = checked_info(path, file.metadata(), game)
            if not info.is_portable:
                raise BidzooError(f"{path} is more than an mlp network, and so needs PyTorch.")
            self.groups = grouped({key: file.get_tensor(key) for key in file.keys()})  # noqa: SIM118
            """The named groups of arrays that were saved beside the network."""
        super().__init__(game, info.architecture, observation, name or str(path), Path(path), info)
        self._weights, spec = self.groups.pop("", {}), self.encoder.spec
        with damage_in(path):
            self._layers = mlp_layers(self._weights).checked(spec.num_features, spec.num_moves)

    def _play(self, features: Floats, memory: Floats | None) -> tuple[Floats, None]:
        return self._layers(features), None

    def critic(self, rows: Floats) -> Floats:
        features, secrets = np.hsplit(rows, [self.encoder.spec.num_features])
        trunk = [key.removesuffix(".bias") for key in list(self._layers.weights)[1:-2:2]]
        state = np.maximum(Layers(self._weights, trunk)(features), 0)
        both = np.hstack([self._weights["critic.weight"], self._weights["critic_hidden.weight"]])
        head = Layers({**self._weights, "critic.weight": both}, ["critic", "value"])
        return head(np.hstack([state, secrets * self.architecture.critic_sees_all]))[:, 0]
