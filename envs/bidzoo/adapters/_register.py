"""Makes a game known to bidzoo, and to the frameworks that keep a registry."""

import gymnasium
import pettingzoo

from bidzoo.engine import add_game, list_games
from bidzoo.kit import Game


def register(game: Game) -> None:
    """Adds a game, so that every adapter, the trainer and the arena take its name.

    `for_sale` becomes `bidzoo/ForSale-v0` in Gymnasium, and `bidzoo/for_sale_v0` in PettingZoo.

    Args:
        game: The game. Registering the same object again does nothing.

    Raises:
        BidzooError: If another game has its name.
    """
    known = game.name in list_games()
    add_game(game)
    if known:
        return
    gymnasium.register(
        f"bidzoo/{game.name.title().replace('_', '')}-v{game.version}",
        entry_point="bidzoo.adapters._gymnasium:LearnerEnv",
        vector_entry_point="bidzoo.adapters._gymnasium_vector:LearnerVectorEnv",
        kwargs={"game": game.name},
        # The environment makes its own checks, and a wrapper would hide `action_masks`.
        order_enforce=False,
        disable_env_checker=True,
    )
    if hasattr(pettingzoo, "register"):  # From PettingZoo 1.27.
        name = f"bidzoo/{game.name}_v{game.version}"
        for api, make in (("aec", "make_env"), ("parallel", "make_parallel_env")):
            pettingzoo.register(api, name, f"bidzoo:{make}", kwargs={"game": game.name})
