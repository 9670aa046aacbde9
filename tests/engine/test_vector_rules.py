"""Rules that are built as machine code choose their instructions by the size of the entries."""

import numpy as np
import pytest

from bidzoo.kit import SEATS, clockwise_from, kernel, members_of, spread

each_size = pytest.mark.parametrize("kind", [np.int8, np.int16, np.int32])


@kernel
def turn(records, seat, num_players):
    clockwise_from(records[0].out, records[0].by_seat, seat, num_players)


@kernel
def flag(flags, bits):
    spread(flags, bits, 45)


@each_size
def test_clockwise_from_starts_at_the_seat_and_leaves_zeros_past_the_last(kind):
    records = np.ones(1, [("out", kind, SEATS - 1), ("by_seat", kind, SEATS)])
    for count in range(SEATS):
        values = [np.iinfo(kind).max // (seat + 1) for seat in range(count)]
        records["by_seat"] = values + [0] * (SEATS - count)
        for seat in range(max(count, 1)):
            turn(records, seat, count)
            wanted = values[seat:] + values[:seat] + [0] * (SEATS - 1 - count)
            assert records["out"][0].tolist() == wanted


@each_size
def test_spread_flags_each_member_and_writes_no_further(kind):
    for bits in np.random.default_rng(0).integers(2**63, size=20).tolist():
        flags = np.full(64, 7, kind)
        flag(flags, bits)
        assert flags.tolist() == [m in members_of(bits) for m in range(45)] + [7] * 19
