"""Sums, extremes, means and spreads over any axes."""

import math
from typing import Any

import numpy as np

from .._array.apply import apply
from .._array.convert import as_array, as_mask, convert
from .._array.ndarray import ndarray
from .._array.reduce import axes_of, reduce
from .._array.registry import implements
from .._array.replay import replayed
from .._array.views import reshaped, stretched
from .._array.write import deliver
from .._engine import ops
from .._engine.dtypes import BOOL, INT64, UINT64, canonical, inexact, kind, part, widened
from .._engine.ops import OPS

_ADD, _WHERE = OPS[np.add], OPS[np.where]


def _mask(x: ndarray, where: Any) -> ndarray:
    mask = as_mask(where, x.device)
    return stretched(mask, x.shape)


def reduce_with(
    twin: np.ufunc,
    x: Any,
    axis: Any,
    dtype: Any = None,
    out: Any = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> ndarray:
    """Do what `twin.reduce` does, for a ufunc that may be applied in any order."""
    x, op = as_array(x), OPS[twin]
    axes = axes_of(x, axis)
    if isinstance(out, tuple):
        (out,) = out
    if dtype is not None:
        dtype = canonical(dtype)
    elif twin.__name__.startswith("logical"):
        dtype = BOOL
    else:
        dtype = x.dtype if out is None else canonical(np.result_type(x.dtype, out.dtype))
        if twin in (np.add, np.multiply) and kind(dtype) in "biu":
            dtype = UINT64 if kind(dtype) == "u" else INT64

    start = None if initial is None else as_array(initial, x.device, dtype)
    if where is not True:
        neutral: Any = start if twin.identity is None else np.array(twin.identity).astype(dtype)[()]
        if neutral is None:
            raise ValueError(f"{twin.__name__} has no identity, so `where` needs `initial`")
        x = apply(_WHERE, _mask(x, where), convert(x, dtype), neutral)
    if start is not None and not x.size and twin.identity is None:
        shape = tuple(1 if a in axes else n for a, n in enumerate(x.shape))
        x = stretched(start, shape)
    result = reduce(op, x, axes, dtype, keepdims)
    return deliver(result if start is None else apply(op, start, result), out, "unsafe")


@implements(np.sum)
def sum(
    x: Any,
    /,
    axis: Any = None,
    dtype: Any = None,
    out: Any = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> ndarray:
    """Return the sum. It is as accurate as a pairwise one, and float16 is summed in float32."""
    return reduce_with(np.add, x, axis, dtype, out, keepdims, initial, where)


@implements(np.prod)
def prod(
    x: Any,
    /,
    axis: Any = None,
    dtype: Any = None,
    out: Any = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> ndarray:
    """Return the product."""
    return reduce_with(np.multiply, x, axis, dtype, out, keepdims, initial, where)


@implements(np.max, np.amax)
def max(
    x: Any,
    /,
    axis: Any = None,
    out: Any = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> ndarray:
    """Return the largest element, or NaN if there is one."""
    return reduce_with(np.maximum, x, axis, None, out, keepdims, initial, where)


@implements(np.min, np.amin)
def min(
    x: Any,
    /,
    axis: Any = None,
    out: Any = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> ndarray:
    """Return the smallest element, or NaN if there is one."""
    return reduce_with(np.minimum, x, axis, None, out, keepdims, initial, where)


@implements(np.any)
def any(
    x: Any, /, axis: Any = None, out: Any = None, keepdims: bool = False, *, where: Any = True
) -> ndarray:
    """Test whether any element is true."""
    return reduce_with(np.logical_or, x, axis, None, out, keepdims, None, where)


@implements(np.all)
def all(
    x: Any, /, axis: Any = None, out: Any = None, keepdims: bool = False, *, where: Any = True
) -> ndarray:
    """Test whether every element is true."""
    return reduce_with(np.logical_and, x, axis, None, out, keepdims, None, where)


def _mean_dtype(x: ndarray, dtype: Any) -> np.dtype:
    return inexact(x.dtype) if dtype is None else canonical(dtype)


def _counts(x: ndarray, axis: Any, where: Any) -> ndarray | None:
    """Return how many elements `where` selects along some axes, which are kept. None for all."""
    return None if where is True else reduce_with(np.add, _mask(x, where), axis, keepdims=True)


def _average(
    x: ndarray, axis: Any, dtype: np.dtype, keepdims: bool, where: Any, counts: Any, less: Any = 0
) -> ndarray:
    """Return the sum in `dtype`, divided by the number of elements `less` a correction."""
    if where is True:
        axes, shape = axes_of(x, axis), x._layout.shape
        count = math.prod([shape[a] for a in axes]) - float(less)
        return reduce(_ADD, x, axes, dtype, keepdims) / (count if count > 0 else 0.0)
    total = reduce_with(np.add, x, axis, dtype, None, keepdims, None, where)
    divisors = convert(reshaped(counts, total.shape), part(inexact(dtype)))
    return total / (apply(OPS[np.maximum], divisors - float(less), 0) if less else divisors)


@implements(np.mean)
def mean(
    x: Any,
    /,
    axis: Any = None,
    dtype: Any = None,
    out: Any = None,
    keepdims: bool = False,
    *,
    where: Any = True,
) -> ndarray:
    """Return the arithmetic mean."""
    x = as_array(x)
    dtype = _mean_dtype(x, dtype)
    average = _average(x, axis, widened(dtype), keepdims, where, _counts(x, axis, where))
    return deliver(convert(average, dtype), out, "unsafe")


def squared_magnitude(x: ndarray) -> ndarray:
    return apply(OPS[ops.squared_magnitude], x) if kind(x.dtype) == "c" else x * x


def _variance(
    x: Any, axis: Any, dtype: Any, ddof: Any, keepdims: bool, where: Any, mean: Any, correction: Any
) -> tuple[ndarray, np.dtype]:
    """Return the variance before its final rounding, and the dtype to round to."""
    if ddof and correction:
        raise ValueError("ddof and correction mean the same; give only one")
    x = as_array(x)
    working = widened(_mean_dtype(x, dtype))
    dtype = part(_mean_dtype(x, None)) if dtype is None else canonical(dtype)
    counts = _counts(x, axis, where)
    if mean is None:
        mean = _average(x, axis, working, True, where, counts)
    squares = squared_magnitude(x - convert(as_array(mean, x.device), working))
    less = ddof or correction
    return _average(squares, axis, widened(dtype), keepdims, where, counts, less), dtype


@implements(np.var)
@replayed
def var(
    x: Any,
    /,
    axis: Any = None,
    dtype: Any = None,
    out: Any = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: Any = True,
    mean: Any = None,
    correction: float = 0.0,
) -> ndarray:
    """Return the variance, with the number of elements less `correction` as divisor."""
    variance, dtype = _variance(x, axis, dtype, ddof, keepdims, where, mean, correction)
    return deliver(convert(variance, dtype), out, "unsafe")


@implements(np.std)
@replayed
def std(
    x: Any,
    /,
    axis: Any = None,
    dtype: Any = None,
    out: Any = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: Any = True,
    mean: Any = None,
    correction: float = 0.0,
) -> ndarray:
    """Return the standard deviation, with the number of elements less `correction` as divisor."""
    variance, dtype = _variance(x, axis, dtype, ddof, keepdims, where, mean, correction)
    return deliver(convert(apply(OPS[np.sqrt], variance), dtype), out, "unsafe")


@implements(np.ptp)
@replayed
def ptp(x: Any, /, axis: Any = None, out: Any = None, keepdims: bool = False) -> ndarray:
    """Return the largest element less the smallest."""
    x = as_array(x)
    return deliver(max(x, axis, keepdims=keepdims) - min(x, axis, keepdims=keepdims), out)


amax, amin = max, min
