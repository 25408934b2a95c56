"""Every ufunc in every dtype, against NumPy and the bounds in docs/accuracy.md."""

import numpy as np
import pytest
from math_support import (
    describe,
    differing,
    documented_bounds,
    fetch,
    is_real_float,
    precise,
    samples,
    ulps,
)
from support import DEVICE, DTYPES, needs_opencl

import clarray as xp
from clarray._engine.ops import OPS, PAIRS

pytestmark = [needs_opencl, pytest.mark.usefixtures("always_fuse")]

COUNT = 1 << 15
UFUNCS = [twin for twin in (*OPS, *PAIRS) if isinstance(twin, np.ufunc)]
REAL_BOUNDS, COMPLEX_BOUNDS = documented_bounds("Real"), documented_bounds("Complex")
PART_BY_PART = {"sqrt", "exp", "log", "log2", "log10"} | {
    prefix + name + suffix
    for prefix in ("", "arc")
    for name in ("sin", "cos", "tan")
    for suffix in ("", "h")
}
EITHER_ZERO = {np.maximum, np.minimum, np.fmax, np.fmin}


def operands_for(twin, a, b):
    if twin is np.ldexp:
        return a, np.resize(np.r_[-2200:2200:7, -30:30, -(2**31), 2**31 - 1], a.shape).astype("i4")
    if twin is np.power and a.dtype.kind == "i":
        return a, b & np.iinfo(b.dtype).max
    return (a, b)[: twin.nin]


def has_own_loop(twin, operands):
    """Other dtypes are only cast to one that has a loop."""
    try:
        dtypes = twin.resolve_dtypes((*(x.dtype for x in operands), *[None] * twin.nout))
    except TypeError:
        return False
    return dtypes[0] == operands[0].dtype


def complex_errors(twin, operands, result, expected):
    """Return errors in ulps, and the values from which they are counted."""
    wide = [precise(x) for x in operands]
    z, truth = wide[0], twin(*wide)
    finite = np.all(np.isfinite(operands), axis=0)
    if twin is np.log1p:  # NumPy's loses digits near zero
        near = np.log1p(z.real * (2 + z.real) + z.imag**2) / 2
        truth.real = np.where((abs(z) < 0.5) & (z != 0), near, truth.real)
    if twin is np.expm1:  # and is not the standard's far from it
        truth = np.where(finite & (abs(z.real) < 50), truth, np.exp(z) - 1)
    # C leaves some signs open at infinities and NaN. Elsewhere, they choose sides of branch cuts.
    is_formula = twin in (np.multiply, np.square, np.divide, np.reciprocal)
    is_power = twin in (np.power, np.float_power)
    signed = finite & (not is_power and twin is not np.expm1)
    error = ulps(result, truth, signed_zeros=signed)
    if twin.__name__ in PART_BY_PART:
        floor = np.finfo(result.dtype).eps if twin.__name__.startswith("log") else 0
        error = np.maximum(error, ulps(result.real, truth.real, floor, signed))
        error = np.maximum(error, ulps(result.imag, truth.imag, 0, signed))
    if is_power or twin is np.exp2:
        growth = np.nan_to_num(1 + abs(wide[1] * np.log(z) if is_power else z), nan=1, posinf=1)
        has_digits = growth * np.finfo(result.dtype).eps < 0.01
        has_digits &= ~finite | np.isfinite(result) | np.isfinite(expected)
        error = np.where(has_digits, error / growth, 0)
    if is_formula or is_power or twin in (np.exp2, np.sign):
        # Where NumPy's own steps overflow or underflow, ours may too.
        spoiled = finite & (ulps(expected, truth, signed_zeros=False) > 4)
        error = np.where(spoiled, 0, error)
    return error, truth


def errors(twin, operands, result, expected):
    """Return each element's error, the allowed error, and the right values."""
    dtype = operands[0].dtype
    if dtype.kind == "c" and twin.__name__ in COMPLEX_BOUNDS:
        error, truth = complex_errors(twin, operands, result, expected)
        return error, COMPLEX_BOUNDS[twin.__name__], truth
    if is_real_float(dtype) and twin.__name__ in REAL_BOUNDS:
        truth = twin(*map(precise, operands))
        error = ulps(result, truth, twin in (np.logaddexp, np.logaddexp2))
        return error, 0.51 if dtype.itemsize == 2 else REAL_BOUNDS[twin.__name__], truth
    if twin is np.nextafter:  # between zeros, C returns the second; NumPy's float16 did not always
        expected = np.where(operands[0] == operands[1], operands[1], expected)
    return differing(result, expected, twin not in EITHER_ZERO), 0, expected


def compare_all(dtype, count):
    """Yield (ufunc, operands, result, NumPy's result) for every ufunc that has the dtype."""
    a, b = samples(dtype, count)
    on_device = {id(x): xp.asarray(x) for x in (a, b)}
    cases = []
    for twin in UFUNCS:
        operands = operands_for(twin, a, b)
        if has_own_loop(twin, operands):
            ours = getattr(xp, twin.__name__)(*(on_device.get(id(x), x) for x in operands))
            pairs = zip(ours, twin(*operands)) if twin.nout == 2 else [(ours, twin(*operands))]
            cases += [(twin, operands, *pair) for pair in pairs]
    for (twin, operands, _, expected), result in zip(cases, fetch([case[2] for case in cases])):
        assert result.dtype == expected.dtype, twin
        yield twin, operands, result, expected


@pytest.mark.parametrize("dtype", [*DTYPES, "bfloat16"])
def test_every_ufunc(dtype):
    if dtype in ("float64", "complex128"):
        if not DEVICE.fp64 or np.finfo(np.longdouble).nmant < 63:
            pytest.skip("needs float64 on the device, and more digits than that on the host")
    elif dtype == "bfloat16":
        dtype = pytest.importorskip("ml_dtypes").bfloat16
    faults = []
    for twin, operands, result, expected in compare_all(np.dtype(dtype), COUNT):
        error, bound, truth = errors(twin, operands, result, expected)
        faults += describe(twin.__name__, operands, result, truth, ~(error <= bound))
    assert not faults, "\n".join(faults)
