"""Sets of small numbers (cards, seats, actions) as the bits of one integer, and other fast tricks.

Everything here is for compiled code. A set holds numbers from 0 to 62.
"""

from collections.abc import Iterable, Sequence
from typing import Any

from llvmlite import ir
from numba import types

from bidzoo.kit._compile import intrinsic, rule

SEATS = 8
"""The length of a record's field with an entry for each seat, if `clockwise_from` is to read it."""

_I8, _I32, _I64 = ir.IntType(8), ir.IntType(32), ir.IntType(64)


def set_of(members: Iterable[int]) -> int:
    """The set of these `members`. For constants and plain Python."""
    return sum(1 << member for member in set(members))


def members_of(bits: int) -> list[int]:
    """The numbers in the set `bits`, lowest first. For plain Python."""
    return [member for member in range(bits.bit_length()) if bits >> member & 1]


@rule
def only(member: int) -> int:
    """The set that holds just `member`."""
    return 1 << member


@rule
def span(low: int, high: int) -> int:
    """The set of `low` to `high`, both included. It is empty if `high` is the smaller."""
    return ((2 << high) - 1) & -(1 << low)


@rule
def has(bits: int, member: int) -> int:
    """1 if `member` is in the set `bits`, and else 0."""
    return (bits >> member) & 1


@rule
def without(bits: int, member: int) -> int:
    """The set `bits` with `member` taken out."""
    return bits & ~(1 << member)


@rule
def without_lowest(bits: int) -> int:
    """The set `bits` with its lowest member taken out."""
    return bits & (bits - 1)


