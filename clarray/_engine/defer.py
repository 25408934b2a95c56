"""Making pending nodes, and computing them early where a graph would grow too deep."""

from .._runtime.context import lock
from .._runtime.device import Device
from .._runtime.options import current
from . import evaluate
from .allocation import allocate
from .dtypes import INT64
from .graph import LOAD_COST, SHARED, Edge, Node, lately_pending
from .layout import Layout, as_table, dense_like, layout
from .loops import Loop, look_up
from .rows import displaced_by
from .schedule import Schedule

# A chain of this many operations is computed before it grows. It bounds both the size of kernels
# and how long an old input stays alive.
MAX_DEPTH = 48
_FOLD_DEPTH = 8  # what a reduction counts for, since it costs a kernel another pass

# A pending value needs no memory if it is only reduced, so it may exceed the device's. Beyond this
# many bytes it is taken for a mistake.
_LARGEST_PENDING = 1 << 40


def defer(device: Device, layout: Layout, loop: Loop, args: tuple[Edge, ...]) -> Node:
    """Return a node for an operation, which normally runs later."""
    if not 0 < layout.nbytes <= _LARGEST_PENDING:
        return allocate(device, layout)
    node = Node(device, layout, loop, args)
    if not current().fusion:
        evaluate.evaluate(node.sources())
        evaluate.evaluate([node])
    elif node.depth > MAX_DEPTH:
        _cut_below(node)
    return node


def defer_fold(device: Device, rows: Schedule, layout: Layout, fold: Loop, source: Edge) -> Node:
    """Return a node for a reduction along rows, which normally runs later."""
    with lock:
        node = Node(device, layout, fold, (source,))
        node.rows, node.cost = rows, LOAD_COST
        if not (source[0].loop and source[0].loop.combine):  # which would be another kernel
            node.depth += _FOLD_DEPTH - 1
        if rows.size >= evaluate.FUSE_AT_ONCE and (displaced := displaced_by(node)):
            evaluate.evaluate(displaced)
        if node.depth > MAX_DEPTH - 2 * _FOLD_DEPTH or not current().fusion:
            evaluate.evaluate([node])
    return node


def defer_gather(table: Edge, offsets: Edge) -> Node:
    """Return the elements of `table` that lie `offsets` elements of memory from its first one."""
    node, start, view = table
    if node.loop:  # no kernel could absorb it, and left pending it would shift where graphs are cut
        evaluate.evaluate([node])
    scalar = layout(INT64, ())
    args = (
        offsets,
        (None, view.low, scalar),
        (None, view.high, scalar),
        (node, start, as_table(view)),
    )
    return defer(node.device, dense_like(offsets[2], view.dtype), look_up(view.dtype), args)


def _cut_below(node: Node) -> None:
    """Store a deep node's inputs in one pass with the named values that may share their work."""
    if node.depth > SHARED:
        evaluate.evaluate([node])
        return
    with lock:
        inputs = [source for source in node.sources() if source.loop]
        shapes, deep = {source.layout.shape for source in inputs}, MAX_DEPTH // 4
        relatives = [n for n in lately_pending() if n.depth > deep and n.is_named]
        evaluate.evaluate([n for n in relatives if n.layout.shape in shapes] + inputs)
        node.depth = 1
