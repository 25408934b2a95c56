"""Functions that read or write elements by index or by mask."""

import operator
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from .._array.apply import apply
from .._array.convert import as_array, as_arrays, common_device, convert, filled
from .._array.fancy import assign, pick, read
from .._array.join import joined
from .._array.ndarray import ndarray
from .._array.registry import implements
from .._array.scan import accumulate
from .._array.selection import Valid
from .._array.transfer import host_array
from .._array.values import obstacle
from .._array.vectors import coordinates, masked, ramp, repeated, true_positions, vector
from .._array.views import reshaped, stretched
from .._array.write import check_writeable, deliver, write
from .._engine.dtypes import BOOL, INT64, kind
from .._engine.layout import layout
from .._engine.ops import OPS
from .manipulation import section

_ALL = slice(None)
_WHERE = OPS[np.where]


def with_axis(x: ndarray, axis: Any) -> tuple[ndarray, int]:
    """Return an array and a valid axis of it. With no axis, the array is taken as a vector."""
    if axis is None or not x.ndim:
        x = vector(x)
    return x, 0 if axis is None else normalize_axis_index(operator.index(axis), x.ndim)


def _integers(values: Any, name: str) -> Any:
    """Return integers as an array. Host data stays on the host, where it is cheap to check."""
    is_array = isinstance(values, ndarray | np.ndarray)
    array = values if values.__class__ is ndarray else host_array(values, None if is_array else int)
    if array.dtype.kind not in "biu":
        raise TypeError(f"{name} must be integers, not {array.dtype}")
    return array.astype(INT64, copy=False)


def _in_mode(indices: Any, size: int, mode: str) -> Any:
    """Return an item of a key, given what should happen to indices that are out of range."""
    if mode not in ("raise", "wrap", "clip"):
        raise ValueError(f"mode must be 'raise', 'wrap' or 'clip', not {mode!r}")
    if mode == "raise" or not size:
        return indices
    moved = indices % size if mode == "wrap" else np.minimum(np.maximum(indices, 0), size - 1)
    return Valid(moved) if moved.__class__ is ndarray and moved.ndim else moved


def _target(x: Any) -> ndarray:
    if x.__class__ is not ndarray:
        raise TypeError(f"the array to change must be a clarray array, not {type(x).__name__}")
    check_writeable(x)
    return x


def _cycled(values: ndarray, n: int) -> ndarray:
    """Return the first `n` elements of some values that repeat without end."""
    values = vector(values)
    if values.size == 1:
        return stretched(values, (n,))
    return values[:n] if values.size >= n else pick(values, ramp(values.device, n) % values.size)


def key_along_axis(x: ndarray, indices: Any, axis: int) -> tuple[Any, ...]:
    """Return the key that has `indices` for one axis, and runs through each of the others."""

    def whole(a: int) -> Valid:
        return Valid(reshaped(ramp(x.device, x.shape[a]), (x.shape[a],) + (1,) * (x.ndim - 1 - a)))

    return tuple(indices if a == axis else whole(a) for a in range(x.ndim))


def _along_axis(x: ndarray, indices: Any, axis: int) -> tuple[Any, ...]:
    indices = indices if indices.__class__ is ndarray else host_array(indices)
    if indices.dtype.kind not in "iu":
        raise IndexError(f"indices must be an integer array, not {indices.dtype}")
    if indices.ndim != x.ndim:
        raise ValueError(f"indices of shape {indices.shape} need as many axes as shape {x.shape}")
    return key_along_axis(x, indices, axis)


@implements(np.take)
def take(
    x: Any, indices: Any, /, axis: int | None = None, out: Any = None, mode: str = "raise"
) -> ndarray:
    """Return the elements at some indices along an axis, or among all of them in C order."""
    x, axis = with_axis(as_array(x, common_device(x, indices)), axis)
    indices = _integers(indices, "indices")
    item = _in_mode(indices, x.shape[axis], mode)
    result = read(x, (_ALL,) * axis + (item,))
    return deliver(result if indices.ndim else result.copy(), out)


@implements(np.take_along_axis)
def take_along_axis(x: Any, indices: Any, /, axis: int | None = -1) -> ndarray:
    """Take elements from each line along an axis, at the indices in the matching line."""
    x, axis = with_axis(as_array(x, common_device(x, indices)), axis)
    return read(x, _along_axis(x, indices, axis))


def _assign_flat(x: ndarray, key: Any, values: Any) -> None:
    """Assign to the elements in C order, even if no view has them along one axis."""
    flat = vector(x)
    assign(flat, (key,), values)
    if flat is not x and flat.base is not (x if x.base is None else x.base):
        write(x, reshaped(flat, x.shape))


@implements(np.put_along_axis)
def put_along_axis(arr: ndarray, indices: Any, values: Any, axis: int | None) -> None:
    """Assign to the elements that `take_along_axis` would return."""
    x, valid_axis = with_axis(_target(arr), axis)
    key = _along_axis(x, indices, valid_axis)
    if x is arr:
        assign(x, key, values)
    else:
        _assign_flat(arr, key[0], values)


