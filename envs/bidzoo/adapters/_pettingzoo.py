"""The constructors that each game's PettingZoo module offers."""

from collections.abc import Callable
from typing import Any, TypeVar

from bidzoo.adapters._aec import PettingZooGame, TurnBasedEnv, metadata_of
from bidzoo.adapters._parallel import SimultaneousEnv
from bidzoo.engine import Settings, get_game
from bidzoo.kit import Game

Env = TypeVar("Env", bound=PettingZooGame)


def make_env(game: str | Game, **options: Any) -> TurnBasedEnv:
    """A game as a PettingZoo AEC environment, with its own options and those common to all APIs."""
    return TurnBasedEnv(Settings.parse(get_game(game), **options))


def make_parallel_env(game: str | Game, **options: Any) -> SimultaneousEnv:
    """A game as a PettingZoo Parallel environment, with the same options as `make_env`."""
    return SimultaneousEnv(Settings.parse(get_game(game), **options))


def env_class(base: type[Env], game: Game, module: str, name: str) -> Callable[..., Env]:
    """One game's own class, to subclass as in PettingZoo. Pickle finds it as `module.name`."""

    def initialise(self: Env, **options: Any) -> None:
        base.__init__(self, Settings.parse(game, **options))

    members = {"__init__": initialise, "__module__": module, "metadata": metadata_of(game)}
    return type(name, (base,), members)
