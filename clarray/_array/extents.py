"""What is known of an index array's values, which saves a check and the wait for it."""

import operator
from typing import Any

import numpy as np

from .._engine.dtypes import BOOL, CTYPES, kind
from .._engine.graph import POSITIONS, SHARED, Edge, Node
from .._engine.layout import Strided, may_repeat
from .._engine.loops import COPY
from .._engine.select import BoundsCheck
from .facts import facts_of
from .ndarray import ndarray, node_of

Extent = tuple[int, int]

# Measuring a stored array costs a wait, which a check can hide. So it is done when the array serves
# as an index again, unless it is far larger than the parts that serve.
_ASKS_BEFORE_MEASURING = 2
_MOST_EXTRA = 1 << 22
_DEEPEST = 6  # pending operations that are looked through

_WIDEST: dict[np.dtype, Extent] = {BOOL: (0, 1)} | {
    dtype: (np.iinfo(dtype).min, np.iinfo(dtype).max) for dtype in CTYPES if kind(dtype) in "iu"
}

# Each of these has its extremes where its operands have theirs.
_BY_CORNERS: dict[Any, Any] = {
    np.add: operator.add,
    np.subtract: operator.sub,
    np.multiply: operator.mul,
    np.floor_divide: operator.floordiv,
    np.minimum: min,
    np.maximum: max,
}


def _of_pending(node: Node, room: float, depth: int) -> Extent | None:
    """Return bounds on what an operation would give if it could not overflow."""
    loop, args = node.loop, node.args
    assert loop is not None
    twin = loop.twin
    if loop.combine or loop.definition:
        return None
    if loop is COPY or twin is None:  # a cast or a gather
        return _extent(args[-1], room, depth)
    if twin in (np.minimum, np.maximum, np.remainder, np.bitwise_and):
        room = -1  # one known operand is enough for these, so none is worth a wait
    elif twin not in _BY_CORNERS and twin is not np.where:
        return None
    a, b = _extent(args[-2], room, depth), _extent(args[-1], room, depth)
    if not a or not b or (twin in (np.remainder, np.floor_divide) and b[0] <= 0):
        return None
    if twin is np.where:
        return min(a + b), max(a + b)
    if twin is np.remainder:
        return 0, b[1] - 1
    if twin is np.bitwise_and:
        return 0, min([high for low, high in (a, b) if low >= 0], default=2**64)
    corners = [_BY_CORNERS[twin](x, y) for x in a for y in b]
    return min(corners), max(corners)


def _extent(edge: Edge, room: float, depth: int) -> Extent | None:
    """Return bounds on integers. A stored node of up to `room` elements may be measured."""
    node, offset, view = edge
    widest = _WIDEST.get(view.dtype)
    if not widest or view.dtype is BOOL:
        return widest
    if node is None or node is POSITIONS:
        return offset + view.low, offset + view.high
    if node.depth >= SHARED or view.dtype is not node.layout.dtype:
        return widest
    facts, found = facts_of(node), None
    if facts.extent:
        return facts.extent
    if node.loop:
        found = _of_pending(node, room, depth - 1) if depth else None
    elif node.layout.size <= room:
        facts.asks += 1
        if facts.asks >= _ASKS_BEFORE_MEASURING:
            found = BoundsCheck(node.device, Strided(node.buffer, 0, node.layout), 0).extent()
    if found:
        facts.extent = found if widest[0] <= found[0] and found[1] <= widest[1] else widest
    return facts.extent or widest


def surely_within(indices: ndarray, length: int) -> bool:
    """Say whether integers, of which there are some, are known to lie in `range(length)`."""
    view = indices._layout
    if kind(view.dtype) == "u" and length >> 8 * view.dtype.itemsize:  # as bytes do in 256 colours
        return True
    found = _extent((node_of(indices), indices._offset, view), view.size + _MOST_EXTRA, _DEEPEST)
    return found is not None and found[0] >= 0 and found[1] < length


def known_below(indices: ndarray, limit: int, is_distinct: bool = False) -> ndarray:
    """Note that a new array's integers lie in `range(limit)`, and return it."""
    facts = facts_of(node_of(indices))
    facts.extent, facts.is_distinct = (0, limit - 1), is_distinct
    return indices


def note_extent(indices: ndarray, found: Extent) -> None:
    """Keep what a check has found of some indices, if they are a whole node."""
    node, view = node_of(indices), indices._layout
    is_whole = view.is_dense and view.size == node.layout.size and view.dtype is node.layout.dtype
    if is_whole and not node.loop and (found[0] >= 0 or kind(view.dtype) == "i"):
        facts_of(node).extent = found


def surely_distinct(indices: ndarray) -> bool:
    """Say whether integers are known to differ, as those of `arange` and `argsort` do."""
    node, view = node_of(indices), indices._layout
    if node.facts and node.facts.is_distinct:
        return view.dtype is node.layout.dtype and not may_repeat(view)
    if node.loop is not COPY or view.size != node.layout.size or not view.is_dense:
        return False
    source, _, ramp = node.args[0]
    return source is POSITIONS and view.dtype is ramp.dtype and ramp.is_dense
