"""Between arrays and the engine: edges, constants, and new arrays."""

import math
import operator
from typing import Any

import numpy as np

from .._engine import evaluate, loops
from .._engine.allocation import allocate
from .._engine.defer import defer, defer_gather
from .._engine.dtypes import BOOL, FLOAT32, FLOAT64, INT64, kind, needs_fp64, part
from .._engine.graph import POSITIONS, Edge
from .._engine.layout import Layout, Shape, Strided, broadcast, dense_like, layout
from .._engine.ops import OPS, make_complex
from .._runtime.device import Device
from .ndarray import ndarray, node_of, wrap

MAX_AXES = 64

# Packing a kernel's arguments rounds a Python number to these just as NumPy would.
_ONE_FLOAT32, _ONE_FLOAT64 = layout(FLOAT32, ()), layout(FLOAT64, ())
_PYTHON_REALS = float, int


def obstacle(device: Device, *dtypes: np.dtype) -> str | None:
    """Return why kernels cannot compute with these dtypes on a device, or None if they can."""
    if device.is_host:
        return "the device is the host"
    if not device.fp64 and any(map(needs_fp64, dtypes)):
        return f"{device} has no float64"
    return None


def edge_of(x: ndarray) -> Edge:
    """Return an array's present value. Later writes to the array may change a stored edge."""
    node, view = x._node if x._base is None else x._base._node, x._layout
    if view.dtype is not node.layout.dtype and node.loop:
        # One part of a pending complex array can stay pending.
        whole = node.layout.dtype
        if view.dtype is part(whole) and not any(stride % 2 for stride in view.strides):
            pairs = layout(whole, view.shape, tuple(stride // 2 for stride in view.strides))
            loop = loops.known(OPS[np.imag if x._offset % 2 else np.real], (whole,), view.dtype)
            args = ((node, x._offset // 2, pairs),)
            return defer(node.device, dense_like(view, view.dtype), loop, args).whole
    return node, x._offset, view


def stored(x: ndarray) -> Strided:
    """Compute an array if it is pending, for a dedicated kernel to read."""
    return evaluate.stored((node_of(x), x._offset, x._layout))


def constant(device: Device, value: Any, dtype: np.dtype, shape: Shape) -> Edge:
    """Return an edge that has one value everywhere, converted as NumPy converts scalars."""
    if value.__class__ in _PYTHON_REALS and -1e38 < value < 1e38:
        if dtype is FLOAT32:
            return None, float(value), _ONE_FLOAT32
        if dtype is FLOAT64:
            return None, float(value), _ONE_FLOAT64
    if dtype is BOOL:
        return None, -bool(value), layout(dtype, ())
    number = dtype.type(value).item()
    if kind(dtype) != "c":
        return None, number, layout(dtype, ())
    real = part(dtype)
    loop = loops.known(OPS[make_complex], (real, real), dtype)
    parts = (None, number.real, layout(real, ())), (None, number.imag, layout(real, ()))
    node = defer(device, layout(dtype, ()), loop, parts)
    return node, 0, broadcast(node.layout, shape)


def checked_shape(shape: Any, dtype: np.dtype) -> Shape:
    """Return the shape of a new array as a tuple, or raise what NumPy would."""
    sizes: Shape
    if shape.__class__ is tuple:
        sizes = tuple(map(operator.index, shape))
    else:
        try:
            sizes = (operator.index(shape),)
        except TypeError:
            if not np.iterable(shape):
                message = f"a shape is an integer or a sequence of them, not {shape!r}"
                raise TypeError(message) from None
            sizes = tuple(map(operator.index, shape))
    if sizes and min(sizes) < 0:
        raise ValueError(f"negative dimensions are not allowed: {sizes}")
    if len(sizes) > MAX_AXES or math.prod(filter(None, sizes)) * dtype.itemsize >= 2**63:
        raise ValueError(f"an array of shape {sizes} and dtype {dtype} is too big")
    return sizes


def uninitialised(device: Device, view: Layout) -> ndarray:
    """Return a new array with a dense layout, for a dedicated kernel to fill."""
    return wrap(allocate(device, view))


def positions(device: Device, shape: Shape, strides: Shape, start: int = 0) -> ndarray:
    """Return the int64 array `start + i * strides[0] + j * strides[1] + ...`, without memory.

    The device must not be the host.
    """
    view = layout(INT64, shape, strides)
    return wrap(defer(device, layout(INT64, shape), loops.COPY, ((POSITIONS, start, view),)))


def gather(table: ndarray, offsets: ndarray) -> ndarray:
    """Return the elements of `table` that lie int64 `offsets` of memory from its first one.

    The result is pending and fuses like any other. The caller checks bounds and `obstacle`.
    """
    return wrap(defer_gather((node_of(table), table._offset, table._layout), edge_of(offsets)))
