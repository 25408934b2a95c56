"""Views: the same memory under another shape, order or dtype."""

import math
import operator
from functools import lru_cache
from typing import Any

import numpy as np

from .._engine.dtypes import canonical, part
from .._engine.layout import CACHED, Layout, Shape, broadcast, collapse, layout
from .convert import convert
from .ndarray import alias, ndarray
from .registry import implements


@lru_cache(CACHED)
def _permuted_layout(view: Layout, axes: Shape) -> Layout:
    shape, strides = tuple([view.shape[a] for a in axes]), tuple([view.strides[a] for a in axes])
    return layout(view.dtype, shape, strides)


def permuted(x: ndarray, axes: Shape) -> ndarray:
    """Return a view with its axes in this order."""
    return alias(x, x._offset, _permuted_layout(x._layout, tuple(axes)))


def stretched(x: ndarray, shape: Shape) -> ndarray:
    """Return a read-only view that is broadcast to a shape."""
    return alias(x, x._offset, broadcast(x._layout, shape), writeable=False)


@lru_cache(CACHED)
def _new_shape(old: Shape, wanted: Shape) -> Shape:
    size, unknown = math.prod(old), [axis for axis, n in enumerate(wanted) if n < 0]
    if len(unknown) > 1:
        raise ValueError(f"can only specify one unknown dimension, not {wanted}")
    shape = list(wanted)
    if unknown and (known := math.prod(n for n in wanted if n >= 0)):
        shape[unknown[0]] = size // known
    if math.prod(shape) != size or min(shape, default=0) < 0:
        raise ValueError(f"cannot reshape array of shape {old} into shape {wanted}")
    return tuple(shape)


@lru_cache(CACHED)
def _reshaped_layout(view: Layout, shape: Shape) -> Layout | None:
    """Return the layout of a C-order reshape, or None if no strides describe it."""
    if view.is_c:
        return layout(view.dtype, shape)
    sizes, (steps,) = collapse(view.shape, [view.strides], range(len(view.shape)))
    runs = list(zip(sizes, steps))
    left, step, strides = 1, 0, []
    for n in reversed(shape):  # each new axis takes a factor of the innermost run that is left
        if n != 1 and left == 1:
            left, step = runs.pop()
        if left % n:
            return None
        strides.append(step)
        left, step = left // n, step * n
    return layout(view.dtype, shape, tuple(reversed(strides)))


def reshaped(x: ndarray, shape: Any, copy: bool | None = None) -> ndarray:
    """Return the elements in C order under a new shape: a view unless that is impossible."""
    many = isinstance(shape, tuple | list) or np.ndim(shape)
    wanted = tuple(map(operator.index, shape)) if many else (operator.index(shape),)
    shape = _new_shape(x._layout.shape, wanted)
    view = None if copy else _reshaped_layout(x._layout, shape)
    if view is None:
        if copy is False:
            raise ValueError(
                f"cannot reshape {x.shape} with strides {x.strides} to {shape} without a copy"
            )
        x = convert(x, x.dtype, "C", copy=True)
        view = layout(x.dtype, shape)
    return alias(x, x._offset, view)


def complex_part(x: ndarray, imaginary: bool) -> ndarray:
    """Return a view of the real or the imaginary parts of a complex array."""
    view = x._layout
    halves = layout(part(view.dtype), view.shape, tuple([2 * stride for stride in view.strides]))
    result = alias(x, 2 * x._offset + imaginary, halves)
    result._is_scalar = x._is_scalar
    return result


@implements("reinterpret")
def reinterpret(x: ndarray, dtype: Any) -> ndarray:
    """Return a view of the same bytes as another dtype. The last axis takes up a change of size."""
    if not np.dtype(dtype).isnative:
        raise TypeError(f"clarray arrays have the native byte order, not {np.dtype(dtype)}")
    view, dtype = x._layout, canonical(dtype)
    old, new = view.dtype.itemsize, dtype.itemsize
    if old == new:
        return alias(x, x._offset, layout(dtype, view.shape, view.strides))
    if not view.shape or (view.size and view.shape[-1] != 1 and view.strides[-1] != 1):
        raise ValueError("to view a dtype of another size, the last axis must be contiguous")
    counts = x._offset, view.shape[-1], *view.strides[:-1]
    if any(count * old % new for count in counts):
        raise ValueError(
            f"to view {view.dtype} as {dtype}, the last axis, the offset and the strides "
            f"must be multiples of {new} bytes"
        )
    offset, length, *strides = (count * old // new for count in counts)
    return alias(x, offset, layout(dtype, (*view.shape[:-1], length), (*strides, 1)))
