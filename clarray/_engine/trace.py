"""The fusion rules: which pending nodes one kernel computes, and which of them it stores."""

import math
from operator import attrgetter
from typing import Any

from .._runtime.memory import Buffer
from .graph import LOAD_COST, POSITIONS, Edge, Node, link, reach, superseded
from .layout import Layout, Table, see_through
from .schedule import Schedule, is_per_row
from .steps import CONSTANT, POSITION, STORE

# Under a broadcast a node is computed once per copy. That is accepted if all the waste is less than
# the work that fits in a launch, or for a load and an operation or two: on a CPU, in a few copies.
_CHEAP_TO_REPEAT = LOAD_COST + 2
_CHEAP_FOR_A_NAME = 4 * LOAD_COST
MANY_COPIES = {"cpu": 16, "gpu": math.inf}
_LAUNCH_COST = {"cpu": 1 << 19, "gpu": 1 << 25}

# Work on the results of reductions is done in their kernel by every lane, up to this cost.
_CHEAP_FOR_A_ROW = 48

# Writing a value costs about this much, and each later use saves the node's cost less a load.
_STORE_COST = 6

# Storing this many elements takes less time than Python would to trace their work again.
_SMALL = {"cpu": 1 << 14, "gpu": 1 << 20}


def _worth_storing(node: Node) -> bool:
    return node.uses * (node.cost - LOAD_COST) >= _STORE_COST


def _is_small(node: Node) -> bool:
    return node.layout.size <= _SMALL[node.device.kind]


def _replaces_an_input(node: Node) -> bool:
    """Say whether a value has several inputs as large as itself, and keeps one of them alive."""
    if node.cost <= 2 * LOAD_COST:
        return False
    if node.loop and node.loop.cost <= _CHEAP_TO_REPEAT:
        sources = {*node.sources()}
        if len(sources) == 1 and (only := sources.pop()).is_named and only.layout is node.layout:
            return False  # storing that one does as much
    inputs = {
        source
        for reader in reach([node], Node.sources)
        for source, _, view in reader.args
        if source and source.buffer is not None and view.high - view.low + 1 >= node.layout.size
    }
    return len(inputs) > 1 and not all([n.is_named for n in inputs])


def _is_read_outside(node: Node, inlined: dict[Node, Edge]) -> bool:
    for weak in node.readers or ():
        reader = weak()
        if reader is not None and reader.loop and reader not in inlined:
            return True
    return False


def _covers(view: Layout, node: Node) -> bool:
    return view.is_dense and view.size == node.layout.size


