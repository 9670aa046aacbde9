"""The default network in NumPy, so that trained players need no PyTorch."""

from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bidzoo.engine import get_game
from bidzoo.errors import BidzooError
from bidzoo.files import PathLike
from bidzoo.kit import Game
from bidzoo_training.portable._checkpoints import checked_info, opened
from bidzoo_training.portable._policy import MemorylessPolicy


class NumpyPolicy(MemorylessPolicy):
    """Plays the checkpoint of an `mlp` network as `NetworkPolicy` does, but for rounding.

    Args:
        path: The checkpoint.
        game: The game that it must be for.
        name: By default the path.
        observation: For a network that was trained on both, the one to play from.
    """

    def __init__(
        self, path: PathLike, game: str | Game, *, name: str | None = None,
        observation: str | None = None,
    ) -> None:  # fmt: skip
        game = get_game(game)
        with opened(path, "numpy") as file:
            info = checked_info(path, file.metadata(), game)
            if not info.is_portable:
                raise BidzooError(f"{path} is more than an mlp network, and so needs PyTorch.")
            depth = sum(key.startswith("trunk.") for key in file.keys()) // 2  # noqa: SIM118
            self._layers = [
                (file.get_tensor(f"{layer}.weight").T.copy(), file.get_tensor(f"{layer}.bias"))
                for layer in [*(f"trunk.{number}" for number in range(depth)), "policy"]
            ]
        super().__init__(game, info.architecture, observation, name or str(path), Path(path), info)
        spec = self._encoder.spec
        sizes = [spec.num_features, *(bias.size for _, bias in self._layers[:-1]), spec.num_moves]
        for (weight, bias), shape in zip(self._layers, pairwise(sizes), strict=True):
            if (weight.shape, bias.shape) != (shape, shape[1:]):
                raise BidzooError(f"{path} is damaged: its weights do not fit its network.")
            if not (np.isfinite(weight).all() and np.isfinite(bias).all()):
                raise BidzooError(f"{path} is damaged: some of its weights are not finite.")

    def _play(self, features: NDArray[np.float32], memory: Any) -> tuple[Any, Any]:
        *trunk, (weight, bias) = self._layers
        for hidden_weight, hidden_bias in trunk:
            features = np.maximum(features @ hidden_weight + hidden_bias, 0)
        return features @ weight + bias, None
