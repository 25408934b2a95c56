"""Functions that copy arrays side by side: joining, tiling and rolling."""

import math
import operator
from functools import lru_cache
from itertools import pairwise, product
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from .._array.convert import as_array, as_arrays, common_device, convert, filled
from .._array.join import joined
from .._array.ndarray import alias, ndarray, node_of, wrap
from .._array.registry import implements
from .._array.replay import replayed
from .._array.transfer import host_array
from .._array.values import checked_shape, obstacle, uninitialised
from .._array.views import reshaped, stretched
from .._array.write import deliver
from .._engine import loops
from .._engine.defer import defer, defer_gather
from .._engine.dtypes import INT64, canonical
from .._engine.graph import POSITIONS, Edge
from .._engine.layout import CACHED, Layout, Shape, dense_like, layout
from .._engine.ops import OPS, step
from .._engine.rounding import ceil_div
from .creation import array, empty_like, full
from .manipulation import atleast_1d, atleast_2d, atleast_3d, expand_dims, moveaxis, ravel, section

_WORTH_A_LAUNCH = 1 << 16  # elements, which a CPU copies sooner than it applies a mask to them
# More elements of one or two bytes than this are quicker to copy than to gather.
_FEW_TO_GATHER = {"cpu": 1 << 14, "gpu": 1 << 22}
_STEP = loops.known(OPS[step], (INT64,) * 5, INT64)


def _operands(arrays: Any) -> list[Any]:
    """Return a sequence's members as clarray or NumPy arrays, without moving any."""
    if not hasattr(arrays, "__getitem__"):
        raise TypeError(f"the arrays to join must be a sequence, not {type(arrays).__name__}")
    pieces = [x if x.__class__ is ndarray else host_array(x) for x in arrays]
    if not pieces:
        raise ValueError("need at least one array to join")
    return pieces


@implements(np.concatenate)
def concatenate(
    arrays: Any,
    /,
    axis: int | None = 0,
    out: Any = None,
    *,
    dtype: Any = None,
    casting: Any = "same_kind",
) -> ndarray:
    """Join arrays along an existing axis, or flattened if `axis` is None."""
    pieces = _operands(arrays)
    if out is not None:
        if dtype is not None:
            raise TypeError("concatenate takes out or dtype, not both")
        dtype = getattr(out, "dtype", None)
    if axis is None:
        if dtype is None:  # Python's numbers are weak here
            given = [x if type(x) in (int, float, complex) else p for x, p in zip(arrays, pieces)]
            dtype = np.result_type(*given)
            pieces = [x if hasattr(x, "shape") else np.asarray(x, dtype) for x in given]
        pieces, axis = [x.reshape(-1) for x in pieces], 0
    if not pieces[0].ndim:
        raise ValueError("0-d arrays cannot be concatenated")
    axis = normalize_axis_index(axis, pieces[0].ndim)
    dtypes = {x.dtype for x in pieces}
    dtype = canonical(np.result_type(*dtypes) if dtype is None else dtype)
    for source in dtypes:
        if not np.can_cast(source, dtype, casting):
            raise TypeError(f"cannot cast {source} to {dtype} by the rule {casting!r}")
    return deliver(joined(common_device(*pieces, out), pieces, axis, dtype), out)


concat = concatenate


@implements(np.stack)
def stack(
    arrays: Any, /, axis: int = 0, out: Any = None, *, dtype: Any = None, casting: Any = "same_kind"
) -> ndarray:
    """Join arrays of one shape along a new axis."""
    pieces = _operands(arrays)
    if len(shapes := {x.shape for x in pieces}) > 1:
        raise ValueError(f"all arrays to stack must have the same shape, not {sorted(shapes)}")
    axis = normalize_axis_index(axis, pieces[0].ndim + 1)
    examples = {x._layout: x for x in pieces if type(x) is ndarray}
    raised = {view: expand_dims(x, axis)._layout for view, x in examples.items()}
    pieces = [
        alias(x, x._offset, raised[x._layout]) if type(x) is ndarray else np.expand_dims(x, axis)
        for x in pieces
    ]
    return concatenate(pieces, axis, out, dtype=dtype, casting=casting)


def _raised(arrays: Any, at_least: Any) -> list[ndarray]:
    return [at_least(x) for x in as_arrays(*_operands(arrays))]


