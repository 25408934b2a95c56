"""Stable sorts of real arrays along any axis, and searches in sorted vectors."""

import numpy as np

from .._engine import sort as engine
from .._engine.dtypes import INT64, kind, widened
from .._engine.layout import layout
from .._runtime.programs import BuildError, report_refusal
from .convert import convert, filled
from .fallback import fallback
from .ndarray import ndarray, node_of, wrap
from .values import obstacle
from .vectors import contiguous
from .views import permuted


def _sort_on_host(x: np.ndarray, axis: int, descending: bool, indices: bool) -> np.ndarray:
    keys = x.astype(widened(x.dtype), copy=False)
    if descending:
        keys = -keys if kind(x.dtype) == "f" else ~keys
    order = np.argsort(keys, axis, stable=True)
    return order if indices else np.take_along_axis(x, order, axis)


_sort_on_host.__name__ = "sort"  # as profiles and errors report it


def sort_real(x: ndarray, axis: int, descending: bool, indices: bool) -> ndarray:
    """Return sorted values, or the positions of those, along a valid axis. NaN comes last."""
    device = node_of(x).device
    if not x.size or x.shape[axis] == 1:
        return filled(device, layout(INT64, x.shape), 0) if indices else x.copy()
    reason = obstacle(device, x.dtype)
    if axis == x.ndim - 1 and not reason:
        try:
            return wrap(engine.sort_rows(device, contiguous(x), descending, indices))
        except BuildError as refusal:
            reason = report_refusal(device, refusal)
    if reason:
        return fallback(_sort_on_host, (x, axis, descending, indices), {}, reason)
    axes = (*range(axis), *range(axis + 1, x.ndim), axis)
    rows = sort_real(permuted(x, axes), x.ndim - 1, descending, indices)
    return permuted(rows, tuple(map(axes.index, range(x.ndim)))).copy()


def search(table: ndarray, wanted: ndarray, right: bool) -> ndarray:
    """Return where elements belong in a sorted vector: before their equals, or to the right."""
    device, dtype = node_of(table).device, np.result_type(table.dtype, wanted.dtype)
    if not table.size or not wanted.size:
        return filled(device, layout(INT64, wanted.shape), 0)
    if not (reason := obstacle(device, dtype)):
        try:
            table, wanted = convert(table, dtype), convert(wanted, dtype)
            return wrap(engine.search(device, contiguous(table), contiguous(wanted), right))
        except BuildError as refusal:
            reason = report_refusal(device, refusal)
    return fallback(np.searchsorted, (table, wanted, "right" if right else "left"), {}, reason)
