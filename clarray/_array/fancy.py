"""Reading and writing through keys with integer arrays and masks."""

import math
import operator
from functools import lru_cache, partial
from typing import Any

import numpy as np

from .._engine import loops, scatter
from .._engine.allocation import allocate
from .._engine.cutting import MAX_OUTPUTS
from .._engine.defer import defer, defer_gather
from .._engine.dtypes import BOOL, INT64, canonical
from .._engine.graph import POSITIONS
from .._engine.layout import CACHED, Layout, Shape, Strided, collapse, layout
from .._engine.ops import OPS, Op
from .._engine.raw import has_groups
from .._engine.select import BoundsCheck, copy_rows
from .._runtime.context import lock
from .._runtime.device import Device
from .._runtime.programs import BuildError, report_refusal
from .apply import apply, apply_into
from .convert import as_array, common_device, convert
from .extents import surely_within
from .facts import remembered
from .fallback import fallback
from .join import joined
from .ndarray import ndarray, node_of, wrap
from .scan import missing_loop
from .selection import Index, Selection, Valid, confirmed, weighted_sum
from .sort import sort_carrying, sort_real
from .values import edge_of, obstacle, positions, stored, uninitialised
from .vectors import contiguous, masked, vector, without_gaps
from .views import permuted, reshaped, stretched
from .write import check_writeable, writable, write

Key = tuple[Any, ...]

_ALL = slice(None)
_LONG_ROW, _MANY = 64, 1 << 16  # elements
# A loop over a graph or a mesh sums by the same indices again and again, so their order is kept.
_SORTS_BEFORE_KEEPING = 2
_SORTINGS_THAT_FIT = 64 * 12  # each index takes 12 bytes, and all a 64th of the memory at most
_ADD_OFFSETS = loops.known(OPS[np.add], (INT64, INT64), INT64)


def _for_numpy(key: Key) -> Key:
    items = (item.values if item.__class__ is Valid else item for item in key)
    return tuple(i.item() if i.__class__ is ndarray and i._is_scalar else i for i in items)


def pick(x: ndarray, indices: ndarray, axis: int = 0) -> ndarray:
    """Return `x` at int64 indices along an axis, which are known to lie in its range."""
    return read(x, (_ALL,) * axis + (Valid(indices),))


@lru_cache(CACHED)
def _result_layouts(
    others: Shape, strides: Shape, place: int, offsets: Layout, keeps_rows: bool
) -> tuple[Layout, Layout, Layout]:
    """Return the layouts of all the offsets, and of their parts for other and indexed axes."""
    shape, zeros = others[:place] + offsets.shape + others[place:], (0,) * len(offsets.shape)
    grid = layout(INT64, shape, strides[:place] + zeros + strides[place:])
    indexed = layout(INT64, shape, (0,) * place + offsets.strides + (0,) * (len(others) - place))
    if not keeps_rows:
        return layout(INT64, shape), grid, indexed
    steps = tuple(math.prod(others) * step for step in layout(INT64, offsets.shape).strides)
    return layout(INT64, shape, strides[:place] + steps + strides[place:]), grid, indexed


def _keeps_rows(x: ndarray, others: Shape, strides: Shape) -> bool:
    """Say whether slices stay whole in a result's memory.

    Their number has no say, or sums over a few of them would round unlike those over many.
    """
    is_long = math.prod(others) >= _LONG_ROW and node_of(x).device.style == "cpu"
    return is_long and layout(x.dtype, others, strides).is_dense


def _copies_rows(x: ndarray, count: int, others: Shape, strides: Shape) -> bool:
    """Say whether to copy slices at once: a CPU is slow to gather their neighbouring elements."""
    return math.prod(others) * count >= _MANY and _keeps_rows(x, others, strides)


def _gather_slices(
    x: ndarray, starts: ndarray, others: Shape, strides: Shape, place: int
) -> ndarray:
    """Return what lies at some offsets, and along the other axes from each of those."""
    node, offsets = node_of(x), edge_of(starts)
    if others:
        whole = _keeps_rows(x, others, strides)
        total, grid, indexed = _result_layouts(others, strides, place, offsets[2], whole)
        if _copies_rows(x, starts.size, others, strides):
            rows = allocate(node.device, layout(x.dtype, total.shape, total.strides))
            with lock:
                copy_rows(node.device, stored(x), contiguous(starts), rows)
            return wrap(rows)
        terms = (POSITIONS, 0, grid), (offsets[0], offsets[1], indexed)
        offsets = defer(node.device, total, _ADD_OFFSETS, terms).whole
    return wrap(defer_gather((node, x._offset, x._layout), offsets))


