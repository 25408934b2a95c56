"""Functions that rearrange arrays."""

from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from .._array.convert import as_array
from .._array.ndarray import ndarray
from .._array.registry import implements
from .._array.values import checked_shape
from .._array.views import permuted, reshaped, stretched
from .._engine.layout import axis_order


@implements(np.reshape)
def reshape(x: Any, /, shape: Any, order: str = "C", *, copy: bool | None = None) -> ndarray:
    """Return the same elements under a new shape: a view if possible."""
    x = as_array(x)
    if order not in ("C", "F", "A"):
        raise ValueError(f"order must be 'C', 'F' or 'A', not {order!r}")
    if order == "F" or (order == "A" and x.flags.f_contiguous and not x.flags.c_contiguous):
        return reshaped(x.T, shape[::-1] if np.ndim(shape) else shape, copy).T
    return reshaped(x, shape, copy)


@implements(np.ravel)
def ravel(x: Any, /, order: str = "C") -> ndarray:
    """Return the elements as one contiguous axis: a view if possible."""
    x = as_array(x)
    if order == "K":
        x, order = permuted(x, tuple(axis_order(x._layout.strides))), "C"
    flat = reshape(x, -1, order)
    return flat if flat._layout.is_c else flat.copy()


@implements(np.transpose)
def permute_dims(x: Any, /, axes: Any = None) -> ndarray:
    """Return a view with the axes in the given order, or reversed."""
    x = as_array(x)
    order = tuple(range(x.ndim))[::-1] if axes is None else normalize_axis_tuple(axes, x.ndim)
    if len(order) != x.ndim:
        raise ValueError(f"axes {axes} don't match an array of shape {x.shape}")
    return permuted(x, order)


@implements(np.swapaxes)
def swapaxes(x: Any, /, axis1: int, axis2: int) -> ndarray:
    """Return a view with two axes exchanged."""
    x = as_array(x)
    order = list(range(x.ndim))
    a, b = normalize_axis_index(axis1, x.ndim), normalize_axis_index(axis2, x.ndim)
    order[a], order[b] = b, a
    return permuted(x, tuple(order))


@implements(np.broadcast_to)
def broadcast_to(x: Any, /, shape: Any) -> ndarray:
    """Return a read-only view that is broadcast to a shape."""
    x = as_array(x)
    return stretched(x, checked_shape(shape, x.dtype))
