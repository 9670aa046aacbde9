"""Compiled code and its cache, in fresh processes on a copy of the package."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import bidzoo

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


def test_the_cache_notices_an_edit_to_a_constant_that_is_read_through_its_module(package):
    (package.parent / "doubling.py").write_text(
        "import cards\nfrom bidzoo.kit._compile import kernel\n\n\n"
        "@kernel\ndef twice():\n    return 2 * cards.TOP\n"
    )
    for top in (30, 400):
        (package.parent / "cards.py").write_text(f"TOP = {top}")
        assert run(package, "import doubling; print(doubling.twice())") == str(2 * top)