def _read_slices(x: ndarray, indices: ndarray, axis: int) -> ndarray:
    """The most common key has a short way: one launch checks the indices and finds the offsets."""
    device, shape, strides = node_of(x).device, x._layout.shape, x._layout.strides
    others = shape[:axis] + shape[axis + 1 :], strides[:axis] + strides[axis + 1 :]
    if surely_within(indices, shape[axis]):
        index = Index(convert(indices, INT64), shape[axis], strides[axis])
        return _gather_slices(x, weighted_sum([index]), *others, axis)
    if len(shape) == 1:
        return _read_elements(x, indices)
    offsets = allocate(device, layout(INT64, indices._layout.shape))
    check = BoundsCheck(device, contiguous(indices), shape[axis], strides[axis], offsets.buffer)
    gather = partial(_gather_slices, x, wrap(offsets), *others, axis)
    # A pending result is built while the check runs. A copy must wait for it.
    result = None if _copies_rows(x, indices.size, *others) else gather()
    confirmed(check, indices, axis, shape[axis], True)
    return gather() if result is None else result


def _read_elements(x: ndarray, indices: ndarray) -> ndarray:
    """Index a vector at once, since checking the indices takes a pass over them in any case."""
    device, view = node_of(x).device, x._layout
    dense = without_gaps(indices)
    result = allocate(device, layout(view.dtype, dense.layout.shape, dense.layout.strides))
    with lock:
        check = BoundsCheck(device, dense, view.size, view.strides[0], result.buffer, stored(x))
    taken = wrap(result)
    confirmed(check, indices, 0, view.size, True)
    return taken


def read(x: ndarray, key: Key) -> ndarray:
    """Return `x[key]`, which is pending where that saves a pass over memory."""
    device = node_of(x).device
    if not (reason := obstacle(device, x._layout.dtype)):
        try:
            return _read(device, x, key)
        except BuildError as refusal:
            reason = report_refusal(device, refusal)
    return fallback(operator.getitem, (x, _for_numpy(key)), {}, reason)


def _lists_few_columns(x: ndarray, key: Key) -> bool:
    """Say whether a key is like `[..., [2, 1, 0]]`, with so many rows that a CPU joins them."""
    *before, last = key
    if not (x.ndim > 1 and 1 < len(last) <= MAX_OUTPUTS and x._layout.is_c):
        return False
    whole = [item.__class__ is slice and item == _ALL for item in before]
    reaches_last = (len(key) == 2 and key[0] is ...) or whole == [True] * (x.ndim - 1)
    n = x.shape[-1]
    is_valid = all(index.__class__ is int and -n <= index < n for index in last)
    return reaches_last and is_valid and x.size >= _MANY * n and x.device.style == "cpu"


def _read(device: Device, x: ndarray, key: Key) -> ndarray:
    view, last = x._layout, key[-1]
    if (
        last.__class__ is ndarray
        and last._layout.dtype.kind in "iu"
        and len(view.shape) >= len(key)
        and min(view.size, last._layout.size, len(last._layout.shape))
        and node_of(last).device is device
        and all([item.__class__ is slice and item == _ALL for item in key[:-1]])
    ):
        return _read_slices(x, last, len(key) - 1)
    is_mask = len(key) == 1 and last.__class__ is ndarray and last._layout.dtype is BOOL
    if is_mask and last._layout.shape == view.shape != () and node_of(last).device is device:
        return masked(x, last)
    if last.__class__ is list and _lists_few_columns(x, key):
        return joined(device, [x[..., index, None] for index in last], x.ndim - 1, view.dtype)
    chosen = Selection(x, key)
    if not chosen.arrays:  # scalars select a view, but 0-d arrays a copy
        kinds = [i.__class__ for i in key if not (i.__class__ is ndarray and i._is_scalar)]
        copies = ndarray in kinds or np.ndarray in kinds
        return x[chosen.basic].copy("K") if copies else x[chosen.basic]
    if not chosen.other_shape and (only := chosen.only_mask):
        return masked(chosen.view, only[0])
    indices, block = chosen.indices()
    if 0 in (shape := chosen.result_shape(block)):
        return uninitialised(device, layout(view.dtype, shape))
    others = chosen.other_shape, chosen.other_strides, chosen.place
    return _gather_slices(chosen.view, weighted_sum(indices), *others)