class Trace:
    """The code that computes some edges of one shape, with the arguments of its kernel."""

    __slots__ = (
        "blockers",
        "buffers",
        "code",
        "constants",
        "folds",
        "inlined",
        "is_plain",
        "offsets",
        "overwritten",
        "parts",
        "places",
        "roots",
        "rows",
    )

    def __init__(self, roots: list[Edge], rows: Schedule | None = None) -> None:
        """Reductions on the schedule `rows` are traced too. Any others have to be stored first."""
        self.roots = roots
        self.rows = rows
        code: list[Any] = []
        buffers: list[Buffer] = []
        offsets: list[int] = []
        constants: list[Any] = []
        inlined: dict[Node, Edge] = {}
        places: dict[Edge, int] = {}  # where in the code each edge's value is
        self.code, self.buffers, self.offsets = code, buffers, offsets
        self.constants, self.inlined, self.places = constants, inlined, places
        self.folds: list[Node] = []  # the reductions among the inlined nodes
        self.parts: set[Node] = set()  # those of which less than half is computed
        self.blockers: list[Node] = []  # nodes to store before tracing again
        self.overwritten: list[Edge] = []  # loads of the old values of arrays
        self.is_plain = True  # whether it is certain that there is nothing to `settle`

        todo = roots[::-1]
        while todo:
            node, offset, view = edge = todo.pop()
            if node is None:
                code += CONSTANT, view
                constants.append(offset)
                continue
            if edge in places:
                code.append(places[edge])
                continue
            places[edge] = len(code)
            loop = node.loop
            if loop is not None:
                if view is node.layout and loop.combine is None:
                    todo += reversed(node.args)
                elif args := self._args_under(edge):
                    todo += reversed(args)
                else:
                    self.blockers.append(node)
                    code.append(view)
                    continue
                code.append(loop)
                inlined[node] = edge
                if node.uses or (node.owner() is not None and edge not in roots):
                    self.is_plain = False
            elif node is POSITIONS:
                code += POSITION, view
                offsets.append(offset)
            else:
                code.append(view)
                offsets.append(offset)
                buffers.append(node.buffer)
                if node.owner is superseded:
                    self.overwritten.append(edge)
                    self.is_plain = False

    def _args_under(self, edge: Edge) -> Any:
        """Return a node's operands as seen through a view of it, or None to store it first."""
        node, offset, view = edge
        if view.dtype is not node.layout.dtype or view.__class__ is Table:
            return None
        rows = self.rows
        if node.loop.combine:
            if node.rows is not rows or offset or view is not rows.per_row(view.dtype):
                return None
            self.folds.append(node)
            if edge not in self.roots:
                self.is_plain = False
            return node.args
        size, cheap = node.layout.size, node.cost <= _CHEAP_TO_REPEAT
        if not cheap and node in self.inlined:
            return None  # a second view, as in a stencil, would double the work at every level
        follows_fold = rows and node.rows is rows and is_per_row(rows, view)
        if not (follows_fold and node.cost <= _CHEAP_FOR_A_ROW):
            kind = node.device.kind
            wasteful = (view.size - size) * node.cost > _LAUNCH_COST[kind]
            if wasteful and not (cheap and view.size < MANY_COPIES[kind] * size):
                return None
            # What will be wanted again is better stored now than computed in every kernel.
            if _worth_storing(node) and not _covers(view, node):
                return None
            if view.size > size and node.cost > _CHEAP_FOR_A_NAME and node.is_named:
                return None
        args = []
        for source, start, operand in node.args:
            if source is not None and operand.__class__ is not Table:
                seen = see_through(node.layout, offset, view, operand)
                if seen is None:
                    return None
                start, operand = start + seen[0], seen[1]
            args.append((source, start, operand))
        if 2 * view.size <= size:
            self.parts.add(node)
        return args

    def loads(self) -> list[Edge]:
        """Return the edges that are read from memory."""
        return [edge for edge in self.places if edge[0].buffer is not None]

    def add_store(self, edge: Edge, buffer: Buffer, offset: int, view: Layout) -> None:
        """Store the value of an edge that was traced. A constant can only be the one root."""
        self.code += STORE, view, self.places.get(edge, 0)
        self.buffers.append(buffer)
        self.offsets.append(offset)

    def sources_first(self) -> list[Node]:
        """Return the inlined nodes, each after those that it reads."""
        return sorted(self.inlined, key=attrgetter("depth"))

    def _should_store(self, node: Node) -> bool:
        if node.cost <= LOAD_COST:
            return False
        if not (_worth_storing(node) or _is_small(node) or _replaces_an_input(node)):
            return False
        view, rows = self.inlined[node][2], self.rows
        if rows and rows.segments == 1 and node.layout.size == rows.outputs:
            return view is rows.per_row(view.dtype)
        return _covers(view, node)

    def note_uses(self) -> None:
        """Record that the kernel has run. Computing a part of a node counts for less."""
        for node in self.inlined:
            node.uses += 1
        for node in self.parts:
            node.uses -= 0.75

    def settle(self, wanted: list[Node]) -> tuple[list[Node], list[Edge]]:
        """Return the other nodes to store beside `wanted`, and loads whose buffers become free.

        A node that outlives this kernel is stored if it is a reduction, is small, was computed
        before, or replaces an input, as the next state in a loop does.
        """
        inlined, kept, room = self.inlined, [], 4  # room for elementwise values
        needed: set[Node] = set()  # by nodes that stay pending
        link(but=inlined)
        todo = [
            n
            for n in reversed(inlined)
            if n.owner() is not None or (n.readers and _is_read_outside(n, inlined))
        ]
        while todo:
            node = todo.pop()
            if node in wanted or node in kept or node not in inlined:
                continue
            if node in self.folds:
                kept.append(node)
            elif room and self._should_store(node):
                room -= 1
                kept.append(node)
            else:
                sources = [source for source in node.sources() if source not in needed]
                needed.update(sources)
                todo += sources
        if not self.overwritten:
            return kept, []
        loaded = [edge[0] for edge in self.overwritten]
        return kept, [
            edge
            for node, edge in zip(loaded, self.overwritten)
            if loaded.count(node) == 1 and node not in needed
            if not (node.readers and _is_read_outside(node, inlined))
        ]
