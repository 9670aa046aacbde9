"""The constructors that each game's PettingZoo module offers."""

from collections.abc import Callable
from functools import partial
from typing import Any

from bidzoo._aec import TurnBasedEnv
from bidzoo._parallel import SimultaneousEnv
from bidzoo._registry import get_game
from bidzoo._settings import Settings
from bidzoo.kit import Game


def make_env(game: str | Game, **options: Any) -> TurnBasedEnv:
    """A game as a PettingZoo AEC environment, with its own options and those common to all APIs."""
    return TurnBasedEnv(Settings.parse(get_game(game), **options))


def make_parallel_env(game: str | Game, **options: Any) -> SimultaneousEnv:
    """A game as a PettingZoo Parallel environment, with the same options as `make_env`."""
    return SimultaneousEnv(Settings.parse(get_game(game), **options))


def constructors(
    game: Game,
) -> tuple[
    Callable[..., TurnBasedEnv], Callable[..., TurnBasedEnv], Callable[..., SimultaneousEnv]
]:
    """`env`, `raw_env` and `parallel_env`. `env` makes its own checks, so it is the raw one."""
    env = partial(make_env, game)
    return env, env, partial(make_parallel_env, game)
