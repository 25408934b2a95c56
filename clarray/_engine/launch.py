"""From a trace to a launch: buffers for its results, and the plan of its kernel."""

from collections.abc import Callable
from functools import partial
from typing import Any

from .._runtime import memory
from .._runtime.device import Device
from .._runtime.programs import BuildError
from .along import plan_along
from .elementwise import plan_elementwise
from .graph import Edge, Node, nobody, superseded
from .interpret import interpret
from .plan import Plan
from .steps import CONSTANT, STORE, Code
from .trace import Trace


def launch(
    device: Device,
    trace: Trace,
    wanted: list[Node],
    planner: Callable[[Device, Code, tuple[int, ...]], Plan] | None = None,
    *results: memory.Buffer,
) -> None:
    """Launch a trace, storing the `wanted` nodes, which are its first roots, and any worth keeping.

    A `planner` makes a kernel that does more than store, and is also given `results`.
    """
    edges = trace.roots[: len(wanted)]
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


def _take_spare(result: Edge, spare: list[Edge]) -> memory.Buffer:
    """Return the old buffer of an array that is updated in place, if a result can go there."""
    node, _, view = result
    if (view.high + 1) * view.dtype.itemsize != node.layout.nbytes:
        return None  # the segments of a row all read one place, and each writes another
    for edge in spare:
        if edge[2] is view and edge[0].layout.nbytes == node.layout.nbytes:
            spare.remove(edge)
            edge[0].owner = nobody  # a caller may still hold work on it that nothing needs
            return edge[0].buffer
    return None


def launch_alone(node: Node) -> bool:
    """Launch one operation or reduction of stored arrays without a trace. Say whether it could."""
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
        if code[0].combine is None:
            plan = plan_elementwise(node.device, (*code, STORE, node.layout, 0), ())
        else:
            view = node.rows.per_row(node.layout.dtype)
            plan = plan_along(node.rows, node.device, (*code, STORE, view, 0), ())
        buffers.append(memory.allocate(node.device, node.layout.nbytes))
        plan.launch(buffers, [0] * len(buffers), constants)
    except (BuildError, MemoryError):
        return False  # the long way deals with these
    node.store(buffers[-1])
    return True
