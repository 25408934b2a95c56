"""Convolution and interpolation of one-dimensional signals."""

from typing import Any

import numpy as np

from .._array.apply import apply
from .._array.convert import as_array, as_arrays, convert
from .._array.fallback import fallback
from .._array.ndarray import alias, ndarray
from .._array.registry import implements
from .._array.values import gather, obstacle
from .._engine.dtypes import COMPLEX128, FLOAT64, canonical, kind, widened
from .._engine.layout import layout
from .._engine.ops import OPS, make_complex
from .creation import zeros
from .elementwise import isnan
from .joining import concatenate
from .numeric import clip
from .ranges import ramp
from .searching import where
from .statistics import sum

_MODES = ("valid", "same", "full")


def _windows(x: ndarray, width: int) -> ndarray:
    """Return a view of a vector whose rows are its runs of some width."""
    return alias(x, x._offset, layout(x.dtype, (len(x) - width + 1, width), x._layout.strides * 2))


def _overhang(signal: ndarray, taps: ndarray, count: int) -> ndarray:
    """Return the sums for the `count` places where the taps start just before the signal."""
    blank = zeros(count, signal.dtype, device=signal.device)
    terms = _windows(concatenate([blank, signal[: len(taps) - 1]]), len(taps)) * taps
    inside = ramp(signal.device, terms.shape, (1, 1)) >= count  # zero times infinity is not zero
    return sum(terms, 1, terms.dtype, where=inside)


def _convolved(twin: Any, a: Any, v: Any, mode: Any) -> ndarray:
    a, v = as_arrays(a, v)
    dtype = canonical(np.result_type(a.dtype, v.dtype))
    if reason := obstacle(a.device, dtype):
        return fallback(twin, (a, v, mode), {}, reason)
    mode = _MODES[mode] if mode in range(len(_MODES)) else mode
    if mode not in _MODES:
        raise ValueError(f"mode must be one of {_MODES}, not {mode!r}")
    if a.ndim > 1 or v.ndim > 1 or not a.size or not v.size:
        raise ValueError(f"{twin.__name__} takes non-empty vectors, not {a.shape} and {v.shape}")
    a, v = (convert(x.reshape(-1), widened(dtype)) for x in (a, v))
    v = v[::-1].conj() if twin is np.correlate else v
    swapped = len(a) < len(v)
    signal, taps = (v, a[::-1].copy()) if swapped else (a, v[::-1].copy())

    before = after = len(taps) - 1 if mode == "full" else 0
    if mode == "same":
        before = (len(taps) - (swapped and twin is np.correlate)) // 2
        after = len(taps) - 1 - before
    pieces = [sum(_windows(signal, len(taps)) * taps, 1, taps.dtype)]
    if before:
        pieces.insert(0, _overhang(signal, taps, before))
    if after:
        pieces.append(_overhang(signal[::-1], taps[::-1], after)[::-1])
    return concatenate(pieces, dtype=dtype, casting="unsafe")


@implements(np.convolve)
def convolve(a: Any, v: Any, mode: str = "full") -> ndarray:
    """Return the convolution of two vectors: "full", the "same" length, or where "valid"."""
    return _convolved(np.convolve, a, v, mode)


@implements(np.correlate)
def correlate(a: Any, v: Any, mode: str = "valid") -> ndarray:
    """Return the sums of `a[n + k] * conj(v[n])` for each lag `k`. The modes are `convolve`'s."""
    return _convolved(np.correlate, a, v, mode)


def _between(x: ndarray, xp: ndarray, fp: ndarray, below: ndarray) -> ndarray:
    """Return real values on the line from each point `below` to the next."""
    x0, x1, f0, f1, slope = (
        gather(table, below * table._layout.strides[0])
        for table in (xp[:-1], xp[1:], fp[:-1], fp[1:], (fp[1:] - fp[:-1]) / (xp[1:] - xp[:-1]))
    )
    forwards, backwards = slope * (x - x0) + f0, slope * (x - x1) + f1
    backwards = where(isnan(backwards) & (f0 == f1) & ~isnan(x), f0, backwards)
    value = where(isnan(forwards), backwards, forwards)  # an infinite end spoils one direction
    return where(x == x1, f1, where(x == x0, f0, value))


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

    value = fp[0]
    if len(xp) > 1:
        below = clip(xp.searchsorted(x, side="right") - 1, 0, len(xp) - 2)
        value = _between(x, xp, fp.real, below)
        if kind(fp.dtype) == "c":
            value = apply(OPS[make_complex], value, _between(x, xp, fp.imag, below))
    left, right = (
        fp[end] if given is None else as_array(given, x.device, fp.dtype)
        for end, given in ((0, left), (-1, right))
    )
    value = where(x < xp[0], left, where(x > xp[-1], right, value))
    return value if value.ndim else value[()]
