"""Partitions near either end of contiguous rows. A CPU keeps the best elements in a heap."""

import numpy as np

from ..._runtime.device import Device
from ..._runtime.programs import load_program
from ..allocation import allocate
from ..dtypes import INT64, kind, part
from ..graph import Node
from ..layout import Strided, layout
from ..raw import RAW, has_groups, longs
from ..rounding import ceil_div
from .job import CPU_TASK, LANES, bytes_of_item, order_of

_MOST_EXTREMES = 1024  # in a heap, which stays in the first cache
# A heap beats a network if a row has so many elements for each in it, by the size of their items.
_FOR_AN_EXTREME = {4: 256, 8: 96, 16: 20}


def can_take_extremes(device: Device, dtype: np.dtype, n: int, count: int, indices: bool) -> bool:
    item_bytes = bytes_of_item(dtype.itemsize, n, indices or kind(dtype) == "c")
    most = min(_MOST_EXTREMES, n // _FOR_AN_EXTREME[item_bytes] - 1)
    return not has_groups(device) and count <= most


def take_extremes(
    device: Device, source: Strided, count: int, largest: bool, indices: bool
) -> Node:
    """Do what `sort_rows` does for `count` places at one end, if the device `can_take_extremes`."""
    view = source.layout
    result = allocate(device, layout(INT64 if indices else view.dtype, view.shape))
    n, size = view.shape[-1], part(view.dtype).itemsize
    rows, run = view.size // n, ceil_div(CPU_TASK, n)
    program = load_program(
        device,
        "sort/cpu_extremes.cl",
        RAW=RAW[size],
        KEY=RAW[max(size, 4)],
        PARTS=view.dtype.itemsize // size,
        INDEX="long",
        W=LANES,
        MOST=_MOST_EXTREMES,
        INDICES=indices,
    )
    args = order_of(part(view.dtype), False), longs(source.offset, rows, n, count, largest, run)
    program["run"].launch((ceil_div(rows, run),), (1,), source.buffer, result.buffer, *args)
    return result
