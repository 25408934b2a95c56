"""Distinct elements, and operations on sets of them. Results are sorted."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from .._array.apply import apply
from .._array.convert import as_array, as_arrays, common_device, convert, filled
from .._array.fancy import assign, pick, sorted_by
from .._array.ndarray import ndarray
from .._array.registry import implements
from .._array.selection import Valid
from .._array.sort import holds, search
from .._array.transfer import host_array
from .._array.values import uninitialised
from .._array.vectors import masked, ramp, true_positions, vector
from .._array.views import permuted, reshaped
from .._engine.dtypes import BOOL, INT64, UINT64, kind
from .._engine.layout import layout
from .._engine.ops import OPS
from .._engine.raw import has_groups
from .cumulative import cumsum
from .sorting import argsort, lexsort, sort

_LARGEST_TABLE = 1 << 26
_FEW = 16  # comparing with this many elements is quicker than searching among them
_QUICK_SEARCH = 4096  # a GPU searches among so many before it could say what range they have


class UniqueAllResult(NamedTuple):
    values: ndarray
    indices: ndarray
    inverse_indices: ndarray
    counts: ndarray


class UniqueCountsResult(NamedTuple):
    values: ndarray
    counts: ndarray


class UniqueInverseResult(NamedTuple):
    values: ndarray
    inverse_indices: ndarray


def _joined(a: ndarray, b: ndarray) -> ndarray:
    both = uninitialised(a.device, layout(np.result_type(a.dtype, b.dtype), (a.size + b.size,)))
    both[: a.size], both[a.size :] = vector(a), vector(b)
    return both


def _with_order(x: ndarray) -> tuple[ndarray, ndarray]:
    """Return all the elements sorted, and where each was."""
    if kind(x.dtype) != "c":
        return sorted_by(vector(x), None)
    order = argsort(x, None)
    return pick(vector(x), order), order


def _firsts(ordered: ndarray, equal_nan: bool) -> ndarray:
    """Return a mask of the sorted elements or rows that differ from the one before."""
    this, previous = ordered[1:], ordered[:-1]
    differs = this != previous
    if equal_nan and kind(ordered.dtype) in "fc":
        differs &= previous == previous  # NaNs come last
    first = uninitialised(ordered.device, layout(BOOL, ordered.shape[:1]))
    first[:1], first[1:] = True, differs if ordered.ndim == 1 else differs.any(axis=1)
    return first


def _groups(
    order: Any, first: ndarray, index: bool, inverse: bool, counts: bool, shape: Any
) -> list[ndarray]:
    """Return those of `unique`'s further results that are asked for."""
    results, device = [], first.device
    if index:
        results.append(masked(order, first))
    if inverse:
        groups = uninitialised(device, layout(INT64, first.shape))
        ranks = cumsum(first & (ramp(device, first.size) > 0))  # which saves a pass to subtract 1
        assign(groups, (Valid(order, distinct=True),), ranks)
        results.append(reshaped(groups, shape))
    if counts:
        bounds = _joined(true_positions(first), as_array(first.size, device))
        results.append(bounds[1:] - bounds[:-1])
    return results


@implements(np.unique)
def unique(
    ar: Any,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
    *,
    equal_nan: bool = True,
    sorted: bool = True,
) -> Any:
    """Return the distinct elements, or slices along an axis. They are sorted in any case.

    On request, also return where each first occurs, which each element is, and how often it occurs.
    """
    x, wanted = as_array(ar), (return_index, return_inverse, return_counts)
    if axis is not None:
        axis = normalize_axis_index(axis, x.ndim)
    if axis is None or x.ndim == 1:
        ordered, order = _with_order(x) if return_index or return_inverse else (sort(x, None), None)
        first, shape = _firsts(ordered, equal_nan), x.shape
        values = masked(ordered, first)
    else:
        shape, others = (x.shape[axis],), [a for a in range(x.ndim) if a != axis]
        width = math.prod(x.shape[a] for a in others)
        rows = reshaped(permuted(x, (axis, *others)), (*shape, width))
        order = lexsort(rows.T[::-1]) if width else ramp(x.device, *shape)
        first = _firsts(pick(rows, order), False)
        values = pick(x, masked(order, first), axis)
    return (values, *_groups(order, first, *wanted, shape)) if any(wanted) else values


@implements(np.unique_all)
def unique_all(x: Any, /) -> UniqueAllResult:
    """Return the distinct elements, where each first is, which each element is, and counts."""
    return UniqueAllResult(*unique(x, True, True, True, equal_nan=False))


@implements(np.unique_counts)
def unique_counts(x: Any, /) -> UniqueCountsResult:
    """Return the distinct elements, and how often each occurs."""
    return UniqueCountsResult(*unique(x, return_counts=True, equal_nan=False))


