"""A training recipe: the one description that is config file, command line and documentation."""

import dataclasses
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import tomli_w
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from bidzoo.engine import get_game, list_games
from bidzoo.errors import BidzooError
from bidzoo.files import PathLike, read_text
from bidzoo.kit import Game, known_keys, shown
from bidzoo_training import _shipped

FORMAT_VERSION = 1
MAX_RECIPE_BYTES = 2**20

Share = Annotated[float, Field(ge=0, le=1)]
Weight = Annotated[float, Field(ge=0, le=100)]


class Recipe(BaseModel):
    """Everything that decides a training run. Get one from `load_recipe`."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, strict=True, allow_inf_nan=False, use_attribute_docstrings=True
    )

    format_version: int = FORMAT_VERSION
    """The version of this format."""
    game: str
    """The game's name."""
    players: list[int] = Field([], max_length=100)
    """Player counts, of which each game draws one. Name one twice to weight it. Empty means all."""
    options: list[dict[str, Any]] = Field([{}], min_length=1, max_length=100)
    """The game's own options: one table, or a list of tables of which each game draws one."""
    observation: Literal["table", "recall", "both"] = "table"
    """What the network plays from. With `"both"`, each seat has recall in half its games."""
    lone_recall: bool = False
    """With `"both"`: just one seat of a game has recall, and so learns to exploit the others."""
    minutes: float | None = Field(None, gt=0, le=1e6)
    """How long to train. The schedules follow the clock, so two such runs differ."""
    steps: int | None = Field(None, ge=1, le=10**15)
    """How many decisions to train on, instead of `minutes`. Such a run can be repeated exactly."""
    seed: int = Field(0, ge=0, le=2**63 - 1)
    """Decides the first weights, the deals and every other draw."""
    init: str | None = None
    """A checkpoint, or a shipped player's name, to start from. The network takes its shape."""
    threads: int = Field(1, ge=1, le=1024)
    """PyTorch's threads in each process."""
    device: str = "cpu"
    """Where the network learns: `"cpu"`, `"cuda"`, `"cuda:1"`, `"mps"`."""
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    """Of the matrix products. `"auto"` is bfloat16 for a wide network on a CPU that has it."""

    width: int = Field(128, ge=1, le=4096)
    """Units in each layer of the trunk."""
    depth: int = Field(2, ge=1, le=16)
    """Layers in the trunk."""
    critic_width: int = Field(64, ge=1, le=4096)
    """Units in the critic's own layer, which also sees what the player cannot."""
    critic_sees_all: bool = True
    """Whether the critic gets recall and the rivals' secrets. The policy never does."""
    encoded: bool = True
    """Whether to use the game's relative features and moves, or its raw observation and actions."""

    games: int = Field(512, ge=1, le=65_536)
    """Games that each process plays to the end between updates."""
    minibatch: int = Field(2048, ge=2, le=2**20)
    """Decisions in each gradient step, in each process. Every decision is used once."""
    learning_rate: float = Field(0.003, ge=0, le=1e30)
    """Adam's first step size, for biases and heads."""
    muon_rate: float = Field(0.02, ge=0, le=1e30)
    """Muon's first step size, for the hidden layers. With 0, Adam trains those too."""
    final_rate: Share = 0.02
    """The fraction of both step sizes that is left at the end. They fall in a straight line."""
    entropy_coef: Weight = 0.15
    """The first weight of the entropy bonus, beside advantages of unit variance."""
    final_entropy: Weight = 0.1
    """The fraction of that weight that is left at the end. It falls geometrically."""
    secret_entropy: Weight = 1.0
    """A factor on that weight for secret choices made without recall, which must be disguised."""
    clip: float = Field(0.2, gt=0, le=100)
    """How far PPO lets a move's probability ratio go from 1."""
    gae_lambda: Share = 0.7
    """The λ of advantage estimation, over a player's own decisions. Nothing is discounted."""
    value_coef: Weight = 2.0
    """The weight of the critic's squared error."""
    margin_bonus: Weight = 0.3
    """The reward for one standard deviation of score margin. It is gone by half way."""
    average: float = Field(0.9, ge=0, lt=1)
    """How much of the saved player's weights each round keeps: they are a moving average."""

    scripted_share: Share = 0.2
    """The share of games against scripted players, with habits drawn at random."""
    snapshot_share: Share = 0.1
    """The share of games against an earlier self."""
    opponents: list[str] = Field([], max_length=1000)
    """Fixed policies to train against, by name or path."""
    opponent_share: Share = 0.0
    """The share of games against those. All games left over are self-play."""
    alone_share: Share = 0.6
    """How often the learner has just one seat in a game that is not self-play."""

    evaluations: int = Field(20, ge=1, le=10_000)
    """How many times to play the baseline and log metrics, evenly over the run."""
    evaluation_games: int = Field(2000, ge=1, le=10**7)
    """Games in each such evaluation."""
    snapshots: int = Field(10, ge=0, le=10_000)
    """How many checkpoints to leave in `snapshots/`, evenly over the run."""

    def _tables(self) -> list[Any]:
        """The game's checked options for each pairing of a player count and a table of options."""
        game = get_game(self.game)
        return [
            game.make_options(**options | {"num_players": count})
            for count in self.players
            for options in self.options
        ]

    def _rules(self) -> list[dict[str, Any]]:
        return [dataclasses.asdict(options) for options in dict.fromkeys(self._tables())]

    def to_toml(self) -> str:
        """The recipe with every default spelled out."""
        return tomli_w.dumps(self.model_dump(exclude_none=True))