@implements(np.put)
def put(a: ndarray, ind: Any, v: Any, mode: str = "raise") -> None:
    """Assign to the elements at some positions in C order. The values repeat if they run out."""
    x, indices = _target(a), _integers(ind, "indices").reshape(-1)
    values, key = as_array(v, x.device, x.dtype), _in_mode(indices, x.size, mode)
    if values.size:
        _assign_flat(x, key, _cycled(values, indices.size))


def _mask_for(x: ndarray, mask: Any) -> ndarray:
    mask = as_array(mask, x.device, BOOL)
    if mask.size != x.size:
        raise ValueError(f"the mask has {mask.size} elements, but the array has {x.size}")
    return reshaped(mask, x.shape)


@implements(np.putmask)
def putmask(a: ndarray, /, mask: Any, values: Any) -> None:
    """Where a mask is true, take the value at the same position. Values repeat if they run out."""
    x = _target(a)
    if isinstance(values, ndarray | np.ndarray) and not np.can_cast(values.dtype, x.dtype):
        raise TypeError(f"cannot safely cast values from {values.dtype} to {x.dtype}")
    mask, values = _mask_for(x, mask), as_array(values, x.device, x.dtype)
    if values.size:
        write(x, apply(_WHERE, mask, reshaped(_cycled(values, x.size), x.shape), x))


@implements(np.place)
def place(arr: ndarray, mask: Any, vals: Any) -> None:
    """Where a mask is true, take the next of the values. They repeat if they run out."""
    x = _target(arr)
    mask, values = _mask_for(x, mask), as_array(vals, x.device, x.dtype)
    found = true_positions(mask)
    if found.size and not values.size:
        raise ValueError("cannot insert from an empty array")
    _assign_flat(x, Valid(found, distinct=True), _cycled(values, found.size))


@implements(np.compress)
def compress(condition: Any, a: Any, axis: int | None = None, out: Any = None) -> ndarray:
    """Return the slices along an axis for which a vector of conditions is true."""
    condition, x = as_arrays(condition, a)
    x, axis = with_axis(x, axis)
    if condition.ndim != 1:
        raise ValueError(f"condition must have one axis, not shape {condition.shape}")
    if x.shape == condition.shape:
        return deliver(masked(x, condition), out)
    found = true_positions(condition)
    return take(x, found, axis, out, "clip" if condition.size <= x.shape[axis] else "raise")


@implements(np.extract)
def extract(condition: Any, arr: Any) -> ndarray:
    """Return the elements, in C order, where a condition is true."""
    condition, x = as_arrays(condition, arr)
    return compress(vector(condition), x)


def _promoted(values: Sequence[Any], device: Any) -> list[ndarray]:
    """Return arrays of one dtype. Python's numbers adapt to the others."""
    items = [v if v.__class__ in (int, float, complex) else as_array(v, device) for v in values]
    dtype = np.result_type(*(v.dtype if v.__class__ is ndarray else v for v in items))
    return [as_array(v, device, dtype) for v in items]


@implements(np.choose)
def choose(a: Any, choices: Any, out: Any = None, mode: str = "raise") -> ndarray:
    """Take each element from the choice that `a` names there."""
    options = list(choices)
    if not options:
        raise ValueError("choose needs at least one choice")
    device = common_device(a, *options)
    which = as_array(_integers(a, "a"), device)
    if mode == "raise":
        if ((which < 0) | (which >= len(options))).any():
            raise ValueError(f"invalid entry in choice array: there are {len(options)} choices")
    else:
        which = _in_mode(which, len(options), mode)
        which = which.values if isinstance(which, Valid) else which
    result, *_ = options = _promoted(options, device)
    for number, option in enumerate(options):
        result = apply(_WHERE, which == number, option, result)
    return deliver(result, out, "unsafe")


@implements(np.select)
def select(condlist: Any, choicelist: Any, default: Any = 0) -> ndarray:
    """Take each element from the choice whose condition is the first to hold there."""
    if len(condlist) != len(choicelist) or not len(condlist):
        raise ValueError("select needs as many choices as conditions, and at least one")
    device = common_device(*condlist, *choicelist, default)
    *options, result = _promoted([*choicelist, default], device)
    for number in reversed(range(len(options))):
        condition = as_array(condlist[number], device)
        if condition.dtype is not BOOL:
            raise TypeError(f"invalid entry {number} in condlist: {condition.dtype} is not boolean")
        result = apply(_WHERE, condition, options[number], result)
    return result


