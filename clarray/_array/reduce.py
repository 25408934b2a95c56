"""Reductions over any axes, with a row of the op table."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from .._engine import reduction
from .._engine.dtypes import INT64, is_half, widened
from .._engine.layout import CACHED, Layout, layout
from .._engine.ops import ARGMAX, ARGMIN, Op
from .._runtime.programs import BuildError, report_refusal
from .convert import convert, filled
from .extents import known_below
from .fallback import fallback
from .ndarray import alias, ndarray, node_of, wrap
from .values import edge_of, obstacle

_IGNORE_REPEATS = {np.maximum, np.minimum, np.fmax, np.fmin, np.logical_and, np.logical_or}


def axes_of(x: ndarray, axis: Any) -> tuple[int, ...]:
    """Return the sorted, non-negative axes that an `axis` argument means."""
    rank = len(x._layout.shape)
    if axis is None or (rank == 0 and axis in (0, -1)):
        return tuple(range(rank))
    if axis.__class__ is int and -rank <= axis < rank:
        return (axis % rank,)
    return tuple(sorted(normalize_axis_tuple(axis, rank)))


@lru_cache(CACHED)
def _without(view: Layout, axes: tuple[int, ...]) -> Layout:
    kept = [axis for axis in range(len(view.shape)) if axis not in axes]
    return layout(
        view.dtype, tuple([view.shape[a] for a in kept]), tuple([view.strides[a] for a in kept])
    )


@lru_cache(CACHED)
def _without_repeats(view: Layout, axes: tuple[int, ...]) -> Layout:
    """Return a view in which those of `axes` that are broadcast have length 1."""
    shape = [1 if a in axes and not view.strides[a] else n for a, n in enumerate(view.shape)]
    return layout(view.dtype, tuple(shape), view.strides)


def reduce(
    op: Op, x: ndarray, axes: tuple[int, ...], dtype: np.dtype, keepdims: bool = False
) -> ndarray:
    """Reduce sorted `axes` in a canonical dtype. 16-bit floats are summed in float32.

    With ARGMAX or ARGMIN, return positions within those axes, in C order.
    """
    device, finds_position = node_of(x).device, op in (ARGMAX, ARGMIN)
    twin: Any = op.twin
    if not x._layout.size:
        identity = getattr(twin, "identity", None)
        if identity is None and any(x.shape[axis] == 0 for axis in axes):
            raise ValueError(f"{op.name} has no value for an empty axis of shape {x.shape}")
        result = INT64 if finds_position else dtype
        view = layout(result, tuple(1 if axis in axes else n for axis, n in enumerate(x.shape)))
        empty = filled(
            device,
            view if keepdims else _without(view, axes),
            np.array(identity or 0).astype(result)[()],
        )
        empty._is_scalar = not empty.shape
        return empty

    if 0 in x._layout.strides and twin in _IGNORE_REPEATS:
        x = alias(x, x._offset, _without_repeats(x._layout, axes))
    if is_half(dtype):
        x = convert(x, dtype)
    if not (reason := obstacle(device, x._layout.dtype, dtype)):
        try:
            node = reduction.reduce(device, op, edge_of(x), axes, dtype)
            view = node.layout if keepdims else _without(node.layout, axes)
            found = wrap(node, view, not view.shape)
            return known_below(found, x._layout.size // view.size) if finds_position else found
        except BuildError as refusal:
            reason = report_refusal(device, refusal)
    if finds_position:
        axis = axes[0] if len(axes) == 1 else None
        return fallback(twin, (x, axis), {"keepdims": keepdims}, reason)
    total = fallback(twin.reduce, (x, axes, widened(dtype)), {"keepdims": keepdims}, reason)
    return convert(total, dtype)
