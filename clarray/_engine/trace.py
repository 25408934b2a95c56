"""The fusion rules: which pending nodes one kernel computes, and which of them it stores."""

from typing import Any

from .._runtime.device import Device
from .._runtime.memory import Buffer
from .graph import LOAD_COST, POSITIONS, Edge, Node, superseded
from .layout import Layout, Table, see_through
from .loops import COPY

# A step of a kernel, whose value later steps refer to by its number. One of:
#   (loop, *numbers)   (LOAD | POSITION | TABLE | CONSTANT, layout)   (STORE, layout, number)
Step = tuple[Any, ...]
LOAD, POSITION, TABLE, CONSTANT, STORE = "load", "position", "table", "constant", "store"

# Compile time grows faster than a kernel's length, and registers run out.
MAX_STEPS = 320
MAX_OPERANDS = 48

# Under a broadcast a node is computed once per copy. That is accepted if all the waste is less than
# the work that fits in a launch, or for a few copies of a load and an operation or two.
_CHEAP_TO_REPEAT = LOAD_COST + 2
_MANY_COPIES = 16
_LAUNCH_COST = {"cpu": 1 << 19, "gpu": 1 << 25}

# Writing a value costs about this much, and each later use saves the node's cost less a load.
_STORE_COST = 6


def _worth_storing(node: Node) -> bool:
    return node.uses * (node.cost - LOAD_COST) >= _STORE_COST


def _covers(view: Layout, node: Node) -> bool:
    return view.is_dense and view.size == node.layout.size


class Trace:
    """The steps that compute some edges of one shape, with the arguments of their kernel."""

    __slots__ = (
        "blockers",
        "buffers",
        "constants",
        "inlined",
        "loads",
        "offsets",
        "results",
        "steps",
    )

    def __init__(self, roots: list[Edge]) -> None:
        self.steps: list[Step] = []
        self.buffers: list[Buffer] = []
        self.offsets: list[int] = []
        self.constants: list[Any] = []
        self.loads: list[Edge] = []
        self.inlined: dict[Node, tuple[int, Layout]] = {}  # sources come before their readers
        self.blockers: list[Node] = []  # nodes to store before tracing again
        self.results: list[int] = []  # the step that holds each root
        self._walk(roots)

    def _walk(self, roots: list[Edge]) -> None:
        steps, values, numbers = self.steps, self.results, dict[Edge, int]()
        todo: list[Any] = roots[::-1]
        while todo:
            edge = todo.pop()
            if edge.__class__ is list:  # the operands of this edge's node are ready
                edge = edge[0]
                node = edge[0]
                if node.loop is not COPY:
                    count = len(node.args)
                    steps.append((node.loop, *values[-count:]))
                    values[-count:] = (len(steps) - 1,)
                numbers[edge] = values[-1]
                self.inlined[node] = values[-1], edge[2]
                continue
            node, offset, view = edge
            if node is None:
                values.append(len(steps))
                steps.append((CONSTANT, view))
                self.constants.append(offset)
            elif edge in numbers:
                values.append(numbers[edge])
            elif node.loop is None:
                values.append(len(steps))
                numbers[edge] = len(steps)
                self.offsets.append(offset)
                if node is POSITIONS:
                    steps.append((POSITION, view))
                else:
                    steps.append((TABLE if view.__class__ is Table else LOAD, view))
                    self.buffers.append(node.buffer)
                    self.loads.append(edge)
            else:
                args = node.args if view is node.layout else self._args_under(edge)
                if args is None:
                    self.blockers.append(node)
                    values.append(0)
                else:
                    todo.append([edge])
                    todo += args[::-1]

    def _args_under(self, edge: Edge) -> list[Edge] | None:
        """Return a node's operands as seen through a view of it, or None to store it first."""
        node, offset, view = edge
        if view.dtype is not node.layout.dtype or view.__class__ is Table:
            return None
        size, cheap = node.layout.size, node.cost <= _CHEAP_TO_REPEAT
        wasteful = (view.size - size) * node.cost > _LAUNCH_COST[node.device.kind]
        if wasteful and not (cheap and view.size < _MANY_COPIES * size):
            return None
        if not cheap and node in self.inlined:
            return None  # a second view, as in a stencil, would double the work at every level
        if _worth_storing(node) and not _covers(view, node):
            return None
        args = []
        for source, start, operand in node.args:
            if source is not None and operand.__class__ is not Table:
                seen = see_through(node.layout, offset, view, operand)
                if seen is None:
                    return None
                start, operand = start + seen[0], seen[1]
            args.append((source, start, operand))
        return args

    def add_store(self, number: int, buffer: Buffer, offset: int, view: Layout) -> None:
        self.steps.append((STORE, view, number))
        self.buffers.append(buffer)
        self.offsets.append(offset)

    def cuts(self, device: Device, shape: tuple[int, ...], outputs: int) -> list[Node] | None:
        """Return None if one kernel can hold the trace, and otherwise some nodes to store first."""
        if len(self.steps) < 8:
            return None
        rank = len(shape) - shape.count(1)
        room = device.argument_bytes - 192 - 16 * rank
        operand_bytes = max(16 + 8 * rank, room // MAX_OPERANDS)

        def fullness(steps: int, operands: int, constants: int) -> float:
            return max(steps / MAX_STEPS, (operands * operand_bytes + constants * 8) / room)

        if fullness(len(self.steps), len(self.offsets) + outputs, len(self.constants)) <= 1:
            return None
        # Each value has the set of steps that it needs, as bits. An operation has at most three
        # operands, so cutting at a quarter full leaves pieces that fit.
        nodes = {number: node for node, (number, _) in reversed(self.inlined.items())}
        needs: list[int] = []
        operands = constants = 0
        cuts = []
        for number, (action, *rest) in enumerate(self.steps):
            own = bits = 1 << number
            if action is CONSTANT:
                constants |= own
            elif isinstance(action, str):
                operands |= own
            else:
                for source in rest:
                    bits |= needs[source]
                counts = (b.bit_count() for b in (bits, bits & operands, bits & constants))
                if fullness(*counts) > 0.25 and number in nodes and number not in self.results:
                    cuts.append(nodes[number])
                    bits = own
                    operands |= own
            needs.append(bits)
        return cuts

    def settle(self, wanted: list[Node]) -> tuple[list[Node], list[Edge]]:
        """Return the other nodes to store beside `wanted`, and loads whose buffers become free.

        A node that an earlier kernel has computed already is stored if it outlives this one.
        """
        spare = [edge for edge in self.loads if edge[0].owner is superseded]
        if not spare and not any([node.uses for node in self.inlined]):
            return [], []
        kept, needed = list[Node](), set[Node]()

        def outlives(node: Node) -> bool:
            return (
                node in needed
                or node.is_named
                or any([reader not in self.inlined for reader in node.pending_readers()])
            )

        for node, (_, view) in reversed(self.inlined.items()):
            if node not in wanted and outlives(node):
                if _worth_storing(node) and _covers(view, node) and len(kept) < 4:
                    kept.append(node)
                else:
                    needed.update(node.sources())
        loaded = [edge[0] for edge in self.loads]
        return kept, [e for e in spare if loaded.count(e[0]) == 1 and not outlives(e[0])]
