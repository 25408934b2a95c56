"""Functions that return views: the same elements under another shape or order."""

import operator
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from .._array.convert import as_array, as_arrays
from .._array.ndarray import alias, is_fortran, ndarray
from .._array.reduce import axes_of
from .._array.registry import implements
from .._array.values import checked_shape
from .._array.views import permuted, reshaped, stretched
from .._engine.dtypes import BOOL
from .._engine.layout import CACHED, Layout, Shape, axis_order, layout
from .._engine.layout import broadcast_shapes as common_shape
from .creation import viewable


def section(x: ndarray, axis: int, start: Any, stop: Any = None, step: Any = None) -> ndarray:
    """Return a slice along a non-negative axis."""
    return x[(slice(None),) * axis + (slice(start, stop, step),)]


def _reads_as_fortran(x: ndarray, order: Any, allowed: str) -> bool:
    letter = "C" if order is None else str(order).upper()
    if len(letter) != 1 or letter not in allowed:
        raise ValueError(f"order must be one of {tuple(allowed)}, not {order!r}")
    return letter == "F" or (letter == "A" and is_fortran(x))


@implements(np.reshape)
def reshape(x: Any, /, shape: Any, order: str = "C", *, copy: bool | None = None) -> ndarray:
    """Return the same elements under a new shape: a view if possible."""
    x = viewable(x)
    if order != "C" and _reads_as_fortran(x, order, "CFA"):
        return reshaped(x.T, shape[::-1] if np.ndim(shape) else shape, copy).T
    return reshaped(x, shape, copy)


@implements(np.ravel)
def ravel(x: Any, /, order: str = "C") -> ndarray:
    """Return the elements as one contiguous axis: a view if possible."""
    x = viewable(x)
    if order in ("K", "k"):
        x = permuted(x, tuple(axis_order(x._layout.strides)))
    elif order != "C" and _reads_as_fortran(x, order, "CFAK"):
        x = x.T
    return reshaped(x if x._layout.is_c else x.copy(), -1)


@implements(np.transpose)
def permute_dims(x: Any, /, axes: Any = None) -> ndarray:
    """Return a view with the axes in the given order, or reversed."""
    x = viewable(x)
    order = tuple(range(x.ndim))[::-1] if axes is None else normalize_axis_tuple(axes, x.ndim)
    if len(order) != x.ndim:
        raise ValueError(f"axes {axes} don't match an array of shape {x.shape}")
    return permuted(x, order)


transpose = permute_dims


@implements(np.swapaxes)
def swapaxes(x: Any, /, axis1: int, axis2: int) -> ndarray:
    """Return a view with two axes exchanged."""
    x = as_array(x)
    order = list(range(x.ndim))
    a, b = normalize_axis_index(axis1, x.ndim), normalize_axis_index(axis2, x.ndim)
    order[a], order[b] = b, a
    return permuted(x, tuple(order))


@implements(np.moveaxis)
def moveaxis(x: Any, /, source: Any, destination: Any) -> ndarray:
    """Return a view with some axes in new places, and the others in their old order."""
    x = viewable(x)
    sources = normalize_axis_tuple(source, x.ndim, "source")
    places = normalize_axis_tuple(destination, x.ndim, "destination")
    if len(sources) != len(places):
        raise ValueError(f"source {source} and destination {destination} differ in length")
    moved, others = dict(zip(places, sources)), (a for a in range(x.ndim) if a not in sources)
    return permuted(x, tuple([moved[a] if a in moved else next(others) for a in range(x.ndim)]))


@implements(np.rollaxis)
def rollaxis(x: Any, /, axis: int, start: int = 0) -> ndarray:
    """Return a view with an axis moved to just before axis `start`."""
    x = as_array(x)
    axis = normalize_axis_index(axis, x.ndim)
    start = start if start == x.ndim else normalize_axis_index(start, x.ndim)
    return moveaxis(x, axis, start - (axis < start))


@lru_cache(CACHED)
def _expanded(view: Layout, places: Shape) -> Layout:
    shape, strides = list(view.shape), list(view.strides)
    for place in sorted(places):
        shape.insert(place, 1)
        strides.insert(place, 0)
    return layout(view.dtype, tuple(shape), tuple(strides))


@implements(np.expand_dims)
def expand_dims(x: Any, /, axis: Any = 0) -> ndarray:
    """Return a view with new axes of length 1, at these places in the result."""
    x = viewable(x)
    rank = x.ndim + (len(axis) if isinstance(axis, tuple | list) else 1)
    return alias(x, x._offset, _expanded(x._layout, normalize_axis_tuple(axis, rank)))


@implements(np.squeeze)
def squeeze(x: Any, /, axis: Any = None) -> ndarray:
    """Return a view without these axes of length 1, or without all such axes."""
    x = viewable(x)
    axes = [a for a in axes_of(x, axis) if axis is not None or x.shape[a] == 1]
    if any(x.shape[a] != 1 for a in axes):
        raise ValueError(f"cannot squeeze axis {axis} of shape {x.shape}: its length is not 1")
    return x[(*(0 if a in axes else slice(None) for a in range(x.ndim)), ...)]


