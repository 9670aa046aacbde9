"""The policies in a contest, each under a name of its own."""

import os
import threading
import warnings
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any

from bidzoo.kit import Game
from bidzoo.policies import Policy, ScriptedPolicy, load_policy, policy_name

Source = str | os.PathLike[str] | Policy


@dataclass(frozen=True, eq=False)
class Entrant:
    name: str
    policy: Policy
    source: str | None
    """What `load_policy` finds it by, unless it was given as an object."""
    turn: AbstractContextManager[Any]
    """Held while it acts."""

    @property
    def steps(self) -> int | None:
        """The decisions that it was trained on, if it says."""
        steps = getattr(self.policy, "steps", None)
        return steps if isinstance(steps, int) else None


def enter(
    game: Game, sources: Sequence[Source], names: Sequence[str | None] | None = None
) -> list[Entrant]:
    """Loads each policy. Unless `names` says otherwise, it is called what the user called it."""
    entrants: list[Entrant] = []
    # One lock for all, since users' policies may share a model or a module's globals.
    lock = threading.Lock()
    for source, given in zip(sources, names or [None] * len(sources), strict=True):
        policy = load_policy(source, game)
        text = os.fspath(source) if isinstance(source, str | os.PathLike) else None
        name = _unused(printable(given or text or policy_name(policy)), entrants)
        safe = isinstance(policy, ScriptedPolicy) or getattr(policy, "thread_safe", False)
        entrants.append(Entrant(name, policy, text, nullcontext() if safe else lock))
    return entrants


def warn_of_other_rules(
    entrants: Iterable[Entrant], all_options: Sequence[Any], stacklevel: int
) -> list[str]:
    """Warns of each policy that was trained for other rules than these, and returns the texts."""
    texts = [
        entrant.policy.rules_warning(options)
        for entrant in entrants
        for options in all_options
        if hasattr(entrant.policy, "rules_warning")
    ]
    distinct = [text for text in dict.fromkeys(texts) if text]
    for text in distinct:
        warnings.warn(text, stacklevel=stacklevel + 1)
    return distinct


def printable(name: str) -> str:
    """Spells out control characters, which a terminal would obey."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in name)


def _unused(name: str, entrants: Sequence[Entrant]) -> str:
    taken = {entrant.name for entrant in entrants}
    candidates = (name, *(f"{name} ({copy})" for copy in range(2, len(taken) + 2)))
    return next(candidate for candidate in candidates if candidate not in taken)
