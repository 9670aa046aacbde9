"""How rules become machine code."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba
from numba import extending

from bidzoo.kit._cache import KernelCache
from bidzoo.kit._compilers import KernelCompiler, RuleCompiler
from bidzoo.kit._uncompiled import uncompiled_kernel, uncompiled_rule
from bidzoo.kit.arrays import Kernel

Function = TypeVar("Function", bound=Callable[..., Any])

Record = Any
"""One element of a structured array. Compiled code reads its fields as attributes."""

# Rules never allocate, so they need no reference counts, which would cost more than they do.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_CONFIG: Any = numba.config


def rule(function: Function) -> Function:
    """Marks a `function` that compiled code may call. It is inlined there, and cannot allocate."""
    if _CONFIG.DISABLE_JIT:
        return uncompiled_rule(function)
    extending.register_jitable(forceinline=True, pipeline_class=RuleCompiler, **_OPTIONS)(function)
    return function


def intrinsic(plain: Callable[..., Any], *, prefer_literal: bool = False) -> Callable[[Any], Any]:
    """Marks a function that builds machine code. `plain` does the same when Numba is off."""
    if _CONFIG.DISABLE_JIT:
        return lambda _definition: uncompiled_rule(plain)
    return extending.intrinsic(prefer_literal=prefer_literal)


def kernel(loop: Callable[..., Any]) -> Any:
    """The `loop` that calls rules, compiled at its first call. It releases the GIL."""
    if _CONFIG.DISABLE_JIT:
        return uncompiled_kernel(loop)
    compiled: Any = numba.njit(loop, nogil=True, pipeline_class=KernelCompiler, **_OPTIONS)
    compiled._cache = KernelCache(loop, _OPTIONS, _CONFIG.BOUNDSCHECK)
    return compiled


def compiled_for(loop: Any, *arguments: object) -> Kernel:
    """The kernel `loop` compiled for `arguments` like these, without a look-up at every call."""
    return loop if _CONFIG.DISABLE_JIT else loop.compile(tuple(map(numba.typeof, arguments)))