def _fitted(value: ndarray, shape: Shape) -> ndarray:
    """Broadcast a value to the shape that a key selects. It may have extra axes of length 1."""
    own = value.shape
    while len(own) > len(shape) and own[0] == 1:
        own = own[1:]
    try:
        return stretched(value if own == value.shape else reshaped(value, own), shape)
    except ValueError:
        raise ValueError(
            f"shape mismatch: a value of shape {value.shape} could not be broadcast to the "
            f"indexing result of shape {shape}"
        ) from None


def _as_matrix(value: ndarray, chosen: Selection, block: Shape) -> ndarray:
    """Return a value with a row for each position in the block of indices."""
    value = _fitted(value, chosen.result_shape(block))
    rows = range(chosen.place, chosen.place + len(block))
    axes = (*rows, *(axis for axis in range(value.ndim) if axis not in rows))
    return reshaped(permuted(value, axes), (math.prod(block), math.prod(chosen.other_shape)))


def _one_index(indices: list[Index], block: Shape) -> tuple[Index, int]:
    """Return a vector of indices that stands for several, and the offset that its 0 reaches."""
    if len(indices) == 1:
        return indices[0]._replace(values=vector(indices[0].values)), 0
    unit = math.gcd(*(index.stride for index in indices)) or 1
    reaches = [(index.size - 1) * index.stride // unit for index in indices]
    low = sum(reach for reach in reaches if reach < 0)
    keys = vector(weighted_sum(indices, unit) - low)
    distinct = any(index.distinct and index.values.shape == block for index in indices)
    return Index(keys, sum(map(abs, reaches)) + 1, unit, False, distinct), low * unit


def _operands(
    chosen: Selection, index: Index, shift: int, values: ndarray, key_type: np.dtype = INT64
) -> tuple[scatter.Places, Strided]:
    """Compute all that a scatter reads, apart from the memory that it writes. Hold the lock."""

    def apart(x: ndarray) -> Strided:
        return stored(x.copy() if node_of(x) is node_of(chosen.view) else x)

    shape = chosen.other_shape
    shape, (strides,) = collapse(shape, [chosen.other_strides], range(len(shape)))
    offsets = stored(positions(chosen.device, shape, strides)).buffer if len(shape) > 1 else None
    keys, source = apart(convert(index.values, key_type, "C")), apart(values)
    buffer, offset, view = writable(chosen.view)
    chosen.confirm()
    target = Strided(buffer, offset + shift, layout(view.dtype, shape, strides))
    return scatter.Places(target, offsets, keys, index.size, index.stride), source


def _fill_masked(chosen: Selection, value: ndarray) -> bool:
    """Assign through one mask without counting it, if each position gets the same value."""
    after = len(chosen.other_shape) - chosen.place
    if (value.ndim > after and value.shape[-1 - after] != 1) or not (only := chosen.only_mask):
        return False
    (mask, axis), view, others = only, chosen.view, chosen.other_shape
    if chosen.device.style == "cpu" and math.prod(others[axis:]) >= _LONG_ROW:
        return False  # counting costs a CPU little, and saves passing over the other rows
    if value.ndim:
        value = _fitted(value, chosen.result_shape((1,)))
        value = reshaped(value, others[:axis] + (1,) * mask.ndim + others[axis:])
    if axis < len(others):
        mask = reshaped(mask, mask.shape + (1,) * (len(others) - axis))
    write(view, apply(OPS[np.where], mask, value, view))
    return True


def assign(x: ndarray, key: Key, value: Any) -> None:
    """Do `x[key] = value`. Where indices repeat, the last wins."""
    check_writeable(x)
    device = common_device(x, value)
    if not (reason := obstacle(device, x.dtype)):
        try:
            return _assign(device, x, key, value)
        except BuildError as refusal:
            reason = report_refusal(device, refusal)
    fallback(operator.setitem, (x, _for_numpy(key), value), {}, reason)


def _assign(device: Device, x: ndarray, key: Key, value: Any) -> None:
    chosen = Selection(x, key)
    if not chosen.arrays:
        write(chosen.view, value)
        return
    value = as_array(value, device, x.dtype)
    if value.ndim > 1 and len(key) == 1 and x.ndim and not chosen.other_shape and chosen.only_mask:
        raise TypeError(f"assignment through a mask takes at most 1 axis, not shape {value.shape}")
    if _fill_masked(chosen, value):
        return
    indices, block = chosen.indices(confirm_later=len(chosen.arrays) == 1)
    values = _as_matrix(value, chosen, block)
    if values.size:
        index, shift = _one_index(indices, block)
        any_order = index.distinct or not values._layout.strides[0]
        with lock:
            scatter.scatter(device, *_operands(chosen, index, shift, values), any_order)
    chosen.confirm()


def _with_order(keys: ndarray, bits: int) -> tuple[ndarray, ndarray]:
    if both := sort_carrying(keys, None, bits):
        return both
    order = sort_real(keys, 0, False, True, bits)
    return pick(keys, order), order


def _lasting_order(keys: ndarray, bits: int) -> tuple[ndarray, ndarray]:
    ordered, order = _with_order(keys, bits)
    stored(ordered)  # or it would keep alive the node that keeps it
    return ordered, order


def sorted_by(keys: ndarray, values: ndarray | None, limit: int = 0) -> tuple[ndarray, ndarray]:
    """Return a sorted real vector, and in the same order some rows of values or their positions.

    A `limit` promises that the keys are integers from 0 up to it, which makes them quicker to sort,
    and that the sorted ones will only be read.
    """
    narrow = convert(keys, np.min_scalar_type(limit - 1)) if limit else keys
    bits = (1 << (limit - 1).bit_length()) - 1 if limit else 0
    if values is None:
        return _with_order(narrow, bits)
    if limit and keys.size * _SORTINGS_THAT_FIT <= keys.device.memory:
        find = partial(_lasting_order, narrow, bits)
        if kept := remembered(keys, ("sorted", limit), find, _SORTS_BEFORE_KEEPING):
            return kept[0], pick(values, kept[1])
    if not values._layout.strides[0]:
        return sort_real(narrow, 0, False, False, bits), values
    if values.size == keys.size and (both := sort_carrying(narrow, values, bits)):
        return both
    ordered, order = _with_order(narrow, bits)
    return ordered, pick(values, order)


def apply_at(op: Op, x: ndarray, key: Any, value: Any = None) -> None:
    """Do what `ufunc.at` does: update `x[key]` in order, once for each time an index appears."""
    check_writeable(x)
    twin: Any = op.twin
    if (value is None) != (twin.nin == 1):
        raise ValueError(f"{op.name}.at takes {'no' if twin.nin == 1 else 'a'} second operand")
    key, device = key if isinstance(key, tuple) else (key,), common_device(x, value)
    extra = () if value is None else (as_array(value, device),)
    given = (x.dtype, *(operand.dtype for operand in extra))
    *inputs, result = map(canonical, twin.resolve_dtypes((*given, None)))
    loop = loops.bind(op, tuple(inputs), result)
    if not (reason := obstacle(device, *given, *inputs, result) or missing_loop(op, loop)):
        assert loop is not None
        try:
            return _apply_at(op, loop, Selection(x, key), extra)
        except BuildError as refusal:
            reason = report_refusal(device, refusal)
    fallback(twin.at, (x, _for_numpy(key), *extra), {}, reason)


def _apply_at(op: Op, loop: loops.Loop, chosen: Selection, extra: tuple[ndarray, ...]) -> None:
    device, inputs, key_type = chosen.device, loop.inputs, INT64
    if not chosen.arrays:
        apply_into(chosen.view, op, chosen.view, *extra, casting="unsafe")
        return
    indices, block = chosen.indices()
    values = _as_matrix(as_array(extra[0] if extra else 0, device, inputs[-1]), chosen, block)
    if values.size:
        index, shift = _one_index(indices, block)
        if has_groups(device) and not (index.ascending or index.distinct):
            if atomic := scatter.atomic_for(device, loop, chosen.view.dtype):
                values = convert(values, chosen.view.dtype)
                with lock:
                    scatter.scatter(device, *_operands(chosen, index, shift, values), True, atomic)
                return
            keys, values = sorted_by(index.wrapped(), values, index.size)
            index = index._replace(values=keys, wraps=False)
            key_type = keys.dtype
        with lock:
            scatter.accumulate_at(device, loop, *_operands(chosen, index, shift, values, key_type))
