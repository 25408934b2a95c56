"""Running totals along an axis, with a row of the op table."""

import operator
from functools import cache
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from .._engine import loops
from .._engine.dtypes import canonical, kind
from .._engine.ops import Op
from .._engine.scan import scan
from .._runtime.programs import BuildError, report_refusal
from .convert import convert, warn_if_discarding
from .fallback import fallback
from .ndarray import ndarray, node_of, wrap
from .values import edge_of, obstacle


@cache
def _result_dtype(twin: np.ufunc, source: np.dtype, wanted: np.dtype | None) -> np.dtype:
    return canonical(twin.accumulate(np.empty(0, wanted or source), dtype=wanted).dtype)


def missing_loop(op: Op, loop: loops.Loop | None) -> str | None:
    """Return why an operation cannot be repeated in a kernel, or None if it can."""
    if loop is None:
        return "it has no kernel for this dtype"
    if op.twin is np.power and kind(loop.result) == "i":
        return "a kernel cannot refuse negative powers of integers"
    return None


def accumulate(op: Op, x: ndarray, axis: int, dtype: Any = None) -> ndarray:
    """Do what `ufunc.accumulate` does. Operations that are not associative run in order."""
    twin: Any = op.twin
    if not x._layout.shape:
        raise TypeError("cannot accumulate on a 0-d array")
    axis = normalize_axis_index(operator.index(axis), x.ndim)
    dtype = _result_dtype(twin, x.dtype, None if dtype is None else canonical(dtype))
    if not x.size or x.shape[axis] == 1:
        return convert(x, dtype, copy=True)
    device, loop = node_of(x).device, loops.bind(op, (dtype, dtype), dtype)
    if not (reason := obstacle(device, x.dtype, dtype) or missing_loop(op, loop)):
        try:
            warn_if_discarding(x.device, x.dtype, dtype)
            return wrap(scan(device, op, edge_of(x), axis, dtype))
        except BuildError as refusal:
            reason = report_refusal(device, refusal)
    return fallback(twin.accumulate, (x, axis, dtype), {}, reason)
