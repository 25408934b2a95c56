"""The rung that copies operands so that tensor cores can take them: unaligned or complex ones."""

import math
import struct
from typing import NamedTuple

import numpy as np

from ..._runtime.memory import Buffer, allocate
from ..._runtime.programs import Macros, load_program
from ..layout import dense_strides
from ..rounding import ceil_div, round_up
from . import hopper, mma
from .grid import ALIGNMENT, Geometry, Operand, Plan
from .tensor import is_small

_ITEMS = 256
_REALS = {"complex64": ("float", "f"), "complex128": ("double", "d")}
_CACHE_LINE = 64  # in 16-bit elements
# Lines that straddle cache lines slow the copy engine by a third. Beyond this many uses of each
# element, that costs more than a copy.
_MANY_USES = 4096


class Copy(NamedTuple):
    """An operand to be read in lines of `chunks` chunks, and what it then becomes."""

    source: Operand
    along_k: bool
    chunks: int  # none, if the operand stays where it is
    result: Operand


def plan(shape: Geometry) -> "Restated | None":
    """Return a plan, if copies are both needed and worth their cost."""
    (m, n, k), matrices = shape.sizes, math.prod(shape.batch)
    if not shape.device.ptx or is_small(shape) or k < 32 or matrices * m * n * k < 1 << 24:
        return None
    if matrices * (max(m, n) + _CACHE_LINE) * (k + _CACHE_LINE) >= 1 << 31:  # the kernel's indices
        return None
    macros: Macros = {}
    if shape.dtype.kind == "c":
        macros["REAL"], code = _REALS[shape.dtype.name]
        a, b = _as_real(shape)
        real, c_offset = np.dtype(code), 2 * shape.c_offset % ALIGNMENT
        new = shape._replace(dtype=real, result_dtype=real, c_offset=c_offset)
    elif shape.dtype.itemsize == 2:
        a, b, new = _aligned(shape, shape.a), _aligned(shape, shape.b), shape
    else:
        return None
    # Copying the larger operand of a thin product would cost more than multiplying it.
    if not (a.chunks or b.chunks) or (min(m, n) <= 32 and (a if m > n else b).chunks):
        return None
    new = new._replace(a=a.result, b=b.result)
    inner = hopper.plan(new) or mma.plan(new)
    return Restated(shape, (a, b), macros, new.dtype.itemsize, inner) if inner else None


def _aligned(shape: Geometry, x: Operand) -> Copy:
    """Give a 16-bit operand lines that start at multiples of 16 bytes, or long ones of 128."""
    is_busy = min(x.outer, x.depth) >= 1024 and shape.uses(x) >= _MANY_USES
    if hopper.is_copyable(x) and not (is_busy and x.pitch % _CACHE_LINE):
        return Copy(x, x.along_k, 0, x)
    unit = _CACHE_LINE if x.length >= 4 * _CACHE_LINE else 8
    pitch = round_up(x.length, unit)
    return Copy(x, x.along_k, pitch // 8, _packed(shape, x, x.along_k, pitch))


def _as_real(shape: Geometry) -> tuple[Copy, Copy]:
    """Read A and C as real matrices of twice the width, and expand B to fit between them."""
    (m, n, k), a, b = shape.sizes, shape.a, shape.b
    wide_b = _packed(shape, b._replace(outer=2 * n, depth=2 * k), b.along_k, 2 * b.length)
    copy_b = Copy(b, b.along_k, b.length, wide_b)
    batch_strides = tuple(2 * stride for stride in a.batch_strides)
    wide_a = Operand(m, 2 * k, 2 * a.outer_stride, 1, batch_strides, 2 * a.offset % ALIGNMENT)
    if a.depth_stride == 1:
        return Copy(a, True, 0, wide_a), copy_b
    return Copy(a, True, k, _packed(shape, wide_a, True, 2 * k)), copy_b


def _packed(shape: Geometry, x: Operand, along_k: bool, pitch: int) -> Operand:
    """Return an operand whose lines follow each other `pitch` elements apart."""
    lines, strides = (x.outer, (pitch, 1)) if along_k else (x.depth, (1, pitch))
    batch_strides = dense_strides((*shape.stored_batch(x), lines * pitch))[:-1]
    return Operand(x.outer, x.depth, *strides, batch_strides, 0)


class Restated:
    """One launch of `repack.cl`, and then a plan for what it wrote."""

    def __init__(
        self, shape: Geometry, copies: tuple[Copy, Copy], macros: Macros, size: int, inner: Plan
    ) -> None:
        """`size` is the bytes in an element of the inner plan's operands."""
        self._device, self._inner, self._scale = shape.device, inner, shape.dtype.itemsize // size
        self._kernel = load_program(shape.device, "gemm/repack.cl", **macros)["run"]
        self._starts: list[int | None] = []  # of each copy in the scratch buffer, in elements
        self._copies, self._nbytes, groups = b"", 0, 0
        for x, along_k, chunks, result in copies:
            order, batch = 1 if along_k else -1, shape.stored_batch(x)
            length, lines = (x.depth, x.outer)[::order]
            strides = (x.depth_stride, x.outer_stride)[::order] + x.batch_strides
            total = math.prod(batch) * lines * chunks
            sizes = (length, chunks, lines, *batch[1:], total)
            self._copies += struct.pack("14q", *strides, *sizes, along_k, groups, self._nbytes)
            self._starts.append(self._nbytes // size if chunks else None)
            groups += ceil_div(total, _ITEMS)
            if chunks:
                nbytes = math.prod(batch) * result.lines * result.pitch * size
                self._nbytes += round_up(nbytes, 128)
        self._size = (groups * _ITEMS,)

    def launch(self, a: Buffer, a_at: int, b: Buffer, b_at: int, c: Buffer, c_at: int) -> None:
        """Compute a product. A MemoryError leaves C as it was."""
        scratch, scale = allocate(self._device, self._nbytes), self._scale
        copies = self._copies + struct.pack("2q", a_at, b_at)
        self._kernel.launch(self._size, (_ITEMS,), a, b, scratch, copies)
        a_copy, b_copy = self._starts
        left = (a, a_at * scale) if a_copy is None else (scratch, a_copy)
        right = (b, b_at * scale) if b_copy is None else (scratch, b_copy)
        self._inner.launch(*left, *right, c, c_at * scale)
