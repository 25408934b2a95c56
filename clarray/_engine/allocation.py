"""Memory for new nodes. When its use grows, pending work is run so that old inputs can go."""

from .._runtime import memory
from .._runtime.device import HOST, Device
from . import rows
from .dtypes import needs_fp64
from .evaluate import evaluate, release_inputs
from .graph import Node
from .layout import Layout

_HEADROOM = 64 << 20  # growth in memory use that is never worth a search for old inputs
_WATCHED = 1 << 14  # bytes; smaller allocations never start that search

_watermarks: dict[Device, int] = {}  # the memory use that starts the next search


def allocate(device: Device, layout: Layout) -> Node:
    """Return a stored node with undefined contents."""
    node = Node(device, layout, None, ())
    if not layout.size:
        return node
    if not device.fp64 and (device.is_host or needs_fp64(layout.dtype)):
        node.buffer = memory.allocate(HOST, layout.nbytes)
        return node
    if overdue := rows.overdue():
        evaluate(overdue)
    is_watched = layout.nbytes >= _WATCHED
    used = memory.bytes_in_use(device) if is_watched else 0
    if is_watched and used + layout.nbytes > _watermarks.get(device, _HEADROOM):
        memory.check_size(device, layout.nbytes)
        release_inputs(device, 2)
        used = memory.bytes_in_use(device)
        _watermarks.pop(device, None)
    try:
        node.buffer = memory.allocate(device, layout.nbytes)
    except MemoryError:
        if not release_inputs(device, 1):
            raise
        node.buffer = memory.allocate(device, layout.nbytes)
    if is_watched:
        used += layout.nbytes
        mark = min(used + used // 2 + _HEADROOM, (used + device.memory) // 2)
        _watermarks[device] = min(mark, _watermarks.get(device, mark))
    return node
