"""Matrix products for a small network's blocks of rows, which stay in the cache.

A general library first copies its operands into a layout of its own. At these sizes that, and the
passes for the bias and the rectifier, take as long as the arithmetic.
"""

from itertools import product as pairs

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.cpu import CPUContext
from numba.core.typing.templates import Signature

from bidzoo.kit import intrinsic, kernel
from bidzoo.kit.arrays import Floats

GRAIN = 8

SET = 0
"""The result replaces `out`."""
RECTIFY = 1
"""The same, but zero where it is negative."""
GATE = 2
"""The same, but zero where `out` was zero."""
ADD = 3
"""It is added to `out`."""

_TILE_ROWS = 6
_FLOAT, _I32, _I64 = ir.FloatType(), ir.IntType(32), ir.IntType(64)


@kernel
def product(out: Floats, left: Floats, right: Floats, mode: int) -> None:
    """`left @ right` goes into `out`, whose width must be a multiple of `GRAIN`.

    All are float32. The entries of a row must lie side by side, except in `left`. `right` may
    have spare rows and columns. Nothing here checks any of that.
    """
    done = 0
    while done < out.shape[1]:
        done += _first_columns(out[:, done:], left, right[:, done:], mode)


def _plain(out: Floats, left: Floats, right: Floats, mode: int) -> int:
    new = left @ right[: left.shape[1], : out.shape[1]]
    out[:] = (new, np.maximum(new, 0), np.where(out == 0, 0, new), out + new)[mode]
    return int(out.shape[1])


@intrinsic(_plain)
def _first_columns(
    _typing: object, out: types.Array, left: types.Array, right: types.Array, mode: types.Integer
) -> tuple[Signature, object]:
    """Does as many columns as the processor's registers hold, and tells how many."""

    def build(
        context: CPUContext,
        builder: ir.IRBuilder,
        signature: Signature,
        args: tuple[ir.Value, ...],
    ) -> ir.Value:
        lanes, widest = (16, 48) if "+avx512f" in context.codegen().magic_tuple()[2] else (8, 16)
        arrays = zip(signature.args, args[:3], strict=False)
        matrices = [_Matrix(context, builder, *array) for array in arrays]
        height, width = matrices[0].shape
        width = _least(builder, width, _I64(widest))
        for size in range(GRAIN, widest + 1, GRAIN):
            vectors = [range(size)[first : first + lanes] for first in range(0, size, lanes)]
            with (
                builder.if_then(builder.icmp_signed("==", width, _I64(size))),
                cgutils.for_range_slice(builder, _I64(0), height, _I64(_TILE_ROWS)) as (top, _),
            ):
                _tile(builder, matrices, args[3], top, vectors)
        return width

    return types.int64(out, left, right, types.int64), build


def _tile(
    builder: ir.IRBuilder,
    matrices: list["_Matrix"],
    mode: ir.Value,
    top: ir.Value,
    vectors: list[range],
) -> None:
    """The rows from `top`, summed in registers. Past the last row it repeats that one."""
    out, left, right = matrices
    last = builder.sub(out.shape[0], _I64(1))
    rows = [_least(builder, builder.add(top, _I64(down)), last) for down in range(_TILE_ROWS)]
    sums = {
        (row, vector): cgutils.alloca_once_value(builder, _floats(vector)(0))
        for row, vector in pairs(rows, vectors)
    }
    with cgutils.for_range(builder, left.shape[1]) as inner:
        for (row, vector), total in sums.items():
            factors = left.repeated(row, inner.index, vector), right.load(inner.index, vector)
            name, kind = f"llvm.fmuladd.v{len(vector)}f32", _floats(vector)
            fused = builder.module.declare_intrinsic(name, fnty=ir.FunctionType(kind, [kind] * 3))
            builder.store(builder.call(fused, [*factors, builder.load(total)]), total)
    for each in (SET, RECTIFY, GATE, ADD):
        with builder.if_then(builder.icmp_signed("==", mode, _I64(each))):
            results = {
                at: _finished(builder, each, out.load(*at), builder.load(total))
                for at, total in sums.items()
            }
            for at, result in results.items():
                builder.store(result, out.address(*at), align=4)


def _finished(builder: ir.IRBuilder, mode: int, old: ir.Value, new: ir.Value) -> ir.Value:
    zero = new.type(0)
    if mode == RECTIFY:
        return builder.select(builder.fcmp_ordered("<", new, zero), zero, new)
    if mode == GATE:
        return builder.select(builder.fcmp_ordered("==", old, zero), zero, new)
    return builder.fadd(old, new) if mode == ADD else new


class _Matrix:
    """Builds the code that reaches an array's entries. A vector is a stretch of columns."""

    def __init__(
        self, context: CPUContext, builder: ir.IRBuilder, kind: types.Array, value: ir.Value
    ) -> None:
        array, self._builder = context.make_array(kind)(context, builder, value), builder
        self.shape = cgutils.unpack_tuple(builder, array.shape)
        self._down, self._across = cgutils.unpack_tuple(builder, array.strides)
        self._bytes = builder.bitcast(array.data, cgutils.voidptr_t)

    def address(self, row: ir.Value, vector: range) -> ir.Value:
        return self._pointer(row, _I64(4 * vector.start), _floats(vector))

    def load(self, row: ir.Value, vector: range) -> ir.Value:
        return self._builder.load(self.address(row, vector), align=4)

    def repeated(self, row: ir.Value, column: ir.Value, vector: range) -> ir.Value:
        """One entry, in each lane."""
        builder, kind = self._builder, _floats(vector)
        entry = builder.load(self._pointer(row, builder.mul(column, self._across), _FLOAT))
        first = builder.insert_element(kind(0), entry, _I32(0))
        return builder.shuffle_vector(first, first, ir.VectorType(_I32, len(vector))(0))

    def _pointer(self, row: ir.Value, offset: ir.Value, kind: ir.Type) -> ir.Value:
        builder = self._builder
        start = builder.gep(self._bytes, [builder.mul(row, self._down)])
        return builder.bitcast(builder.gep(start, [offset]), kind.as_pointer())


def _floats(vector: range) -> ir.VectorType:
    return ir.VectorType(_FLOAT, len(vector))


def _least(builder: ir.IRBuilder, one: ir.Value, other: ir.Value) -> ir.Value:
    return builder.select(builder.icmp_signed("<", one, other), one, other)