@implements(np.hstack)
def hstack(tup: Any, *, dtype: Any = None, casting: Any = "same_kind") -> ndarray:
    """Join arrays along the second axis, or vectors end to end."""
    pieces = _raised(tup, atleast_1d)
    return concatenate(pieces, int(pieces[0].ndim > 1), dtype=dtype, casting=casting)


@implements(np.vstack)
def vstack(tup: Any, *, dtype: Any = None, casting: Any = "same_kind") -> ndarray:
    """Join arrays along the first axis. Vectors become rows."""
    return concatenate(_raised(tup, atleast_2d), 0, dtype=dtype, casting=casting)


@implements(np.dstack)
def dstack(tup: Any) -> ndarray:
    """Join arrays along the third axis."""
    return concatenate(_raised(tup, atleast_3d), 2)


@implements(np.column_stack)
def column_stack(tup: Any) -> ndarray:
    """Join arrays along the second axis. Vectors become columns."""
    return concatenate(_raised(tup, lambda x: x if x.ndim > 1 else reshaped(x, (x.size, 1))), 1)


@implements(np.block)
def block(arrays: Any) -> ndarray:
    """Join nested lists of blocks: the innermost along the last axis, and so on outwards."""

    def leaves(item: Any, depth: int) -> list[tuple[Any, int]]:
        if isinstance(item, tuple):
            raise TypeError("blocks are arranged in lists, not in tuples")
        if not isinstance(item, list):
            return [(item, depth)]
        if not item:
            raise ValueError("a list of blocks cannot be empty")
        return [leaf for member in item for leaf in leaves(member, depth + 1)]

    blocks, depths = zip(*leaves(arrays, 0))
    if len(set(depths)) > 1:
        raise ValueError(f"the lists are nested to different depths, {sorted(set(depths))}")
    device, rank = common_device(*blocks), max(depths[0], *map(np.ndim, blocks))

    def join(item: Any, axis: int) -> ndarray:
        if axis:
            return concatenate([join(member, axis + 1) for member in item], axis)
        x = as_array(item, device)
        return expand_dims(x, tuple(range(rank - x.ndim)))

    return join(arrays, -depths[0]) if depths[0] else join(arrays, 0).copy()


@implements(np.append)
def append(arr: Any, values: Any, axis: int | None = None) -> ndarray:
    """Return a copy with values at the end of an axis, or of the flattened array."""
    return concatenate(_operands((arr, values)), axis)


@implements(np.insert)
def insert(arr: Any, obj: Any, values: Any, axis: int | None = None) -> ndarray:
    """Return a copy with values put in before some positions of an axis, or of the flat array."""
    x = as_array(arr, common_device(arr, values))
    x, axis = (ravel(x), 0) if axis is None else (x, normalize_axis_index(axis, x.ndim))
    n = x.shape[axis]
    places = np.arange(*obj.indices(n)) if isinstance(obj, slice) else np.asarray(obj)
    if places.ndim > 1:
        raise ValueError(f"the positions must be a scalar or a vector, not shape {places.shape}")
    places = np.flatnonzero(places) if places.dtype == bool else places
    if places.size and (
        places.dtype.kind not in "iu" or not -n <= places.min() <= places.max() <= n
    ):
        raise IndexError(f"{obj} is not among the positions of axis {axis}, whose size is {n}")
    places = np.where(places < 0, places + n, places).astype(np.intp)
    new = array(values, x.dtype, copy=None, ndmin=x.ndim, device=x.device)
    if places.size == 1:
        new = new if places.ndim else moveaxis(new, 0, axis)
        new = stretched(new, (*x.shape[:axis], new.shape[axis], *x.shape[axis + 1 :]))
        place = places.item()
        return concatenate([section(x, axis, 0, place), new, section(x, axis, place)], axis)
    order = np.argsort(places, kind="stable")
    cuts = places[order]
    places[order] += np.arange(places.size)
    result = empty_like(x, shape=(*x.shape[:axis], n + places.size, *x.shape[axis + 1 :]))
    leading = (slice(None),) * axis
    result[(*leading, places)] = new
    if x.device.style == "cpu" and x.size >= _WORTH_A_LAUNCH * (places.size + 1):
        for shift, (start, end) in enumerate(pairwise([0, *cuts.tolist(), n])):
            section(result, axis, start + shift, end + shift)[...] = section(x, axis, start, end)
    else:
        is_old = full(n + places.size, True, device=x.device)
        is_old[places] = False
        result[(*leading, is_old)] = x
    return result