def load_recipe(source: PathLike | Recipe, **overrides: Any) -> Recipe:
    """The recipe of a game, a shipped recipe's name or a TOML file, with some keys overridden.

    A game's own options, such as `rules="gryphon"`, are overrides too.
    """
    if isinstance(source, Recipe):
        return _checked(_merged(source.model_dump(exclude_none=True), overrides), "")
    path = recipe_file(source)
    if Path(source).joinpath("config.toml").is_file() and str(source) not in list_games():
        raise BidzooError(f"{source} is a run's folder. To go on with it, pass --resume.")
    if path is None:
        if "-" in str(source) and str(source).partition("-")[0] in list_games():
            known_keys("recipe", {str(source): None}, _shipped.recipes())
        name = get_game(str(source)).name
        path = _shipped.recipes().get(name)
        if path is None:
            return _checked(_merged({"game": name}, overrides), "")
    entries = read_entries(path)
    _checked(entries, f"{path}: ")  # By itself first, so that only its own mistakes name it.
    return _checked(_merged(entries, overrides), "")


def recipe_file(source: PathLike) -> Path | None:
    """The file that `source` names, or `None` if it can only be the name of a game."""
    path = Path(source)
    if "-" in path.name and (shipped := _shipped.recipes().get(str(source).lower())):
        return shipped
    return path if path.suffix or len(path.parts) > 1 or path.is_file() else None


def read_entries(path: Path) -> dict[str, Any]:
    try:
        entries = tomllib.loads(read_text(path, limit=MAX_RECIPE_BYTES))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise BidzooError(f"{path} is not valid TOML: {error}.") from None
    lowered = {key.lower(): value for key, value in entries.items()}
    if len(lowered) < len(entries):
        raise BidzooError(f"{path} has a key twice, in different letter case.")
    return lowered


def _merged(entries: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    given = {key: value for key, value in overrides.items() if value is not None}
    merged = _tidied(entries)
    if given.keys() & {"minutes", "steps"}:
        merged.pop("minutes", None)
        merged.pop("steps", None)
    return _tidied(merged | given)


def _tidied(entries: Mapping[str, Any]) -> dict[str, Any]:
    """Brings the shorter ways to write a key into its one stored form."""
    tidy: dict[str, Any] = {
        key: list(value) if isinstance(value, tuple) else value for key, value in entries.items()
    }
    if not isinstance(tidy.get("game"), str):
        raise BidzooError('a recipe must name its game, as in game = "for_sale".')
    game = get_game(tidy["game"])
    tidy["game"] = game.name
    if "num_players" in tidy:
        tidy["players"] = tidy.pop("num_players")
    for key, single in (("players", int), ("options", dict), ("opponents", str)):
        if isinstance(tidy.get(key), single):
            tidy[key] = [tidy[key]]
    for key in ("observation", "precision", "device"):
        if isinstance(tidy.get(key), str):
            tidy[key] = tidy[key].strip().lower()
    if isinstance(tidy.get("init"), Path):
        tidy["init"] = str(tidy["init"])
    # A game's option that shares its name with a key can only be set under `options`.
    loose = [key for key in game.option_names if key in tidy and key not in Recipe.model_fields]
    own = {key: tidy.pop(key) for key in loose}
    tables = tidy.get("options", [{}])
    if isinstance(tables, list) and all(isinstance(table, dict) for table in tables):
        tidy["options"] = [_lowered(game, table) | _lowered(game, own) for table in tables]
    if tidy.get("players", []) == []:
        tidy["players"] = list(game.players)
    if "steps" not in tidy:
        tidy.setdefault("minutes", 2.0)
    return tidy


def _lowered(game: Game, options: Mapping[str, Any]) -> dict[str, Any]:
    """The game's options with their names in lower case, and the values that are choices too."""
    choices = {
        c for field in dataclasses.fields(game.options) for c in field.metadata.get("choices", ())
    }
    return {
        name.lower(): value.lower()
        if isinstance(value, str) and value.lower() in choices
        else value
        for name, value in options.items()
    }


def _checked(entries: Mapping[str, Any], place: str) -> Recipe:
    try:
        version = entries.get("format_version", FORMAT_VERSION)
        if version != FORMAT_VERSION:
            raise BidzooError(
                f"format_version is {shown(version)}, and this bidzoo reads {FORMAT_VERSION}. "
                "Upgrade bidzoo."
            )
        tidy = _tidied(entries)
        known_keys("key", tidy, [*Recipe.model_fields, *get_game(tidy["game"]).option_names])
        recipe = Recipe.model_validate(tidy)
        _check_together(recipe)
    except ValidationError as error:
        first = error.errors()[0]
        key, problem = first["loc"][0], first["msg"].removeprefix("Input ")
        problem = problem.partition(" after validation")[0]
        raise BidzooError(
            f"{place}{key} {problem[0].lower()}{problem[1:]}, not {shown(first['input'])}."
        ) from None
    except BidzooError as error:
        raise BidzooError(f"{place}{error}") from None
    return recipe


def _check_together(recipe: Recipe) -> None:
    if recipe.minutes is not None and recipe.steps is not None:
        raise BidzooError("Give minutes or steps, not both.")
    if recipe.scripted_share + recipe.snapshot_share + recipe.opponent_share > 1 + 1e-9:
        raise BidzooError("scripted_share, snapshot_share and opponent_share add up to over 1.")
    if bool(recipe.opponents) != bool(recipe.opponent_share):
        raise BidzooError("Give both opponents and an opponent_share above 0, or neither.")
    if any("num_players" in table for table in recipe.options):
        raise BidzooError(
            "Give the player counts as players, not as num_players among the options."
        )
    recipe._tables()
