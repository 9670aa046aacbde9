"""Finds a recipe by its name or path, and says what is wrong with one in a user's words."""

import tomllib
from collections.abc import Mapping
from numbers import Real
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from bidzoo.engine import get_game, list_games
from bidzoo.errors import BidzooError, shown
from bidzoo.files import PathLike, read_text
from bidzoo.kit import known_keys
from bidzoo_training.players import bundled, upgraded_recipe
from bidzoo_training.recipes._recipe import ALL, Recipe

MAX_RECIPE_BYTES = 2**20


def load_recipe(source: PathLike | Recipe, **overrides: Any) -> Recipe:
    """Reads and checks a recipe.

    Args:
        source: A game, a shipped recipe's name, a TOML file or a `Recipe`.
        **overrides: New values for some keys. A game's own options, such as `rules="gryphon"`, are
            overrides too.

    Returns:
        The recipe.

    Raises:
        BidzooError: If there is no such recipe, or a key or its value is wrong. The message names
            the file and the key.
    """
    if isinstance(source, Recipe):
        return _overridden(source, overrides)
    path = recipe_file(source)
    if Path(source).joinpath("config.toml").is_file() and str(source) not in list_games():
        raise BidzooError(f"{source} is a run's folder. To go on with it, pass --resume.")
    if path is None:
        if "-" in str(source) and str(source).partition("-")[0] in list_games():
            known_keys("recipe", {str(source): None}, bundled.recipes())
        name = get_game(str(source)).name
        path = bundled.recipes().get(name)
        if path is None:
            return _overridden(_checked({"game": name}), overrides)
    # By itself first, so that only its own mistakes name it.
    return _overridden(_checked(_read_entries(path), f"{path}: "), overrides)


def recipe_file(source: PathLike) -> Path | None:
    """The file that `source` names, or `None` if it can only be the name of a game."""
    path = Path(source)
    if "-" in path.name and (shipped := bundled.recipes().get(str(source).lower())):
        return shipped
    return path if path.suffix or len(path.parts) > 1 or path.is_file() else None


def _read_entries(path: Path) -> dict[str, Any]:
    try:
        entries = tomllib.loads(read_text(path, limit=MAX_RECIPE_BYTES))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise BidzooError(f"{path} is not valid TOML: {error}.") from None
    lowered = {key.lower(): value for key, value in entries.items()}
    if len(lowered) < len(entries):
        raise BidzooError(f"{path} has a key twice, in different letter case.")
    return upgraded_recipe(lowered, path)


def _overridden(recipe: Recipe, overrides: Mapping[str, Any]) -> Recipe:
    given = {key: value for key, value in overrides.items() if value is not None}
    replaced = {"minutes", "steps"} if given.keys() & {"minutes", "steps"} else set()
    if "opponents" in given:
        replaced.add("opponent_weights")
    if str(given.get("optimiser", recipe.optimiser)).strip().lower() != recipe.optimiser:
        replaced |= {"learning_rate", "adam_rate"}  # Another optimiser starts from its usual rates.
    elif isinstance(rate := given.get("learning_rate"), Real):
        given.setdefault("adam_rate", min(float(rate), recipe.adam_rate))
    shares = [given.get(key, getattr(recipe, key)) for key in ("snapshot_share", "opponent_share")]
    if all(isinstance(each, Real) for each in shares) and sum(shares) + recipe.scripted_share > ALL:
        given.setdefault("scripted_share", max(1 - sum(shares), 0))
    entries = recipe.model_dump(exclude=replaced, exclude_unset=True, exclude_none=True)
    return _checked(entries | given)


def _checked(entries: Mapping[str, Any], place: str = "") -> Recipe:
    try:
        return Recipe.model_validate(entries)
    except ValidationError as error:
        first = error.errors()[0]
        if cause := first.get("ctx", {}).get("error"):
            raise BidzooError(f"{place}{cause}") from None
        key, problem = first["loc"][0], first["msg"].removeprefix("Input ")
        problem = problem.partition(" after validation")[0]
        raise BidzooError(
            f"{place}{key} {problem[0].lower()}{problem[1:]}, not {shown(first['input'])}."
        ) from None
