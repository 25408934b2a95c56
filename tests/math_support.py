"""Samples that cover a dtype, and errors in units in the last place."""

import re
from pathlib import Path

import numpy as np
from support import DEVICE, random

import clarray as xp
from clarray._engine.dtypes import float_limits


def is_real_float(dtype):
    return dtype.kind == "f" or dtype.name == "bfloat16"


def special_values(dtype):
    """Return the values at which functions change their ways."""
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.kind in "iu":
        low, high, bits = np.iinfo(dtype).min, np.iinfo(dtype).max, 8 * dtype.itemsize
        values = [0, 1, 2, 3, 7, bits - 1, bits, bits + 1, 2**53, 2**53 + 1, high - 1, high]
        return np.array(
            [v for v in [*values, *(-v for v in values), low] if low <= v <= high], dtype
        )
    limits = float_limits(dtype)
    sizes = [0, 0.5, 1, 2, np.inf, np.nan]
    if dtype.kind == "c":
        parts = np.array([*sizes, *np.negative(sizes)])
        values = np.empty((parts.size, parts.size), dtype)
        values.real, values.imag = parts[:, None], parts
        return values.ravel()
    eps, top = float(limits.eps), np.log(float(limits.max))
    sizes += [1.5, 2.5, 3, 10, 1 - eps / 2, 1 + eps, eps, 1 / eps + 1, np.pi / 2, np.pi]
    sizes += [top, top + 0.5, limits.smallest_subnormal, limits.smallest_normal, limits.max]
    sizes = np.array(sizes, np.float64)
    return np.concatenate([sizes, -sizes]).astype(dtype)


def scattered(dtype, count, seed):
    """Return seeded values of every magnitude, and many of the magnitudes that matter most."""
    rng = np.random.default_rng(seed)
    if dtype.kind == "b":
        return random(count, dtype, seed)
    if dtype.kind in "iu":
        shifts = rng.integers(0, 8 * dtype.itemsize, count)
        shifts[: count // 4] |= 16 * (dtype.itemsize == 8)  # whole chunks that a double can hold
        return random(count, dtype, seed) >> shifts.astype(dtype)
    if dtype.kind == "c":
        values, real = np.empty(count, dtype), np.finfo(dtype).dtype
        values.real, values.imag = (scattered(real, count, rng.integers(2**32)) for _ in "ri")
        values[::16] = np.exp(1j * rng.uniform(-4, 4, values[::16].size))
        return values
    limits, sign = float_limits(dtype), rng.choice([-1, 1], count)
    ranges = [
        sign * 2 ** rng.uniform(limits.minexp - limits.nmant, limits.maxexp, count),
        sign * 2 ** rng.uniform(-limits.nmant, limits.nmant, count),
        sign + rng.choice([-1, 1], count) * 2 ** rng.uniform(-limits.nmant, 0, count),
        rng.uniform(-1, 1, count),
        rng.uniform(-4, 4, count),
        rng.uniform(-0.85, 0.75, count) * limits.maxexp,
        rng.integers(-40, 40, count) / 2,
        sign * np.floor(2 ** rng.uniform(0, limits.nmant, count)) * (np.pi / 2),
    ]
    return np.choose(rng.integers(0, len(ranges), count), ranges).astype(dtype)


def samples(dtype, count):
    """Return two arrays: every pair of special values, and then `count` scattered pairs."""
    grids = np.meshgrid(*[special_values(dtype)] * 2)
    return [np.concatenate([g.ravel(), scattered(dtype, count, i)]) for i, g in enumerate(grids)]


def precise(x):
    """Return values in a dtype that has more digits."""
    if x.dtype.kind == "c":
        return x.astype(np.complex128 if x.itemsize == 8 else np.clongdouble)
    return x.astype(np.longdouble if x.itemsize == 8 else np.float64)


def differing(result, expected, signed_zeros=True):
    """Return where two arrays differ. NaN equals NaN."""
    assert (result.dtype, result.shape) == (expected.dtype, expected.shape)
    if result.dtype.kind == "c":
        parts = [(result.real, expected.real), (result.imag, expected.imag)]
        return np.logical_or(*(differing(*pair, signed_zeros) for pair in parts))
    wrong = result != expected
    if is_real_float(result.dtype):
        wrong |= signed_zeros & (np.signbit(result) != np.signbit(expected))
        wrong &= ~(np.isnan(result) & np.isnan(expected))
    return wrong


def ulps(result, truth, scale=0, signed_zeros=True):
    """Return errors in ulps of the true value or of `scale`. A wrong special value is infinite."""
    if result.dtype.kind == "c":
        sizes = np.abs([truth.real, truth.imag])
        scale = np.maximum(scale, np.where(np.isfinite(sizes), sizes, 0).max(axis=0))
        parts = [(result.real, truth.real), (result.imag, truth.imag)]
        return np.maximum(*(ulps(*pair, scale, signed_zeros) for pair in parts))
    limits = float_limits(result.dtype)
    overflow = truth.dtype.type(2) ** limits.maxexp
    size = np.clip(np.maximum(np.abs(truth), scale), float(limits.smallest_normal), overflow * 0.75)
    unit = np.ldexp(truth.dtype.type(1), np.frexp(size)[1] - 1 - limits.nmant)
    near, goal = (np.clip(x, -overflow, overflow) for x in (precise(result), truth))
    error = np.nan_to_num(np.abs(near - goal) / unit, nan=np.inf)
    is_special = ~np.isfinite(truth) | ((truth == 0) & (result == 0))
    wrong = differing(result, truth.astype(result.dtype), signed_zeros)
    return np.where(is_special, np.where(wrong, np.inf, 0), error)


def documented_bounds(kind):
    """Return the bounds for this device from the section of docs/accuracy.md on such functions."""
    text = (Path(__file__).parents[1] / "docs" / "accuracy.md").read_text()
    section = text.split(f"## {kind} functions")[1].split("\n## ")[0]
    column = 1 if DEVICE.kind == "cpu" else 2
    return {
        name: float(row[column])
        for row in re.findall(r"^\| (`.*) \| (.*) \| (.*) \|$", section, re.MULTILINE)
        for name in re.findall(r"\w+", row[0])
    }


def describe(name, operands, result, expected, wrong):
    """Return a line for each of the first few wrong elements."""
    return [
        f"{name}({', '.join(str(x[i]) for x in operands)}) = {result[i]!s}, not {expected[i]!s}"
        for i in np.flatnonzero(wrong)[:4]
    ]


def fetch(arrays):
    """Compute arrays together, so that they share kernels, and return NumPy's copies."""
    xp.synchronize(*arrays)
    return [np.asarray(x) for x in arrays]
