"""When pending work runs: on demand, before a write, and when a graph has grown too large."""

import contextlib
from collections.abc import Callable, Hashable

from .._runtime import memory
from .._runtime.context import lock
from .._runtime.device import HOST, Device
from .._runtime.options import current
from .._runtime.programs import BuildError
from .dtypes import INT64, needs_fp64
from .elementwise import plan_elementwise
from .graph import EVERYTHING, SHARED, Edge, Node, reach
from .interpret import interpret
from .layout import CACHED, Layout, Strided, as_table, dense_like, layout, may_overlap
from .loops import COPY, Loop, cast, look_up
from .plan import Plan, without_shapes
from .trace import Step, Trace

# A chain of this many operations is computed before it grows. It bounds both the size of kernels
# and how long an old input stays alive.
MAX_DEPTH = 48

# A compile takes as long as some hundred launches. An expression over fewer elements than this is
# fused only when it is seen again; the first time it runs one operation at a time.
FUSE_AT_ONCE = 1 << 16

_MAX_OUTPUTS = 8  # of one kernel; more would make each combination of results a new compile
_HEADROOM = 64 << 20  # growth in memory use that is never worth a search for old inputs

# A pending value needs no memory if it is only reduced, so it may exceed the device's. Beyond this
# many bytes it is taken for a mistake.
_LARGEST_PENDING = 1 << 40

_seen: set[Hashable] = set()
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
        evaluate([node]) if node.depth > SHARED else _cut_below(node)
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
    """Store a deep node's inputs, and the named values that share their work, in one pass."""

    def relatives(member: Node) -> list[Node]:
        near = member.sources() + member.pending_readers()
        return [
            n for n in near if n.loop and n is not node and n.layout.shape == member.layout.shape
        ]

    with lock:
        inputs = [source for source in node.sources() if source.loop]
        evaluate([n for n in reach(inputs, relatives) if n.is_named or n in inputs])
        node.depth = 1


def allocate(device: Device, layout: Layout) -> Node:
    """Return a stored node with undefined contents."""
    node = Node(device, layout, None, ())
    if not layout.size:
        return node
    if not device.fp64 and (device.is_host or needs_fp64(layout.dtype)):
        node.buffer = memory.allocate(HOST, layout.nbytes)
        return node
    used = memory.bytes_in_use(device)
    if used + layout.nbytes > _watermarks.get(device, _HEADROOM):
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
    return [node for node in EVERYTHING.pending_readers() if node.is_named]


def dependents(node: Node) -> list[Node]:
    """Return the nearest values of live arrays that are pending on a node."""
    node.prune()
    above = reach(node.pending_readers(), lambda n: () if n.is_named else n.pending_readers())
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
                groups.setdefault((node.device, node.layout.shape), []).append(node)
        for group in groups.values():
            group.sort(key=lambda node: node.depth)
            for start in range(0, len(group), _MAX_OUTPUTS):
                _evaluate_together(group[start : start + _MAX_OUTPUTS])


def _evaluate_together(nodes: list[Node]) -> None:
    while nodes := [node for node in nodes if node.loop]:
        device = nodes[0].device
        trace = Trace([node.whole for node in nodes])
        if _make_fusable(device, trace, nodes[0].layout, nodes, 1):
            try:
                finish(device, trace, nodes, plan_elementwise)
                continue
            except MemoryError as error:
                shortage = str(error)
            del trace  # which holds old inputs too
            if not _release_inputs(device, 1):
                raise MemoryError(shortage)


def stored(edge: Edge) -> Strided:
    """Compute an edge's node if it is pending, and return where its elements are."""
    node, offset, view = edge
    if node.loop:
        with lock:
            _evaluate_together([node])
    return Strided(node.buffer, offset, view)


def trace_of(device: Device, edge: Edge, free_operations: int) -> Trace:
    """Return steps for an edge that fit one kernel, having stored what does not. Hold the lock."""
    while True:
        trace = Trace([edge])
        if _make_fusable(device, trace, edge[2], [], free_operations):
            return trace


