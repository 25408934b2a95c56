"""Views with strides of the caller's choosing."""

import operator
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from .._array.convert import as_array
from .._array.ndarray import alias, ndarray, node_of
from .._array.registry import implements
from .._array.values import checked_shape
from .._engine.layout import layout

__all__ = ["as_strided", "sliding_window_view"]


def as_strided(
    x: Any, shape: Any = None, strides: Any = None, subok: bool = False, writeable: bool = True
) -> ndarray:
    """Return a view with a shape and strides in bytes. It must stay inside the memory of `x`."""
    x = as_array(x)
    sizes = x.shape if shape is None else checked_shape(shape, x.dtype)
    steps = None if x._layout.is_c else x._layout.strides
    if strides is not None:
        if any(operator.index(stride) % x.itemsize for stride in strides):
            raise ValueError(f"strides {strides} are not multiples of {x.itemsize} bytes")
        steps = tuple(int(stride) // x.itemsize for stride in strides)
    if steps is not None and len(steps) != len(sizes):
        raise ValueError(f"shape {sizes} does not have {len(steps)} axes, as the strides do")
    view = layout(x.dtype, sizes, steps)
    room = node_of(x).layout.nbytes // x.itemsize
    low, high = x._offset + view.low, x._offset + view.high
    if view.size and (low < 0 or high >= room):
        raise ValueError(f"the view reaches elements {low} to {high}, of memory that has {room}")
    return alias(x, x._offset, view, writeable)


@implements(np.lib.stride_tricks.sliding_window_view)
def sliding_window_view(
    x: Any, window_shape: Any, axis: Any = None, *, subok: bool = False, writeable: bool = False
) -> ndarray:
    """Return a view of every window of a shape. The windows' own axes come last."""
    x = as_array(x)
    window = checked_shape(window_shape, x.dtype)
    axes = range(x.ndim) if axis is None else normalize_axis_tuple(axis, x.ndim, None, True)
    if len(window) != len(axes):
        raise ValueError(f"window shape {window} does not have {len(axes)} axes")
    shape, strides = list(x.shape), x._layout.strides
    for a, n in zip(axes, window):
        if n > shape[a]:
            raise ValueError(f"window shape {window} is larger than the array's, {x.shape}")
        shape[a] -= n - 1
    view = layout(x.dtype, (*shape, *window), (*strides, *(strides[a] for a in axes)))
    return alias(x, x._offset, view, writeable)
