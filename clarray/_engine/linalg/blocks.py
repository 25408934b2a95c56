"""What the factorisations share: blocks of matrices, their kernels, and reporting a failure."""

import itertools
import os
import struct
from functools import cache
from typing import Any

import numpy as np

from ..._runtime.device import Device
from ..._runtime.kernel import Kernel
from ..._runtime.memory import Buffer, allocate, download
from ..._runtime.programs import BuildError, load_program
from ..dtypes import CTYPES, count_parts
from ..layout import Strided, layout

# The kernels in which work-items cooperate need groups of this size.
SMALLEST_GROUP = 64

_pack_place = struct.Struct("4q").pack
_stamps = itertools.count(int.from_bytes(os.urandom(7)) + (1 << 56))


class Block:
    """A stack of matrices. Far cheaper to slice than an array, and it may be conjugated."""

    __slots__ = ("buffer", "device", "dtype", "is_conjugate", "shape", "start", "strides")

    def __init__(
        self,
        device: Device,
        dtype: np.dtype,
        buffer: Buffer,
        start: int,
        shape: tuple[int, ...],
        strides: tuple[int, ...],
        is_conjugate: bool = False,
    ) -> None:
        self.device, self.dtype, self.buffer, self.start = device, dtype, buffer, start
        self.shape, self.strides, self.is_conjugate = shape, strides, is_conjugate

    def new(self, rows: int, columns: int) -> "Block":
        """Return as many uninitialised matrices of another size, in C order."""
        count, dtype = self.shape[0], self.dtype
        buffer = allocate(self.device, count * rows * columns * dtype.itemsize)
        shape, strides = (count, rows, columns), (rows * columns, columns, 1)
        return Block(self.device, dtype, buffer, 0, shape, strides)

    def part(self, top: int, bottom: int, left: int, right: int) -> "Block":
        """Return `self[:, top:bottom, left:right]`."""
        strides = self.strides
        start = self.start + top * strides[1] + left * strides[2]
        shape = self.shape[0], bottom - top, right - left
        return Block(self.device, self.dtype, self.buffer, start, shape, strides, self.is_conjugate)

    def transposed(self, conjugate: bool = False) -> "Block":
        (count, rows, columns), (batch, row, column) = self.shape, self.strides
        flag = self.is_conjugate != (conjugate and self.dtype.kind == "c")
        shape, strides = (count, columns, rows), (batch, column, row)
        return Block(self.device, self.dtype, self.buffer, self.start, shape, strides, flag)

    @property
    def place(self) -> bytes:
        """The `Place` of `kernels/linalg/number.h`."""
        return _pack_place(self.start, *self.strides)

    @property
    def strided(self) -> Strided:
        return Strided(self.buffer, self.start, layout(self.dtype, self.shape, self.strides))


@cache
def kernel(device: Device, dtype: np.dtype, file: str, **macros: Any) -> Kernel:
    """Return a kernel of a file in `kernels/linalg/`. Every file has a GROUP."""
    real, parts = CTYPES[dtype].scalar, count_parts(dtype)
    is_double = real == "double"
    path = f"linalg/{file}.cl"
    found = load_program(device, path, REAL=real, IS_DOUBLE=is_double, PARTS=parts, **macros)
    # NVIDIA's driver reports 256 for every kernel, and runs what the kernel asks for.
    if found["run"].max_group_size < macros["GROUP"] and not device.sm:
        raise BuildError(f"{device} cannot run {path} in groups of {macros['GROUP']}")
    return found["run"]


def cooperates(device: Device) -> bool:
    """Say whether a device takes the kernels in which work-items cooperate."""
    return device.style == "gpu" and device.max_group_size >= SMALLEST_GROUP


def largest_group(device: Device) -> int:
    """Return the size of the groups that keep a row in each work-item's registers."""
    return next(n for n in (512 if device.ptx else 256, 128, 64, 1) if n <= device.max_group_size)


class Alarm:
    """A word to which kernels write `stamp` if they fail. No stamp recurs, so none is cleared."""

    __slots__ = ("buffer", "device", "stamp")

    def __init__(self, device: Device) -> None:
        self.device, self.buffer, self.stamp = device, allocate(device, 8), next(_stamps)

    def has_rung(self) -> bool:
        """Wait for the kernels, and say whether any failed."""
        word = np.empty(1, np.int64)
        download(self.device, self.buffer, 0, word)
        return word.item() == self.stamp
