"""Convolution and interpolation of one-dimensional signals."""

from typing import Any

import numpy as np

from .._array.apply import apply
from .._array.convert import as_array, as_arrays, convert
from .._array.fallback import fallback
from .._array.ndarray import alias, ndarray, wrap
from .._array.registry import implements
from .._array.values import obstacle, stored, uninitialised
from .._array.vectors import contiguous
from .._engine import correlate as engine
from .._engine.dtypes import COMPLEX128, FLOAT64, UINT64, canonical, kind, widened
from .._engine.interpolate import interpolate
from .._engine.layout import layout
from .._engine.ops import OPS, make_complex
from .._runtime.context import lock
from .._runtime.programs import BuildError, report_refusal
from .joining import concatenate
from .statistics import sum

_MODES = ("valid", "same", "full")
_MOSTLY_TAPS = 16  # taps per output


def _sliding_sums(signal: ndarray, taps: ndarray, before: int, count: int) -> ndarray:
    """Return `count` dot products, for which the taps start `before` the signal and move on."""
    if len(taps) > _MOSTLY_TAPS * count:  # then no tap overhangs, and each sum is worth sharing out
        windows = layout(signal.dtype, (count, len(taps)), signal._layout.strides * 2)
        return sum(alias(signal, signal._offset, windows) * taps, 1)
    if kind(signal.dtype) == "c":
        rr, ri, ir, ii = (
            _sliding_sums(x, y, before, count)
            for x in (signal.real, signal.imag)
            for y in (taps.real, taps.imag)
        )
        return apply(OPS[make_complex], rr - ii, ri + ir)
    signal, taps = (convert(x, x.dtype, "C") for x in (signal, taps))
    out = uninitialised(signal.device, layout(signal.dtype, (count,)))
    with lock:
        engine.correlate(signal.device, stored(signal), stored(taps), stored(out), before)
    return out


def _convolved(twin: Any, a: Any, v: Any, mode: Any) -> ndarray:
    a, v = given = as_arrays(a, v)
    dtype = canonical(np.result_type(a.dtype, v.dtype))
    if reason := obstacle(a.device, dtype):
        return fallback(twin, (a, v, mode), {}, reason)
    mode = _MODES[mode] if mode in range(len(_MODES)) else mode
    if mode not in _MODES:
        raise ValueError(f"mode must be one of {_MODES}, not {mode!r}")
    if a.ndim > 1 or v.ndim > 1 or not a.size or not v.size:
        raise ValueError(f"{twin.__name__} takes non-empty vectors, not {a.shape} and {v.shape}")
    working = widened(dtype) if kind(dtype) in "fc" else UINT64  # whose sums wrap as theirs would
    a, v = (convert(x.reshape(-1), working) for x in (a, v))
    if twin is np.correlate:
        v = v.conj()[::-1]
    swapped = len(a) < len(v)
    signal, taps = (v, a[::-1]) if swapped else (a, v[::-1])
    spare = len(taps) - 1
    before, count = {
        "full": (spare, len(signal) + spare),
        "same": ((len(taps) - (swapped and twin is np.correlate)) // 2, len(signal)),
        "valid": (0, len(signal) - spare),
    }[mode]
    try:
        return convert(_sliding_sums(signal, taps, before, count), dtype)
    except BuildError as refusal:
        return fallback(twin, (*given, mode), {}, report_refusal(a.device, refusal))


@implements(np.convolve)
def convolve(a: Any, v: Any, mode: str = "full") -> ndarray:
    """Return the convolution of two vectors: "full", the "same" length, or where "valid"."""
    return _convolved(np.convolve, a, v, mode)


@implements(np.correlate)
def correlate(a: Any, v: Any, mode: str = "valid") -> ndarray:
    """Return the sums of `a[n + k] * conj(v[n])` for each lag `k`. The modes are `convolve`'s."""
    return _convolved(np.correlate, a, v, mode)


@implements(np.interp)
def interp(
    x: Any, xp: Any, fp: Any, left: Any = None, right: Any = None, period: Any = None
) -> ndarray:
    """Interpolate linearly between the values `fp` at the increasing points `xp`."""
    x, xp, fp = as_arrays(x, xp, fp)
    if reason := obstacle(x.device, FLOAT64):
        return fallback(np.interp, (x, xp, fp, left, right, period), {}, reason)
    if "c" in (kind(x.dtype), kind(xp.dtype)):
        raise TypeError("the points of an interpolation must be real")
    if xp.ndim != 1 or xp.shape != fp.shape or not xp.size:
        raise ValueError(f"xp and fp must be vectors of one length, not {xp.shape} and {fp.shape}")
    x, xp = convert(x, FLOAT64), convert(xp, FLOAT64)
    fp = convert(fp, COMPLEX128 if kind(fp.dtype) == "c" else FLOAT64)
    if period is not None:
        if period == 0:
            raise ValueError("the period cannot be zero")
        period, left, right = abs(period), None, None
        x, xp = x % period, xp % period
        order = xp.argsort()
        xp, fp = xp[order], fp[order]
        xp = concatenate([xp[-1:] - period, xp, xp[:1] + period])
        fp = concatenate([fp[-1:], fp, fp[:1]])

    ends = [
        fp[end] if given is None else as_array(given, x.device, fp.dtype).reshape(())
        for end, given in ((slice(1), left), (slice(-1, None), right))
    ]
    if not x.size:
        return convert(x, fp.dtype, copy=True)
    try:
        with lock:
            value = wrap(interpolate(x.device, *map(contiguous, (x, xp, fp, *ends))))
    except BuildError as refusal:
        reason = report_refusal(x.device, refusal)
        return fallback(np.interp, (x, xp, fp, left, right), {}, reason)
    return value if value.ndim else value[()]
