"""Which deferred reductions share a kernel, with each other and with elementwise work."""

from weakref import ref

from .._runtime.memory import bytes_in_use
from .graph import Edge, Node, still_pending
from .schedule import Schedule
from .trace import Trace

MAX_FOLDS = 8  # in one kernel; each keeps two chunks of totals in registers

# Reductions of large inputs that have not run yet. They keep those inputs alive, so they wait only
# for siblings: until memory is allocated, or another kind of reduction is asked for.
_waiting: list[ref[Node]] = []
_used_at_first = 0


def are_waiting() -> bool:
    return bool(still_pending(_waiting))


def overdue() -> list[Node]:
    """Return the large reductions that are waiting, which the caller must compute."""
    if not _waiting:
        return []
    nodes = still_pending(_waiting)
    _waiting.clear()
    return nodes


def in_the_way_of(node: Node) -> list[Node]:
    """Return the waiting reductions of segments, if a node may follow from their totals."""
    first = _waiting[0]() if _waiting else None
    is_of_segments = first and first.rows and first.rows.segments > 1
    return overdue() if first and is_of_segments and first.rows is not node.rows else []


def displaced_by(node: Node) -> list[Node]:
    """Let a large reduction wait. Return the earlier ones if it is no sibling of theirs."""
    global _used_at_first
    earlier, used = still_pending(_waiting) if _waiting else [], bytes_in_use(node.device)
    if 0 < len(earlier) < MAX_FOLDS and earlier[0].rows is node.rows and used <= _used_at_first:
        _waiting[:] = map(ref, [*earlier, node])
        return []
    _waiting[:], _used_at_first = [ref(node)], used
    return earlier


def with_siblings(folds: list[Node]) -> list[Node]:
    """Return some reductions, and the waiting ones that can be had from the same reads."""
    if not _waiting or (len(_waiting) == 1 and _waiting[0]() is folds[0]):
        return folds
    others = [n for n in still_pending(_waiting) if n.rows is folds[0].rows and n not in folds]
    if not others:
        return folds
    own = _trace_rows(folds, folds[0].rows)
    read, siblings = {edge[0] for edge in own.loads()} | set(own.blockers), []
    for other in others:
        theirs = _trace_rows([other], other.rows)
        inputs = {edge[0] for edge in theirs.loads()} | set(theirs.blockers)
        if read & inputs and read.issuperset(theirs.blockers):
            siblings.append(other)
    _waiting[:] = [weak for weak in _waiting if weak() not in folds + siblings]
    return folds + siblings


def _edge(node: Node, rows: Schedule) -> Edge:
    """Return all of a node, as a kernel that walks these rows sees it."""
    is_per_row = node.layout.size != rows.size or (node.loop and node.loop.combine)
    return node, 0, (rows.per_row if is_per_row else rows.per_element)(node.layout.dtype)


def _trace_rows(nodes: list[Node], rows: Schedule) -> Trace:
    return Trace([_edge(node, rows) for node in nodes], rows)


def trace_nodes(nodes: list[Node]) -> Trace:
    """Trace pending nodes of one shape, or reductions on one schedule.

    Nodes that have a value for each element or for each row of a reduction below them are traced
    as part of that reduction's kernel.
    """
    first = nodes[0]
    rows = first.rows if len(nodes) == 1 else next((n.rows for n in nodes if n.rows), None)
    if rows is not None:
        if first.loop and first.loop.combine:
            trace = _trace_rows(nodes, rows)
            if len(trace.folds) > MAX_FOLDS:
                inner = [fold for fold in trace.folds if fold not in nodes]
                trace.blockers += inner or trace.folds[:MAX_FOLDS]
            return trace
        if rows.segments == 1 and first.layout.size in (rows.size, rows.outputs):
            trace = _trace_rows(nodes, rows)
            if 0 < len(trace.folds) <= MAX_FOLDS and set(nodes).isdisjoint(trace.blockers):
                return trace
    return Trace([(first, 0, first.layout)] if len(nodes) == 1 else [node.whole for node in nodes])
