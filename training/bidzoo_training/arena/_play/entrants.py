"""The policies in a contest, each under a name of its own."""

import os
import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import product

from bidzoo.files import file_hash
from bidzoo.kit import Game, whole_number
from bidzoo.kit.arrays import Options
from bidzoo.policies import (
    Mixture,
    Policy,
    PolicySource,
    is_thread_safe,
    load_policy,
    policy_name,
    rules_warning,
)
from bidzoo.text import ChatPolicy, TextPolicy
from bidzoo_training.threads import usable_cores

MAX_THREADS = 1024
_USEFUL_THREADS = 4
"""More of them only wait for Python's lock, and sixteen can be slower than one."""


@dataclass(frozen=True, eq=False)
class Entrant:
    """A loaded `policy`, under the `name` by which results know it."""

    name: str
    policy: Policy
    source: str | None
    """What `load_policy` finds it by, unless it was given as an object."""
    digest: str | None
    """The SHA-256 of its file when it was loaded, which a live run may since have replaced."""
    counted_before: Counter[str] = field(default_factory=Counter)
    """What a language model's `counts` were when it was loaded here."""

    @property
    def reply_counts(self) -> dict[str, int]:
        """The `counts` of any `TextPolicy` that it is or holds, since it was loaded here."""
        return {key: now - self.counted_before[key] for key, now in _counts(self.policy).items()}

    @property
    def steps(self) -> int | None:
        """The decisions that it was trained on, if it says."""
        steps = getattr(self.policy, "steps", None)
        return steps if isinstance(steps, int) else None


def enter(
    game: Game, sources: Sequence[PolicySource | Entrant], names: Sequence[str | None] | None = None
) -> list[Entrant]:
    """Loads each of `sources` for `game`. It is called as `names` says, or else as it was given."""
    entrants: list[Entrant] = []
    for source, given in zip(sources, names or [None] * len(sources), strict=True):
        entrant = source if isinstance(source, Entrant) else _loaded(game, source)
        name = _unused(printable(given or entrant.name), entrants)
        entrants.append(replace(entrant, name=name))
    return entrants


def threads_for(entrants: Iterable[Entrant], wanted: int | None) -> int:
    """By default the usable cores that are of use. Just one, unless all are `thread_safe`."""
    usual = min(usable_cores(), _USEFUL_THREADS)
    count = usual if wanted is None else whole_number("threads", wanted, 1, MAX_THREADS)
    return count if all(is_thread_safe(each.policy) for each in entrants) else 1


def warn(given: list[str], text: str) -> None:
    """Issues a warning and adds it to those `given` for a report, unless it is among them."""
    if (text := printable(text)) not in given:
        given.append(text)
        warnings.warn(text, stacklevel=2)


def warn_of_other_rules(
    given: list[str], entrants: Iterable[Entrant], all_options: Sequence[Options]
) -> None:
    for entrant, options in product(entrants, all_options):
        if text := rules_warning(entrant.policy, options):
            warn(given, text)


def text_of(source: object) -> str | None:
    """A name or a path as text, and `None` for an object."""
    return os.fspath(source) if isinstance(source, str | os.PathLike) else None


def printable(name: str) -> str:
    """Spells out control characters, which a terminal would obey."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in name)


def _loaded(game: Game, source: PolicySource) -> Entrant:
    policy = load_policy(source, game)
    text = text_of(source)
    path = text_of(getattr(policy, "path", None)) or text
    digest = file_hash(path) if path and os.path.isfile(path) else None
    name = text if text and not isinstance(policy, ChatPolicy) else policy_name(policy)
    return Entrant(name, policy, text, digest, _counts(policy))


def _counts(policy: Policy) -> Counter[str]:
    counts = policy.counts.copy() if isinstance(policy, TextPolicy) else Counter()
    members = policy.members if isinstance(policy, Mixture) else ()
    for member in {id(each): each for each in members}.values():
        counts.update(_counts(member))
    return counts


def _unused(name: str, entrants: Sequence[Entrant]) -> str:
    taken = {entrant.name for entrant in entrants}
    candidates = (name, *(f"{name} ({copy})" for copy in range(2, len(taken) + 2)))
    return next(candidate for candidate in candidates if candidate not in taken)
