"""The expression graph: values that are stored in a buffer, or pending on other values."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any
from weakref import ref

from .._runtime.context import lock
from .._runtime.device import HOST, Device
from .._runtime.memory import Buffer
from .dtypes import INT64
from .layout import Layout, layout
from .loops import Loop

# An operand: (node, offset, layout) is a view of a node, already broadcast to the shape of what
# reads it. (None, number, 0-d layout) is a constant. Plain tuples, because they are made per call.
Edge = tuple[Any, Any, Layout]

LOAD_COST = 4  # of reading a stored value, in the op table's units
_MAX_COST = 1 << 20

# The depth of a node whose memory another library may write at any time. Such a node is never
# replaced, and whatever reads it is deeper still, and so is computed at once.
SHARED = 1 << 28


def nobody() -> None:
    """The owner of a node that no array refers to."""


def superseded() -> None:
    """The owner of a node whose array was overwritten. Its buffer may be used for the new value."""


class Node:
    """A dense block of elements. Pending while `loop` is set, and stored once `buffer` is."""

    __slots__ = (
        "__weakref__",
        "args",
        "buffer",
        "cost",  # of computing one element, pending inputs included
        "depth",  # of the pending graph below
        "device",
        "layout",
        "loop",
        "owner",  # call it for the array whose value this is, if that is alive
        "prune_at",
        "readers",  # weak references to the nodes that were built on this one
        "uses",  # kernels that have computed this node without storing it
    )

    def __init__(
        self, device: Device, layout: Layout, loop: Loop | None, args: tuple[Edge, ...]
    ) -> None:
        self.device, self.layout, self.loop, self.args = device, layout, loop, args
        self.buffer: Buffer = None
        self.owner: Callable[[], Any] = nobody
        self.readers: list[ref[Node]] = []
        self.prune_at = 32
        self.uses = 0
        if loop is None:
            self.cost, self.depth = LOAD_COST, 0
            return
        cost, depth, weak = loop.cost, 0, ref(self)
        for source, _, view in args:
            if source is not None:
                if source.depth > depth:
                    depth = source.depth
                if source.layout.size >= view.size:  # a broadcast operand is paid for elsewhere
                    cost += source.cost
                source.readers.append(weak)
                if len(source.readers) > source.prune_at:
                    source.prune()
        self.cost, self.depth = cost if cost < _MAX_COST else _MAX_COST, depth + 1
        EVERYTHING.readers.append(weak)
        if len(EVERYTHING.readers) > EVERYTHING.prune_at:
            EVERYTHING.prune()

    def store(self, buffer: Buffer) -> None:
        """Make this a stored node, and let go of its inputs."""
        self.buffer, self.loop, self.args, self.cost, self.depth = buffer, None, (), LOAD_COST, 0

    def prune(self) -> None:
        """Forget readers that are gone or stored. Other threads may be appending meanwhile."""
        with lock:
            known = self.readers[:]
            self.readers[: len(known)] = [r for r in known if (n := r()) is not None and n.loop]
            self.prune_at = 2 * len(self.readers) + 32

    def pending_readers(self) -> list["Node"]:
        return [node for weak in self.readers if (node := weak()) is not None and node.loop]

    def sources(self) -> list["Node"]:
        return [edge[0] for edge in self.args if edge[0] is not None]

    @property
    def is_named(self) -> bool:
        """Whether an array still has this value."""
        return self.owner() is not None

    @property
    def whole(self) -> Edge:
        return self, 0, self.layout


# A source that needs no memory: the element at offset i is i.
POSITIONS = Node(HOST, layout(INT64, ()), None, ())

# Every pending node counts as a reader of this one.
EVERYTHING = Node(HOST, layout(INT64, ()), None, ())


def reach(start: Iterable[Node], neighbours: Callable[[Node], Iterable[Node]]) -> Iterator[Node]:
    """Yield `start` and every node that `neighbours` leads to, once each."""
    seen: set[Node] = set()
    todo = list(start)
    while todo:
        node = todo.pop()
        if node not in seen:
            seen.add(node)
            yield node
            todo.extend(neighbours(node))
