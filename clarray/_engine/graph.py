"""The expression graph: values that are stored in a buffer, or pending on other values."""

from collections import deque
from collections.abc import Callable, Container, Iterable, Iterator
from typing import Any
from weakref import ref

from .._runtime.context import lock
from .._runtime.device import HOST, Device
from .._runtime.memory import Buffer
from .dtypes import INT64
from .layout import Layout, layout
from .loops import COPY, Loop

# An operand: (node, offset, layout) is a view of a node, already broadcast to the shape of what
# reads it. (None, number, 0-d layout) is a constant. Plain tuples, because they are made per call.
Edge = tuple[Any, Any, Layout]

LOAD_COST = 4  # of reading a stored value, in the op table's units
_MAX_COST = 1 << 20

# Most nodes are stored or dropped before anybody asks what reads their inputs. So they are entered
# among those readers only when somebody does, or in batches.
_unlinked: list[ref["Node"]] = []
_BATCH = 256

# The last costly nodes that were still pending when they were linked.
_survivors: deque[ref["Node"]] = deque(maxlen=8)

# The depth of a node whose memory another library may write at any time. Such a node is never
# replaced, and whatever reads it is deeper still, and so is computed at once.
SHARED = 1 << 28


# Owners are weak references. These two are dead from the start, and are told apart by identity.
nobody: Callable[[], Any] = ref(set())  # of a node that no array refers to
superseded: Callable[[], Any] = ref(set())  # its array was overwritten, and may reuse its buffer


class Node:
    """A dense block of elements. Pending while `loop` is set, and stored once `buffer` is."""

    __slots__ = (
        "__weakref__",
        "args",
        "buffer",
        "cost",  # of computing one element, pending inputs included
        "depth",  # of the pending graph below
        "device",
        "facts",  # what `_array/` has learned of the elements, or None: see its facts.py
        "layout",
        "loop",
        "owner",  # call it for the array whose value this is, if that is alive
        "readers",  # None until `link` has found one
        "rows",  # the schedule of this reduction, or of one that was pending below when it was made
        "uses",  # how often kernels have computed this node without storing it
    )

    rows: Any

    def __init__(
        self, device: Device, layout: Layout, loop: Loop | None, args: tuple[Edge, ...]
    ) -> None:
        self.device = device
        self.layout = layout
        self.loop = loop
        self.args = args
        self.buffer: Buffer = None
        self.owner: Callable[[], Any] = nobody
        self.readers: _Readers | None = None
        self.uses: float = 0
        self.facts: Any = None
        if loop is None:
            self.cost, self.depth, self.rows = LOAD_COST, 0, None
            return
        cost, depth, rows = loop.cost, 0, None
        for source, _, view in args:
            if source is not None:
                if source.depth:
                    if source.depth > depth:
                        depth = source.depth
                        rows = source.rows or rows
                    elif rows is None:
                        rows = source.rows
                # A broadcast operand is paid for elsewhere.
                if view is source.layout or source.layout.size >= view.size:
                    cost += source.cost
        self.cost = cost if cost < _MAX_COST else _MAX_COST
        self.depth = depth + 1
        self.rows = rows
        _unlinked.append(ref(self))
        if len(_unlinked) > _BATCH:
            link()

    def store(self, buffer: Buffer) -> None:
        """Make this a stored node, and let go of its inputs."""
        self.buffer, self.loop, self.args = buffer, None, ()
        self.cost, self.depth, self.rows = LOAD_COST, 0, None

    def become_copy(self, of: Edge) -> None:
        """Make this pending on stored elements that are known to equal its own."""
        self.loop, self.args = COPY, (of,)
        self.cost, self.depth, self.rows, self.uses = LOAD_COST, 1, None, 0
        _unlinked.append(ref(self))

    def pending_readers(self) -> list["Node"]:
        """Return the pending nodes that were built on this one."""
        if _unlinked:
            link()
        return self.readers.prune() if self.readers else []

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


def still_pending(references: Iterable[ref[Node]]) -> list[Node]:
    return [node for weak in references if (node := weak()) is not None and node.loop]


class _Readers(list[ref[Node]]):
    """Weak references to nodes, from which those that are gone or stored are dropped in time."""

    limit = 32

    def prune(self) -> list[Node]:
        """Return the nodes that are still pending."""
        with lock:
            nodes = still_pending(self)
            if len(nodes) < len(self):
                self[:] = map(ref, nodes)
            self.limit = 2 * len(nodes) + 32
        return nodes


_everything = _Readers()


def link(but: Container[Node] = ()) -> None:
    """Enter new nodes among the readers of their inputs, `but` those that are about to be stored.

    Other threads may be making more.
    """
    with lock:
        batch, left = _unlinked[:], []
        for weak in batch:
            node = weak()
            if node is None or node.loop is None:
                continue
            if node in but:
                left.append(weak)
                continue
            _everything.append(weak)
            if node.cost > 3 * LOAD_COST:
                _survivors.append(weak)
            for source, _, _ in node.args:
                if source is not None:
                    readers = source.readers
                    if readers is None:
                        source.readers = _Readers((weak,))
                    else:
                        readers.append(weak)
                        if len(readers) > readers.limit:
                            readers.prune()
        if len(_everything) > _everything.limit:
            _everything.prune()
        _unlinked[: len(batch)] = left  # last, so that Ctrl-C loses none


def all_pending() -> list[Node]:
    """Return every pending node."""
    link()
    return _everything.prune()


def new_survivors() -> list[Node]:
    """Return some of the costly pending nodes that were made since the last call."""
    link()
    nodes = still_pending(_survivors) if _survivors else []
    _survivors.clear()
    return nodes


def lately_pending() -> list[Node]:
    """Return the pending nodes among those made last, however many older ones there are."""
    return still_pending(_everything[-_BATCH:] + _unlinked)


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


def named_pending() -> list[Node]:
    """Return the pending values of all arrays that are alive."""
    return [node for node in all_pending() if node.is_named]


def named_above(nodes: list[Node]) -> list[Node]:
    """Return the nearest values of live arrays among some pending nodes, and above them."""
    if not nodes:
        return nodes
    above = reach(nodes, lambda n: () if n.is_named else n.pending_readers())
    return [node for node in above if node.is_named]


def pinned_bytes(node: Node) -> int:
    """Return the memory that is alive only because values are pending on it, below a node."""
    below = reach([node], Node.sources)
    return sum(n.layout.nbytes for n in below if n.buffer is not None and not n.is_named)
