"""Tells Dask how much memory an array keeps alive."""

from dask.sizeof import sizeof

from .._array.ndarray import ndarray, node_of
from .._engine.graph import Node, reach
from .._runtime.context import lock


@sizeof.register(ndarray)
def size_of(x: ndarray) -> int:
    """Count all of a view's base. A pending value needs its inputs now, and its own size later."""
    with lock:
        node = node_of(x)
        held = sum(n.layout.nbytes for n in reach([node], Node.sources) if n.buffer is not None)
    return max(held, node.layout.nbytes)
