"""What the sorts share. They order elements as bits, so dtypes of one size share a kernel."""

import struct
from functools import cache
from typing import NamedTuple

import numpy as np

from ..._runtime.device import Device
from ..._runtime.programs import Program, load_program
from ..dtypes import FLOAT16, kind
from ..layout import Strided
from ..raw import RAW
from ..rounding import ceiling_log2

LANES = 16
CPU_TASK = 1 << 14  # the fewest elements that are worth handing to a thread


@cache
def order_of(dtype: np.dtype, descending: bool) -> bytes:
    """Return the `Order` struct of `kernels/sort/keys.h`."""
    bits = 8 * dtype.itemsize
    sign, ones = 1 << (bits - 1), (1 << bits) - 1
    if kind(dtype) == "f":
        fraction = {2: 10 if dtype is FLOAT16 else 7, 4: 23, 8: 52}[dtype.itemsize]
        nans = (1 << fraction) - 1
        fields = sign * (not descending), sign - 1, nans, sign - 1 - nans, sign - nans
        first_nan = ones - 2 * nans + 1
    else:
        fields = (sign * (kind(dtype) == "i")) ^ (ones * descending), 0, 0, 0, 0
        first_nan = ones
    return struct.pack("6Q", *(field << (64 - bits) for field in (*fields, first_nan)))


def bytes_of_item(itemsize: int, n: int, indices: bool) -> int:
    """Return the size of what a network orders: a key, and perhaps a position."""
    bits = 8 * itemsize + indices * ceiling_log2(n)
    return 4 if bits <= 32 else 8 if bits <= 64 else 16


class Spares(NamedTuple):
    """Whether each input of a sort fills its buffer, and may be overwritten."""

    keys: bool
    cargo: bool


class Job(NamedTuple):
    device: Device
    source: Strided
    rows: int
    n: int
    order: bytes
    indices: bool

    @property
    def itemsize(self) -> int:
        return self.source.layout.dtype.itemsize

    @property
    def item_bytes(self) -> int:
        return bytes_of_item(self.itemsize, self.n, self.indices)

    def network(self, path: str, **macros: int | str) -> Program:
        key = RAW[min(self.item_bytes, 8)]
        types = {"RAW": RAW[self.itemsize], "KEY": key, "SIGNED": key[1:]}
        macros |= {"INDICES": self.indices, "PAIRED": self.item_bytes == 16}
        return load_program(self.device, path, **types, **macros)