@implements(np.repeat)
def repeat(x: Any, repeats: Any, /, axis: int | None = None) -> ndarray:
    """Repeat each slice along an axis, or each element in C order, so many times."""
    x, axis = with_axis(as_array(x, common_device(x, repeats)), axis)
    counts, n = _integers(repeats, "repeats"), x.shape[axis]
    if counts.ndim > 1 or counts.size not in (1, n):
        raise ValueError(f"repeats of shape {counts.shape} do not match an axis of size {n}")
    if counts.size == 1:
        counts = np.asarray(counts)
    if counts.size and counts.min() < 0:
        raise ValueError("repeats may not contain negative values")
    if counts.size == 1:
        before, after, count = x.shape[:axis], x.shape[axis + 1 :], counts.item()
        copies = stretched(reshaped(x, (*before, n, 1, *after)), (*before, n, count, *after))
        return reshaped(copies.copy(), (*before, n * count, *after))
    if not n:
        return x.copy()
    ends = accumulate(OPS[np.add], as_array(counts, x.device), 0)
    if (total := int(apply(_WHERE, ends.min() < 0, -1, ends[-1]))) < 0:
        raise ValueError("the sum of the repeats is too big")
    if total and x.device.style == "cpu" and not obstacle(x.device, x.dtype):
        if x.ndim == 1:
            return repeated(x, ends, total)
        return pick(x, repeated(ramp(x.device, n), ends, total), axis)
    # Mark where each slice's copies end. Of equal ends, the last is where the next copies start.
    numbers = convert(ramp(x.device, n + 1, 1), np.int32 if n < 2**31 else INT64)
    marks = filled(x.device, layout(numbers.dtype, (total + 1,)), 0)
    assign(marks, (Valid(ends),), numbers)
    return pick(x, convert(accumulate(OPS[np.maximum], marks[:-1], 0), INT64), axis)


@implements(np.delete)
def delete(arr: Any, obj: Any, axis: int | None = None) -> ndarray:
    """Return a copy without the slices along an axis that an index, slice or mask selects."""
    x, axis = with_axis(as_array(arr, common_device(arr, obj)), axis)
    n = x.shape[axis]
    if isinstance(obj, int | np.integer) and not isinstance(obj, bool) and -n <= obj < n:
        obj = slice(int(obj) % n, int(obj) % n + 1)
    if isinstance(obj, slice) and (gone := range(n)[obj]).step == 1:
        kept = [section(x, axis, 0, gone.start), section(x, axis, gone.start + len(gone))]
        return joined(x.device, kept, axis, x.dtype)
    if not isinstance(obj, slice):
        given = obj if obj.__class__ is ndarray else host_array(obj)
        if given.dtype == BOOL and given.shape != (n,):
            raise ValueError(f"a mask of shape {given.shape} does not match an axis of size {n}")
    keep = filled(x.device, layout(BOOL, (n,)), True)
    keep[list(obj) if isinstance(obj, tuple) else obj] = False
    return compress(keep, x, axis)


@implements(np.unravel_index)
def unravel_index(indices: Any, shape: Any, order: str = "C") -> tuple[ndarray, ...]:
    """Return the coordinates of positions among the elements of an array of some shape."""
    flat, sizes = as_array(indices), tuple(host_array(shape).reshape(-1).tolist())
    if kind(flat.dtype) not in "biu":
        raise TypeError(f"indices must be integers, not {flat.dtype}")
    if order not in ("C", "F"):
        raise ValueError(f"order must be 'C' or 'F', not {order!r}")
    flat, step = convert(flat, INT64, copy=True), 1 if order == "C" else -1
    if ((flat < 0) | (flat >= layout(INT64, sizes).size)).any():
        raise ValueError(f"an index is out of bounds for shape {sizes}")
    flat._is_scalar = not flat.ndim
    return tuple(coordinates(flat, sizes[::step])[: len(sizes)][::step])


@implements(np.flatiter)
class flatiter:
    """What `x.flat` returns: the elements of an array in C order."""

    def __init__(self, base: ndarray) -> None:
        self.base, self.index = base, 0

    def __len__(self) -> int:
        return self.base.size

    def __iter__(self) -> Iterator[ndarray]:
        return self

    def __next__(self) -> ndarray:
        if self.index >= len(self):
            raise StopIteration
        self.index += 1
        return self[self.index - 1]

    def __getitem__(self, key: Any) -> ndarray:
        if key.__class__ is int and 0 <= key < len(self):
            return self.base[np.unravel_index(key, self.base.shape)]
        return vector(self.base)[key].copy()

    def __setitem__(self, key: Any, values: Any) -> None:
        x = _target(self.base)
        if key.__class__ is int and 0 <= key < len(self):
            x[np.unravel_index(key, x.shape)] = values
            return
        values = as_array(values, x.device, x.dtype)
        if values.size > 1:
            shape = ramp(x.device, x.size)[key].shape
            values = reshaped(_cycled(values, layout(INT64, shape).size), shape)
        if values.size:
            _assign_flat(x, key, reshaped(values, ()) if values.size == 1 else values)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return vector(self.base).__array__(dtype, copy)

    def __eq__(self, other: Any) -> Any:
        return vector(self.base) == other

    def __ne__(self, other: Any) -> Any:
        return vector(self.base) != other

    def copy(self) -> ndarray:
        return self[:]
