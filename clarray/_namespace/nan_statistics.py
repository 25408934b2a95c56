"""Reductions that leave out NaN."""

import math
from typing import Any

import numpy as np

from .._array.convert import as_array
from .._array.ndarray import ndarray
from .._array.reduce import axes_of
from .._array.registry import implements
from .._array.replay import always_replayed, replayed
from .._array.values import stored
from .._array.write import deliver
from .._engine.dtypes import canonical, kind
from . import searching, statistics
from .elementwise import isnan


def _can_be_nan(x: ndarray) -> bool:
    return kind(x.dtype) in "fc"


def nan_replaced(x: Any, value: float) -> ndarray:
    """Return an array with a value in place of each NaN."""
    x = as_array(x)
    return searching.where(isnan(x), x.dtype.type(value), x) if _can_be_nan(x) else x


def _counted(x: ndarray, where: Any, dtype: Any) -> Any:
    """Return the `where` argument that also leaves out NaN."""
    if not _can_be_nan(x):
        return where
    if dtype is not None and kind(canonical(dtype)) not in "fc":
        raise TypeError(f"the dtype must be inexact as the array's is, not {np.dtype(dtype)}")
    return ~isnan(x) if where is True else ~isnan(x) & where


@implements(np.nansum)
@always_replayed
def nansum(
    x: Any,
    /,
    axis: Any = None,
    dtype: Any = None,
    out: Any = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> ndarray:
    """Return the sum, with NaN as zero."""
    return statistics.sum(nan_replaced(x, 0), axis, dtype, out, keepdims, initial, where)


@implements(np.nanprod)
@always_replayed
def nanprod(
    x: Any,
    /,
    axis: Any = None,
    dtype: Any = None,
    out: Any = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> ndarray:
    """Return the product, with NaN as one."""
    return statistics.prod(nan_replaced(x, 1), axis, dtype, out, keepdims, initial, where)


@implements(np.nanmax)
def nanmax(
    x: Any,
    /,
    axis: Any = None,
    out: Any = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> ndarray:
    """Return the largest element, which is NaN only if all are."""
    return statistics.reduce_with(np.fmax, x, axis, None, out, keepdims, initial, where)


@implements(np.nanmin)
def nanmin(
    x: Any,
    /,
    axis: Any = None,
    out: Any = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> ndarray:
    """Return the smallest element, which is NaN only if all are."""
    return statistics.reduce_with(np.fmin, x, axis, None, out, keepdims, initial, where)


@replayed
def _search(x: ndarray, axis: Any, keepdims: bool, is_max: bool) -> tuple[ndarray, ndarray]:
    """Return the best positions, and whether a slice might be all NaN: its first, a NaN, won."""
    best, worst = (searching.argmax, -math.inf) if is_max else (searching.argmin, math.inf)
    places, axes = best(nan_replaced(x, worst), axis, keepdims=keepdims), axes_of(x, axis)
    stored(places)  # now, so that the launches can be replayed
    firsts = x[(*(slice(1 if a in axes else None) for a in range(x.ndim)), ...)]
    doubts = (places == 0) & isnan(firsts).reshape(places.shape)
    return places, doubts.any() if doubts.ndim else doubts


def _best_number(x: Any, axis: Any, out: Any, keepdims: bool, is_max: bool) -> ndarray:
    x = as_array(x)
    if not _can_be_nan(x):
        return (searching.argmax if is_max else searching.argmin)(x, axis, out, keepdims=keepdims)
    places, is_doubtful = _search(x, axis, keepdims, is_max)
    if is_doubtful and isnan(x).all(axis).any():
        raise ValueError("All-NaN slice encountered")
    return deliver(places, out)


@implements(np.nanargmax)
def nanargmax(
    x: Any, /, axis: int | None = None, out: Any = None, *, keepdims: bool = False
) -> ndarray:
    """Return the position of the first largest element that is not NaN."""
    return _best_number(x, axis, out, keepdims, True)


@implements(np.nanargmin)
def nanargmin(
    x: Any, /, axis: int | None = None, out: Any = None, *, keepdims: bool = False
) -> ndarray:
    """Return the position of the first smallest element that is not NaN."""
    return _best_number(x, axis, out, keepdims, False)


@implements(np.nanmean)
@always_replayed
def nanmean(
    x: Any,
    /,
    axis: Any = None,
    dtype: Any = None,
    out: Any = None,
    keepdims: bool = False,
    *,
    where: Any = True,
) -> ndarray:
    """Return the mean of the elements that are not NaN."""
    x = as_array(x)
    return statistics.mean(x, axis, dtype, out, keepdims, where=_counted(x, where, dtype))


def _spread(
    function: Any,
    x: Any,
    axis: Any,
    dtype: Any,
    out: Any,
    ddof: Any,
    keepdims: bool,
    where: Any,
    mean: Any,
    correction: Any,
) -> ndarray:
    x = as_array(x)
    where = _counted(x, where, dtype)
    result = function(
        x, axis, dtype, None, ddof, keepdims, where=where, mean=mean, correction=correction
    )
    if _can_be_nan(x) and (less := ddof or correction):
        enough = statistics.sum(where, axis, keepdims=keepdims) > less
        result = searching.where(enough, result, result.dtype.type(math.nan))
        result._is_scalar = not result.ndim
    return deliver(result, out, "unsafe")


@implements(np.nanvar)
@replayed
def nanvar(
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
    """Return the variance of the elements that are not NaN."""
    return _spread(statistics.var, x, axis, dtype, out, ddof, keepdims, where, mean, correction)


@implements(np.nanstd)
@replayed
def nanstd(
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
    """Return the standard deviation of the elements that are not NaN."""
    return _spread(statistics.std, x, axis, dtype, out, ddof, keepdims, where, mean, correction)
