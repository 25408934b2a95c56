"""Binary search in a sorted vector."""

from ..._runtime.device import Device
from ..._runtime.programs import load_program
from ..allocation import allocate
from ..dtypes import BOOL, INT64, part
from ..graph import Node
from ..layout import Strided, layout
from ..raw import RAW, has_groups, longs
from ..rounding import ceil_div
from ..space import gpu_group
from .job import CPU_TASK, LANES, order_of

_LOCAL_TABLE = 1 << 13  # bytes of keys that a work-group searches in its local memory
_WORTH_A_COPY = 1 << 20  # searches, for which a table is copied there


def search(device: Device, table: Strided, wanted: Strided, right: bool, finds: bool) -> Node:
    """Return where elements belong in a sorted vector. Both are contiguous, of one dtype.

    If it `finds`, return whether each is there. Then the dtype is real, and `right` is False.
    """
    view, real = wanted.layout, part(wanted.layout.dtype)
    result = allocate(device, layout(BOOL if finds else INT64, view.shape, view.strides))
    key = RAW[max(real.itemsize, 4 if table.layout.size < 2**31 else 8)]
    group, width, run, kept = 1, LANES, CPU_TASK // 4, 0
    if has_groups(device):
        group, width = gpu_group(device), 2
        run, room = group * width, _LOCAL_TABLE // max(real.itemsize, 4)
        if real is view.dtype and table.layout.size <= room and view.size >= _WORTH_A_COPY:
            run, kept = 16 * run, room * (device.local_memory > _LOCAL_TABLE)
    program = load_program(
        device,
        "sort/search.cl",
        RAW=RAW[real.itemsize],
        KEY=key,
        INDEX=key[1:],
        PARTS=view.dtype.itemsize // real.itemsize,
        GROUP=group,
        W=width,
        KEPT=kept,
        FINDS=finds,
    )
    args = longs(table.offset, table.layout.size, wanted.offset, view.size, right, run)
    buffers = table.buffer, wanted.buffer, result.buffer
    size = ceil_div(view.size, run) * group
    program["run"].launch((size,), (group,), *buffers, order_of(real, False), args)
    return result
