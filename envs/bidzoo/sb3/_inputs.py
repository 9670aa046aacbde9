"""What a network read in training: which observation, how many frames of it, and how normalised."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from stable_baselines3.common.vec_env import VecNormalize

from bidzoo.engine import OBSERVATIONS
from bidzoo.errors import BidzooError
from bidzoo.kit import Game

Floats = NDArray[np.float32]
_MASK = "action_mask"


class _Statistics(NamedTuple):
    """A copy of what `VecNormalize` knows of one array, which further training leaves alone."""

    mean: NDArray[np.float64]
    deviation: NDArray[np.float64]
    clip: float


class Inputs:
    """Does to observations and masks what the layout, `VecFrameStack` and `VecNormalize` did."""

    def __init__(self, network: Any, game: Game, name: str) -> None:
        self._game, self._name = game, name
        shapes = {key: space.shape for key, space in _by_key(network.observation_space).items()}
        self.level, self._frames, self._widths = _layout(shapes, network.action_space, game, name)
        self._statistics: dict[str | None, _Statistics] = {}
        self.memory_shape = (self._frames - 1, sum(self._widths.values()))
        """That of a seat's earlier frames, which are zero when its game starts."""

    def normalize_as(self, wrapper: VecNormalize) -> None:
        for key, moments in _by_key(wrapper.obs_rms if wrapper.norm_obs else {}).items():
            width = self._widths.get(key, 0)
            if moments.mean.shape not in [(width,), (width * self._frames,)]:
                raise BidzooError(
                    f"These VecNormalize statistics are not those of {self._name}: they are for "
                    f"another layout or observation, of shape {moments.mean.shape}."
                )
            deviation = np.sqrt(moments.var + wrapper.epsilon)
            self._statistics[key] = _Statistics(moments.mean.copy(), deviation, wrapper.clip_obs)

    def are_plain(self, observations: Any) -> bool:
        """Whether a batch is as the game gives it: whole numbers over their fields' scales."""
        for key, values in _by_key(observations).items():
            scales = np.ones(1) if key == _MASK else self._game.fields.scales_at(self.level)
            if values.size % len(scales):
                return False
            numbers = values.reshape(-1, len(scales)) * scales
            if not np.allclose(numbers, np.abs(np.rint(numbers)), atol=1e-3):
                return False
        return True

    def read(self, seen: Floats, masks: NDArray[np.int8], earlier: Floats) -> tuple[Any, Floats]:
        """The network's input, and the earlier frames for the next turn."""
        inputs, stacks, start = {}, [], 0
        for key, width in self._widths.items():
            frame = self._normalized(key, masks if key == _MASK else seen[:, :width])
            if key == _MASK and self._frames > 1:
                frame = np.trunc(frame)  # `VecFrameStack` keeps masks as integers, whatever comes.
            stack = np.concatenate([earlier[:, :, start : start + width], frame[:, None]], axis=1)
            flat = stack.reshape(len(seen), self._frames * width)
            inputs[key] = self._normalized(key, flat) if self._frames > 1 else flat
            stacks.append(stack[:, 1:])
            start += width
        return inputs.get(None, inputs), np.concatenate(stacks, axis=2)

    def _normalized(self, key: str | None, values: Any) -> Floats:
        """The width of the statistics shows whether they were taken before stacking, or after."""
        known = self._statistics.get(key)
        if known is not None and len(known.mean) == values.shape[1]:
            values = np.clip((values - known.mean) / known.deviation, -known.clip, known.clip)
        return values.astype(np.float32)


def _by_key(parts: Any) -> dict[str | None, Any]:
    """The entries of a dict layout, or the flat one under the key `None`."""
    return dict(parts) if isinstance(parts, Mapping) else {None: parts}


def _layout(
    shapes: dict[str | None, Any], actions: Any, game: Game, name: str
) -> tuple[str, int, dict[str | None, int]]:
    """The observation, the number of frames, and the width of one frame under each key."""
    key = next((key for key in shapes if key != _MASK), None)
    total = (shapes.get(key) or (0,))[0]
    # With the longest first, a length that fits several observations is read as the fewer frames.
    for level in sorted(OBSERVATIONS, key=lambda level: -game.fields.sizes[level]):
        widths = {key: game.fields.sizes[level]} | ({_MASK: len(game.actions)} if key else {})
        frames = total // widths[key]
        stacked = {part: (frames * width,) for part, width in widths.items()}
        if frames and shapes == stacked and actions == spaces.Discrete(len(game.actions)):
            return level, frames, widths
    raise BidzooError(
        f"{name} was not trained on plain {game.title} observations: it reads shape "
        f"{shapes.get(key)} and acts in {actions}. Name its own game. Of the wrappers that "
        "change observations, only VecNormalize and VecFrameStack can be played back."
    )