@implements(np.tile)
def tile(x: Any, /, reps: Any) -> ndarray:
    """Return an array repeated `reps` times along each axis."""
    x = as_array(x)
    counts = checked_shape(reps, x.dtype)
    x = expand_dims(x, tuple(range(len(counts) - x.ndim)))
    counts = (1,) * (x.ndim - len(counts)) + counts
    shape = checked_shape([n * count for n, count in zip(x.shape, counts)], x.dtype)
    # Each axis becomes (copy, element), and the copies all read the same memory.
    sizes = tuple(n for pair in zip(counts, x.shape) for n in pair)
    strides = tuple(s for stride in x._layout.strides for s in (0, stride))
    return reshaped(alias(x, x._offset, layout(x.dtype, sizes, strides)), shape, copy=True)


@implements(np.resize)
def resize(x: Any, /, new_shape: Any) -> ndarray:
    """Return a new array of a shape, filled by going round the flattened elements."""
    x = ravel(x)
    shape = checked_shape(new_shape, x.dtype)
    size = math.prod(shape)
    if not x.size or not size:
        return filled(x.device, layout(x.dtype, shape), 0)
    return reshaped(tile(x[:size], ceil_div(size, x.size))[:size], shape)


@lru_cache(CACHED)
def _roll_steps(view: Layout, shifts: Shape) -> tuple[Layout, list[tuple[Edge, ...]]]:
    """Return the layout of a roll's offsets, and the operands of a `step` for each moved axis."""
    steps = []
    for axis, (k, n, stride) in enumerate(zip(shifts, view.shape, view.strides)):
        if k:
            place = layout(INT64, view.shape, tuple(int(a == axis) for a in range(len(shifts))))
            numbers = [(None, c, layout(INT64, ())) for c in (k, (n - k) * stride, -k * stride)]
            steps.append(((POSITIONS, 0, place), *numbers))
    return dense_like(view, INT64), steps


def _rolled(x: ndarray, shifts: list[int]) -> ndarray:
    """Return a pending gather, so that a stencil of rolls becomes one kernel."""
    node, view = node_of(x), x._layout
    order, steps = _roll_steps(view, tuple(shifts))
    offsets: Edge = POSITIONS, 0, layout(INT64, view.shape, view.strides)
    for operands in steps:
        offsets = defer(node.device, order, _STEP, (offsets, *operands)).whole
    return wrap(defer_gather((node, x._offset, view), offsets))


@implements(np.roll)
def roll(x: Any, /, shift: Any, axis: Any = None) -> ndarray:
    """Return a copy with the elements moved along some axes. Those that leave come round again."""
    x = as_array(x)
    if axis is None and x.ndim != 1:
        return reshaped(roll(ravel(x), shift), x.shape)
    shifts = [0] * x.ndim
    if type(shift) is int and (axis is None or type(axis) is int):
        shifts[normalize_axis_index(axis or 0, x.ndim)] = shift
    else:
        axes = normalize_axis_tuple(0 if axis is None else axis, x.ndim, allow_duplicate=True)
        if np.ndim(shift) > 1:
            raise ValueError("shift must be an integer or a sequence of them")
        for amount, a in np.broadcast(np.asarray(shift, object), axes):
            shifts[operator.index(a)] += int(amount)
    shifts = [amount % (n or 1) for amount, n in zip(shifts, x.shape)]
    if not any(shifts):
        return convert(x, x.dtype, copy=True)
    can_gather = x.size and not obstacle(x.device, x.dtype)
    if can_gather and (x.itemsize >= 4 or x.size <= _FEW_TO_GATHER[x.device.style]):
        return _rolled(x, shifts)
    return _copied_in_parts(x, shifts)


@replayed
def _copied_in_parts(x: ndarray, shifts: list[int]) -> ndarray:
    moves = []
    for k in shifts:
        halves = [(slice(None, -k), slice(k, None)), (slice(-k, None), slice(None, k))]
        moves.append(halves if k else [(slice(None), slice(None))])
    result = uninitialised(x.device, dense_like(x._layout, x.dtype))
    for move in product(*moves):
        source, target = zip(*move)
        result[target] = x[source]
    return result
