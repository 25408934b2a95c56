"""Medians and quantiles: sort enough of each slice, then pick and interpolate.

The positions to pick depend on each slice's length. That is one Python integer, or an array on the
device when NaN is left out. The same formulas serve both, through NumPy's dispatch.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from .._array.convert import as_array, convert
from .._array.fallback import fallback
from .._array.ndarray import ndarray
from .._array.reduce import axes_of
from .._array.registry import implements
from .._array.values import gather, obstacle, positions
from .._array.write import deliver
from .._engine.dtypes import FLOAT64, INT64, inexact, kind, widened
from .creation import full
from .elementwise import isnan
from .manipulation import expand_dims, moveaxis
from .searching import where
from .sorting import sorted_between
from .statistics import sum


def _continuous(alpha: float, beta: float) -> Callable[[Any, Any], Any]:
    return lambda n, q: n * q + (alpha + q * (1 - alpha - beta)) - 1


def _closest_observation(n: Any, q: Any) -> Any:
    position = n * q - 1 - 0.5
    below = np.floor(position)
    return below + ((position != below) | (below % 2 != 1))


# From a slice's length and a quantile to a position, which these methods give as a whole number...
_WHOLE: dict[str, Callable[[Any, Any], Any]] = {
    "inverted_cdf": lambda n, q: np.ceil(n * q - 1),
    "closest_observation": _closest_observation,
    "lower": lambda n, q: np.floor((n - 1) * q),
    "higher": lambda n, q: np.ceil((n - 1) * q),
    "nearest": lambda n, q: np.rint((n - 1) * q),
}
# ...and these as a place between two elements.
_BETWEEN: dict[str, Callable[[Any, Any], Any]] = {
    "linear": lambda n, q: (n - 1) * q,
    "midpoint": lambda n, q: 0.5 * (np.floor((n - 1) * q) + np.ceil((n - 1) * q)),
    "averaged_inverted_cdf": lambda n, q: n * q - 1,
    "interpolated_inverted_cdf": _continuous(0, 1),
    "hazen": _continuous(0.5, 0.5),
    "weibull": _continuous(0, 0),
    "median_unbiased": _continuous(1 / 3, 1 / 3),
    "normal_unbiased": _continuous(3 / 8, 3 / 8),
}


class _Slices:
    """The elements along some axes, merged into a last axis and sorted with NaN at the end.

    Only the places near some `shares` of the length are sure to hold the right elements.
    """

    def __init__(self, x: ndarray, axis: Any, skip_nan: bool, shares: np.ndarray) -> None:
        self.axes = axes_of(x, axis)
        moved = moveaxis(x, self.axes, range(-len(self.axes), 0))
        self.shape = moved.shape[: x.ndim - len(self.axes)]
        self.length = math.prod(x.shape[a] for a in self.axes)
        rows = moved.reshape((*self.shape, self.length))
        if not self.length:
            rows = full((*self.shape, 1), math.nan, inexact(x.dtype), device=x.device)
        n = rows.shape[-1]
        first, last = (int(n * float(q)) for q in (shares.min(initial=1), shares.max(initial=0)))
        slack = 2 + int(n * np.finfo(inexact(shares.dtype)).eps * 4)  # positions are rounded
        window = max(first - slack, 0), min(last + slack, n - 1)
        self.rows = sorted_between(rows, rows.ndim - 1, *window, False)
        self.count: Any = self.rows.shape[-1]
        self.spoilt_by_nan = kind(x.dtype) in "fc" and not skip_nan
        if kind(x.dtype) in "fc" and skip_nan:
            self.count = np.maximum(sum(~isnan(self.rows), -1), 1)

    def pick(self, position: Any) -> ndarray:
        """Return the elements at whole positions, which are first held within each slice."""
        index = np.minimum(np.maximum(position, 0), self.count - 1).astype(INT64)
        if isinstance(index, np.generic):
            return self.rows[..., index]
        *strides, step = self.rows._layout.strides
        starts = positions(self.rows.device, self.shape, tuple(strides))
        return gather(self.rows, starts + index * step)

    def finish(self, result: ndarray, out: Any, keepdims: bool) -> ndarray:
        if self.spoilt_by_nan:
            last = self.rows[..., -1]
            result = where(isnan(last), last, result)
        if keepdims:
            leading = result.ndim - len(self.shape)
            result = expand_dims(result, tuple(leading + a for a in self.axes))
        return deliver(result.copy() if result.ndim else result[()], out, "unsafe")


def _median(twin: Any, x: Any, axis: Any, out: Any, keepdims: bool) -> ndarray:
    x = as_array(x)
    if reason := obstacle(x.device, x.dtype):
        return deliver(fallback(twin, (x, axis), {"keepdims": keepdims}, reason), out, "unsafe")
    slices, dtype = _Slices(x, axis, twin is np.nanmedian, np.array(0.5)), inexact(x.dtype)
    n = slices.count
    low, high = (convert(slices.pick(i), widened(dtype)) for i in ((n - 1) // 2, n // 2))
    if isinstance(n, ndarray):
        middle = where(n % 2 == 1, low, (low + high) / 2)
    else:
        middle = low if n % 2 else (low + high) / 2
    return slices.finish(convert(middle, dtype), out, keepdims)


def _interpolated(slices: _Slices, q: Any, method: str, weak: bool) -> ndarray:
    if isinstance(slices.count, ndarray) and obstacle(slices.rows.device, FLOAT64):
        slices.count = np.asarray(slices.count)[()]  # positions need float64; the elements don't
    n = slices.count
    if not isinstance(n, int) and q.dtype.kind == "f":
        n = n.astype(q.dtype, copy=False)
    position = (_WHOLE | _BETWEEN)[method](n, q)
    if method in _WHOLE or position.dtype.kind != "f":
        return slices.pick(position)
    below = np.floor(position)
    share = position - below
    if method == "averaged_inverted_cdf":
        share = (1 - 0.5 * (share == 0)).astype(share.dtype)
    low, high = slices.pick(below), slices.pick(below + 1)
    # From the nearer end, which keeps the result monotonic in q and exact at both ends.
    dtype = np.result_type(low.dtype, 0.0 if weak else share.dtype)
    from_low = low + (high - low) * share.astype(dtype)
    from_high = high - (high - low) * (1 - share).astype(dtype)
    return where(share >= 0.5, from_high, from_low)


def _quantile(
    twin: Any, x: Any, q: Any, axis: Any, out: Any, method: str, keepdims: bool, weights: Any
) -> ndarray:
    x = as_array(x)
    if reason := obstacle(x.device, x.dtype) or (weights is not None and "it has weights"):
        keywords = {"method": method, "keepdims": keepdims, "weights": weights}
        return deliver(fallback(twin, (x, q, axis), keywords, reason), out, "unsafe")
    if kind(x.dtype) == "c":
        raise TypeError(f"quantiles are of real numbers, not of {x.dtype}")
    if method not in _WHOLE | _BETWEEN:
        raise ValueError(f"method must be one of {sorted(_WHOLE | _BETWEEN)}, not {method!r}")
    in_percent = twin in (np.percentile, np.nanpercentile)
    shares = np.asarray(np.asarray(q) / 100 if in_percent else q)
    if not ((shares >= 0) & (shares <= 1)).all():
        raise ValueError(f"q must be in the range [0, {100 if in_percent else 1}], and is {q}")
    slices = _Slices(x, axis, twin in (np.nanquantile, np.nanpercentile), shares)
    shares = shares.reshape(shares.shape + (1,) * len(slices.shape)) if shares.ndim else shares[()]
    return slices.finish(
        _interpolated(slices, shares, method, type(q) in (int, float)), out, keepdims
    )


# `overwrite_input` is a permission, of which these functions make no use.


@implements(np.median)
def median(
    x: Any,
    /,
    axis: Any = None,
    out: Any = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
) -> ndarray:
    """Return the middle element, or the mean of the middle two."""
    return _median(np.median, x, axis, out, keepdims)


@implements(np.nanmedian)
def nanmedian(
    x: Any,
    /,
    axis: Any = None,
    out: Any = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
) -> ndarray:
    """Return the median of the elements that are not NaN."""
    return _median(np.nanmedian, x, axis, out, keepdims)


@implements(np.quantile)
def quantile(
    x: Any,
    /,
    q: Any,
    axis: Any = None,
    out: Any = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: Any = None,
) -> ndarray:
    """Return the values below which the shares `q` of the elements lie."""
    return _quantile(np.quantile, x, q, axis, out, method, keepdims, weights)


@implements(np.percentile)
def percentile(
    x: Any,
    /,
    q: Any,
    axis: Any = None,
    out: Any = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: Any = None,
) -> ndarray:
    """Return the values below which `q` percent of the elements lie."""
    return _quantile(np.percentile, x, q, axis, out, method, keepdims, weights)


@implements(np.nanquantile)
def nanquantile(
    x: Any,
    /,
    q: Any,
    axis: Any = None,
    out: Any = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: Any = None,
) -> ndarray:
    """Return quantiles of the elements that are not NaN."""
    return _quantile(np.nanquantile, x, q, axis, out, method, keepdims, weights)


@implements(np.nanpercentile)
def nanpercentile(
    x: Any,
    /,
    q: Any,
    axis: Any = None,
    out: Any = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: Any = None,
) -> ndarray:
    """Return percentiles of the elements that are not NaN."""
    return _quantile(np.nanpercentile, x, q, axis, out, method, keepdims, weights)
