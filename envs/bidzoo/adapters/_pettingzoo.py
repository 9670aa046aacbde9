"""The constructors that each game's PettingZoo module offers."""

from collections.abc import Callable
from typing import Any, TypeVar

from bidzoo.adapters._aec import PettingZooGame, TurnBasedEnv, metadata_of
from bidzoo.adapters._parallel import SimultaneousEnv
from bidzoo.engine import Settings, get_game
from bidzoo.kit import Game

Env = TypeVar("Env", bound=PettingZooGame)


def make_env(game: str | Game, **options: Any) -> TurnBasedEnv:
    """Makes a PettingZoo AEC environment, in which the players move one at a time.

    Args:
        game: A game, or its name.
        **options: `num_players` and the game's own options; and `observation`, `reward`,
            `on_illegal`, `layout` and `render_mode`.

    Returns:
        The environment, which needs a `reset`.

    Raises:
        BidzooError: If the game or an option is unknown, or a value is wrong.
    """
    return TurnBasedEnv(Settings.parse(get_game(game), **options))


def make_parallel_env(game: str | Game, **options: Any) -> SimultaneousEnv:
    """Makes a PettingZoo Parallel environment, in which a secret choice is one step for all.

    Args:
        game: A game, or its name.
        **options: As for `make_env`.

    Returns:
        The environment, which needs a `reset`.

    Raises:
        BidzooError: If the game or an option is unknown, or a value is wrong.
    """
    return SimultaneousEnv(Settings.parse(get_game(game), **options))


def env_class(base: type[Env], game: Game, module: str, name: str) -> Callable[..., Env]:
    """Makes one game's own class, to subclass as in PettingZoo.

    Args:
        base: `TurnBasedEnv` or `SimultaneousEnv`.
        game: The game.
        module: Where pickle is to find the class.
        name: Its name there.

    Returns:
        The class, which takes the options of `make_env`.
    """

    def initialise(self: Env, **options: Any) -> None:
        base.__init__(self, Settings.parse(game, **options))

    members = {"__init__": initialise, "__module__": module, "metadata": metadata_of(game)}
    return type(name, (base,), members)
