"""The CPU's rung: register tiles over packed blocks. See `kernels/gemm/packed.cl`."""

import math

import numpy as np

from ..._runtime.device import Device
from ..._runtime.programs import load_program
from ..layout import Layout
from ..rounding import ceil_div, round_up
from .cpu import processor, types
from .tasks import Blocking, Launch, Task, divide, extent, steps

_SUMS_BYTES = 1 << 20  # the most that a thread holds in unrounded sums
_LEVEL_1 = 32 << 10


def launcher(device: Device, a: Layout, b: Layout, result: np.dtype) -> Launch:
    """Plan any product."""
    cpu = processor(device, a.dtype)
    kind = parts, sum_bytes, lanes, widens, narrows, macros = types(cpu, a.dtype, result)
    whole = _, m, n, k = extent(a, b)
    a_column, (b_row, b_column) = steps(a, parts)[-1], steps(b, parts)[-2:]
    panel, strip = cpu.vectors * lanes, math.lcm(cpu.rows, lanes)

    depth = cpu.depth_bytes // sum_bytes // parts
    streams_b = m <= cpu.rows and b_column == parts and b_row * sum_bytes > 1024
    if streams_b:  # B is not reused, so read a few whole rows of it at a time
        depth = 16
    elif a_column != parts:  # A costs more to bring in, so use it on a wider block of B
        depth //= 2
    block_depth = round_up(min(k, depth) * parts, lanes)
    most_n = max(1, cpu.block_bytes // sum_bytes // block_depth // panel) * panel
    most_m = _SUMS_BYTES // sum_bytes // min(n, most_n) if narrows and k > depth else 1 << 20
    most = whole._replace(m=most_m, n=most_n // parts)
    unit = Task(1, cpu.rows, panel // parts, depth)
    task = divide(whole, most, unit, lanes / parts**2, device.compute_units)
    depth = round_up(ceil_div(task.k, ceil_div(task.k, depth)), lanes)  # passes of equal depth

    def is_compact(stride: int) -> bool:
        """Whether a pass that takes steps of this stride through k stays in few cache lines."""
        return abs(stride) * sum_bytes <= max(256, _LEVEL_1 // min(k, depth))

    packs_a = widens or not (a_column == parts or (parts == 1 and is_compact(a_column)))
    packs_b = widens or parts == 2 or b_column != 1 or not (streams_b or is_compact(b_row))
    packs_b |= n % lanes > 0 and not device.is_padded  # tiles load whole vectors

    # A thread's scratch holds a tile's edge, a block of B, a strip of A, and the unrounded sums.
    width = round_up(task.n * parts, panel)
    a_scratch = cpu.rows * lanes + packs_b * depth * parts * width
    sums_scratch = a_scratch + packs_a * strip * parts * (depth * parts + lanes)
    sums_row = width + lanes
    scratch = sums_scratch + narrows * (task.m if task.k > depth else cpu.rows) * sums_row
    blocking = Blocking(depth, scratch, packs_a, packs_b, a_scratch, sums_scratch, sums_row)
    macros = macros | {"ROWS": cpu.rows, "VECTORS": cpu.vectors, "STRIP": strip}
    program = load_program(device, "gemm/packed.cl", **macros)
    return Launch(device, program, kind, a, b, task, blocking)
