"""The CPU's products of many short rows, on raw buffers."""

import numpy as np
import pytest
from gemm_support import check, cpu_runner, dtype_named, multiply, operands
from support import DEVICE, same

import clarray as xp
from clarray._engine.gemm import narrow
from clarray._engine.gemm.cpu import default_processor

run = cpu_runner(narrow.launcher)

pytestmark = pytest.mark.skipif(DEVICE.style != "cpu", reason="these kernels are for CPUs")


@pytest.mark.parametrize(
    ("name", "vector_bytes"),
    [("bfloat16", 32), ("float32", 64), ("int64", 16), ("bool", 64)],
)
def test_every_width(name, vector_bytes, monkeypatch):
    cpu, dtype = default_processor(DEVICE)._replace(vector_bytes=vector_bytes), dtype_named(name)
    monkeypatch.setattr(narrow, "processor", lambda *_: cpu)
    lanes = vector_bytes // max(dtype.itemsize, 4)
    for k in range(2, lanes + 1):
        check(run, *operands(1024 + k, 1, k, dtype, batch=(2,)))
        check(run, *operands(1, 1040, k, dtype, "nt"), c_offset=1)
        check(run, *operands(1024 + k, lanes + 2 - k, k, dtype, "tn" if k % 2 else "nt"))
    for n in (1, 2):  # several tasks, whose last stores must not reach the next one's results
        a, b = operands(70_001, n, 2, dtype)
        check(run, a[::-1], b[::-1])


@pytest.mark.parametrize("n", [1, 2])
@pytest.mark.parametrize("pitch", [4, 5])
def test_numbers_stay_in_their_rows(n, pitch):
    a, b = operands(1100, n, pitch, "float32")
    a[:, 3:], b[3:], a[::7, 0] = np.nan, np.inf, np.inf
    result = multiply(run, a[:, :3], b[:3])
    assert (np.isfinite(result) == np.isfinite(a[:, :1])).all()


def test_an_image_times_its_channels_weights():
    image = np.random.default_rng(0).integers(0, 256, (40, 50, 3)).astype("float32")
    weights = np.float32([1, 4, 2])
    with xp.profile() as profile:
        same(xp.asarray(image) @ xp.asarray(weights), image @ weights)
    assert "gemm/narrow" in str(profile)
