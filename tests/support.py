"""What tests share: random data, and comparisons with NumPy."""

import numpy as np
import pytest

import clarray as xp

INTEGERS = ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
FLOATS = ["float16", "float32", "float64"]
COMPLEXES = ["complex64", "complex128"]
DTYPES = ["bool", *INTEGERS, *FLOATS, *COMPLEXES]

DEVICE = xp.empty(0).device
needs_opencl = pytest.mark.skipif(DEVICE.is_host, reason="needs an OpenCL device")
needs_fp64 = pytest.mark.skipif(not DEVICE.fp64, reason="needs float64 on the device")


def random(shape, dtype="float32", seed=0):
    """Return seeded NumPy data: integers over their whole range, or normal variates."""
    rng, dtype = np.random.default_rng(seed), np.dtype(dtype)
    if dtype.kind in "iu":
        return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)
    data = rng.standard_normal(shape)
    if dtype.kind == "c":
        data = data + 1j * rng.standard_normal(shape)
    return np.asarray(data > 0 if dtype.kind == "b" else data, dtype)


def same(result, expected):
    """Require a clarray array with the expected shape, dtype and values. NaN equals NaN."""
    assert isinstance(result, xp.ndarray)
    np.testing.assert_array_equal(np.asarray(result), np.asarray(expected), strict=True)


def close(result, expected, ulps=4):
    """As `same`, but allow some units in the last place of the largest finite expected value."""
    assert isinstance(result, xp.ndarray)
    expected = np.asarray(expected)
    if expected.dtype.kind not in "fc":
        return same(result, expected)
    scale = float(np.abs(expected[np.isfinite(expected)]).max(initial=0))
    tolerance = ulps * float(np.finfo(expected.dtype).eps) * scale
    np.testing.assert_allclose(np.asarray(result), expected, 0, tolerance, strict=True)
