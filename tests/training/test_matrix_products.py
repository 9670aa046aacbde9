"""The compiled network's products are NumPy's, for every shape and kind of processor."""

import os
import subprocess
import sys
from itertools import product as combinations

import numpy as np
import pytest

from bidzoo_training.portable import ADD, GATE, GRAIN, RECTIFY, SET, product

WANTED = {
    SET: lambda _old, new: new,
    RECTIFY: lambda _old, new: np.maximum(new, 0),
    ADD: lambda old, new: old + new,
    GATE: lambda old, new: new * (old != 0),
}


@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize("mode", WANTED)
def test_a_product_fills_its_part_of_an_array_and_no_more(mode, transposed):
    rng = np.random.default_rng(0)
    for height, inner, width in combinations((0, 1, 6, 13), (1, 9), range(GRAIN, 112, GRAIN)):
        whole, left, right = rng.integers(-3, 4, (3, 16, 120)).astype(np.float32)
        left = (left.T if transposed else left)[:height, :inner]
        part, wanted = np.s_[1 : 1 + height, 3 : 3 + width], whole.copy()
        wanted[part] = WANTED[mode](whole[part], left @ right[:inner, :width])
        product(whole[part], left, right, mode)
        assert np.array_equal(whole, wanted), (height, inner, width)


def test_the_rectifier_does_not_hide_a_run_that_has_diverged():
    out, right = np.zeros((2, 2, GRAIN), np.float32)
    product(out, np.full((2, 2), np.nan, np.float32), right, RECTIFY)
    assert np.isnan(out).all()


@pytest.mark.parametrize("variable", ["NUMBA_CPU_NAME=generic", "NUMBA_DISABLE_JIT=1"])
def test_the_same_holds_without_wide_vectors_and_in_plain_python(variable):
    command = [sys.executable, "-m", "pytest", __file__, "-k", "not the_same_holds"]
    variables = os.environ | dict([variable.split("=")])
    run = subprocess.run(command, env=variables, capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stdout
