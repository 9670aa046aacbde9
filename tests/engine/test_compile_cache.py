"""Compiled code and its cache, in fresh processes on a copy of the package."""

import errno
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numba
import pytest
from numba.core.codegen import CPUCodegen

import bidzoo
from bidzoo.kit import kernel, rule

GAMES_PLAYED = """
import bidzoo, numpy as np
from bidzoo.engine._tables import Tables

game, rows = bidzoo.get_game("for_sale"), np.arange(200)
tables = Tables(game, len(rows))
tables.start(rows, game.make_options(num_players=6), rows)
while not tables.over.any():
    tables.play(rows, np.log2(tables.legal & -tables.legal).astype(int))
played = str(tables.results(rows).scores.tolist())
"""

WITHOUT_BMI2 = """
from numba.core.registry import cpu_target

assert "+bmi2" not in cpu_target.target_context.codegen().magic_tuple()[2]
"""

SCORE = """
import bidzoo
from bidzoo.engine import _kernels
from bidzoo.engine._tables import Tables

game = bidzoo.get_game("flea_market")
print(Tables(game, 1).scores([0], [0])[0], _kernels.score_kernel(game).stats.cache_hits.total())
"""


@pytest.fixture
def package(tmp_path):
    source, ignore = Path(bidzoo.__file__).parent, shutil.ignore_patterns("__pycache__")
    return shutil.copytree(source, tmp_path / "site" / "bidzoo", ignore=ignore)


def run(package, code, **variables):
    inherited = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    code = f"import bidzoo; assert bidzoo.__file__.startswith({str(package)!r})\n{code}"
    done = subprocess.run(
        [sys.executable, "-c", code],
        env=inherited | variables | {"PYTHONPATH": str(package.parent)},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.strip()


def test_an_install_with_nowhere_to_cache_still_runs(package, tmp_path):
    # Permissions do not stop root, but a file in the place of each cache folder does.
    for path in [*package.rglob("__init__.py"), package]:
        path.with_name("__pycache__").touch()
    home = str(package.with_name("__pycache__"))
    code = "env = bidzoo.flea_market_v0.env(); env.reset(seed=1); env.step(0); print(env.last())"
    printed = run(package, code, HOME=home, XDG_CACHE_HOME=home)

    env = bidzoo.flea_market_v0.env()
    env.reset(seed=1)
    env.step(0)
    assert printed == str(env.last())
    assert not list(tmp_path.rglob("*.nbi"))


def test_a_processor_without_special_instructions_plays_the_same_games(package):
    here = {}
    exec(GAMES_PLAYED, here)
    code = GAMES_PLAYED + WITHOUT_BMI2 + "print(played)"
    assert run(package, code, NUMBA_CPU_NAME="generic", NUMBA_CPU_FEATURES="") == here["played"]


def test_the_cache_is_used_until_a_rule_is_edited(package):
    assert [run(package, SCORE) for _ in range(2)] == ["0 0", "0 1"]
    with (package / "flea_market" / "_rules.py").open("a") as rules:
        rules.write("\n\n@rule\ndef score(game, seat):\n    return game.cash[seat] + 100\n")
    assert run(package, SCORE) == "100 0"


READERS = """
from numba import njit

import cards
from bidzoo.kit import kernel, rule
from cards import HANDS, SUIT, TOP, WIDTH, Rank, Suit


@kernel
def through_its_module():
    return cards.TOP


@kernel
def from_an_int_enum():
    return Rank.ACE + 0


@kernel
def from_a_member_of_an_enum():
    return Suit.HEARTS.value


@kernel
def in_an_inner_function():
    def inner():
        return TOP

    return inner()


@kernel
def in_text():
    return len(SUIT)


@kernel
def deep_in_a_long_array_in_a_tuple():
    return HANDS[0][1000]


@kernel
def as_a_type():
    return 400 if WIDTH(200) == 200 else 30


@kernel
def in_a_rule_further_down():
    return as_a_default()


@kernel
def in_a_function_that_numba_compiles():
    return jitted()


@rule
def as_a_default(top=TOP):
    return top


@njit
def jitted():
    return TOP


kernels = [each for each in [*globals().values()] if hasattr(each, "stats")][:-1]
print([each() for each in kernels], sum(each.stats.cache_hits.total() for each in kernels))
"""

CARDS = """
import enum
import numpy as np

SUIT, WIDTH, HANDS = "x" * TOP, np.int8 if TOP < 99 else np.int16, (np.zeros(2000, int),)
HANDS[0][1000] = TOP
Rank, Suit = enum.IntEnum("Rank", {"ACE": TOP}), enum.Enum("Suit", {"HEARTS": TOP})
"""


def test_the_cache_notices_an_edit_to_a_constant_however_it_is_read(package):
    (package.parent / "readers.py").write_text(READERS)
    for top, hits in [(30, 0), (400, 0), (400, 9)]:
        (package.parent / "cards.py").write_text(f"TOP = {top}{CARDS}")
        assert run(package, "import readers") == f"{[top] * 9} {hits}"


@pytest.fixture
def new_kernel(tmp_path, monkeypatch):
    """Makes one kernel again and again, as each new process would, with its cache in `tmp_path`."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))

    def make():
        def twice(number):
            return 2 * number

        return kernel(twice)

    return make


@pytest.mark.parametrize("files", ["*.nbi", "*.nbc"])
@pytest.mark.parametrize("share_left", [0, 0.5])
def test_a_truncated_cache_file_is_replaced(new_kernel, tmp_path, files, share_left):
    new_kernel()(1)
    (path,) = tmp_path.rglob(files)
    os.truncate(path, int(share_left * path.stat().st_size))
    for hits in (0, 1):
        twice = new_kernel()
        assert (twice(21), twice.stats.cache_hits.total()) == (42, hits)


@pytest.mark.parametrize("other", ["processor", "type of argument"])
def test_two_processes_that_save_at_once_keep_their_own_code(new_kernel, tmp_path, other):
    """Both find no index, and the first is the last to write its own."""
    new_kernel()(1)
    files = {path: path.read_bytes() for path in tmp_path.rglob("*.nb?")}
    (index,), (code,) = (list(tmp_path.rglob(pattern)) for pattern in ("*.nbi", "*.nbc"))
    index.unlink()
    with pytest.MonkeyPatch.context() as patch:
        if other == "processor":
            patch.setattr(CPUCodegen, "magic_tuple", lambda _self: ("x86_64", "other", "+avx512f"))
        new_kernel()(1 if other == "processor" else 0.5)
    index.write_bytes(files[index])
    assert code.read_bytes() == files[code] and len(list(tmp_path.rglob("*.nbc"))) == 2
    twice = new_kernel()
    assert (twice(21), twice.stats.cache_hits.total()) == (42, 1)


def test_a_full_disk_only_costs_the_cache(new_kernel, tmp_path, monkeypatch):
    def no_room(*_paths):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "replace", no_room)
    assert new_kernel()(21) == 42
    assert not list(tmp_path.rglob("*.nb?"))


def test_a_kernel_with_an_inner_rule_is_found_again_by_what_it_computes(tmp_path, monkeypatch):
    def adding(amount):
        @rule
        def add(number):
            return number + amount

        add.pickled_along = os.urandom(8)
        loop = kernel(lambda number: add(number))
        return loop(10), loop.stats.cache_hits.total()

    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    assert [adding(1), adding(1), adding(2)] == [(11, 0), (11, 1), (12, 0)]
