"""Rounds the tiniest numbers to 0, since x86 processors can be very slow with them.

The momentum of a unit that no longer fires decays to such a number, and stays there.
"""

import platform
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from llvmlite import ir
from numba import types
from numba.core import cgutils

from bidzoo.kit import intrinsic, kernel

_IS_X86 = platform.machine().lower() in ("x86_64", "amd64")
_FLUSH = 0x8040
"""The bits of the control register MXCSR that take such results, and such inputs, for 0."""


@intrinsic(lambda _bits: 0)
def _swap_flags(_typing: object, _bits: types.Integer) -> object:
    def build(
        _context: object, builder: ir.IRBuilder, _signature: object, args: Sequence[ir.Value]
    ) -> ir.Value:
        cell = cgutils.alloca_once(builder, ir.IntType(32))
        address = builder.bitcast(cell, cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [address.type])
        read, write = (
            cgutils.get_or_insert_function(builder.module, kind, f"llvm.x86.sse.{name}mxcsr")
            for name in ("st", "ld")
        )
        builder.call(read, [address])
        before = builder.load(cell)
        builder.store(builder.or_(builder.and_(before, before.type(~_FLUSH)), args[0]), cell)
        builder.call(write, [address])
        return builder.and_(before, before.type(_FLUSH))

    return types.int32(types.int32), build


@kernel
def _set_flags(bits: int) -> int:
    """Sets this thread's bits of `_FLUSH`, and gives what they were."""
    return int(_swap_flags(bits))


@contextmanager
def without_subnormals() -> Iterator[None]:
    """Holds for the calling thread, and needs no PyTorch."""
    if not _IS_X86:
        yield
        return
    before = _set_flags(_FLUSH)
    try:
        yield
    finally:
        _set_flags(before)
