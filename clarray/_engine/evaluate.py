"""Computing pending nodes: which of them share a kernel, and what has to be stored first."""

import contextlib
from collections.abc import Container, Hashable

from .._runtime import memory
from .._runtime.context import lock
from .._runtime.device import Device
from . import rows as row_fusion
from .cutting import MAX_OUTPUTS, cuts
from .graph import Edge, Node, named_pending, new_survivors, pinned_bytes, reach
from .launch import launch, launch_alone
from .layout import CACHED, Layout, Strided
from .loops import COPY
from .steps import Code
from .trace import Trace

# A compile takes as long as some thousand launches. So once a process has met many expressions, a
# new one over fewer elements than this runs one operation at a time, until it is seen again. The
# first few are fused at once: with an empty disk cache, that takes fewer compiles.
FUSE_AT_ONCE = 1 << 16
FIRST_FEW = 24

_HEADROOM = 64 << 20  # growth in memory use that is never worth a search for old inputs
WATCHED = 1 << 14  # bytes; smaller allocations never start that search

_seen: set[Code] = set()  # small expressions, without their shapes
_fusable: set[Code] = set()  # those that were found fit for a kernel, after their device
_releasing: set[Device] = set()
_watermarks: dict[Device, int] = {}  # the memory use that starts the next search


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


def _evaluate_together(nodes: list[Node]) -> None:
    first = nodes[0]
    if first.rows and (earlier := row_fusion.in_the_way_of(first)):
        evaluate(earlier)  # which saves a trace that would only find them
    loop, is_alone = first.loop, len(nodes) == 1
    if loop is not None:
        reads_much = first.rows and first.rows.size >= WATCHED  # which it may store on the side
        if reads_much or first.layout.nbytes >= WATCHED:
            watch_growth(first.device, first.layout.nbytes, nodes)
        if is_alone and first.depth == 1 and launch_alone(first):
            return
    elif is_alone:
        return
    if not is_alone:
        nodes = [node for node in nodes if node.loop]
    if loop and loop.combine:
        nodes = row_fusion.with_siblings(nodes)
        if len(nodes) == 1:
            source = nodes[0].args[0][0]
            if source.loop and source.loop.combine:  # the segments of a long row, most often
                _evaluate_together([source])
            if not nodes[0].loop or launch_alone(nodes[0]):
                return
    while nodes:
        device = nodes[0].device
        trace = row_fusion.trace_nodes(nodes)
        if _make_fusable(device, trace, nodes, 1):
            try:
                launch(device, trace, nodes)
                return
            except MemoryError as error:
                shortage = str(error)
            del trace  # which holds old inputs too
            if not release_inputs(device, 1):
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
        if len(wanted) > 1 and not set(wanted).isdisjoint(trace.blockers):
            for node in wanted:  # they form a chain, so tracing them together again would be waste
                evaluate([node])
        else:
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


def watch_growth(device: Device, nbytes: int, wanted: list[Node]) -> None:
    """Let old inputs go if an allocation takes the use of memory far beyond what it was.

    The work for the `wanted` nodes is about to run, and is left whole.
    """
    if nbytes < 1 << 20 and device.context.pool.managed_bytes < _watermarks.get(device, _HEADROOM):
        return  # quicker to find out; larger allocations go on, since they may lower the mark
    used = memory.bytes_in_use(device) + nbytes
    if used > _watermarks.get(device, _HEADROOM):
        memory.check_size(device, nbytes)
        release_inputs(device, 2, set(reach(wanted, Node.sources)))
        used = memory.bytes_in_use(device) + nbytes
        _watermarks.pop(device, None)
    mark = min(used + used // 2 + _HEADROOM, (used + device.memory) // 2)
    _watermarks[device] = min(mark, _watermarks.get(device, mark))


def release_carried() -> None:
    """Compute what a loop adds to without reading it, once that keeps two old inputs alive.

    Call this before waiting for the device, which hides the Python. Hold the lock.
    """
    for node in new_survivors():
        nbytes = node.layout.nbytes
        if nbytes >= WATCHED and node.is_named and pinned_bytes(node) >= 2 * nbytes:
            with contextlib.suppress(MemoryError):
                evaluate([node])


def release_inputs(device: Device, ratio: int, but: Container[Node] = ()) -> bool:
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
                is_candidate = node.device is device and node not in but
                if is_candidate and pinned_bytes(node) >= ratio * node.layout.nbytes:
                    with contextlib.suppress(MemoryError):
                        evaluate([node])
        finally:
            _releasing.discard(device)
        return memory.bytes_in_use(device) < before
