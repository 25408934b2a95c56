"""Many arrays as one: side by side along an axis, or arranged by nested lists."""

import math
from itertools import accumulate, chain, groupby
from typing import Any

import numpy as np

from .._engine import pack
from .._engine.assign import fill
from .._engine.dtypes import canonical
from .._engine.layout import Shape, axis_order, dense_strides, layout
from .._engine.loops import COPY
from .._runtime.context import lock
from .._runtime.device import Device
from .._runtime.programs import BuildError, report_refusal
from .convert import as_array, common_device
from .ndarray import alias, ndarray, node_of
from .registry import implements
from .transfer import host_array, to_host
from .values import MAX_AXES, edge_of, obstacle, uninitialised
from .views import reshaped
from .write import write

_WORTH_PACKING = 8  # pieces


def _joined_shape(shapes: list[Shape], axis: int) -> Shape:
    before, after = shapes[0][:axis], shapes[0][axis + 1 :]
    for shape in set(shapes):
        if len(shape) != len(shapes[0]) or shape[:axis] != before or shape[axis + 1 :] != after:
            raise ValueError(f"cannot join shapes {shapes[0]} and {shape} along axis {axis}")
    return (*before, sum([shape[axis] for shape in shapes]), *after)


def _small_piece(x: ndarray, dtype: np.dtype, target: int, rows: int) -> pack.Piece | None:
    """Describe an array for `pack`, if it is small, contiguous and computed already."""
    node, start, view = node_of(x), x._offset, x._layout
    if view.dtype is not dtype or not view.is_c or not 0 < view.size <= pack.MAX_SIZE:
        return None
    while node and node.loop is COPY and node.layout.size == 1 and node.layout.dtype is dtype:
        node, start, _ = node.args[0]  # an element such as y[3] is still in y's memory
    if node is None or node.buffer is None or start > pack.MAX_OFFSET:
        return None
    return pack.Piece(node.buffer, start, target, view.size, view.size // rows)


def joined(device: Device, pieces: list[Any], axis: int, dtype: np.dtype) -> ndarray:
    """Join NumPy arrays and arrays on `device` along a non-negative axis, in a canonical dtype."""
    shape = _joined_shape([x.shape for x in pieces], axis)
    sources: list[ndarray] = []
    for kind, run in groupby(pieces, type):
        if kind is ndarray:
            sources += run
        else:  # neighbours on the host travel together
            together = np.concatenate(list(run), axis, dtype=dtype, casting="unsafe")
            sources.append(as_array(together, device))
    strides = dense_strides(shape, axis_order(*{x._layout.strides for x in sources}))
    result = uninitialised(device, layout(dtype, shape, strides))
    packing = len(sources) >= _WORTH_PACKING and not obstacle(device, dtype)
    packing = packing and result._layout.is_c and result.size <= pack.MAX_OFFSET
    rows, offset, small, others = math.prod(shape[:axis]), 0, [], []
    with lock:  # no other thread may reuse a piece's buffer before the launch
        for x in sources:
            if packing and (piece := _small_piece(x, dtype, offset, rows)):
                small.append(piece)
            else:
                others.append((offset, x))
            offset += x._layout.shape[axis] * strides[axis]
        try:
            if small:
                pack.pack(device, dtype.itemsize, small, result._node.buffer, result.size // rows)
        except BuildError as refusal:
            report_refusal(device, refusal)
            lengths = (x.shape[axis] * strides[axis] for x in sources)
            others = list(zip(accumulate(lengths, initial=0), sources))
    if len({(x.shape, x.dtype) for _, x in others}) == 1 and not obstacle(device, dtype):
        x = others[0][1]
        if x.size and x.dtype is dtype:  # they share kernels, and so their reads
            view = layout(dtype, x.shape, strides)
            fill(result._node, [(edge_of(x), offset, view) for offset, x in others])
            return result
    for offset, x in others:
        write(alias(result, offset, layout(dtype, x.shape, strides)), x)
    return result


def _holds_arrays(nested: list[Any] | tuple[Any, ...]) -> bool:
    level: Any = nested
    for _ in range(MAX_AXES):
        kinds = set(map(type, level))
        if ndarray in kinds:
            return True
        if not kinds & {list, tuple}:
            break
        if not kinds <= {list, tuple}:
            level = [x for x in level if type(x) in (list, tuple)]
        level = list(chain.from_iterable(level))
    return False


@implements("assemble")
def assembled(nested: Any, device: Device | None, dtype: Any) -> ndarray | None:
    """Return nested lists as one array, or None if no member is a clarray array."""
    if not _holds_arrays(nested):
        return None
    leaves: list[tuple[tuple[int, ...], Any]] = []  # with the lengths of the lists around each

    def collect(item: Any, lengths: tuple[int, ...]) -> None:
        if item.__class__ is ndarray:
            leaves.append((lengths, item))
        elif type(item) in (list, tuple) and _holds_arrays(item):
            for member in item:
                collect(member, (*lengths, len(item)))
        else:
            leaves.append((lengths, host_array(item, dtype)))

    collect(nested, ())
    shapes = {lengths + x.shape for lengths, x in leaves}
    if len(shapes) > 1:
        raise ValueError(f"the sequences are inhomogeneous: they imply shapes {sorted(shapes)}")
    dtype = canonical(np.result_type(*{x.dtype for _, x in leaves}) if dtype is None else dtype)
    device = device or common_device(*(x for _, x in leaves))
    moved = (to_host(x) if type(x) is ndarray and x.device is not device else x for _, x in leaves)
    flat = [reshaped(x, (-1,)) if type(x) is ndarray else x.reshape(-1) for x in moved]
    return reshaped(joined(device, flat, 0, dtype), shapes.pop())