def _at_least(arrays: tuple[Any, ...], new_axes: dict[int, Shape]) -> Any:
    """Give arrays the new axes that are listed for their rank."""
    results = [
        expand_dims(x, new_axes[x.ndim]) if x.ndim in new_axes else x for x in as_arrays(*arrays)
    ]
    return results[0] if len(results) == 1 else tuple(results)


@implements(np.atleast_1d)
def atleast_1d(*arrays: Any) -> Any:
    """Return views with at least one axis: a tuple, unless just one array is given."""
    return _at_least(arrays, {0: (0,)})


@implements(np.atleast_2d)
def atleast_2d(*arrays: Any) -> Any:
    """Return views with at least two axes. A vector becomes a row."""
    return _at_least(arrays, {0: (0, 1), 1: (0,)})


@implements(np.atleast_3d)
def atleast_3d(*arrays: Any) -> Any:
    """Return views with at least three axes. A vector gets the shape (1, n, 1)."""
    return _at_least(arrays, {0: (0, 1, 2), 1: (0, 2), 2: (2,)})


@implements(np.broadcast_to)
def broadcast_to(x: Any, /, shape: Any, subok: bool = False) -> ndarray:
    """Return a read-only view that is broadcast to a shape."""
    x = as_array(x)
    return stretched(x, checked_shape(shape, BOOL))


def broadcast_shapes(*shapes: Any) -> Shape:
    """Return the shape to which these shapes broadcast."""
    return common_shape(*(checked_shape(shape, BOOL) for shape in shapes))


@implements(np.broadcast_arrays)
def broadcast_arrays(*arrays: Any, subok: bool = False) -> tuple[ndarray, ...]:
    """Return views of one shape. Those that had to be broadcast are read-only."""
    operands = as_arrays(*arrays)
    shape = common_shape(*(x.shape for x in operands))
    return tuple(x if x.shape == shape else stretched(x, shape) for x in operands)


@implements(np.flip)
def flip(x: Any, /, axis: Any = None) -> ndarray:
    """Return a view with the elements reversed along these axes, or along all."""
    x = as_array(x)
    axes = axes_of(x, axis)
    return x[tuple(slice(None, None, -1 if a in axes else 1) for a in range(x.ndim))]


@implements(np.flipud)
def flipud(x: Any, /) -> ndarray:
    """Return a view with the first axis reversed."""
    return flip(x, 0)


@implements(np.fliplr)
def fliplr(x: Any, /) -> ndarray:
    """Return a view with the second axis reversed."""
    return flip(x, 1)


@implements(np.rot90)
def rot90(x: Any, /, k: int = 1, axes: Any = (0, 1)) -> ndarray:
    """Return a view that is turned `k` times by 90 degrees, from the first axis to the second."""
    x = as_array(x)
    first, second = normalize_axis_tuple(axes, x.ndim)
    turns = operator.index(k) % 4
    flipped = flip(x, ((), second, (first, second), first)[turns])
    return swapaxes(flipped, first, second) if turns % 2 else flipped


@implements(np.unstack)
def unstack(x: Any, /, *, axis: int = 0) -> tuple[ndarray, ...]:
    """Return a view for each position along an axis."""
    x = viewable(x)
    return tuple(moveaxis(x, axis, 0) if normalize_axis_index(axis, x.ndim) else x)


@implements(np.array_split)
def array_split(x: Any, /, indices_or_sections: Any, axis: int = 0) -> list[ndarray]:
    """Return views that are cut at these indices, or into this many nearly equal sections."""
    x = as_array(x)
    axis = normalize_axis_index(axis, x.ndim)
    if np.ndim(indices_or_sections):
        cuts = [0, *np.asarray(indices_or_sections).tolist(), x.shape[axis]]
    else:
        count = int(indices_or_sections)
        if count <= 0:
            raise ValueError(f"the number of sections must be positive, not {count}")
        length, longer = divmod(x.shape[axis], count)
        cuts = [0, *accumulate(length + (i < longer) for i in range(count))]
    return [section(x, axis, start, stop) for start, stop in pairwise(cuts)]


@implements(np.split)
def split(x: Any, /, indices_or_sections: Any, axis: int = 0) -> list[ndarray]:
    """Return views that are cut at these indices, or into this many equal sections."""
    parts = array_split(x, indices_or_sections, axis)
    if not np.ndim(indices_or_sections) and parts[0].shape != parts[-1].shape:
        raise ValueError(f"axis {axis} has no equal division into {len(parts)} sections")
    return parts


@implements(np.hsplit)
def hsplit(x: Any, /, indices_or_sections: Any) -> list[ndarray]:
    """Split along the second axis, or along a vector's only one."""
    return split(x, indices_or_sections, int(np.ndim(x) > 1))


@implements(np.vsplit)
def vsplit(x: Any, /, indices_or_sections: Any) -> list[ndarray]:
    """Split along the first of two or more axes."""
    if np.ndim(x) < 2:
        raise ValueError(f"vsplit needs at least 2 axes, not shape {np.shape(x)}")
    return split(x, indices_or_sections, 0)


@implements(np.dsplit)
def dsplit(x: Any, /, indices_or_sections: Any) -> list[ndarray]:
    """Split along the third axis."""
    return split(x, indices_or_sections, 2)
