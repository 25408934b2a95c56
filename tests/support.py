"""What tests share: random data, and comparisons with NumPy."""

import contextlib
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyopencl as cl
import pytest

import clarray as xp
from clarray._runtime.device import Device, opened

ROOT = Path(__file__).parents[1]
INTEGERS = ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
FLOATS = ["float16", "float32", "float64"]
COMPLEXES = ["complex64", "complex128"]
DTYPES = ["bool", *INTEGERS, *FLOATS, *COMPLEXES]

DEVICE = xp.empty(0).device
needs_opencl = pytest.mark.skipif(DEVICE.is_host, reason="needs an OpenCL device")
needs_fp64 = pytest.mark.skipif(not DEVICE.fp64, reason="needs float64 on the device")


def run(code, **env):
    """Return what a fresh interpreter prints, errors included."""
    done = subprocess.run(
        [sys.executable, "-c", f"import numpy as np, clarray as xp\n{code}"],
        env=os.environ | {"PYTHONPATH": os.pathsep.join([str(ROOT), *sys.path])} | env,
        capture_output=True,
        text=True,
        timeout=120,
    )
    return done.stdout + done.stderr


@contextlib.contextmanager
def spare_device(**attributes):
    """Open the device again, with other attributes, so that faults can be simulated on it."""
    device = Device(DEVICE.cl)
    vars(device).update(attributes)
    try:
        yield device
    finally:
        if device in opened:
            opened.remove(device)
            device.context.queue.finish()


def driver_error(code):
    """Return the exception that pyopencl raises for a status code."""
    return cl.RuntimeError(cl._cl._ErrorRecord(routine="simulated", code=code, msg=""))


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
