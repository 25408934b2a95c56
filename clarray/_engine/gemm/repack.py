"""Restating a product so that the tensor cores' rungs can take it."""

import math
import struct
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from ..._runtime.device import Device
from ..._runtime.memory import allocate
from ..._runtime.programs import load_program
from ..layout import CACHED, Layout, Strided, dense_strides, layout
from . import hopper, mma
from .grid import Geometry, Macros, Operand, ceil_div, geometry, signature
from .problem import Problem
from .tensor import is_small

_ITEMS = 256
_REALS: dict[str, tuple[str, np.dtype]] = {
    "complex64": ("float", np.dtype("f")),
    "complex128": ("double", np.dtype("d")),
}

Change = Callable[[Strided], Strided]


def restate(problem: Problem) -> Problem | None:
    """Return a real, aligned problem with the same result, if that is worth the copies."""
    changes = _changes(*signature(problem))
    if changes is None:
        return None
    device, a, b, c = problem
    return Problem(device, changes[0](a), changes[1](b), changes[2](c))


@lru_cache(CACHED)
def _changes(*key: Any) -> tuple[Change, Change, Change] | None:
    """Return what to do to A, B and C."""
    shape = geometry(*key)
    device, dtype, (m, n, k) = shape.device, shape.dtype, shape.sizes
    if dtype.kind == "c":
        real, is_thin = _REALS[dtype.name][1], min(m, n) <= 32
    elif dtype.itemsize == 2:
        # Copying the larger operand of a thin product would cost more than multiplying.
        larger = shape.a if m > n else shape.b
        real, is_thin = dtype, min(m, n) <= 32 and not hopper.is_copyable(larger)
    else:
        return None
    matrices = math.prod(shape.batch)
    if is_thin or is_small(shape) or k < 32 or matrices * m * n * k < 1 << 24:
        return None
    if matrices * max(m, n) * (k + 8) >= 1 << 31:  # beyond the copying kernel's indices
        return None
    if not (hopper.supports(device, real) or mma.supports(device, real)):
        return None
    if dtype.kind == "c":
        return _as_real(shape)
    c = layout(shape.result_dtype, (*shape.batch, m, n))
    return _aligned(shape, shape.a, True), _aligned(shape, shape.b, False), _view(c)


def _view(new: Layout, scale: int = 1) -> Change:
    return lambda old: Strided(old.buffer, old.offset * scale, new)


def _layout(shape: Geometry, dtype: np.dtype, x: Operand, is_a: bool) -> Layout:
    order = 1 if is_a else -1
    sizes, strides = (x.outer, x.depth)[::order], (x.outer_stride, x.depth_stride)[::order]
    return layout(dtype, shape.batch + sizes, x.batch_strides + strides)


def _aligned(shape: Geometry, x: Operand, is_a: bool) -> Change:
    """Give a 16-bit operand lines that start at multiples of 16 bytes."""
    if hopper.is_copyable(x):
        return _view(_layout(shape, shape.dtype, x, is_a))
    chunks = ceil_div(x.length, 8)
    new = _layout(shape, shape.dtype, _packed(shape, x, 8 * chunks), is_a)
    return _Copy(shape, x, x.along_k, chunks, new, {})


def _as_real(shape: Geometry) -> tuple[Change, Change, Change]:
    """Read A and C as real matrices of twice the width, and expand B to fit between them."""
    (m, n, k), a, b = shape.sizes, shape.a, shape.b
    name, real = _REALS[shape.dtype.name]
    wide_b = _packed(shape, b._replace(outer=2 * n, depth=2 * k), 2 * b.length)
    macros: Macros = {"REAL": name, "EXPAND": True, "ALONG_K": b.along_k}
    change_b = _Copy(shape, b, b.along_k, b.length, _layout(shape, real, wide_b, False), macros)
    change_c = _view(layout(real, (*shape.batch, m, 2 * n)), 2)
    batch_strides = tuple(2 * stride for stride in a.batch_strides)
    wide_a = Operand(m, 2 * k, 2 * a.outer_stride, 1, batch_strides, 0)
    if a.depth_stride == 1:
        return _view(_layout(shape, real, wide_a, True), 2), change_b, change_c
    dense = _layout(shape, real, _packed(shape, wide_a._replace(outer_stride=2 * k), 2 * k), True)
    return _Copy(shape, a, True, k, dense, {"REAL": name}), change_b, change_c


def _packed(shape: Geometry, x: Operand, pitch: int) -> Operand:
    """Return an operand whose lines follow each other `pitch` elements apart."""
    batch_strides = dense_strides((*shape.stored_batch(x), x.lines * pitch))[:-1]
    outer_stride, depth_stride = (pitch, 1) if x.along_k else (1, pitch)
    return Operand(x.outer, x.depth, outer_stride, depth_stride, batch_strides, 0)


class _Copy:
    """One launch of `repack.cl`, from operand `x` into a new buffer with the layout `new`."""

    def __init__(
        self, shape: Geometry, x: Operand, along_k: bool, chunks: int, new: Layout, macros: Macros
    ) -> None:
        self._device: Device = shape.device
        self._new = new
        self._kernel = load_program(shape.device, "gemm/repack.cl", None, **macros)["run"]
        order = 1 if along_k else -1
        length, lines = (x.depth, x.outer)[::order]
        strides = (x.depth_stride, x.outer_stride)[::order] + x.batch_strides
        batch = shape.stored_batch(x)
        total = math.prod(batch) * lines * chunks
        self._size = (ceil_div(total, _ITEMS) * _ITEMS,)
        self._copy = struct.pack("11q", *strides, length, chunks, lines, *batch[1:], total)

    def __call__(self, old: Strided) -> Strided:
        # The last chunk may end beyond the last element.
        buffer = allocate(self._device, (self._new.high + 8) * self._new.dtype.itemsize)
        copy = self._copy + struct.pack("q", old.offset)
        self._kernel.launch(self._size, (_ITEMS,), old.buffer, buffer, copy)
        return Strided(buffer, 0, self._new)
