"""Sorting. Every sort is stable, puts NaN last, and treats the two zeros as equal."""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from .._array.convert import as_array, as_arrays, convert
from .._array.fancy import pick, read, sorted_by
from .._array.ndarray import ndarray
from .._array.registry import implements
from .._array.replay import replayed
from .._array.selection import Valid
from .._array.sort import carried_by, search, sort_real, with_end_sorted
from .._array.transfer import host_array
from .._array.values import obstacle, uninitialised
from .._array.vectors import ramp, vector
from .._array.views import reshaped, stretched
from .._engine.dtypes import INT64, kind
from .._engine.layout import layout
from .._engine.raw import has_groups
from .indexing import key_along_axis

_WORTH_A_LOOK = 1 << 18  # elements, whose sort is dearer than waiting to hear of any NaN
_SAMPLE = 1 << 14  # elements from which pivots are chosen
_WORTH_SPLITTING = {"cpu": 1 << 19, "gpu": 1 << 25}  # the length of an axis


def _rearranged(x: ndarray, order: ndarray, axis: int) -> ndarray:
    return read(x, key_along_axis(x, Valid(convert(order, INT64)), axis))


def _once_each(
    arrange: Callable[[ndarray], ndarray], x: ndarray, axis: int, indices: bool
) -> ndarray:
    """Sort or partition an array, doing nothing twice where it is broadcast."""
    strides = x._layout.strides
    if all(stride or n == 1 for stride, n in zip(strides, x.shape)) or not x.size:
        return arrange(x)
    if strides[axis]:
        once = arrange(x[tuple(slice(None if stride else 1) for stride in strides)])
    elif indices:
        once = reshaped(ramp(x.device, x.shape[axis]), (-1,) + (1,) * (x.ndim - 1 - axis))
    else:
        once = x
    return stretched(once, x.shape).copy()


def _real_keys(x: ndarray) -> list[tuple[ndarray, bool]]:
    """Return keys that order an array, least significant first, and whether each may descend."""
    if kind(x.dtype) != "c":
        return [(x, True)]
    re, im = x.real, x.imag
    if x.size >= _WORTH_A_LOOK and not (x != x).any():
        return [(im, True), (re, True)]
    return [(im, True), (re, True), (convert(re != re, np.uint8) * 2 + (im != im), False)]


def _order_by(arrays: Sequence[ndarray], axis: int, descending: bool) -> ndarray:
    """Return the positions that sort by the last array, then by the one before it, and so on."""
    (key, _), *others = (key for x in arrays for key in _real_keys(x))
    order = sort_real(key, axis, descending, True)
    is_vector = order.ndim == 1
    if others and is_vector and has_groups(order.device) and order.size <= 2**32:
        order = convert(order, np.uint32)  # less to move
    for key, may_descend in others:
        key, descends = _rearranged(key, order, axis), descending and may_descend
        if is_vector and not descends and (carried := carried_by(key, order)) is not None:
            order = carried
        else:
            order = _rearranged(order, sort_real(key, axis, descends, True), axis)
    return convert(order, INT64)


@replayed
def _sort_complex(x: ndarray, axis: int, descending: bool) -> ndarray:
    return _rearranged(x, _order_by([x], axis, descending), axis)


def _with_axis(x: Any, axis: Any, order: Any) -> tuple[ndarray, int]:
    if order is not None:
        raise ValueError("cannot specify order, because clarray arrays have no fields")
    x = as_array(x)
    if axis is None:
        return vector(x), 0
    return x, normalize_axis_index(operator.index(axis), x.ndim)


def _check_kind(kind: Any) -> None:
    if kind is not None and str(kind)[:1].lower() not in ("q", "h", "m", "s"):
        raise ValueError(f"sort kind must be 'quick', 'heap', 'merge' or 'stable', not {kind!r}")


@implements(np.sort)
def sort(
    x: Any,
    /,
    axis: int | None = -1,
    kind: str | None = None,
    order: None = None,
    *,
    descending: bool = False,
    stable: bool | None = True,
) -> ndarray:
    """Return a sorted copy. Whatever `kind` and `stable` are, equal elements keep their order."""
    _check_kind(kind)
    x, axis = _with_axis(x, axis, order)

    def arrange(x: ndarray) -> ndarray:
        if x.dtype.kind == "c":
            return _sort_complex(x, axis, bool(descending))
        return sort_real(x, axis, bool(descending), False)

    return _once_each(arrange, x, axis, False)


@implements(np.argsort)
def argsort(
    x: Any,
    /,
    axis: int | None = -1,
    kind: str | None = None,
    order: None = None,
    *,
    descending: bool = False,
    stable: bool | None = True,
) -> ndarray:
    """Return the positions that `sort` takes its elements from."""
    _check_kind(kind)
    x = as_array(x)
    x, axis = _with_axis(x if x.ndim else vector(x), axis, order)
    return _once_each(lambda x: _order_by([x], axis, bool(descending)), x, axis, True)


