"""What is known of an index array's values, which saves a check and the wait for it."""

import math

from .._engine.dtypes import kind
from .._engine.graph import POSITIONS, SHARED, Edge
from .._engine.layout import Strided
from .._engine.loops import COPY, finds_position
from .._engine.select import BoundsCheck
from .ndarray import ndarray, node_of

# Measuring a stored array costs a wait, which a check can hide. So it is done when the array serves
# as an index again, unless it is far larger than the parts that serve.
_ASKS_BEFORE_MEASURING = 2
_MOST_EXTRA = 1 << 22


def _extent(edge: Edge, size: int) -> tuple[int, int] | None:
    node, offset, view = edge
    if node is POSITIONS:
        return offset + view.low, offset + view.high
    if node is None or node.depth >= SHARED or view.dtype is not node.layout.dtype:
        return None
    if isinstance(node.extent, tuple):
        return node.extent
    loop, found = node.loop, None
    if loop is None:
        node.extent += 1
        if node.extent >= _ASKS_BEFORE_MEASURING and node.layout.size <= size + _MOST_EXTRA:
            found = BoundsCheck(node.device, Strided(node.buffer, 0, node.layout), 0).extent()
    elif loop is COPY or loop.name == "gather":
        found = _extent(node.args[-1], size)
    elif finds_position(loop):
        found = 0, math.prod(node.rows.shape[axis] for axis in node.rows.reduced) - 1
    if found:
        node.extent = found
    return found


def surely_within(indices: ndarray, length: int) -> bool:
    """Say whether integers, of which there are some, are known to lie in `range(length)`."""
    view = indices._layout
    if kind(view.dtype) == "u" and length >> 8 * view.dtype.itemsize:  # as bytes do in 256 colours
        return True
    found = _extent((node_of(indices), indices._offset, view), view.size)
    return found is not None and found[0] >= 0 and found[1] < length


def surely_distinct(indices: ndarray) -> bool:
    """Say whether integers are known to differ, as those of `arange` do."""
    node, view = node_of(indices), indices._layout
    if node.loop is not COPY or view.size != node.layout.size or not view.is_dense:
        return False
    source, _, ramp = node.args[0]
    return source is POSITIONS and view.dtype is ramp.dtype and ramp.is_dense
