"""The policy interface, and finding a policy by its name or path."""

import importlib
import os
import re
import sys
from collections.abc import Iterable
from functools import cache
from importlib.metadata import entry_points
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from bidzoo.engine import (
    OBSERVATIONS,
    Tables,
    first_illegal,
    get_game,
    illegal_message,
    many_actions,
)
from bidzoo.errors import BidzooError, IllegalActionError
from bidzoo.kit import Game, shown, suggestion
from bidzoo.policies._scripted import RANDOM, ScriptedPolicy

_IMPORT_PATH = re.compile(r"([^\W\d][\w.]*):([^\W\d][\w.]*)")


@runtime_checkable
class Policy(Protocol):
    """A player. It gets only observations and masks, so it cannot cheat."""

    observation: str
    """The observation that it needs: `"table"` or `"recall"`."""

    def act(self, observations: Any, action_masks: Any, rng: np.random.Generator, /) -> Any:
        """One legal action for each row: `(N, F)` and `(N, A)` give `(N,)`."""


class PolicyLoader(Protocol):
    """What a package puts under the entry point `bidzoo.policies` to add players of its own."""

    def names(self, game: Game) -> Iterable[str]:
        """The policies that it has for this game."""

    def load(self, source: str, game: Game) -> Policy | None:
        """The policy of this name or path, or `None` if that is not one of its own."""


@cache
def _loaders() -> list[PolicyLoader]:
    return [entry.load() for entry in entry_points(group="bidzoo.policies")]


def list_policies(game: str | Game) -> list[str]:
    """The names that `load_policy` knows for this game."""
    game = get_game(game)
    added = [name for loader in _loaders() for name in loader.names(game)]
    return [style.name for style in (RANDOM, *game.styles)] + added


def load_policy(
    source: str | os.PathLike[str] | Policy, game: str | Game, **habits: float
) -> Policy:
    """A policy from its name, a checkpoint's path, an SB3 `.zip` or `"package.module:attribute"`.

    Keyword arguments change the habits of a scripted player. A policy is returned as it is.
    """
    game = get_game(game)
    if isinstance(source, str):
        for style in (RANDOM, *game.styles):
            if style.name == source.strip().lower():
                return ScriptedPolicy(game, style, habits)
    if habits:
        raise BidzooError(f"Only scripted players have habits, and {shown(source)} is not one.")
    if not isinstance(source, str | os.PathLike):
        return _checked_policy(source() if isinstance(source, type) else source, shown(source))
    text = os.fspath(source)
    for loader in _loaders():
        if (policy := loader.load(text, game)) is not None:
            return policy
    if match := _IMPORT_PATH.fullmatch(text):
        return _checked_policy(_imported(*match.groups()), shown(text))
    if os.path.exists(text):
        raise BidzooError(f"{text} is not a policy: give a .safetensors file or an SB3 .zip.")
    if os.path.exists(f"{text}.zip"):
        raise BidzooError(f'There is no policy {shown(text)}. Did you mean "{text}.zip"?')
    if ".py:" in text:
        raise BidzooError(f'Name a module, not its file, as in "my_bot:Bot", not {shown(text)}.')
    if os.sep in text or "." in text:
        raise BidzooError(f"There is no policy file {shown(text)}.")
    known = suggestion(text, list_policies(game))
    raise BidzooError(f"Unknown {game.title} policy {shown(text)}. {known}")


def _imported(module: str, attribute: str) -> Any:
    """The named policy. A class, or a function that makes a policy, is called."""
    # A console script does not look in the current folder, which is where users keep their bots.
    folder = os.getcwd()
    sys.path.append(folder)
    try:
        found: Any = importlib.import_module(module)
        for name in attribute.split("."):
            found = getattr(found, name)
        is_maker = isinstance(found, type) or (callable(found) and not hasattr(found, "act"))
        return found() if is_maker else found
    except (ImportError, AttributeError, SyntaxError, TypeError) as error:
        raise BidzooError(f'Cannot load the policy "{module}:{attribute}": {error}.') from error
    finally:
        del sys.path[len(sys.path) - 1 - sys.path[::-1].index(folder)]


def _checked_policy(policy: Any, name: str) -> Policy:
    if hasattr(policy, "predict") and not hasattr(policy, "act"):
        raise BidzooError(f"{name} is not a policy. For an SB3 model, use bidzoo.sb3.as_policy.")
    if not callable(getattr(policy, "act", None)):
        raise BidzooError(f"{name} is not a policy: it needs act(observations, action_masks, rng).")
    if getattr(policy, "observation", None) not in OBSERVATIONS:
        raise BidzooError(f'The policy {name} needs an attribute observation: "table" or "recall".')
    return policy


def policy_name(policy: Policy) -> str:
    return str(getattr(policy, "name", type(policy).__name__))


def ask(policy: Policy, tables: Tables, rows: Any, rng: np.random.Generator) -> NDArray[np.int64]:
    """The policy's actions for the movers of these games, checked so that they can be played."""
    given = policy.act(*tables.observe(rows, policy.observation), rng)
    return checked_answer(tables.game, policy, given, tables.legal[rows])


def checked_answer(game: Game, policy: Policy, given: Any, legal: Any) -> NDArray[np.int64]:
    """What a policy returned, if it is one action from each of the bit sets `legal`."""
    who = f"the policy {shown(policy_name(policy))}"
    actions = many_actions(game, given, len(legal), f"The actions of {who}")
    if (row := first_illegal(legal, actions)) >= 0:
        place = f"{who}, in row {row} of its batch"
        raise IllegalActionError(illegal_message(game, int(actions[row]), int(legal[row]), place))
    return actions
