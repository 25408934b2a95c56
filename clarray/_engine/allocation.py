"""Memory for new nodes. When its use grows, pending work is run so that old inputs can go."""

from .._runtime import memory
from .._runtime.device import HOST, Device
from . import rows
from .dtypes import needs_fp64
from .evaluate import WATCHED, evaluate, release_inputs, watch_growth
from .graph import Node
from .layout import Layout


def make_room(device: Device, nbytes: int) -> None:
    """Run the pending work that should not outlast an allocation."""
    if overdue := rows.overdue():
        evaluate(overdue)
    if nbytes >= WATCHED:
        watch_growth(device, nbytes, [])


def allocate(device: Device, layout: Layout) -> Node:
    """Return a stored node with undefined contents."""
    node = Node(device, layout, None, ())
    if not layout.size:
        return node
    if not device.fp64 and (device.is_host or needs_fp64(layout.dtype)):
        node.buffer = memory.allocate(HOST, layout.nbytes)
        return node
    make_room(device, layout.nbytes)
    try:
        node.buffer = memory.allocate(device, layout.nbytes)
    except MemoryError:
        if not release_inputs(device, 1):
            raise
        node.buffer = memory.allocate(device, layout.nbytes)
    return node
