"""Checks on what users pass in, with messages that name the cause and the way out."""

import difflib
import reprlib
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np

from bidzoo.errors import BidzooError


def listed(items: Iterable[object], last: str = "or") -> str:
    """`a, b or c`."""
    *others, final = [str(item) for item in items] or ["nothing"]
    return f"{', '.join(others)} {last} {final}" if others else final


def shown(value: object) -> str:
    """A user's value, short enough for a one-line message."""
    if isinstance(value, np.generic):
        value = value.item()
    return (
        f'"{value[:200]}"'
        if isinstance(value, str) and value.isprintable()
        else reprlib.repr(value)
    )


def suggestion(word: object, known: Iterable[str]) -> str:
    """The sentence that follows an unknown name: the nearest known one, or else all of them."""
    names = list(known)
    if near := difflib.get_close_matches(str(word)[:200].lower(), names, n=1, cutoff=0.7):
        return f'Did you mean "{near[0]}"?'
    return f"Choose from {listed(map(shown, names))}."


def is_whole(value: object) -> bool:
    """Whether `value` is a Python or NumPy integer, and not a truth value."""
    return isinstance(value, Integral) and not isinstance(value, bool)


def whole_number(name: str, value: Any, low: int, high: int) -> int:
    """`value` as an `int`, if it is a whole number from `low` to `high`."""
    if not is_whole(value) or not low <= value <= high:
        raise BidzooError(
            f"{name} must be a whole number from {low:,} to {high:,}, not {shown(value)}."
        )
    return int(value)


def one_of(name: str, value: object, choices: Iterable[str]) -> str:
    """The choice that `value` spells, in any letter case."""
    names = list(choices)
    if not isinstance(value, str) or value.strip().lower() not in names:
        raise BidzooError(f"{name} must be {listed(map(shown, names))}, not {shown(value)}.")
    return value.strip().lower()


def short_list(name: str, value: object, longest: int) -> Sequence[Any]:
    """`value` as a sequence of at most `longest` entries. `None` is the empty one."""
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if value is None:
        return ()
    if not isinstance(value, Sequence) or isinstance(value, str | bytes):
        raise BidzooError(f"{name} must be a list, not {shown(value)}.")
    if len(value) > longest:
        raise BidzooError(f"{name} takes at most {longest:,} entries, not {len(value):,}.")
    return value


def known_keys(what: str, given: Mapping[str, object], known: Iterable[str]) -> None:
    """Refuses any key of `given` that is not `known`. `what` names such a key."""
    names = list(known)
    for key in given:
        if key not in names:
            raise BidzooError(f"Unknown {what} {shown(key)}. {suggestion(key, names)}")
