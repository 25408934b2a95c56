"""Functions that find elements."""

import operator
from typing import Any

import numpy as np

from .._array.apply import apply
from .._array.convert import as_array, as_arrays, common_device, convert
from .._array.extents import known_below
from .._array.fancy import read
from .._array.ndarray import ndarray
from .._array.reduce import axes_of, reduce
from .._array.registry import implements
from .._array.replay import replayed
from .._array.selection import Valid
from .._array.sort import search
from .._array.transfer import host_array
from .._array.values import uninitialised
from .._array.vectors import coordinates, true_positions
from .._array.views import reshaped
from .._array.write import deliver
from .._engine.dtypes import BOOL, INT64, kind
from .._engine.layout import layout
from .._engine.ops import ARGMAX, ARGMIN, OPS, Op
from .._engine.reduction import VALUE_OF

_WORTH_TWO_STEPS = 1 << 20  # elements
_FAR = 32  # bytes between neighbours, from which each is fetched on its own


def _best_of_rows(op: Op, x: ndarray) -> ndarray:
    """Search a whole array whose rows lie across memory: find the best row, and then search it."""
    last = x.ndim - 1
    values = reduce(VALUE_OF[op], x, (last,), x.dtype)
    row = reshaped(reduce(op, values, tuple(range(last)), x.dtype), (1,))
    chosen = read(x, tuple(map(Valid, coordinates(row, x.shape[:last]))))
    return row * x.shape[last] + reduce(op, chosen, (1,), x.dtype)


def _best(op: Op, x: Any, axis: Any, out: Any, keepdims: bool) -> ndarray:
    x = as_array(x)
    axes = axes_of(x, None if axis is None else operator.index(axis))
    if len(axes) > 1 and x.size >= _WORTH_TWO_STEPS and not x.device.is_host:
        *outer, along = map(abs, x._layout.strides)
        if along * x.itemsize >= _FAR and along > min(filter(None, outer), default=along):
            found = reshaped(_best_of_rows(op, x), (1,) * x.ndim * bool(keepdims)).copy()
            found._is_scalar = not keepdims
            return deliver(known_below(found, x.size), out)
    return deliver(reduce(op, x, axes, x.dtype, keepdims), out)


@implements(np.argmax)
@replayed
def argmax(
    x: Any, /, axis: int | None = None, out: Any = None, *, keepdims: bool = False
) -> ndarray:
    """Return the position of the first largest element. NaN counts as largest."""
    return _best(ARGMAX, x, axis, out, keepdims)


@implements(np.argmin)
@replayed
def argmin(
    x: Any, /, axis: int | None = None, out: Any = None, *, keepdims: bool = False
) -> ndarray:
    """Return the position of the first smallest element. NaN counts as smallest."""
    return _best(ARGMIN, x, axis, out, keepdims)


@implements(np.where)
def where(condition: Any, x1: Any = None, x2: Any = None, /) -> Any:
    """Take `x1` where the condition holds, and `x2` elsewhere. With neither, this is `nonzero`."""
    if x1 is None and x2 is None:
        return nonzero(condition)
    if x1 is None or x2 is None:
        raise ValueError("either both or neither of x1 and x2 should be given")
    return apply(OPS[np.where], condition, x1, x2)


@implements(np.nonzero)
def nonzero(x: Any, /) -> tuple[ndarray, ...]:
    """Return the indices of the elements that are not zero: an array for each axis."""
    x = as_array(x)
    if not x.ndim:
        raise ValueError("nonzero needs at least one axis, not a 0-d array")
    return tuple(coordinates(true_positions(x), x.shape))


@implements(np.flatnonzero)
def flatnonzero(a: Any) -> ndarray:
    """Return the positions, in C order, of the elements that are not zero."""
    return true_positions(as_array(a))


@implements(np.argwhere)
def argwhere(a: Any) -> ndarray:
    """Return the indices of the elements that are not zero: a row for each element."""
    x = as_array(a)
    found = true_positions(x)
    result = uninitialised(x.device, layout(INT64, (found.size, x.ndim), (1, found.size)))
    for axis, indices in zip(range(x.ndim), coordinates(found, x.shape)):
        result[:, axis] = indices
    return result


@implements(np.count_nonzero)
def count_nonzero(x: Any, /, axis: Any = None, *, keepdims: bool = False) -> ndarray:
    """Count the elements that are not zero."""
    x = as_array(x)
    return reduce(OPS[np.add], convert(x, BOOL), axes_of(x, axis), INT64, keepdims)


def _narrowed(values: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """Return real values in another dtype, if that changes none of them."""
    if values.dtype.kind == "c":
        return values
    with np.errstate(all="ignore"):
        narrow = values.astype(dtype)
    return narrow if (narrow == values).all() else values


@implements(np.searchsorted)
def searchsorted(x1: Any, x2: Any, /, side: str = "left", sorter: Any = None) -> ndarray:
    """Return where the elements of `x2` belong in a sorted vector: before or after their equals.

    If `x1` is not sorted, `sorter` gives the indices that sort it.
    """
    table = as_array(x1, common_device(x1, x2, sorter))
    if side not in ("left", "right"):
        raise ValueError(f"side must be 'left' or 'right', not {side!r}")
    if table.ndim != 1:
        raise ValueError(f"the array to search must have one axis, not shape {table.shape}")
    if sorter is not None:
        order = as_array(sorter, table.device)
        if kind(order.dtype) not in "iu":
            raise TypeError(f"sorter must be integers, not {order.dtype}")
        if order.shape != table.shape or ((order < 0) | (order >= table.size)).any():
            raise ValueError(f"sorter must be {table.size} indices within the array to search")
        table = table[order]
    if x2.__class__ is not ndarray and table.itemsize < 8:
        x2 = _narrowed(host_array(x2), table.dtype)  # which saves converting all of the table
    places = search(table, as_array(x2, table.device), side == "right")
    places._is_scalar = not places.ndim
    return places


@implements(np.digitize)
def digitize(x: Any, bins: Any, right: bool = False) -> ndarray:
    """Return the number of the bin that each element is in. `bins` are edges that rise or fall."""
    x, edges = as_arrays(x, bins)
    if "c" in (kind(x.dtype), kind(edges.dtype)):
        raise TypeError("digitize does not take complex numbers")
    if edges.ndim != 1:
        raise ValueError(f"bins must have one axis, not shape {edges.shape}")
    side = "left" if right else "right"
    if not (edges[1:] < edges[:-1]).any():
        return searchsorted(edges, x, side)
    if (edges[1:] > edges[:-1]).any():
        raise ValueError("bins must be monotonically increasing or decreasing")
    return edges.size - searchsorted(edges[::-1], x, side)