def _make_fusable(
    device: Device, trace: Trace, view: Layout, wanted: list[Node], free: int
) -> bool:
    """Return True if a trace should become a kernel; otherwise store some of its nodes.

    A kernel of up to `free` operations belongs to the finite set that the disk cache soon holds.
    """
    if trace.blockers:
        evaluate(trace.blockers)
        return False
    operations = len(trace.steps) - len(trace.offsets) - len(trace.constants)
    if operations <= free and len(wanted) <= 1:
        return True
    cuts = trace.cuts(device, view.shape, len(wanted) + 5)
    if cuts is None and _pays_to_compile(trace, view):
        return True
    if cuts == [] and len(wanted) > 1:
        evaluate(wanted[: len(wanted) // 2])
        return False
    for node in cuts or list(trace.inlined):  # without cuts, one operation at a time
        _evaluate_together([node])
    return False


def _pays_to_compile(trace: Trace, view: Layout) -> bool:
    if view.size >= FUSE_AT_ONCE or (exact := tuple(trace.steps)) in _seen:
        return True
    if any(node.layout.size >= FUSE_AT_ONCE for node in trace.inlined):
        return True
    if len(_seen) > 4 * CACHED:
        _seen.clear()
    bare = without_shapes(exact)
    repeated = bare in _seen
    _seen.add(exact if repeated else bare)
    return repeated


def _buffer_for(node: Node, view: Layout, spare: list[Edge]) -> memory.Buffer:
    """Return memory for a result: an array that is updated in place gets its old buffer back."""
    for edge in spare:
        if edge[2] is view and edge[0].layout.nbytes == view.nbytes:
            spare.remove(edge)
            return edge[0].buffer
    return memory.allocate(node.device, view.nbytes)


def finish(
    device: Device,
    trace: Trace,
    wanted: list[Node],
    planner: Callable[[Device, tuple[Step, ...], tuple[int, ...]], Plan],
    *results: memory.Buffer,
) -> None:
    """Launch a trace, storing the `wanted` nodes and any others that are worth keeping."""
    kept, spare = trace.settle(wanted)
    buffers = []
    for node, number in zip(wanted, trace.results):
        buffers.append(_buffer_for(node, node.layout, spare))
        trace.add_store(number, buffers[-1], 0, node.layout)
    for node in kept:
        number, view = trace.inlined[node]
        buffers.append(_buffer_for(node, view, spare))
        trace.add_store(number, buffers[-1], 0, view)
    alignments = tuple([offset & 15 for offset in trace.offsets]) if device.style == "gpu" else ()
    try:
        planner(device, tuple(trace.steps), alignments).launch(trace, *results)
    except BuildError as refusal:
        if planner is not plan_elementwise:
            raise
        interpret(device, trace, refusal)
    for node in trace.inlined:
        node.uses += 1
    for node, buffer in zip(wanted + kept, buffers):
        node.store(buffer)


def assign(value: Edge, node: Node, offset: int, view: Layout) -> None:
    """Compute an edge into a view of a stored node, which has no dependents. Hold the lock."""
    device = node.device
    trace = trace_of(device, value, 1)
    for source, start, read in trace.loads:
        in_step = start == offset and read is view  # each element is read just before it is written
        if source is node and not in_step and may_overlap(start, read, offset, view):
            aside = Node(device, dense_like(view, view.dtype), COPY, (value,))
            _evaluate_together([aside])
            trace = Trace([aside.whole])
            break
    trace.add_store(trace.results[0], node.buffer, offset, view)
    finish(device, trace, [], plan_elementwise)


def copy(device: Device, source: Strided, target: Strided) -> None:
    """Copy between separate, non-empty views of one shape, converting the dtype if it differs."""
    holder = Node(device, source.layout, None, ())
    holder.buffer = source.buffer
    trace = Trace([(holder, source.offset, source.layout)])
    if source.layout.dtype is not target.layout.dtype:
        trace.steps.append((cast(source.layout.dtype, target.layout.dtype), 0))
    trace.add_store(len(trace.steps) - 1, *target)
    finish(device, trace, [], plan_elementwise)
