"""Copies, casts and fills, and turning anything array-like into an array."""

import warnings
from typing import Any

import numpy as np

from .._engine.defer import defer
from .._engine.dtypes import BOOL, canonical, kind
from .._engine.graph import Edge
from .._engine.layout import Layout, Shape, dense_like, dense_strides, layout
from .._engine.loops import COPY, cast
from .._runtime.device import Device
from .._runtime.discovery import default_device
from .._runtime.memory import check_size
from .ndarray import is_fortran, ndarray, node_of, wrap
from .registry import IMPLEMENTATIONS, implements
from .transfer import from_host, host_array, to_host
from .values import constant, edge_of, obstacle


def ordered_layout(
    dtype: np.dtype, shape: Shape, order: Any, like: ndarray | None = None
) -> Layout:
    """Return a dense layout in the order "C" or "F", or given an array, also "A" or "K"."""
    order = order.upper() if isinstance(order, str) else "K" if order is None else order
    if order not in ("C", "F", "A", "K"):
        raise ValueError(f"order must be one of 'C', 'F', 'A' or 'K', not {order!r}")
    if like is not None and order == "K" and like.ndim == len(shape):
        return dense_like(layout(dtype, shape, like._layout.strides), dtype)
    if like is not None and order == "A" and is_fortran(like):
        order = "F"
    return layout(dtype, shape, dense_strides(shape[::-1])[::-1] if order == "F" else None)


def filled(device: Device, view: Layout, value: Any) -> ndarray:
    """Return a new array with a dense layout, and one scalar everywhere."""
    if obstacle(device, view.dtype):
        return from_host(device, np.broadcast_to(view.dtype.type(value), view.shape), view)
    check_size(device, view.nbytes)
    args = (constant(device, value, view.dtype, view.shape),)
    return wrap(defer(device, view, COPY, args))


def cast_edge(device: Device, edge: Edge, dtype: np.dtype) -> Edge:
    """Return an edge of an array or node, converted to a dtype."""
    view = edge[2]
    if view.dtype is dtype:
        return edge
    return defer(device, dense_like(view, dtype), cast(view.dtype, dtype), (edge,)).whole


def warn_if_discarding(device: Device, source: np.dtype, target: np.dtype) -> None:
    if kind(source) == "c" and kind(target) != "c" and target is not BOOL:
        message = "Casting complex values to real discards the imaginary part"
        warnings.warn(message, np.exceptions.ComplexWarning, stacklevel=4)
        device.context.spoil_recording()


@implements("convert")
def convert(x: ndarray, dtype: Any, order: Any = "K", copy: bool = False) -> ndarray:
    """Return an array in a dtype and memory order: itself if it fits and no copy is asked for."""
    dtype, source = canonical(dtype), x._layout
    if order == "K":
        if dtype is source.dtype and not copy:
            return x
        view = dense_like(source, dtype)
    else:
        view = ordered_layout(dtype, source.shape, order, x)
        if not copy and (view is source or (order in ("A", None) and dtype is source.dtype)):
            return x
    device = node_of(x).device
    if reason := obstacle(device, source.dtype, dtype):
        scalar = x._is_scalar
        if dtype is not source.dtype:
            x = IMPLEMENTATIONS["fallback"](np.ndarray.astype, (x, dtype), {}, reason)
        result = from_host(device, to_host(x), view)
        result._is_scalar = scalar
        return result
    if source.dtype.kind == "c":
        warn_if_discarding(device, source.dtype, dtype)
    node = defer(device, view, cast(source.dtype, dtype), (edge_of(x),))
    return wrap(node, None, x._is_scalar)


def as_array(data: Any, device: Device | None = None, dtype: Any = None) -> ndarray:
    """Return an operand as an array. Host data is copied now, to `device` or the default one."""
    if data.__class__ is ndarray:
        return data if dtype is None else convert(data, dtype)
    if data.__class__ in (list, tuple):
        x = IMPLEMENTATIONS["assemble"](data, device, dtype)
        if x is not None:
            return x
    host = host_array(data, dtype)
    device = device or default_device()
    if host.ndim:
        return from_host(device, host)
    return filled(device, layout(canonical(host.dtype), ()), host[()])


def as_mask(where: Any, device: Device) -> ndarray:
    """Return a `where` argument as an array, which must be boolean."""
    mask = as_array(where, device)
    if mask.dtype is not BOOL:
        raise TypeError(f"where must be boolean, not {mask.dtype}")
    return mask


def common_device(*operands: Any) -> Device:
    """Return the device of the clarray arrays among some operands, or the default device."""
    found = {node_of(x).device for x in operands if x.__class__ is ndarray}
    if len(found) > 1:
        names = " and ".join(sorted(map(str, found)))
        raise ValueError(f"the arrays are on different devices, {names}: move one with to_device")
    return found.pop() if found else default_device()


def as_arrays(*operands: Any) -> list[ndarray]:
    """Return operands as arrays on one device."""
    device = common_device(*operands)
    return [as_array(x, device) for x in operands]
