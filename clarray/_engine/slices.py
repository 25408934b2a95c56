"""Reductions of slices of contiguous rows, on CPUs, which are slow to gather their elements."""

from functools import partial

import numpy as np

from .._runtime.device import Device
from .._runtime.programs import Macros, define, generated_program
from . import loops
from .allocation import allocate
from .codegen import accumulator, call, library
from .dtypes import CTYPES
from .graph import Node
from .layout import Strided, layout
from .ops import Op
from .raw import longs
from .rounding import ceil_div
from .schedule import BLOCK
from .space import CPU_WIDTH

WIDEST = CPU_WIDTH * BLOCK**3  # elements whose sum is as accurate as those of other reductions


def _source(fold: loops.Loop) -> str:
    assert fold.combine is not None
    given, before = CTYPES[fold.inputs[0]].name, loops.cast(fold.inputs[0], fold.scope)
    macros: Macros = {
        "W": CPU_WIDTH,
        "INDEX": "int",
        "WIDE_INDEX": False,
        "GPU_STYLE": False,
        "BLOCK": BLOCK,
        "SOURCE": f"stored_{given}",
        "LOAD(p)": call(before, f"load_contiguous_{given}(p)"),
    }
    used = [loop for loop in (before, fold.combine) if loop is not loops.COPY]
    parts = *library(fold.inputs, used), accumulator(fold, 0, "reduce/slices_cpu.cl")
    return "\n".join([define(macros), *parts])


def reduce_slices(
    device: Device, op: Op, x: Strided, dtype: np.dtype, bounds: list[Strided], width: int
) -> Node:
    """Reduce up to `width` elements of some slices of the last axis. `dtype` is no 16-bit float.

    `bounds` are int64 vectors of their starts and lengths. All are contiguous, and none is empty.
    """
    fold = loops.fold(op, x.layout.dtype, dtype)
    source = partial(_source, fold)
    kernel = generated_program(device, ("slices", fold), source, f"{op.name}.reduceat")["run"]
    (starts, lengths), (*rows, n) = bounds, x.layout.shape
    result = allocate(device, layout(dtype, (*rows, starts.layout.size)))
    size = result.layout.size
    run = ceil_div(size, 16 * device.compute_units)
    args = longs(x.offset, starts.offset, lengths.offset, n, starts.layout.size, size, width, run)
    buffers = x.buffer, starts.buffer, lengths.buffer, result.buffer
    kernel.launch((ceil_div(size, run),), (1,), *buffers, args)
    return result
