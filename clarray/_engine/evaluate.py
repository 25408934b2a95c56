"""When pending work runs: on demand, before a write, and when a graph has grown too large."""

import contextlib
from collections.abc import Callable, Hashable
from functools import partial
from typing import Any

from .._runtime import memory
from .._runtime.context import lock
from .._runtime.device import HOST, Device
from .._runtime.options import current
from .._runtime.programs import BuildError
from . import rows as row_fusion
from .along import plan_along
from .cutting import MAX_OUTPUTS, cuts
from .dtypes import INT64, needs_fp64
from .elementwise import plan_elementwise
from .graph import LOAD_COST, SHARED, Edge, Node, all_pending, lately_pending, reach, superseded
from .interpret import interpret
from .layout import CACHED, Layout, Strided, as_table, dense_like, layout, may_overlap
from .loops import COPY, Loop, cast, look_up
from .plan import Plan
from .schedule import Schedule
from .steps import CONSTANT, STORE, Code
from .trace import Trace

# A chain of this many operations is computed before it grows. It bounds both the size of kernels
# and how long an old input stays alive.
MAX_DEPTH = 48
_FOLD_DEPTH = 8  # what a reduction counts for, since it costs a kernel another pass

# A compile takes as long as some thousand launches. So once a process has met many expressions, a
# new one over fewer elements than this runs one operation at a time, until it is seen again. The
# first few are fused at once: with an empty disk cache, that takes fewer compiles.
FUSE_AT_ONCE = 1 << 16
FIRST_FEW = 24

_HEADROOM = 64 << 20  # growth in memory use that is never worth a search for old inputs
_WATCHED = 1 << 14  # bytes; smaller allocations never start that search

# A pending value needs no memory if it is only reduced, so it may exceed the device's. Beyond this
# many bytes it is taken for a mistake.
_LARGEST_PENDING = 1 << 40

_seen: set[Code] = set()  # small expressions, without their shapes
_fusable: set[Code] = set()  # those that were found fit for a kernel, after their device
_watermarks: dict[Device, int] = {}
_releasing: set[Device] = set()


def defer(device: Device, layout: Layout, loop: Loop, args: tuple[Edge, ...]) -> Node:
    """Return a node for an operation, which normally runs later."""
    if not 0 < layout.nbytes <= _LARGEST_PENDING:
        return allocate(device, layout)
    node = Node(device, layout, loop, args)
    if not current().fusion:
        evaluate(node.sources())
        evaluate([node])
    elif node.depth > MAX_DEPTH:
        _cut_below(node)
    return node


def defer_fold(device: Device, rows: Schedule, layout: Layout, fold: Loop, source: Edge) -> Node:
    """Return a node for a reduction along rows, which normally runs later."""
    with lock:
        node = Node(device, layout, fold, (source,))
        node.rows, node.cost = rows, LOAD_COST
        node.depth += _FOLD_DEPTH - 1
        if rows.size >= FUSE_AT_ONCE:
            evaluate(row_fusion.displaced_by(node))
        if node.depth > MAX_DEPTH - 2 * _FOLD_DEPTH or not current().fusion:
            evaluate([node])
    return node


def gather(table: Edge, offsets: Edge) -> Node:
    """Return the elements of `table` that lie `offsets` elements of memory from its first one."""
    node, start, view = table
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
        evaluate([node])
        return
    with lock:
        inputs = [source for source in node.sources() if source.loop]
        shapes, deep = {source.layout.shape for source in inputs}, MAX_DEPTH // 4
        relatives = [n for n in lately_pending() if n.depth > deep and n.is_named]
        evaluate([n for n in relatives if n.layout.shape in shapes] + inputs)
        node.depth = 1


