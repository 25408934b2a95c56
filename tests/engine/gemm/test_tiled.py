import numpy as np
import pytest
from gemm_support import TRANSPOSITIONS, check, dtype_named, multiply, operands, random, runner

from clarray._engine.gemm import grid, tiled
from clarray._runtime.discovery import default_device
from clarray._runtime.profiling import profile

pytestmark = pytest.mark.skipif(default_device().is_host, reason="needs an OpenCL device")
run = runner(tiled.plan)


@pytest.mark.parametrize(
    "name", ["bool", "int8", "int64", "bfloat16", "float64", "complex64", "complex128"]
)
def test_dtypes(name):
    if name in ("float64", "complex128") and not default_device().fp64:
        pytest.skip("needs float64")
    check(run, *operands(13, 16, 20, dtype_named(name), "tn"))


@pytest.mark.gpu_kernels
@pytest.mark.parametrize("order", TRANSPOSITIONS)
def test_transpositions(order):
    check(run, *operands(28, 24, 36, np.float16, order))


@pytest.mark.gpu_kernels
def test_ragged_negative_and_broadcast_strides():
    a = random((2, 1, 2, 39, 43), np.float32)[:, :, ::-1, ::-2, 1::2]
    b = random((2, 1, 21, 19), np.float32, 1)[..., ::-1, :]
    check(run, a, b, c_offset=1)
    check(run, np.broadcast_to(a[0, 0, 0, 0], (20, 21)), b[0, 0])


def test_largest_tile():
    batch = (default_device().compute_units,)
    check(run, *operands(250, 252, 44, np.float32, batch=batch))


def test_float16_sums_in_float32():
    a, b = np.ones((16, 4100), np.float16), np.ones((4100, 16), np.float16)
    a[:, 0] = 2
    assert (multiply(run, a, b) == 4100).all()
    assert (multiply(run, a, b, np.float32) == 4101).all()


@pytest.mark.gpu_kernels
def test_split_k_repeats_bit_for_bit():
    a, b = operands(5, 7, 1101, np.float32)
    with profile() as p:
        check(run, a, b, c_offset=3)
    assert p.launches == 2
    np.testing.assert_array_equal(multiply(run, a, b), multiply(run, a, b))


@pytest.mark.gpu_kernels
def test_tiny_matrices():
    check(run, *operands(3, 5, 4, np.float32, "nt", batch=(41,)))


def test_long_products_are_cut_into_launches(monkeypatch):
    monkeypatch.setattr(grid.Geometry, "launch_work", lambda self: 16 * 16 * 64)
    with profile() as p:
        check(run, *operands(5, 7, 101, np.float32, batch=(default_device().compute_units,)))
    assert p.launches == 3  # for each half of K, and to add them


@pytest.mark.parametrize(("limit", "value"), [("max_group_size", 1), ("local_memory", 1024)])
def test_lesser_devices(limit, value, monkeypatch):
    monkeypatch.setattr(default_device(), limit, value)
    check(run, *operands(21, 30, 17, np.float32))


def test_64_bit_indices(monkeypatch):
    monkeypatch.setattr(grid.Geometry, "fits_32_bits", False)
    check(run, *operands(21, 30, 17, np.float32, batch=(2,)))
