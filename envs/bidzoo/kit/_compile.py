"""How rules become machine code, and how that code is cached on disk."""

import hashlib
import inspect
import uuid
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
import numpy as np
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

Record = Any
"""One element of a structured array. Compiled code reads its fields as attributes."""

# Rules never allocate, so they need no reference counts, which would cost more than they do.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy"}


def rule(function: Function) -> Function:
    """Marks a function that compiled code may call. It is inlined there, and cannot allocate."""
    register_jitable(forceinline=True, **_OPTIONS)(function)
    return function


def kernel(loop: Callable[..., Any]) -> Any:
    """Compiles, at its first call, a loop that calls rules. It releases the GIL.

    Numba renews a cached function only when its own file changes, and not when a rule that it
    inlines does. So the cache entry is named after all the code that goes into it.
    """
    parts: set[str] = set()
    _trace(loop, parts, seen=set())
    digest = hashlib.sha256(" ".join(sorted(parts)).encode()).hexdigest()[:16]
    loop.__qualname__ = f"{loop.__name__}_{digest}"
    try:
        return numba.njit(loop, cache=True, nogil=True, **_OPTIONS)
    except RuntimeError:  # Nowhere to write a cache: compile in every process instead.
        return numba.njit(loop, nogil=True, **_OPTIONS)


def _trace(function: Any, parts: set[str], seen: set[Any]) -> None:
    """Adds to `parts` a fingerprint of each function and constant that `function` reaches."""
    seen.add(function)
    parts.add(f"{function.__qualname__}:{_file_digest(function.__code__.co_filename)}")
    outer = inspect.getclosurevars(function)
    for name, value in _reached({**outer.globals, **outer.nonlocals}, function.__code__.co_names):
        value = inspect.unwrap(value) if callable(value) else value
        if inspect.isfunction(value):
            if value not in seen:
                _trace(value, parts, seen)
        elif isinstance(value, np.ndarray):
            parts.add(f"{name}={value.tobytes().hex()}")
        elif isinstance(value, int | float | tuple | np.generic):
            parts.add(f"{name}={value!r}")


def _reached(
    values: Mapping[str, Any], names: tuple[str, ...], path: tuple[str, ...] = ()
) -> Iterator[tuple[str, Any]]:
    """These values, with each module replaced by those of its attributes that `names` mentions."""
    for name, value in values.items():
        if not inspect.ismodule(value):
            yield ".".join((*path, name)), value
        elif name not in path and value.__name__ not in ("numpy", "math"):
            used = {key: vars(value)[key] for key in names if key in vars(value)}
            yield from _reached(used, names, (*path, name))


@cache
def _file_digest(filename: str) -> str:
    path = Path(filename)
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else uuid.uuid4().hex
