import numpy as np
import pytest
from support import close, needs_opencl, random, same

import clarray as xp
from clarray._array.scan import accumulate
from clarray._engine.ops import OPS


@pytest.mark.parametrize(
    "shape", [(2,), (17,), (300_001,), (50, 3), (9, 1000), (20_000, 3), (3, 70_001), (5, 130, 37)]
)
def test_sums_along_every_axis(shape):
    data = random(shape, "int64")
    for axis in range(len(shape)):
        same(xp.cumsum(xp.asarray(data), axis), np.cumsum(data, axis))


@pytest.mark.gpu_kernels
@pytest.mark.parametrize(("shape", "axis"), [((17_001,), 0), ((5, 21), 1), ((150, 5), 0)])
def test_each_kernel(shape, axis):
    data = random(shape, "int32")
    same(xp.cumsum(xp.asarray(data), axis, "int32"), np.cumsum(data, axis, "int32"))


@pytest.mark.parametrize("dtype", ["bool", "uint8", "float32", "complex64"])
def test_dtypes(dtype):
    data = random((6, 45), dtype)
    close(xp.cumsum(xp.asarray(data), 1), np.cumsum(data, 1), 8)
    close(xp.cumprod(xp.asarray(data), 0), np.cumprod(data, 0), 8)


def test_views_and_pending_input():
    data = random((40, 30), "int64")
    x = xp.asarray(data)
    same(xp.cumsum(x.T[::-2] + 1, 0), np.cumsum(data.T[::-2] + 1, 0))
    same(xp.cumsum(xp.broadcast_to(x[0], (4, 30)), 0), np.cumsum([data[0]] * 4, 0))
    same(x.T.cumsum(), data.T.cumsum())


@needs_opencl
def test_float16_is_summed_in_float32():
    same(xp.cumsum(xp.ones(5000, "float16")), np.arange(1, 5001).astype("float16"))


def test_no_neutral_value_is_mixed_in():
    assert np.signbit(np.asarray(xp.cumsum(xp.asarray(np.full(40, -0.0, "float32"))))).all()
    z = np.array([np.inf, 2], "complex64")
    same(xp.cumprod(xp.asarray(z))[0], z[0])


@pytest.mark.parametrize("twin", [np.maximum, np.subtract, np.logical_xor])
def test_other_operations(twin):
    data = random(100)
    data[70] = np.nan
    same(accumulate(OPS[twin], xp.asarray(data), 0), twin.accumulate(data))


def test_keywords_and_edges():
    data = np.arange(6).reshape(2, 3)
    x, out = xp.asarray(data), xp.empty(6, "int64")
    for name in ("cumulative_sum", "cumulative_prod"):
        for part, host in ((x, data), (x[:, :0], data[:, :0])):
            expected = getattr(np, name)(host, axis=-1, include_initial=True)
            same(getattr(xp, name)(part, axis=-1, include_initial=True), expected)
    assert np.cumsum(x, out=out) is out
    same(out, data.cumsum())
    same(xp.cumsum(xp.asarray(3)), np.cumsum(3))
    gaps = np.array([2, np.nan, 3], "float32")
    same(xp.nancumsum(gaps), np.nancumsum(gaps))
    same(xp.nancumprod(gaps), np.nancumprod(gaps))
    with pytest.raises(ValueError, match="axis"):
        xp.cumulative_sum(x)
    with pytest.raises(np.exceptions.AxisError):
        x.cumsum(2)
