"""Running sums and products."""

from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from .._array.convert import as_array
from .._array.ndarray import ndarray
from .._array.registry import implements
from .._array.replay import replayed
from .._array.scan import accumulate
from .._array.values import uninitialised
from .._array.vectors import vector
from .._array.write import deliver
from .._engine.layout import layout
from .._engine.ops import OPS
from .nan_statistics import nan_replaced


def _running(twin: np.ufunc, x: Any, axis: Any, dtype: Any, out: Any, initial: bool) -> ndarray:
    x = as_array(x)
    if axis is None or not x.ndim:
        x, axis = vector(x), axis or 0
    if dtype is None and out is not None:
        dtype = np.result_type(x.dtype, out.dtype)
    result = accumulate(OPS[twin], x, axis, dtype)
    if initial:
        axis = normalize_axis_index(axis, x.ndim)
        shape = tuple(n + (a == axis) for a, n in enumerate(x.shape))
        longer, before = uninitialised(x.device, layout(result.dtype, shape)), (slice(None),) * axis
        longer[(*before, slice(1))] = twin.identity
        longer[(*before, slice(1, None))] = result
        result = longer
    return deliver(result, out, "unsafe")


def _with_one_axis(x: Any, axis: Any) -> ndarray:
    x = as_array(x)
    if axis is None and x.ndim > 1:
        raise ValueError(f"an array of shape {x.shape} has several axes, so `axis` is required")
    return x


@implements(np.cumulative_sum)
@replayed
def cumulative_sum(
    x: Any,
    /,
    *,
    axis: int | None = None,
    dtype: Any = None,
    out: Any = None,
    include_initial: bool = False,
) -> ndarray:
    """Return the running sum along an axis. With `include_initial`, it starts with 0."""
    return _running(np.add, _with_one_axis(x, axis), axis, dtype, out, include_initial)


@implements(np.cumulative_prod)
@replayed
def cumulative_prod(
    x: Any,
    /,
    *,
    axis: int | None = None,
    dtype: Any = None,
    out: Any = None,
    include_initial: bool = False,
) -> ndarray:
    """Return the running product along an axis. With `include_initial`, it starts with 1."""
    return _running(np.multiply, _with_one_axis(x, axis), axis, dtype, out, include_initial)


@implements(np.cumsum)
@replayed
def cumsum(a: Any, axis: int | None = None, dtype: Any = None, out: Any = None) -> ndarray:
    """Return the running sum along an axis, or of all the elements in C order."""
    return _running(np.add, a, axis, dtype, out, False)


@implements(np.cumprod)
@replayed
def cumprod(a: Any, axis: int | None = None, dtype: Any = None, out: Any = None) -> ndarray:
    """Return the running product along an axis, or of all the elements in C order."""
    return _running(np.multiply, a, axis, dtype, out, False)


@implements(np.nancumsum)
@replayed
def nancumsum(a: Any, axis: int | None = None, dtype: Any = None, out: Any = None) -> ndarray:
    """As `cumsum`, with NaN counting as 0."""
    return cumsum(nan_replaced(a, 0), axis, dtype, out)


@implements(np.nancumprod)
@replayed
def nancumprod(a: Any, axis: int | None = None, dtype: Any = None, out: Any = None) -> ndarray:
    """As `cumprod`, with NaN counting as 1."""
    return cumprod(nan_replaced(a, 1), axis, dtype, out)
