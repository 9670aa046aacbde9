"""What a network read in training: which observation, how many frames of it, and how normalised.

What the user does not say, the model must show: by the shape and bounds of its observation space,
and by the last batch that it read.
"""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper, VecFrameStack, VecNormalize

from bidzoo.engine import OBSERVATIONS
from bidzoo.errors import BidzooError
from bidzoo.kit import Game, one_of
from bidzoo.kit.arrays import Floats

Wrappers = Literal["none", "zero_padded_stack", "reset_padded_stack"]
"""What changed a model's observations, beside `VecNormalize`."""

_MASK = "action_mask"


class _Layout(NamedTuple):
    level: str
    frames: int
    widths: dict[str | None, int]
    """Of one frame, under each key."""


class _Statistics(NamedTuple):
    """A copy of what `VecNormalize` knows of one array, which further training leaves alone."""

    mean: NDArray[np.float64]
    deviation: NDArray[np.float64]
    clip: float


class Inputs:
    """Does to observations and masks what the layout, a frame stack and `VecNormalize` did."""

    def __init__(
        self, network: BasePolicy, game: Game, name: str, wrappers: str | None, envs: VecEnv | None
    ) -> None:
        self._game, self._name = game, name
        said = None if wrappers is None else one_of("wrappers", wrappers, get_args(Wrappers))
        layout, wrappers = _proved(network, game, name, said, envs)
        self.level, self._frames, self._widths = layout
        self._statistics: dict[str | None, _Statistics] = {}
        self.memory_shape = (self._frames - 1, sum(self._widths.values()))
        """That of a seat's earlier frames."""
        self.padding = np.nan if wrappers == "reset_padded_stack" else 0.0
        """What they hold when its game starts. NaN makes way for the first frame."""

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
            stack = np.where(np.isnan(stack), frame[:, None], stack)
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


def _proved(
    network: BasePolicy, game: Game, name: str, said: str | None, envs: VecEnv | None
) -> tuple[_Layout, str]:
    """The layout and the `Wrappers`, as the user `said` or else as the space's bounds show."""
    parts = _by_key(network.observation_space)
    key = next((key for key in parts if key != _MASK), None)
    layouts = list(_layouts({key: part.shape for key, part in parts.items()}, key, game))
    if not layouts or network.action_space != spaces.Discrete(len(game.actions)):
        raise BidzooError(
            f"{name} was not trained on plain {game.title} observations: it reads "
            f"{network.observation_space.shape or list(parts)} and acts in {network.action_space}. "
            "Name its own game. Of the wrappers that change observations, only VecNormalize, "
            "VecFrameStack and a flattened FrameStackObservation can be played back."
        )
    if said:
        layouts = [each for each in layouts if (each.frames == 1) == (said == "none")]
        if not layouts:
            raise BidzooError(f'The shape that {name} reads does not fit wrappers="{said}".')
    for layout in layouts:
        repeats, tiles = (_has_bounds(parts[key], layout, game, by) for by in (np.repeat, np.tile))
        if not (repeats or tiles):
            continue
        if said or layout.frames == 1:
            return layout, said or "none"
        # Only VecFrameStack repeats each bound in turn. Other stacks keep their padding secret.
        if not tiles or (padding := _padding_in(envs)) == "zero":
            return layout, "zero_padded_stack"
        if padding == "reset":
            return layout, "reset_padded_stack"
        raise BidzooError(
            f"{name} reads a stack of {layout.frames} frames, and does not show what filled it at "
            'the start of a game. Say wrappers="reset_padded_stack" for the first observation, as '
            'in Gymnasium by default, or "zero_padded_stack". After a file\'s name, that is '
            "@wrappers=reset_padded_stack."
        )
    if said:
        return layouts[0], said
    raise BidzooError(
        f"{name} was trained on observations that a wrapper had normalised or changed: their "
        f"bounds are not {game.title}'s. Train with VecNormalize, or write a policy whose act() "
        'makes the same change. If only the bounds changed, say wrappers="none", or after a '
        "file's name @wrappers=none."
    )


def _layouts(shapes: dict[str | None, Any], key: str | None, game: Game) -> Iterator[_Layout]:
    """Those that have these shapes, with the fewest frames first."""
    for level in sorted(OBSERVATIONS, key=lambda level: -game.fields.sizes[level]):
        widths = {key: game.fields.sizes[level]} | ({_MASK: len(game.actions)} if key else {})
        frames = (shapes.get(key) or (0,))[0] // widths[key]
        if frames and shapes == {part: (frames * width,) for part, width in widths.items()}:
            yield _Layout(level, frames, widths)


def _has_bounds(space: spaces.Box, layout: _Layout, game: Game, stack: Callable[..., Any]) -> bool:
    """Whether the space has the game's bounds, stacked so, wherever no option bears on them."""
    high = game.fields.high(layout.level, game.make_options())
    fixed, known = np.zeros(len(high), bool), min(len(high), game.fields.sizes["recall"])
    fixed[:known] = np.isclose(high[:known], (game.fields.limits / game.fields.scales)[:known])
    same = np.isclose(space.high, stack(high, layout.frames))
    return not space.low.any() and bool(same[stack(fixed, layout.frames)].all())


def _padding_in(envs: VecEnv | None) -> str | None:
    """That of the frame stack in a live model's environment."""
    if envs is not None and envs.has_attr("padding_type"):
        return str(envs.get_attr("padding_type", 0)[0])
    while isinstance(envs, VecEnvWrapper) and not isinstance(envs, VecFrameStack):
        envs = envs.venv
    return "zero" if isinstance(envs, VecFrameStack) else None
