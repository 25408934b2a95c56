"""Matrix products: a ladder of kernels behind one planner."""

from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

from ..._runtime.device import Device
from ..layout import CACHED, Layout, Shape, Strided, broadcast, collapse, layout
from . import gpu, narrow, packed, streamed, thin
from .grid import ALIGNMENT as ALIGNMENT
from .problem import MAX_BATCH_RANK, with_operands_swapped
from .problem import Launcher as Launcher

# For many results from tiny matrices, a CPU's matrix kernels spend their time between matrices.
_TINY, _MANY = 32, 1 << 12


class Arrangement(NamedTuple):
    """A product with as few batch axes as its strides allow, and the same result in memory."""

    a: Layout
    b: Layout
    c: Layout
    swapped: bool  # whether `a` describes the second operand and `b` the first
    outer: tuple[tuple[int, Shape], ...]  # batch axes that no rung takes: lengths and strides


@lru_cache(CACHED)
def arrange(a: Layout, b: Layout, result: np.dtype) -> Arrangement:
    """Plan the product of two stacks of matrices whose batch axes broadcast."""
    (m, k), n = a.shape[-2:], b.shape[-1]
    batch = np.broadcast_shapes(a.shape[:-2], b.shape[:-2])
    operands = [broadcast(x, batch + x.shape[-2:]).strides for x in (a, b)]
    batch, (a_batch, b_batch) = collapse(batch, operands, range(len(batch)))
    (a_row, a_column), (b_row, b_column) = a.strides[-2:], b.strides[-2:]

    swapped = False
    while batch:
        # One matrix times many columns is those columns, as rows, times its transpose.
        if n == 1 and batch[-1] > 1 and a_batch[-1] == 0:
            swapped, m, n, a_batch, b_batch = not swapped, n, m, b_batch, a_batch
            a_row, a_column, b_row, b_column = b_column, b_row, a_column, a_row
        # Matrices that share their second operand, and lie one below another, are one tall matrix.
        if batch[-1] > 1 and (b_batch[-1] or (m > 1 and a_batch[-1] != m * a_row)):
            break
        m, a_row = m * batch[-1], a_batch[-1] if m == 1 else a_row
        batch, a_batch, b_batch = batch[:-1], a_batch[:-1], b_batch[:-1]

    extra = max(0, len(batch) - MAX_BATCH_RANK)
    c_batch = layout(result, (*batch, m, n)).strides
    return Arrangement(
        layout(a.dtype, (*batch[extra:], m, k), (*a_batch[extra:], a_row, a_column)),
        layout(b.dtype, (*batch[extra:], k, n), (*b_batch[extra:], b_row, b_column)),
        layout(result, (*batch[extra:], m, n)),
        swapped,
        tuple(zip(batch[:extra], zip(a_batch, b_batch, c_batch))),
    )


def is_a_reduction(device: Device, plan: Arrangement) -> bool:
    """Say whether a product runs best as a fused sum, which also absorbs its pending inputs.

    Only layouts may decide this, because it sets the order of the sums.
    """
    rows, columns = plan.c.shape[-2:]
    if rows > 1 and columns > 1:
        return False
    is_tiny = rows * columns * plan.a.shape[-1] <= _TINY and plan.c.size >= _MANY
    if is_tiny and device.style == "cpu":
        return True
    rung = thin if device.style == "gpu" else streamed
    return rows == columns or not rung.applies(plan.a, plan.b)


@lru_cache(CACHED)
def launcher(device: Device, plan: Arrangement, a_at: int, b_at: int, c_at: int) -> Launcher:
    """Choose and build the kernels for operands at these offsets, modulo `ALIGNMENT`."""
    if plan.swapped:
        return with_operands_swapped(
            launcher(device, plan._replace(swapped=False), b_at, a_at, c_at)
        )
    if plan.outer:
        return partial(_launch_in_turn, device, plan)
    a, b, c = plan[:3]
    if device.style == "gpu":
        return gpu.launcher(device, a, b, c, a_at, b_at, c_at)
    product = device, a, b, c.dtype
    return narrow.launcher(*product) or streamed.launcher(*product) or packed.launcher(*product)


def _launch_in_turn(device: Device, plan: Arrangement, *places: Any) -> None:
    """Go along the first of the batch axes that no rung takes."""
    (length, strides), inner = plan.outer[0], plan._replace(outer=plan.outer[1:])
    a, b, c = places[::2]
    for i in range(length):
        x, y, z = (start + i * stride for start, stride in zip(places[1::2], strides))
        launcher(device, inner, x % ALIGNMENT, y % ALIGNMENT, z % ALIGNMENT)(a, x, b, y, c, z)


def multiply(device: Device, plan: Arrangement, a: Strided, b: Strided, c: Strided) -> None:
    """Enqueue `c = a @ b` as `arrange` planned it. `Launcher` says what the arrays must be."""
    launch = launcher(device, plan, *[x.offset % ALIGNMENT for x in (a, b, c)])
    launch(*a[:2], *b[:2], *c[:2])
