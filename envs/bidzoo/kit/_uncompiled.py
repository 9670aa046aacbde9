"""Runs rules as plain Python under `NUMBA_DISABLE_JIT=1`, so that a debugger can step through them.

Compiled code widens each number that it reads, and wraps each that it stores. NumPy would do its
sums in the field's own narrow type, so kernels get arrays and records that behave the first way.
"""

from collections.abc import Callable, Iterator
from functools import wraps
from typing import Any

import numpy as np


def uncompiled_kernel(loop: Callable[..., Any]) -> Any:
    @wraps(loop)
    def run(*arguments: Any) -> Any:
        with np.errstate(all="ignore"):
            return loop(*map(widened, arguments))

    return run


def uncompiled_rule(function: Callable[..., Any]) -> Any:
    """Widens the narrow numbers that a rule is given, such as the entries of a constant array."""

    @wraps(function)
    def run(*arguments: Any, **named: Any) -> Any:
        return function(*(widened(a) if _is_narrow(a) else a for a in arguments), **named)

    return run


def _is_narrow(value: Any) -> bool:
    return isinstance(value, np.generic) and value.itemsize < 8


def widened(value: Any) -> Any:
    """A value as compiled code reads it. Keys stay unsigned, for the sake of their arithmetic."""
    if isinstance(value, np.ndarray):
        return value.view(_Array)
    if isinstance(value, np.void):
        return _Record(value)
    if isinstance(value, np.generic) and value.dtype != np.uint64:
        return value.item()
    return tuple(map(widened, value)) if type(value) is tuple else value


def _stored(value: Any, dtype: np.dtype[Any]) -> Any:
    if isinstance(value, _Record):
        return value._fields
    if isinstance(value, int) and dtype.kind in "iu":
        return np.uint64(value % 2**64).astype(dtype)
    return value


class _Array(np.ndarray[Any, Any]):
    def __getitem__(self, index: Any) -> Any:
        return widened(self.view(np.ndarray)[index])

    def __setitem__(self, index: Any, value: Any) -> None:
        self.view(np.ndarray)[index] = _stored(value, self.dtype)

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(len(self)))


class _Record:
    """One element of a structured array, with its fields as attributes."""

    _fields: Any

    def __init__(self, fields: np.void) -> None:
        vars(self)["_fields"] = fields

    def __getitem__(self, name: str) -> Any:
        return widened(self._fields[name])

    def __setitem__(self, name: str, value: Any) -> None:
        self._fields[name] = _stored(value, self._fields.dtype[name])

    def __getattr__(self, name: str) -> Any:
        if name not in self._fields.dtype.names:
            raise AttributeError(f"The record has no field {name!r}.")
        return self[name]

    __setattr__ = __setitem__

    def __dir__(self) -> list[str]:
        return list(self._fields.dtype.names)

    def __repr__(self) -> str:
        return f"Record({', '.join(f'{name}={self._fields[name]}' for name in dir(self))})"
