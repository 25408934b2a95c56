"""Functions that make arrays."""

import math
from typing import Any

import numpy as np

from .._array.convert import as_array, convert, filled, ordered_layout
from .._array.fallback import fallback
from .._array.ndarray import alias, ndarray
from .._array.registry import implements
from .._array.transfer import to_host
from .._array.values import checked_shape, obstacle, positions, uninitialised
from .._engine.dtypes import canonical, kind, widened
from .._engine.layout import Layout
from .._runtime.device import Device
from .._runtime.discovery import find_device


@implements(np.asarray)
def asarray(
    obj: Any,
    /,
    dtype: Any = None,
    order: Any = None,
    *,
    device: Any = None,
    copy: bool | None = None,
) -> ndarray:
    """Return `obj` as an array. Host data is always copied."""
    if obj.__class__ is ndarray and (device is None or find_device(device) is obj.device):
        x = convert(obj, obj.dtype if dtype is None else dtype, order or "K", bool(copy))
        if copy is False and x is not obj:
            raise ValueError("the dtype or order differs, so a copy cannot be avoided")
        if x._is_scalar:  # a true array, which in-place operators change
            x = alias(
                x if copy is False else x.copy(), x._offset if copy is False else 0, x._layout
            )
        return x
    if copy is False:
        raise ValueError("data cannot reach the device without a copy")
    x = as_array(to_host(obj) if obj.__class__ is ndarray else obj, find_device(device), dtype)
    return x if order is None else convert(x, x.dtype, order)


def _new(shape: Any, dtype: Any, order: Any, device: Any) -> tuple[Device, Layout]:
    dtype = canonical(float if dtype is None else dtype)
    return find_device(device), ordered_layout(dtype, checked_shape(shape, dtype), order)


def _like(x: Any, dtype: Any, order: Any, shape: Any, device: Any) -> tuple[Device, Layout]:
    x = as_array(x)
    dtype = x.dtype if dtype is None else canonical(dtype)
    view = ordered_layout(
        dtype, x.shape if shape is None else checked_shape(shape, dtype), order, x
    )
    return x.device if device is None else find_device(device), view


@implements(np.empty)
def empty(shape: Any, dtype: Any = None, order: str = "C", *, device: Any = None) -> ndarray:
    """Return an array whose elements are undefined."""
    return uninitialised(*_new(shape, dtype, order, device))


@implements(np.zeros)
def zeros(shape: Any, dtype: Any = None, order: str = "C", *, device: Any = None) -> ndarray:
    """Return an array of zeros."""
    return filled(*_new(shape, dtype, order, device), 0)


@implements(np.ones)
def ones(shape: Any, dtype: Any = None, order: str = "C", *, device: Any = None) -> ndarray:
    """Return an array of ones."""
    return filled(*_new(shape, dtype, order, device), 1)


@implements(np.zeros_like)
def zeros_like(
    x: Any, /, dtype: Any = None, order: str = "K", *, shape: Any = None, device: Any = None
) -> ndarray:
    """Return zeros with the shape, dtype and device of `x`."""
    return filled(*_like(x, dtype, order, shape, device), 0)


@implements(np.arange)
def arange(
    start: Any, /, stop: Any = None, step: Any = 1, dtype: Any = None, *, device: Any = None
) -> ndarray:
    """Return `start, start + step, ...`, up to but not including `stop`."""
    if stop is None:
        start, stop = 0, start
    start, stop, step = (v.item() if isinstance(v, ndarray) else v for v in (start, stop, step))
    dtype = canonical(
        np.result_type(np.intp, *map(np.asarray, (start, stop, step))) if dtype is None else dtype
    )
    device = find_device(device)
    if (reason := obstacle(device, dtype)) or kind(dtype) in "bc":
        return fallback(np.arange, (start, stop, step, dtype), {}, reason or f"of {dtype}", device)
    shape = checked_shape(max(math.ceil((stop - start) / step), 0), dtype)
    # As in NumPy, the first two elements are rounded to the dtype and set the spacing.
    first, second = (
        np.array(v, dtype).astype(widened(dtype)) for v in (start, start + step * (shape[0] > 1))
    )
    with np.errstate(over="ignore"):
        spacing = second - first
    return convert(convert(positions(device, shape, (1,)), first.dtype) * spacing + first, dtype)