@implements(np.unique_inverse)
def unique_inverse(x: Any, /) -> UniqueInverseResult:
    """Return the distinct elements, and which of those each element is."""
    return UniqueInverseResult(*unique(x, return_inverse=True, equal_nan=False))


@implements(np.unique_values)
def unique_values(x: Any, /) -> ndarray:
    """Return the distinct elements. Each NaN is distinct."""
    return unique(x, equal_nan=False)


def _in_table(x: ndarray, members: ndarray) -> ndarray | None:
    """Test for membership with a table of flags, if that suits: integers in a narrow range."""
    if not all(np.can_cast(a.dtype, INT64) for a in (x, members)):
        return None
    x, members = convert(x, INT64), convert(members, INT64)
    low, high = map(int, (members.min(), members.max()))
    if high - low > min(8 * (x.size + members.size), _LARGEST_TABLE):
        return None
    # The last flag is for all that lies outside the range.
    table = filled(x.device, layout(BOOL, (high - low + 2,)), False)
    assign(table, (Valid(members - low),), True)
    return pick(table, apply(OPS[np.where], (x >= low) & (x <= high), x - low, high - low + 1))


def _in_sorted(x: ndarray, members: ndarray) -> ndarray:
    keys, members = x, sort(members)
    if (found := holds(members, x)) is not None:
        return found
    if {members.dtype.kind, x.dtype.kind} == {"i", "u"} and UINT64 in (members.dtype, x.dtype):
        keys = x.astype(members.dtype)  # wrapping is harmless; their common dtype would round
    return pick(members, search(members[:-1], keys, False)) == x


@implements(np.isin)
def isin(
    x1: Any,
    x2: Any,
    /,
    assume_unique: bool = False,
    invert: bool = False,
    *,
    kind: str | None = None,
) -> ndarray:
    """Say of each element of `x1` whether it is in `x2`. `assume_unique` and `kind` are hints."""
    if kind not in (None, "sort", "table"):
        raise ValueError(f"kind must be None, 'sort' or 'table', not {kind!r}")
    device = common_device(x1, x2)
    x, members = as_array(x1, device), x2 if x2.__class__ is ndarray else host_array(x2)
    if members.size <= (1 if x2.__class__ is ndarray else _FEW):
        found = filled(device, layout(BOOL, x.shape), False)
        for member in members.reshape(-1):
            found = found | (x == member)
    else:
        members, flat = vector(as_array(members, device)), vector(x)
        searches = has_groups(device) and members.size <= _QUICK_SEARCH
        flags = None if searches else _in_table(flat, members)
        found = reshaped(_in_sorted(flat, members) if flags is None else flags, x.shape)
    return ~found if invert else found


@implements(np.intersect1d)
def intersect1d(
    ar1: Any, ar2: Any, assume_unique: bool = False, return_indices: bool = False
) -> Any:
    """Return the distinct elements that are in both arrays, and on request where they first are."""
    a, b = map(vector, as_arrays(ar1, ar2))
    if not (return_indices or assume_unique):
        dtype = np.result_type(a.dtype, b.dtype)
        few, many = sorted((convert(a, dtype), convert(b, dtype)), key=len)
        few = unique(few)
        return masked(few, isin(few, many))
    if not return_indices:
        both = sort(_joined(a, b))
        return masked(both[:-1], both[1:] == both[:-1])
    (a, in_a), (b, in_b) = unique(a, True), unique(b, True)
    both, order = _with_order(_joined(a, b))
    places = pick(_joined(in_a, in_b), order)
    twice = both[1:] == both[:-1]
    return masked(both[:-1], twice), masked(places[:-1], twice), masked(places[1:], twice)


@implements(np.union1d)
def union1d(ar1: Any, ar2: Any) -> ndarray:
    """Return the distinct elements that are in either array."""
    return unique(_joined(*as_arrays(ar1, ar2)))


@implements(np.setdiff1d)
def setdiff1d(ar1: Any, ar2: Any, assume_unique: bool = False) -> ndarray:
    """Return the distinct elements of `ar1` that are not in `ar2`."""
    a, b = as_arrays(ar1, ar2)
    a = vector(a) if assume_unique else unique(a)
    return masked(a, isin(a, b, invert=True))


@implements(np.setxor1d)
def setxor1d(ar1: Any, ar2: Any, assume_unique: bool = False) -> ndarray:
    """Return the distinct elements that are in just one of the arrays."""
    a, b = as_arrays(ar1, ar2)
    both = sort(_joined(a, b) if assume_unique else _joined(unique(a), unique(b)))
    alone = _firsts(both, False)
    alone[:-1] &= alone[1:]
    return masked(both, alone)
