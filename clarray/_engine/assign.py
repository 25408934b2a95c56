"""Computing values into parts of stored nodes, which pending nodes may still want to read."""

from .._runtime.context import lock
from .cutting import MAX_OUTPUTS
from .evaluate import evaluate, trace_of
from .graph import Edge, Node, named_above
from .launch import launch
from .layout import Layout, dense_like, may_overlap, may_repeat
from .loops import COPY
from .trace import Trace

_FEW_READERS = 16  # with more, it is quicker to compute them all once than to look at each write


def in_the_way(node: Node, offset: int, view: Layout) -> tuple[list[Node], bool]:
    """Return the values of live arrays that need what a view of a stored node holds now.

    Also say whether those elements are read only through that same view.
    """
    readers = node.pending_readers()
    if len(readers) > _FEW_READERS:
        return named_above(readers), False
    clashing, in_step = [], True
    for reader in readers:
        for source, start, read in reader.args:
            if source is not node:
                continue
            if start == offset and read is view:
                clashing.append(reader)
            elif may_overlap(start, read, offset, view):
                clashing.append(reader)
                in_step = False
    return named_above(clashing), in_step


def _clashes(trace: Trace, node: Node, offset: int, view: Layout) -> bool:
    """Say whether a kernel would read an element other than just before it writes that one."""
    for source, start, read in trace.places:
        is_other = source is node and not (start == offset and read is view)
        if is_other and may_overlap(start, read, offset, view):
            return True
    return False


def assign(value: Edge, node: Node, offset: int, view: Layout) -> None:
    """Compute an edge into a view of a stored node, with nothing in the way. Hold the lock."""
    device = node.device
    trace = trace_of(device, [value], 1)
    if _clashes(trace, node, offset, view):
        aside = Node(device, dense_like(view, view.dtype), COPY, (value,))
        evaluate([aside])
        trace = Trace([aside.whole])
    trace.add_store(trace.roots[0], node.buffer, offset, view)
    launch(device, trace, [])


def assign_despite(reader: Node, value: Edge, node: Node, offset: int, view: Layout) -> bool:
    """Do what `assign` does, in one kernel, if all that is in the way is the value or its operand.

    The value itself is not stored: it becomes a pending copy of where it went, which costs nothing
    if it was a temporary. Return whether this could be done.
    """
    root, device = value[0], node.device
    if root is None or root.rows or reader.layout.shape != view.shape or may_repeat(view):
        return False
    is_value = value == reader.whole
    if not is_value and not (value == root.whole and reader.whole in root.args):
        return False
    trace = trace_of(device, [value] if is_value else [reader.whole, value], 1)
    if reader not in trace.inlined or _clashes(trace, node, offset, view):
        return False
    trace.add_store(value, node.buffer, offset, view)
    try:
        launch(device, trace, [] if is_value else [reader])
    except MemoryError:
        return False  # the long way may find some
    if reader.loop:
        reader.become_copy((node, offset, view))
    return True


def fill(node: Node, parts: list[tuple[Edge, int, Layout]]) -> None:
    """Compute edges of one shape into views of a node that nothing reads yet."""
    with lock:
        for start in range(0, len(parts), MAX_OUTPUTS):
            some = parts[start : start + MAX_OUTPUTS]
            trace = trace_of(node.device, [value for value, _, _ in some], 1)
            for value, offset, view in some:
                trace.add_store(value, node.buffer, offset, view)
            launch(node.device, trace, [])
