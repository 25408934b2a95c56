"""The fusion rules: which pending nodes one kernel computes, and which of them it stores."""

from operator import attrgetter
from typing import Any

from .._runtime.memory import Buffer
from .graph import LOAD_COST, POSITIONS, Edge, Node, link, reach, superseded
from .layout import Layout, Table, see_through
from .schedule import Schedule, is_per_row
from .steps import CONSTANT, POSITION, STORE

# Under a broadcast a node is computed once per copy. That is accepted if all the waste is less than
# the work that fits in a launch, or for a few copies of a load and an operation or two.
_CHEAP_TO_REPEAT = LOAD_COST + 2
_CHEAP_FOR_A_NAME = 4 * LOAD_COST
_MANY_COPIES = 16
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
    inputs = {
        source
        for reader in reach([node], Node.sources)
        for source, _, view in reader.args
        if source and source.buffer is not None and view.high - view.low + 1 >= node.layout.size
    }
    return len(inputs) > 1 and not all([n.is_named for n in inputs])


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
        "places",
        "roots",
        "rows",
    )

    def __init__(self, roots: list[Edge], rows: Schedule | None = None) -> None:
        """Reductions on the schedule `rows` are traced too. Any others have to be stored first."""
        self.roots, self.rows = roots, rows
        code: list[Any] = []
        self.code = code
        self.buffers: list[Buffer] = []
        self.offsets: list[int] = []
        self.constants: list[Any] = []
        self.inlined: dict[Node, Edge] = {}
        self.folds: list[Node] = []  # the reductions among those
        self.blockers: list[Node] = []  # nodes to store before tracing again
        self.is_plain = True  # whether it is certain that there is nothing to `settle`
        places: dict[Edge, int] = {}
        self.places = places  # where in the code each edge's value is

        todo = roots[::-1]
        while todo:
            edge = todo.pop()
            node, offset, view = edge
            if node is None:
                code += CONSTANT, view
                self.constants.append(offset)
                continue
            here = len(code)
            first = places.setdefault(edge, here)
            if first != here:
                code.append(first)
                continue
            loop = node.loop
            if loop is not None:
                is_whole = view is node.layout and loop.combine is None
                args = node.args if is_whole else self._args_under(edge)
                if args is None:
                    self.blockers.append(node)
                    code.append(view)
                    continue
                code.append(loop)
                self.inlined[node] = edge
                if node.uses or (node.owner() is not None and edge not in roots):
                    self.is_plain = False
                todo += args[::-1]
            elif node is POSITIONS:
                code += POSITION, view
                self.offsets.append(offset)
            else:
                code.append(view)
                self.offsets.append(offset)
                self.buffers.append(node.buffer)
                if node.owner is superseded:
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
            wasteful = (view.size - size) * node.cost > _LAUNCH_COST[node.device.kind]
            if wasteful and not (cheap and view.size < _MANY_COPIES * size):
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
        for node, _, view in self.inlined.values():
            node.uses += 1 if view is node.layout or 2 * view.size > node.layout.size else 0.25

    def settle(self, wanted: list[Node]) -> tuple[list[Node], list[Edge]]:
        """Return the other nodes to store beside `wanted`, and loads whose buffers become free.

        A node that outlives this kernel is stored if it is a reduction, is small, was computed
        before, or replaces an input, as the next state in a loop does.
        """
        inlined, kept, room = self.inlined, [], 4  # room for elementwise values
        needed: set[Node] = set()  # by nodes that stay pending
        link(but=inlined)

        def outlives(node: Node) -> bool:
            if node in needed or node.owner() is not None:
                return True
            return bool(node.readers and [n for n in node.readers.prune() if n not in inlined])

        todo = [
            n for n in reversed(inlined) if (n.readers or n.owner() is not None) and outlives(n)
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
        spare = [edge for edge in self.places if edge[0].owner is superseded and not edge[0].loop]
        loaded = [edge[0] for edge in spare]
        return kept, [e for e in spare if loaded.count(e[0]) == 1 and not outlives(e[0])]
