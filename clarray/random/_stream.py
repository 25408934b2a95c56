"""A key and a counter, from which each draw takes blocks of its own."""

from functools import lru_cache
from typing import Any

import numpy as np

from .._array.apply import apply
from .._array.ndarray import ndarray, wrap
from .._array.transfer import from_host
from .._array.values import obstacle, positions
from .._engine.defer import defer
from .._engine.dtypes import INT64, UINT64
from .._engine.graph import POSITIONS
from .._engine.layout import CACHED, Layout, Shape, layout
from .._engine.loops import Loop, bind
from .._engine.ops import Op
from .._engine.rounding import ceil_div
from .._runtime.context import lock
from .._runtime.device import Device

WORDS = 1 << 64
_ONE_WORD = layout(UINT64, ())


@lru_cache(CACHED)
def _prepared(op: Op, device: Device, shape: Shape) -> tuple[Loop | None, Layout, Layout]:
    """Return a draw's loop if the device can run it, and the layouts of its result and numbers."""
    assert op.signature
    *inputs, dtype = op.signature()
    loop = None if obstacle(device, dtype) else bind(op, tuple(inputs), dtype)
    return loop, layout(dtype, shape), layout(INT64, shape)


class Stream:
    """Where a generator stands."""

    def __init__(self, key: int, counter: int) -> None:
        self.key, self.counter = key, counter

    def reserve(self, nbytes: int) -> int:
        """Return the first counter of enough blocks for this many random bytes."""
        with lock:
            start = self.counter
            self.counter = (start + ceil_div(nbytes, 16)) % WORDS
        return start

    def draw(self, op: Op, device: Device, shape: Shape, *operands: Any) -> ndarray:
        """Return the next elements from a row of `random_ops`, in C order."""
        loop, result, numbers = _prepared(op, device, shape)
        start = self.reserve(result.nbytes)
        if loop and all(x.__class__ is int for x in operands):  # what `apply` does, but sooner
            scalars = [(None, x, _ONE_WORD) for x in (start, self.key, *operands)]
            node = defer(device, result, loop, ((POSITIONS, 0, numbers), *scalars))
            return wrap(node, None, not shape)
        if device.is_host:
            at = from_host(device, np.arange(result.size).reshape(shape))
        else:
            at = positions(device, shape, numbers.strides)
        return apply(op, at, start, self.key, *operands)
