"""Matrix products: a ladder of kernels behind one planner."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..._runtime.device import Device
from ..layout import CACHED, Layout, Shape, Strided, broadcast, collapse, layout
from . import gpu, packed, streamed, thin
from .problem import MAX_BATCH_RANK, Problem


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
    rung = thin if device.style == "gpu" else streamed
    return rows == columns or not rung.applies(plan.a, plan.b)


def _run_on_cpu(problem: Problem) -> bool:
    return streamed.run(problem) or packed.run(problem)


def multiply(device: Device, plan: Arrangement, a: Strided, b: Strided, c: Strided) -> None:
    """Enqueue `c = a @ b` as `arrange` planned it. `Problem` says what the arrays must be."""
    if plan.swapped:
        a, b = b, a
    run = gpu.run if device.style == "gpu" else _run_on_cpu
    starts = [(a.offset, b.offset, c.offset)]
    for length, strides in plan.outer:
        starts = [
            (x + i * strides[0], y + i * strides[1], z + i * strides[2])
            for x, y, z in starts
            for i in range(length)
        ]
    for x, y, z in starts:
        left, right = Strided(a.buffer, x, plan.a), Strided(b.buffer, y, plan.b)
        run(Problem(device, left, right, Strided(c.buffer, z, plan.c)))
