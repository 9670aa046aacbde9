"""The games that bidzoo knows."""

from bidzoo.errors import BidzooError
from bidzoo.kit import Game
from bidzoo.kit._checks import shown, suggestion

_GAMES: dict[str, Game] = {}


def add_game(game: Game) -> None:
    if _GAMES.setdefault(game.name, game) is not game:
        raise BidzooError(f'Another game is already registered as "{game.name}".')


def list_games() -> list[str]:
    """The names of the registered games."""
    return list(_GAMES)


def get_game(name: str | Game) -> Game:
    """The game of this name. `"For Sale"`, `"for-sale"` and `"for_sale_v0"` all find `for_sale`."""
    if isinstance(name, Game):
        return name
    plain = str(name).strip().lower().replace("-", "_").replace(" ", "_")
    for game in _GAMES.values():
        if plain in (game.name, f"{game.name}_v{game.version}"):
            return game
    raise BidzooError(f"Unknown game {shown(name)}. {suggestion(plain, _GAMES)}")
