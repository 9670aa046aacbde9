"""What a reader needs to trust a result, and to repeat it."""

import dataclasses
import platform
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from importlib import metadata
from typing import Any

import bidzoo
from bidzoo.commands import command_line
from bidzoo.kit import Game
from bidzoo.kit.arrays import Options
from bidzoo.policies import PolicySource, ScriptedPolicy
from bidzoo.text import PROMPT_VERSION
from bidzoo_training.arena._play.entrants import Entrant, enter, printable

_LIBRARIES = ("numpy", "numba", "scipy", "torch")
_REPLIES = (
    "{name}: {replies:,} replies, {invalid_replies:,} invalid, {fallbacks:,} fallback moves; "
    "{prompt_tokens:,} tokens in and {completion_tokens:,} out; prompt version {prompt_version}"
)


def provenance(
    game: str | Game,
    options: Options,
    policies: Iterable[PolicySource | Entrant],
    seed: int,
    command: Sequence[object] | None,
) -> dict[str, Any]:
    """Notes what lies behind a result.

    A language model's replies are counted from `enter` up to this call, so make it after the games.

    Args:
        game: A game, or its name.
        options: The game's options object, or a dict.
        policies: Those that played.
        seed: That of the deals.
        command: The words of the command line, from `bidzoo` on, or `None` if no command line can
            repeat the result.

    Returns:
        All that with the versions, ready for JSON.
    """
    game = bidzoo.get_game(game)
    entrants = enter(game, list(policies))
    return {
        "game": game.name,
        "game_version": game.version,
        "options": dict(options) if isinstance(options, Mapping) else dataclasses.asdict(options),
        "seed": seed,
        "policies": [_describe(entrant) for entrant in entrants],
        "versions": dict(_versions()),
        "command": None if command is None else command_line(command),
    }


def origin_lines(origin: Mapping[str, Any]) -> list[str]:
    """An `origin` that `provenance` returned, as lines for a terminal or the foot of a picture."""
    options, versions = (
        ", ".join(f"{name} {value}" for name, value in origin[key].items())
        for key in ("options", "versions")
    )
    files = [policy for policy in origin["policies"] if "sha256" in policy]
    lines = [
        f"{origin['game']}_v{origin['game_version']}, seed {origin['seed']}: {options}",
        *(f"{policy['name']}: SHA-256 {policy['sha256'][:16]}" for policy in files),
        *(_REPLIES.format_map(policy) for policy in origin["policies"] if "replies" in policy),
        f"Versions: {versions}",
    ]
    if origin["command"]:
        lines.append(f"To repeat: {origin['command']}")
    return [printable(line) for line in lines]


def flags(values: Mapping[str, Any]) -> list[str]:
    """`values` by keyword, as the words of a command line. `None` and `False` are left out."""
    words = []
    for name, value in values.items():
        if value is not None and value is not False:
            words.append(f"--{name.replace('_', '-')}")
            if value is not True:
                several = isinstance(value, Iterable) and not isinstance(value, str)
                words += map(str, value if several else [value])
    return words


def _describe(entrant: Entrant) -> dict[str, Any]:
    policy = entrant.policy
    about: dict[str, Any] = {
        "name": entrant.name,
        "source": entrant.source,
        "observation": policy.observation,
    }
    if isinstance(policy, ScriptedPolicy):
        return about | {"habits": {name: float(value) for name, value in policy.habits.items()}}
    if counts := entrant.reply_counts:
        return about | counts | {"prompt_version": PROMPT_VERSION}
    if entrant.digest:
        about["sha256"] = entrant.digest
    if entrant.steps is not None:
        about["steps"] = entrant.steps
    return about


@cache
def _versions() -> dict[str, str]:
    versions = {"bidzoo": bidzoo.__version__, "python": platform.python_version()}
    for library in _LIBRARIES:
        if found := next(iter(metadata.distributions(name=library)), None):
            versions[library] = found.version
    return versions
