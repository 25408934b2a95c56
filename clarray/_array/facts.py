"""What has been learned of a node's elements. It saves work and waits until a write forgets it."""

from collections.abc import Callable, Hashable
from typing import Any
from weakref import WeakSet

from .._engine.graph import SHARED, Node
from .._engine.select import Census
from .._runtime import memory
from .._runtime.context import lock
from .ndarray import ndarray, node_of


class Facts:
    """Arrays in here are private: nobody may write them or give them to a user."""

    extent: tuple[int, int] | None = None  # bounds on integers
    asks = 0  # how often those were wanted
    is_distinct = False  # whether those are known to differ
    census: Census | None = None  # of a mask
    positions: ndarray | None = None  # of the true elements in that census
    question: Hashable = None  # the last that `remembered` was asked,
    repeats = 0  # how often in a row,
    answer: Any = None  # and its answer, if that was kept


holders = WeakSet[Facts]()  # those that keep device memory


def _let_go(*_: Any) -> None:
    with lock:
        for facts in list(holders):
            facts.census = facts.positions = facts.answer = None
        holders.clear()


memory.reclaimers.append(_let_go)


def facts_of(node: Node) -> Facts:
    """Return a node's facts. Nothing is kept of memory that another library may write."""
    if node.depth >= SHARED:
        return Facts()
    if node.facts is None:
        node.facts = Facts()
    return node.facts


def remembered(x: ndarray, topic: Hashable, find: Callable[[], Any], patience: int = 0) -> Any:
    """Return what `find` says of an array's elements, and keep it for the next such call.

    The first `patience` calls in a row return None, for answers that take memory to keep.
    """
    node, offset, view = node_of(x), x._offset, x._layout
    if node.loop and node.loop.name == "to_i64" and view is node.layout and node.args[0][0]:
        node, offset, view = node.args[0]  # a cast of indices is made anew for each use
    facts, question = facts_of(node), (topic, offset, view)
    if facts.question != question:
        facts.question, facts.repeats, facts.answer = question, 0, None
    facts.repeats += 1
    if (answer := facts.answer) is None and facts.repeats > patience:
        with lock:
            answer = facts.answer = find()
            holders.add(facts)
    return answer