@implements(np.lexsort)
def lexsort(keys: Any, axis: int = -1) -> ndarray:
    """Return the positions that sort by the last key, then by the one before it, and so on."""
    arrays = as_arrays(*keys)
    if not arrays:
        raise TypeError("lexsort needs at least one key")
    if any(x.shape != arrays[0].shape for x in arrays):
        raise ValueError(f"all keys need the same shape, not {[x.shape for x in arrays]}")
    if not arrays[0].ndim:
        return argsort(arrays[0])[0]
    return _order_by(arrays, _with_axis(arrays[0], operator.index(axis), None)[1], False)


def _pivots(x: ndarray, first: int, last: int) -> tuple[ndarray | None, ndarray | None]:
    """Return elements that very likely lie below one rank of a vector, and above another."""
    sample = sort(x[:: max(x.size // _SAMPLE, 1)])
    margin = 2 * math.isqrt(sample.size)  # four standard deviations
    low, high = first * sample.size // x.size - margin, last * sample.size // x.size + margin
    return sample[low] if low >= 0 else None, sample[high] if high < sample.size else None


def _split(x: ndarray, first: int, last: int, indices: bool) -> ndarray | None:
    """Return a vector's elements or positions in three parts. The middle one is sorted.

    Return None if that part would miss some ranks from `first` to `last`, or if there is a NaN.
    """
    low, high = _pivots(x, first, last)
    # Parts 0 to 2 lie below, between and above the pivots. NaN is part 3.
    reached = np.uint8(1) if low is None else convert(x >= low, np.uint8)
    parts = convert(x != x, np.uint8) * 3 | reached + (high is not None and x > high)
    parts, result = sorted_by(parts, None if indices else x, 4)
    labels = convert(ramp(x.device, 3), np.uint8)
    start, end, numbers = search(parts, labels, True).tolist()
    if numbers < x.size or not start <= first <= last < end:
        return None
    middle = result[start:end]
    middle[:] = pick(middle, argsort(pick(x, middle))) if indices else sort(middle)
    return result


def sorted_between(x: ndarray, axis: int, first: int, last: int, indices: bool) -> ndarray:
    """Do what a sort does for the ranks from `first` to `last`, and for NaN.

    The other elements lie on the right side of those, but are sorted only if that is as quick.
    """
    n, complete = x.shape[axis], argsort if indices else sort
    can_split = x.itemsize > 1 and not obstacle(x.device, x.dtype)
    if not can_split or n < _WORTH_SPLITTING[x.device.style] or last - first > n // 4:
        return complete(x, axis)

    def arrange(line: ndarray) -> ndarray:
        split = _split(line, first, last, indices) if line._layout.strides[0] else None
        return complete(line) if split is None else split

    if x.ndim == 1:
        return arrange(x)
    result = uninitialised(x.device, layout(INT64 if indices else x.dtype, x.shape))
    for place in np.ndindex(x.shape[:axis] + x.shape[axis + 1 :]):
        key = (*place[:axis], slice(None), *place[axis:])
        result[key] = arrange(x[key])
    return result


def _partition(a: Any, kth: Any, axis: Any, kind: str, order: Any, indices: bool) -> ndarray:
    x, axis = _with_axis(a, axis, order)
    ranks, n = host_array(kth), x.shape[axis]
    if kind != "introselect":
        raise ValueError(f"select kind must be 'introselect', not {kind!r}")
    if ranks.dtype.kind not in "iu":
        error = ValueError if ranks.dtype.kind == "b" else TypeError
        raise error(f"kth must be an integer or a sequence of them, not {ranks.dtype}")
    if x.size and ranks.size and not -n <= int(ranks.min()) <= int(ranks.max()) < n:
        raise ValueError(f"kth {kth} is out of bounds for an axis of size {n}")
    places = [int(rank) % n for rank in ranks.flat] if x.size and ranks.size else [0, n]

    def arrange(x: ndarray) -> ndarray:
        request = x, axis, min(places), max(places), indices
        quick = with_end_sorted(*request)
        return sorted_between(*request) if quick is None else quick

    return _once_each(arrange, x, axis, indices)


@implements(np.partition)
def partition(
    a: Any, kth: Any, axis: int | None = -1, kind: str = "introselect", order: None = None
) -> ndarray:
    """Return a copy with each `kth` element in its sorted place, and smaller ones before it."""
    return _partition(a, kth, axis, kind, order, False)


@implements(np.argpartition)
def argpartition(
    a: Any, kth: Any, axis: int | None = -1, kind: str = "introselect", order: None = None
) -> ndarray:
    """Return the positions that `partition` takes its elements from."""
    return _partition(a, kth, axis, kind, order, True)
