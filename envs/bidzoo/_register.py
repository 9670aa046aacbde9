"""Makes a game known to bidzoo, and to the frameworks that keep a registry."""

from bidzoo._registry import add_game
from bidzoo.kit import Game


def register(game: Game) -> None:
    """Adds a game, so that every adapter, the trainer and the arena take its name."""
    add_game(game)