def allocate(device: Device, layout: Layout) -> Node:
    """Return a stored node with undefined contents."""
    node = Node(device, layout, None, ())
    if not layout.size:
        return node
    if not device.fp64 and (device.is_host or needs_fp64(layout.dtype)):
        node.buffer = memory.allocate(HOST, layout.nbytes)
        return node
    if overdue := row_fusion.overdue():
        evaluate(overdue)
    is_watched = layout.nbytes >= _WATCHED
    used = memory.bytes_in_use(device) if is_watched else 0
    if is_watched and used + layout.nbytes > _watermarks.get(device, _HEADROOM):
        memory.check_size(device, layout.nbytes)
        _release_inputs(device, 2)
        used = memory.bytes_in_use(device)
        _watermarks.pop(device, None)
    try:
        node.buffer = memory.allocate(device, layout.nbytes)
    except MemoryError:
        if not _release_inputs(device, 1):
            raise
        node.buffer = memory.allocate(device, layout.nbytes)
    if is_watched:
        used += layout.nbytes
        mark = min(used + used // 2 + _HEADROOM, (used + device.memory) // 2)
        _watermarks[device] = min(mark, _watermarks.get(device, mark))
    return node


def _release_inputs(device: Device, ratio: int) -> bool:
    """Compute the values that keep alive `ratio` times the memory that they would take themselves.

    Return whether that freed any.
    """
    with lock:
        if device in _releasing:
            return False
        before = memory.bytes_in_use(device)
        try:
            _releasing.add(device)
            for node in sorted(named_pending(), key=lambda node: node.layout.nbytes):
                if node.device is device and _pinned_bytes(node) >= ratio * node.layout.nbytes:
                    with contextlib.suppress(MemoryError):
                        evaluate([node])
        finally:
            _releasing.discard(device)
        return memory.bytes_in_use(device) < before


def _pinned_bytes(node: Node) -> int:
    below = reach([node], Node.sources)
    return sum(n.layout.nbytes for n in below if n.buffer is not None and not n.is_named)


def named_pending() -> list[Node]:
    """Return the pending values of all arrays that are alive."""
    return [node for node in all_pending() if node.is_named]


def dependents(node: Node) -> list[Node]:
    """Return the nearest values of live arrays that are pending on a node."""
    if not (readers := node.pending_readers()):
        return readers
    above = reach(readers, lambda n: () if n.is_named else n.pending_readers())
    return [reader for reader in above if reader.is_named]


def evaluate(nodes: list[Node]) -> None:
    """Store these nodes. Those of one shape share kernels."""
    with lock:
        if len(nodes) == 1:
            _evaluate_together(nodes)
            return
        groups: dict[Hashable, list[Node]] = {}
        for node in dict.fromkeys(nodes):
            if node.loop:
                key = node.rows if node.loop.combine else (node.device, node.layout.shape)
                groups.setdefault(key, []).append(node)
        for group in groups.values():
            group.sort(key=lambda node: node.depth)
            for start in range(0, len(group), MAX_OUTPUTS):
                _evaluate_together(group[start : start + MAX_OUTPUTS])


def _run_alone(node: Node) -> bool:
    """Take a short cut for one operation on whole, stored arrays. Say whether that applied."""
    code: list[Any] = [node.loop]
    buffers, constants = [], []
    for source, offset, view in node.args:
        if source is None:
            code += CONSTANT, view
            constants.append(offset)
        elif offset or source.buffer is None or source.owner is superseded:
            return False
        else:
            code.append(view)
            buffers.append(source.buffer)
    try:
        plan = plan_elementwise(node.device, (*code, STORE, node.layout, 0), ())
        buffers.append(memory.allocate(node.device, node.layout.nbytes))
        plan.launch(buffers, [0] * len(buffers), constants)
    except (BuildError, MemoryError):
        return False  # the long way deals with these
    node.store(buffers[-1])
    return True


def _evaluate_together(nodes: list[Node]) -> None:
    loop = nodes[0].loop
    if len(nodes) == 1 and nodes[0].depth == 1 and _run_alone(nodes[0]):
        return
    if loop and loop.combine:
        nodes = row_fusion.with_siblings([node for node in nodes if node.loop])
    elif loop is None or len(nodes) > 1:
        nodes = [node for node in nodes if node.loop]
    while nodes:
        device = nodes[0].device
        trace = row_fusion.trace_nodes(nodes)
        if _make_fusable(device, trace, nodes, 1):
            try:
                finish(device, trace, nodes)
                return
            except MemoryError as error:
                shortage = str(error)
            del trace  # which holds old inputs too
            if not _release_inputs(device, 1):
                raise MemoryError(shortage)
        nodes = [node for node in nodes if node.loop]


def stored(edge: Edge) -> Strided:
    """Compute an edge's node if it is pending, and return where its elements are."""
    node, offset, view = edge
    if node.loop:
        with lock:
            _evaluate_together([node])
    return Strided(node.buffer, offset, view)


def trace_of(device: Device, edges: list[Edge], free_operations: int) -> Trace:
    """Trace edges, having stored what does not fit one kernel. Hold the lock."""
    while True:
        trace = Trace(edges)
        if _make_fusable(device, trace, [], free_operations):
            return trace


def _make_fusable(device: Device, trace: Trace, wanted: list[Node], free: int) -> bool:
    """Return True if a trace should become a kernel; otherwise store some of its nodes.

    A kernel of up to `free` operations belongs to the finite set that the disk cache soon holds.
    """
    if trace.blockers:
        evaluate(trace.blockers)
        return False
    if len(trace.inlined) <= free or (key := (device, *trace.code)) in _fusable:
        return True
    if sum([node.loop is not COPY for node in trace.inlined]) <= free and len(wanted) <= 1:
        return True
    pieces = cuts(device, trace)
    if pieces is None and _pays_to_compile(trace):
        if len(_fusable) > CACHED:
            _fusable.clear()
        _fusable.add(key)
        return True
    if pieces == [] and len(wanted) > 1:
        evaluate(wanted[: len(wanted) // 2])
        return False
    for piece in pieces or [[node] for node in trace.sources_first()]:  # or one operation at a time
        evaluate(piece)
    return False


def _pays_to_compile(trace: Trace) -> bool:
    if trace.roots[0][2].size >= FUSE_AT_ONCE:
        return True
    if any([node.layout.size >= FUSE_AT_ONCE for node in trace.inlined]):
        return True
    bare = tuple([item.dtype.char if isinstance(item, Layout) else item for item in trace.code])
    if bare in _seen:
        return True
    if len(_seen) > 4 * CACHED:
        _seen.clear()
    _seen.add(bare)
    return len(_seen) <= FIRST_FEW


def _take_spare(result: Edge, spare: list[Edge]) -> memory.Buffer:
    """Return the old buffer of an array that is updated in place, if a result can go there."""
    node, _, view = result
    if (view.high + 1) * view.dtype.itemsize != node.layout.nbytes:
        return None  # the segments of a row all read one place, and each writes another
    for edge in spare:
        if edge[2] is view and edge[0].layout.nbytes == node.layout.nbytes:
            spare.remove(edge)
            return edge[0].buffer
    return None


def finish(
    device: Device,
    trace: Trace,
    wanted: list[Node],
    planner: Callable[[Device, Code, tuple[int, ...]], Plan] | None = None,
    *results: memory.Buffer,
) -> None:
    """Launch a trace, storing the `wanted` nodes and any others that are worth keeping.

    A `planner` makes a kernel that does more than store, and is also given `results`.
    """
    edges = trace.roots if wanted else []
    spare: list[Edge] = []
    if not trace.is_plain:
        kept, spare = trace.settle(wanted)
        edges = edges + [trace.inlined[node] for node in kept]
    buffers = []
    for edge in edges:
        buffer = _take_spare(edge, spare) if spare else None
        if buffer is None:
            buffer = memory.allocate(device, edge[0].layout.nbytes)
        buffers.append(buffer)
        trace.add_store(edge, buffer, 0, edge[2])
    alignments: tuple[int, ...] = ()
    if device.style == "gpu" and any(trace.offsets):
        alignments = tuple([offset & 15 for offset in trace.offsets])
    own = plan_elementwise if trace.rows is None else partial(plan_along, trace.rows)
    try:
        plan = (planner or own)(device, tuple(trace.code), alignments)
        plan.launch([*(trace.buffers or [None]), *results], trace.offsets, trace.constants)
    except BuildError as refusal:
        if planner:
            raise
        interpret(device, trace, refusal)
    trace.note_uses()
    for edge, buffer in zip(edges, buffers):
        edge[0].store(buffer)


def assign(value: Edge, node: Node, offset: int, view: Layout) -> None:
    """Compute an edge into a view of a stored node, which has no dependents. Hold the lock."""
    device = node.device
    trace = trace_of(device, [value], 1)
    for source, start, read in trace.loads():
        in_step = start == offset and read is view  # each element is read just before it is written
        if source is node and not in_step and may_overlap(start, read, offset, view):
            aside = Node(device, dense_like(view, view.dtype), COPY, (value,))
            _evaluate_together([aside])
            trace = Trace([aside.whole])
            break
    trace.add_store(trace.roots[0], node.buffer, offset, view)
    finish(device, trace, [])


def fill(node: Node, parts: list[tuple[Edge, int, Layout]]) -> None:
    """Compute edges of one shape into views of a node that nothing reads yet."""
    with lock:
        for start in range(0, len(parts), MAX_OUTPUTS):
            some = parts[start : start + MAX_OUTPUTS]
            trace = trace_of(node.device, [value for value, _, _ in some], 1)
            for value, offset, view in some:
                trace.add_store(value, node.buffer, offset, view)
            finish(node.device, trace, [])


def copy(device: Device, source: Strided, target: Strided) -> None:
    """Copy between separate, non-empty views of one shape, converting the dtype if it differs."""
    holder = Node(device, source.layout, None, ())
    holder.buffer = source.buffer
    edge = holder, source.offset, source.layout
    if source.layout.dtype is not (dtype := target.layout.dtype):
        view = dense_like(source.layout, dtype)
        edge = Node(device, view, cast(source.layout.dtype, dtype), (edge,)).whole
    trace = Trace([edge])
    trace.add_store(edge, *target)
    finish(device, trace, [])