@intrinsic(lambda bits: int(bits).bit_count())
def size(_typing: Any, bits: Any) -> Any:
    """How many members the set `bits` has."""

    def build(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.ctpop(args[0])

    return types.int64(types.int64), build


@intrinsic(lambda bits: min(members_of(int(bits)), default=0))
def lowest(_typing: Any, bits: Any) -> Any:
    """The lowest member of the set `bits`, or 0 if it is empty."""

    def build(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.and_(builder.cttz(args[0], ir.IntType(1)(0)), _I64(63))

    return types.int64(types.int64), build


@intrinsic(lambda bits: max(members_of(int(bits)), default=0))
def highest(_typing: Any, bits: Any) -> Any:
    """The highest member of the set `bits`, or 0 if it is empty."""

    def build(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        never_empty = builder.or_(args[0], _I64(1))
        return builder.sub(_I64(63), builder.ctlz(never_empty, ir.IntType(1)(0)))

    return types.int64(types.int64), build


@rule
def _nth_by_halving(bits: int, n: int) -> int:
    member = 0
    for width in (32, 16, 8, 4, 2, 1):
        below = size((bits >> member) & ((1 << width) - 1))
        skip = n >= below
        member += width * skip
        n -= below * skip
    return member


@intrinsic(_nth_by_halving)
def nth(_typing: Any, bits: Any, n: Any) -> Any:
    """The member of the set `bits` that has `n` members below it."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if "+bmi2" not in context.codegen().magic_tuple()[2]:
            return context.compile_internal(builder, _nth_by_halving, signature, args)
        deposit = builder.module.declare_intrinsic(
            "llvm.x86.bmi.pdep.64", fnty=ir.FunctionType(_I64, [_I64, _I64])
        )
        member = builder.call(deposit, [builder.shl(_I64(1), args[1]), args[0]])
        return builder.cttz(member, ir.IntType(1)(0))

    return types.int64(types.int64, types.int64), build


@rule
def next_clockwise(seats: int, start: int) -> int:
    """The first of `seats` that one meets going clockwise from `start`, which counts."""
    later = seats & -(1 << start)
    return lowest(later if later else seats)


@rule
def seat_after(seat: int, steps: int, num_players: int) -> int:
    """The seat `steps` places clockwise from `seat`, for `steps` up to `num_players`."""
    other = seat + steps
    return (other - num_players if other >= num_players else other) & (SEATS - 1)


@rule
def steps_to(seat: int, other: int, num_players: int) -> int:
    """How many places clockwise `other` sits from `seat`, at a table of `num_players`."""
    return (other - seat + (num_players if other < seat else 0)) & (SEATS - 1)


@rule
def seats_from(seats: int, seat: int, num_players: int) -> int:
    """The set `seats` as the set of their places, clockwise from `seat` among `num_players`."""
    return (seats | seats << num_players) >> seat & span(0, num_players - 1)


def _vectors(count: int, widest: int) -> list[range]:
    """Stretches that cover `range(count)`, each a power of two long. The last may overlap."""
    width = min(widest, 1 << count.bit_length() - 1)
    starts = sorted({*range(0, count - width, width), count - width})
    return [range(start, start + width) for start in starts]


def _lanes(kind: Any, values: Sequence[int]) -> Any:
    return ir.VectorType(kind, len(values))(list(values))


def _vector_at(builder: Any, data: Any, stretch: range) -> Any:
    vector = ir.VectorType(data.type.pointee, len(stretch))
    return builder.bitcast(builder.gep(data, [_I64(stretch.start)]), vector.as_pointer())


def _store_first(
    context: Any, builder: Any, array: Any, value: Any, lanes: Any, count: int
) -> None:
    """Stores the first `count` lanes of a vector of non-negative integers into an array."""
    wanted = ir.VectorType(context.get_data_type(array.dtype), lanes.type.count)
    lanes = lanes if lanes.type == wanted else builder.zext(lanes, wanted)
    lanes = builder.shuffle_vector(lanes, lanes, _lanes(_I32, range(count)))
    data = context.make_array(array)(context, builder, value).data
    builder.store(lanes, builder.bitcast(data, lanes.type.as_pointer()), align=1)


def _plain_clockwise_from(out: Any, by_seat: Any, seat: int, num_players: int) -> None:
    for place in range(len(out)):
        out[place] = by_seat[(seat + place) % num_players] if place < num_players else 0


@intrinsic(_plain_clockwise_from)
def clockwise_from(_typing: Any, out: Any, by_seat: Any, seat: Any, num_players: Any) -> Any:
    """Copies `by_seat` to `out`, starting at `seat`, at once.

    Both are fields of records. `by_seat` has `SEATS` entries, none negative, and those past the
    last player are 0. With `seat` and `num_players` both 0, it writes only zeros.
    """
    if by_seat.shape != (SEATS,):
        return None

    def build(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        entries = ir.VectorType(context.get_data_type(by_seat.dtype), SEATS)
        data = context.make_array(by_seat)(context, builder, args[1]).data
        row = builder.load(builder.bitcast(data, entries.as_pointer()), align=1)
        if entries.element.width == 16 and "+avx2" in context.codegen().magic_tuple()[2]:
            turned = _shuffled(context, builder, row, *args[2:])
        else:
            turned = _rotated(builder, row, *args[2:])
        _store_first(context, builder, out, args[0], builder.bitcast(turned, entries), out.shape[0])
        return context.get_dummy_value()

    return types.none(out, by_seat, types.int64, types.int64), build


def _rotated(builder: Any, row: Any, seat: Any, num_players: Any) -> Any:
    """Turns the row as one wide integer."""
    width = row.type.element.width
    wide = ir.IntType(SEATS * width)
    row = builder.bitcast(row, wide)
    start, end = (builder.mul(builder.zext(n, wide), wide(width)) for n in (seat, num_players))
    turned = builder.or_(builder.lshr(row, start), builder.shl(row, builder.sub(end, start)))
    return builder.and_(turned, builder.sub(builder.shl(wide(1), end), wide(1)))


def _shuffled(context: Any, builder: Any, row: Any, seat: Any, num_players: Any) -> Any:
    """Turns a row of 16 bytes in one instruction, which clears those whose source is negative."""
    octets = ir.VectorType(_I8, 16)
    orders = [
        [(2 * first + byte) % (2 * count) if byte < 2 * count else -1 for byte in range(16)]
        for count in range(SEATS)
        for first in range(SEATS)
    ]
    table = ir.ArrayType(octets, len(orders))(orders)
    table = context.insert_unique_const(builder.module, "clockwise", table)
    at = builder.urem(builder.add(builder.mul(num_players, _I64(SEATS)), seat), _I64(len(orders)))
    order = builder.load(builder.gep(table, [_I64(0), at]), align=1)
    kind = ir.FunctionType(octets, [octets, octets])
    shuffle = builder.module.declare_intrinsic("llvm.x86.ssse3.pshuf.b.128", fnty=kind)
    return builder.call(shuffle, [builder.bitcast(row, octets), order])


def _plain_spread(flags: Any, bits: int, count: int) -> None:
    flags[:count] = [has(bits, member) for member in range(count)]


@intrinsic(_plain_spread, prefer_literal=True)
def spread(_typing: Any, flags: Any, bits: Any, count: Any) -> Any:
    """Writes to `flags[:count]` 1 or 0 for each possible member of `bits`. `count` is constant."""
    if not isinstance(count, types.IntegerLiteral):
        return None

    def build(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        entry = context.get_data_type(flags.dtype)
        data = context.make_array(flags)(context, builder, args[0]).data
        width = entry.width
        parts = builder.bitcast(args[1], ir.VectorType(entry, 64 // width))
        # Each lane tests its bit in a copy of its part. A vector of bits would need AVX-512.
        for members in _vectors(count.literal_value, 256 // width):
            own = builder.shuffle_vector(parts, parts, _lanes(_I32, [m // width for m in members]))
            bit = _lanes(entry, [1 << member % width for member in members])
            lanes = builder.zext(builder.icmp_unsigned("==", builder.and_(own, bit), bit), bit.type)
            builder.store(lanes, _vector_at(builder, data, members), align=1)
        return context.get_dummy_value()

    return types.none(flags, types.int64, count), build


@intrinsic(lambda _array, _count: None, prefer_literal=True)
def prefetch(_typing: Any, array: Any, count: Any) -> Any:
    """Asks the cache for `array[:count]`, which is soon to be written, without waiting for it."""
    if not isinstance(count, types.IntegerLiteral):
        return None

    def build(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        byte = ir.IntType(8).as_pointer()
        start = builder.bitcast(context.make_array(array)(context, builder, args[0]).data, byte)
        kind = ir.FunctionType(ir.VoidType(), [byte, _I32, _I32, _I32])
        fetch = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind)
        for offset in range(0, count.literal_value * array.dtype.bitwidth // 8, 64):
            builder.call(fetch, [builder.gep(start, [_I64(offset)]), _I32(1), _I32(3), _I32(1)])
        return context.get_dummy_value()

    return types.none(array, count), build


def _plain_multiply(out: Any, numbers: Any, factors: Any, count: int) -> None:
    out[:count] = numbers[:count] * factors[:count]


@intrinsic(_plain_multiply, prefer_literal=True)
def multiply(_typing: Any, out: Any, numbers: Any, factors: Any, count: Any) -> Any:
    """`out[:count] = numbers[:count] * factors[:count]`, from integers to floats, at once."""
    if not isinstance(count, types.IntegerLiteral):
        return None

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        arrays = zip(signature.args, args[:3], strict=False)
        data = [context.make_array(kind)(context, builder, array).data for kind, array in arrays]
        # LLVM folds constant factors, and so drops those that are 1, only up to eight at a time.
        for stretch in _vectors(count.literal_value, 8):
            products, whole, scale = (_vector_at(builder, each, stretch) for each in data)
            scale = builder.load(scale, align=1)
            value = builder.sitofp(builder.load(whole, align=1), scale.type)
            builder.store(builder.fmul(value, scale), products, align=1)
        return context.get_dummy_value()

    return types.none(out, numbers, factors, count), build
