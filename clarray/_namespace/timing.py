"""Waiting for deferred work."""

from typing import Any

from .._array.ndarray import ndarray, node_of
from .._engine.evaluate import evaluate
from .._engine.graph import named_pending
from .._runtime.device import opened


def synchronize(*arrays: Any) -> None:
    """Compute these arrays, or with none every live one, and wait until the devices are idle.

    Arrays that are computed together share kernels. Lists and tuples of arrays are accepted too.
    """
    nodes, todo = [], [*arrays[::-1]]
    while todo:
        item = todo.pop()
        if item.__class__ is ndarray:
            nodes.append(node_of(item))
        elif isinstance(item, list | tuple):
            todo += reversed(item)
        else:
            raise TypeError(f"synchronize takes clarray arrays, not {type(item).__name__}")
    evaluate(nodes if arrays else named_pending())
    for device in opened:
        device.finish()
