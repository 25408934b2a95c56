"""Arrays to and from NumPy."""

from typing import Any

import numpy as np

from .._engine import evaluate
from .._engine.dtypes import BOOL, canonical
from .._engine.graph import Node
from .._engine.layout import Layout, axis_order, dense_like, dense_strides, layout, overlay
from .._engine.loops import COPY
from .._runtime import memory
from .._runtime.context import lock
from .._runtime.device import Device
from .facts import facts_of
from .libraries import for_numpy
from .ndarray import ndarray, node_of
from .registry import implements
from .values import obstacle, uninitialised

_SHORT_SPAN = 1 << 13  # elements that are read whole rather than gathered by a kernel first
_FEW_INDICES = 64  # whose range is noted on the way, in case they serve as an index
_KNOWN_TO_NUMPY = {np.ndarray, ndarray, bool, int, float, complex, list, tuple}


def host_array(data: Any, dtype: Any = None) -> np.ndarray:
    """Return host data as a NumPy array of a dtype that clarray has, or raise TypeError."""
    if type(data) is not np.ndarray and isinstance(data, np.ndarray) and hasattr(data, "mask"):
        raise TypeError("clarray has no masked arrays, and the mask would be lost: use .filled()")
    host = np.asarray(data if type(data) in _KNOWN_TO_NUMPY else for_numpy(data), dtype)
    return host.astype(canonical(host.dtype), copy=False)


def from_host(device: Device, host: np.ndarray, view: Layout | None = None) -> ndarray:
    """Copy the result of `host_array`, keeping its memory order unless a dense `view` is given."""
    if view is None:
        order = None if host.flags.c_contiguous else axis_order(host.strides)
        view = layout(canonical(host.dtype), host.shape, dense_strides(host.shape, order))
    x = uninitialised(device, view)
    if view.size:
        in_order = host if view.is_c else host.transpose(axis_order(view.strides))
        memory.upload(device, x._node.buffer, 0, np.ascontiguousarray(in_order))
        if view.size <= _FEW_INDICES and view.dtype.kind in "iu":
            values = host.ravel().tolist()
            facts_of(x._node).extent = min(values), max(values)
    return x


@implements("to_host")
def to_host(x: ndarray) -> np.ndarray:
    """Return a new, writable NumPy array with the same elements and memory order."""
    view = x._layout
    if not view.size:
        return np.empty(view.shape, view.dtype)
    with lock:
        node, offset = node_of(x), x._offset
        if node.loop is COPY and view is node.layout and not view.shape:
            # A scalar such as x[3] or asarray(2) needs no kernel.
            source, start, operand = node.args[0]
            if source is None:
                return np.array(bool(start) if view.dtype is BOOL else start, view.dtype)
            if source.buffer is not None:
                node, offset, view = source, start, operand
        device, span = node.device, view.high - view.low + 1
        sparse = span > max(2 * view.size, _SHORT_SPAN) and not obstacle(device, view.dtype)
        if sparse or (node.loop and 2 * view.nbytes < node.layout.nbytes):
            node = Node(device, dense_like(view, view.dtype), COPY, ((node, offset, view),))
            offset, view, span = 0, node.layout, view.size
        buffer = evaluate.stored((node, offset, view)).buffer
        start = (offset + view.low) * view.dtype.itemsize
        if buffer.__class__ is np.ndarray:
            return overlay(buffer, offset, view).copy("K")
        if view.size == 1:
            evaluate.release_carried()
        if view.is_c:
            host = np.empty(view.shape, view.dtype)
            memory.download(device, buffer, start, host)
            return host
        data = np.empty(span, view.dtype)
        memory.download(device, buffer, start, data)
    host = overlay(data, -view.low, view)
    return host if view.is_dense else host.copy("K")
