"""The benchmarks' programs give NumPy's answers, and need no fallback."""

import runpy
from pathlib import Path

import numpy as np
import pytest

import clarray as xp

PROGRAMS = runpy.run_path(str(Path(__file__).parents[1] / "benchmarks" / "programs.py"))["PROGRAMS"]


@pytest.mark.parametrize("name", [name for name in PROGRAMS if name != "scipy_stats"])
def test_program(name):
    make, run, tolerance = PROGRAMS[name]
    expected, result = (run(lib, *make(lib, 0.04)) for lib in (np, xp))
    pairs = zip(result, expected) if isinstance(expected, tuple) else [(result, expected)]
    for got, want in pairs:
        np.testing.assert_allclose(
            np.asarray(got), want, 0, tolerance * abs(want).max(), strict=True
        )
