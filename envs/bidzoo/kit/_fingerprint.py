"""A digest of all the code and constants that go into a kernel."""

import enum
import hashlib
import inspect
import re
import uuid
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from types import CodeType
from typing import Any

import numpy as np

# Their insides change only with their versions, which are Numba's concern.
_LIBRARIES = frozenset({"builtins", "llvmlite", "math", "numba", "numpy"})


def fingerprint(*values: Any) -> str:
    """Changes whenever one of these does, or a function or constant that one of them reaches."""
    return hashlib.sha256("\n".join(_parts(values, (), {})).encode()).hexdigest()[:16]


def _parts(value: Any, names: tuple[str, ...], seen: dict[Any, int]) -> Iterator[str]:
    """Spells out a value. Of a module, only the attributes among `names` count."""
    value = inspect.unwrap(value) if callable(value) else value
    if inspect.isfunction(value) or inspect.ismodule(value):
        yield from _reached_once(value, names, seen)
    elif isinstance(value, CodeType):
        yield f"{value.co_code.hex()} {value.co_names} {value.co_varnames}"
        yield from _parts(value.co_consts, names, seen)
    elif isinstance(value, tuple | list):
        yield f"{type(value).__name__} {len(value)} {getattr(value, '_fields', '')}"
        for item in value:
            yield from _parts(item, names, seen)
    elif isinstance(value, np.ndarray):
        yield f"{value.dtype!r} {value.shape} {hashlib.sha256(value.tobytes()).hexdigest()}"
    elif isinstance(value, enum.EnumType):
        yield repr(value.__members__)
    elif isinstance(value, enum.Enum):
        yield f"{value!r} of {type(value).__members__!r}"
    elif isinstance(value, type):
        yield f"{value!r} {getattr(value, '_fields', '')} {getattr(value, '_field_defaults', '')}"
    elif isinstance(value, set | frozenset):
        yield repr(sorted(map(repr, value)))
    else:
        yield re.sub(" at 0x[0-9a-fA-F]+", "", repr(value))


def _reached_once(value: Any, names: tuple[str, ...], seen: dict[Any, int]) -> Iterator[str]:
    is_module = inspect.ismodule(value)
    home, key = (value.__name__, (value, names)) if is_module else (value.__module__, value)
    if str(home).partition(".")[0] in _LIBRARIES:
        yield f"{home} {value.__name__}"
    elif key in seen:
        yield f"again {seen[key]}"
    else:
        seen[key] = len(seen)
        if not is_module:
            # The file may have changed since its import, so the code that is loaded counts too.
            code, names = value.__code__, _names_in(value.__code__)
            yield _file_digest(code.co_filename)
            cells = [cell.cell_contents for cell in value.__closure__ or ()]
            yield from _parts((code, value.__defaults__, cells), names, seen)
        scope = vars(value) if is_module else value.__globals__
        yield from _parts([(name, scope[name]) for name in names if name in scope], names, seen)


def _names_in(code: CodeType) -> tuple[str, ...]:
    """The globals and attributes that this code mentions, in its inner functions too."""
    inner = (_names_in(each) for each in code.co_consts if isinstance(each, CodeType))
    return tuple(sorted(set(code.co_names).union(*inner)))


@cache
def _file_digest(filename: str) -> str:
    path = Path(filename)
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else uuid.uuid4().hex
