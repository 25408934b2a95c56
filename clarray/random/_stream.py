"""A key and a counter, from which each draw takes blocks of its own."""

import math
from typing import Any

import numpy as np

from .._array.apply import apply
from .._array.ndarray import ndarray
from .._array.transfer import from_host
from .._array.values import positions
from .._engine.layout import Shape, dense_strides
from .._engine.ops import Op
from .._runtime.context import lock
from .._runtime.device import Device

WORDS = 1 << 64


class Stream:
    """Where a generator stands."""

    def __init__(self, key: int, counter: int) -> None:
        self.key, self.counter = key, counter

    def reserve(self, count: int) -> int:
        """Return the first counter for `count` elements, which use a block for every two."""
        with lock:
            start = self.counter
            self.counter = (start + (count + 1) // 2) % WORDS
        return start

    def draw(self, op: Op, device: Device, shape: Shape, *operands: Any) -> ndarray:
        """Return the next elements from a row of `random_ops`, in C order."""
        count = math.prod(shape)
        if device.is_host:
            numbers = from_host(device, np.arange(count).reshape(shape))
        else:
            numbers = positions(device, shape, dense_strides(shape))
        return apply(op, numbers, self.reserve(count), self.key, *operands)
