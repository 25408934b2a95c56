"""The CPU's products of a matrix and a few vectors, on raw buffers."""

import numpy as np
import pytest
from gemm_support import TRANSPOSITIONS, check, cpu_runner, multiply, operands
from support import DEVICE, same

import clarray as xp
from clarray._engine.gemm import streamed

run = cpu_runner(streamed.launcher)

pytestmark = pytest.mark.skipif(DEVICE.style != "cpu", reason="these kernels are for CPUs")

DTYPES = ["float16", "float32", "int64"]


@pytest.fixture(params=[1, 12])
def _threads(request, monkeypatch):
    monkeypatch.setattr(DEVICE, "compute_units", request.param)


@pytest.mark.usefixtures("_threads")
@pytest.mark.parametrize("dtype", DTYPES)
def test_one_vector(dtype):
    for order in TRANSPOSITIONS:
        for size, k in [(3, 2), (37, 61), (4500, 19), (5, 40_001)]:
            check(run, *operands(size, 1, k, dtype, order, (2,)))
            check(run, *operands(1, size, k, dtype, order), c_offset=1)


@pytest.mark.usefixtures("_threads")
@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("shape", [(3, 1500, 259), (1500, 4, 259), (7, 4, 60_001), (2, 2, 300)])
def test_a_few_vectors(dtype, shape):
    check(run, *operands(*shape, dtype, "nt"))


def test_what_follows_a_row_is_not_part_of_it():
    a, b = operands(9, 1, 40, "float32")
    a[:, 37:], b[37:] = np.nan, np.inf
    assert np.isfinite(multiply(run, a[:, :37], b[:37])).all()


@pytest.mark.parametrize("name", ["float16", "float32", "int8", "bool"])
def test_many_tiny_products_are_one_fused_sum(name):
    a, v = (np.random.default_rng(n).integers(0, 3, (2000, 3, n)).astype(name) for n in (3, 1))
    x, y = xp.asarray(a), xp.asarray(v)
    with xp.profile() as profile:
        same(x @ y, a @ v)
        same(y.mT @ x, v.mT @ a)
    assert "gemm" not in str(profile)
