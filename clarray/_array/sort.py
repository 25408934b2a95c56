"""Stable sorts of real arrays along any axis, and searches in sorted vectors."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._engine import sort as engine
from .._engine.dtypes import INT64, UINT64, kind, widened
from .._engine.evaluate import evaluate
from .._engine.layout import layout
from .._engine.raw import has_groups
from .._engine.rounding import ceiling_log2
from .._engine.sort.extremes import can_take_extremes, take_extremes
from .._engine.sort.search import search as binary_search
from .._runtime.programs import BuildError, report_refusal
from .convert import convert, filled
from .extents import known_below
from .fallback import fallback
from .ndarray import ndarray, node_of, wrap
from .selection import measured
from .values import obstacle
from .vectors import contiguous, ramp
from .views import permuted
from .write import writable

_LARGE = 1 << 20  # elements in all
_LONG = 1 << 13  # elements along the axis
_MANY_WORDS, _SHORT = 1 << 16, 128  # in all and along the axis, for which `order_random` pays


def _sort_on_host(x: np.ndarray, axis: int, descending: bool, indices: bool) -> np.ndarray:
    keys = x.astype(widened(x.dtype), copy=False)
    if descending:
        keys = -keys if kind(x.dtype) == "f" else ~keys
    order = np.argsort(keys, axis, stable=True)
    return order if indices else np.take_along_axis(x, order, axis)


_sort_on_host.__name__ = "sort"  # as profiles and errors report it


def _narrowed(x: ndarray, axis: int) -> tuple[ndarray, Any, int] | None:
    """Return 64-bit integers in fewer bits, as distances from the least, if all are near that.

    Also return that, and a mask of those bits. Looking pays only for a large sort.
    """
    node = node_of(x)
    is_large = x.size >= _LARGE or has_groups(node.device)  # where each pass takes three launches
    if x.dtype not in (INT64, UINT64) or not is_large or x.shape[axis] < _LONG:
        return None
    is_at_hand = x.dtype is INT64 and not node.loop and x._layout.is_dense
    low, high = measured(x) if is_at_hand else map(int, (x.min(), x.max()))
    if high - low >= 2**32:
        return None
    keys = convert(x - low, np.min_scalar_type(high - low))
    return keys, low, (1 << (high - low).bit_length()) - 1 or 1


def _carrying(keys: ndarray, cargo: ndarray | None, bits: int, only: bool) -> list[ndarray] | None:
    device = node_of(keys).device
    if not engine.can_carry(device, keys.dtype, keys.size) or obstacle(device, keys.dtype):
        return None
    try:
        narrow, low, bits = _narrowed(keys, 0) or (keys, 0, bits)
        is_spare, owns_cargo = only or narrow is not keys or not keys._layout.is_c, only
        if cargo is not None and not only and (node_of(cargo).loop or not cargo._layout.is_c):
            cargo, owns_cargo = cargo.copy(), True  # it has to be written somewhere
        source = contiguous(narrow)
        carried = None if cargo is None else writable(cargo) if owns_cargo else contiguous(cargo)
        spares = engine.Spares(is_spare, owns_cargo)
        results = [*map(wrap, engine.sort_carrying(device, source, carried, bits, spares, only))]
    except BuildError as refusal:
        report_refusal(device, refusal)
        return None
    if not only and narrow is not keys:
        results[0] = convert(results[0], keys.dtype) + low
    return results


def sort_carrying(
    keys: ndarray, cargo: ndarray | None, bits: int = 0
) -> tuple[ndarray, ndarray] | None:
    """Sort a real vector together with as many other elements, or with its positions.

    Return None if the device has no quicker way than to gather both afterwards.
    """
    both = _carrying(keys, cargo, bits, False)
    return None if both is None else (both[0], both[1])


def carried_by(keys: ndarray, cargo: ndarray) -> ndarray | None:
    """Return the second result of `sort_carrying` for two new vectors, which it overwrites."""
    results = _carrying(keys, cargo, 0, True)
    return None if results is None else results[0]


def sort_real(x: ndarray, axis: int, descending: bool, indices: bool, bits: int = 0) -> ndarray:
    """Return sorted values, or the positions of those, along a valid axis. NaN comes last.

    With a mask of `bits`, the elements are unsigned and have no others.
    """
    device = node_of(x).device
    if not x.size or x.shape[axis] == 1:
        return filled(device, layout(INT64, x.shape), 0) if indices else x.copy()
    reason = obstacle(device, x.dtype)
    if axis == x.ndim - 1 and not reason:
        try:
            keys, low, bits = _narrowed(x, axis) or (x, 0, bits)
            is_copy = keys is not x or not x._layout.is_c
            source = contiguous(keys)
            result = wrap(engine.sort_rows(device, source, descending, indices, bits, is_copy))
            if indices:
                return known_below(result, x.shape[axis], x.size == x.shape[axis])
            return result if keys is x else convert(result, x.dtype) + low
        except BuildError as refusal:
            reason = report_refusal(device, refusal)
    if reason:
        return fallback(_sort_on_host, (x, axis, descending, indices), {}, reason)
    return _by_rows(lambda rows: sort_real(rows, x.ndim - 1, descending, indices, bits), x, axis)


def order_random(words: ndarray, axis: int) -> ndarray:
    """Return the positions that sort uniformly random uint64 words, whose top bits nearly do."""
    device, n = node_of(words).device, words.shape[axis]

    def order(rows: ndarray) -> ndarray:
        rows, low = convert(rows, UINT64, "C"), ceiling_log2(n)
        items = convert(rows & 2**64 - 2**low | convert(ramp(device, n), UINT64), UINT64, "C")
        evaluate([node_of(rows), node_of(items)])
        found = engine.order_random(device, contiguous(rows), contiguous(items))
        return known_below(wrap(found), n, rows.size == n)

    if words.size >= _MANY_WORDS and n > _SHORT and not obstacle(device):
        try:
            return _by_rows(order, words, axis)
        except BuildError as refusal:
            report_refusal(device, refusal)
    return sort_real(words, axis, False, True)


def _by_rows(function: Callable[[ndarray], ndarray], x: ndarray, axis: int) -> ndarray:
    """Apply a function of the last axis to another one."""
    if axis == x.ndim - 1:
        return function(x)
    axes = (*range(axis), *range(axis + 1, x.ndim), axis)
    return permuted(function(permuted(x, axes)), tuple(map(axes.index, range(x.ndim)))).copy()


def with_end_sorted(x: ndarray, axis: int, first: int, last: int, indices: bool) -> ndarray | None:
    """Do what a sort does for the ranks from `first` to `last`, if they lie near an end.

    Return None if the device has no quick way.
    """
    device, n = node_of(x).device, x.shape[axis]
    count, largest = min((last + 1, False), (n - first, True))
    if obstacle(device, x.dtype) or not x.size:
        return None
    if not can_take_extremes(device, x.dtype, n, count, indices):
        return None

    def partition(rows: ndarray) -> ndarray:
        result = wrap(take_extremes(device, contiguous(rows), count, largest, indices))
        return known_below(result, n, rows.size == n) if indices else result

    try:
        return _by_rows(partition, x, axis)
    except BuildError as refusal:
        report_refusal(device, refusal)
        return None


def holds(table: ndarray, wanted: ndarray) -> ndarray | None:
    """Say of each element whether it is in a sorted, non-empty vector, or None if no kernel can."""
    device, dtype = node_of(table).device, np.result_type(table.dtype, wanted.dtype)
    rounds = kind(dtype) == "f" and {kind(table.dtype), kind(wanted.dtype)} == {"i", "u"}
    if rounds or kind(dtype) == "c" or obstacle(device, dtype) or not wanted.size:
        return None
    table, wanted = convert(table, dtype), convert(wanted, dtype)
    try:
        return wrap(binary_search(device, contiguous(table), contiguous(wanted), False, True))
    except BuildError as refusal:
        report_refusal(device, refusal)
        return None


def search(table: ndarray, wanted: ndarray, right: bool) -> ndarray:
    """Return where elements belong in a sorted vector: before their equals, or to the right."""
    device, dtype = node_of(table).device, np.result_type(table.dtype, wanted.dtype)
    if not table.size or not wanted.size:
        return filled(device, layout(INT64, wanted.shape), 0)
    if not (reason := obstacle(device, dtype)):
        try:
            table, wanted = convert(table, dtype), convert(wanted, dtype)
            places = binary_search(device, contiguous(table), contiguous(wanted), right, False)
            return known_below(wrap(places), table.size + 1)
        except BuildError as refusal:
            reason = report_refusal(device, refusal)
    return fallback(np.searchsorted, (table, wanted, "right" if right else "left"), {}, reason)
