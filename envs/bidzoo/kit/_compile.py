"""How rules become machine code, and how that code is cached on disk."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any, TypeVar

import numba
from numba import extending
from numba.core.caching import FunctionCache, NullCache

from bidzoo.kit._fingerprint import fingerprint
from bidzoo.kit._uncompiled import uncompiled_kernel, uncompiled_rule

Function = TypeVar("Function", bound=Callable[..., Any])

Record = Any
"""One element of a structured array. Compiled code reads its fields as attributes."""

# Rules never allocate, so they need no reference counts, which would cost more than they do.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy"}
_CONFIG: Any = numba.config


def rule(function: Function) -> Function:
    """Marks a `function` that compiled code may call. It is inlined there, and cannot allocate."""
    if _CONFIG.DISABLE_JIT:
        return uncompiled_rule(function)
    extending.register_jitable(forceinline=True, **_OPTIONS)(function)
    return function


def intrinsic(plain: Callable[..., Any], *, prefer_literal: bool = False) -> Callable[[Any], Any]:
    """Marks a function that builds machine code for rules.

    Args:
        plain: Does the same in Python, for when Numba is switched off.
        prefer_literal: As for Numba's `intrinsic`.

    Returns:
        The decorator.
    """
    if _CONFIG.DISABLE_JIT:
        return lambda _definition: uncompiled_rule(plain)
    return extending.intrinsic(prefer_literal=prefer_literal)


def kernel(loop: Callable[..., Any]) -> Any:
    """The `loop` that calls rules, compiled at its first call. It releases the GIL."""
    if _CONFIG.DISABLE_JIT:
        return uncompiled_kernel(loop)
    compiled: Any = numba.njit(loop, nogil=True, **_OPTIONS)
    compiled._cache = _KernelCache(loop)
    return compiled


def direct(loop: Any, *arguments: Any) -> Any:
    """The kernel `loop` compiled for `arguments` like these, without a look-up at every call."""
    return loop if _CONFIG.DISABLE_JIT else loop.compile(tuple(map(numba.typeof, arguments)))


class _NamedCache(FunctionCache):
    """For an entry whose name already stands for its closure.

    Numba's key adds a pickle of the closure, and that of an inner rule differs in every process.
    """

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        return sig, codegen.magic_tuple()


class _KernelCache(NullCache):
    """Numba's cache on disk, but never stale, and a fault in it only costs a compilation.

    Numba renews a cached function only when its own file changes, and not when a rule that it
    inlines does. And it numbers a function's variants in an index without a lock, so that two
    processes can leave one's code under the other's key. So each variant has files of its own,
    named after all that goes into it: the code as it stands at the first call, the arguments'
    types, the processor and the compiler.
    """

    def __init__(self, loop: Callable[..., Any]) -> None:
        self._loop = loop

    @cached_property
    def _code(self) -> str:
        return fingerprint(self._loop, _OPTIONS, _CONFIG.BOUNDSCHECK, numba.__version__)

    def _disk(self, sig: Any, codegen: Any) -> Any:
        loop, variant = self._loop, fingerprint(self._code, str(sig), codegen.magic_tuple())
        loop.__qualname__ = f"{loop.__name__}_{variant}"
        try:
            return _NamedCache(loop)
        except RuntimeError:  # Nowhere to write a cache: compile in every process instead.
            return NullCache()

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        with _emptied_on_error(self._disk(sig, target_context.codegen())) as disk:
            return disk.load_overload(sig, target_context)
        return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with _emptied_on_error(self._disk(sig, data.codegen)) as disk:
            disk.save_overload(sig, data)


@contextmanager
def _emptied_on_error(disk: Any) -> Iterator[Any]:
    try:
        yield disk
    except Exception:  # A full disk, or a damaged pickle, which can raise anything.
        with suppress(OSError):
            disk.flush()
