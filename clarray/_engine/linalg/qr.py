"""Householder's QR factorisation: panels of reflections, applied by products."""

import numpy as np

from ..._runtime.device import Device
from ..._runtime.memory import Buffer, counters
from ..raw import longs
from ..rounding import ceil_div, round_up
from .blocks import Block, cooperates, kernel, largest_group
from .products import product, subtract_product
from .substitute import halfway

# The first column of a panel, and the V and T for which its reflections are I - V T V^H.
Panel = tuple[int, Block, Block]

_LONE_CHUNKS = 8  # up to here, one group is faster than a launch for each column
_CPU_ROWS = 512  # the fewest in a work-item's share


def panel_width(device: Device, dtype: np.dtype, columns: int) -> int:
    """Return the columns in a panel. Rows are padded to a multiple of it."""
    if cooperates(device):
        return 8 if columns <= 8 else 16 if dtype.itemsize == 16 else 32
    return 8 if columns <= 8 else 16


def block_width(panel: int, reflections: int) -> int:
    """Return how many reflections are applied together. Beyond a panel, their Ts must be merged."""
    return panel if reflections <= 8 * panel else 8 * panel


def takes_tickets(device: Device) -> bool:
    """Say whether groups can hand over memory within a launch, which OpenCL doesn't promise."""
    return device.ptx and cooperates(device)


def factor(work: Block, v: Block, t: Block, width: int) -> list[Panel]:
    """Replace matrices with R and the reflections below it, and return the blocks of those.

    `work` has rows padded for panels of this `width`, and `v` lies in its own buffer just so. `t`
    has a block's width, and a row for each reflection. For blocks of several panels, both are zero.
    """
    (_, m, n), (_, k, block) = work.shape, t.shape
    compact = work.buffer if work.strides[1] == width else work.new(m, width).buffer

    def run(left: int, right: int, corner: int) -> Panel:
        """Factor some columns of the block that begins at `corner`."""
        square = t.part(left, right, left - corner, right - corner)
        whole = left, v.part(left, m, left, right), square
        if right - left <= width:
            _reflect(work.part(left, m, left, right), whole, width, compact)
            return whole
        middle = left + halfway(right - left, width)
        first = run(left, middle, corner)
        _apply(first, work.part(left, m, middle, min(round_up(right, width), n)), True)
        _, second_v, second_t = run(middle, right, corner)
        between = product(v.part(middle, m, left, middle).transposed(True), second_v)
        above = t.part(left, middle, middle - corner, right - corner)
        subtract_product(above, first[2], product(between, second_t))
        return whole

    blocks = []
    for left in range(0, k, block):
        right = min(left + block, k)
        blocks.append(run(left, right, left))
        if (done := round_up(right, width)) < n:
            _apply(blocks[-1], work.part(left, m, done, n), True)
    return blocks


def form_q(panels: list[Panel], identity: Block) -> None:
    """Replace the first columns of the identity with those of Q."""
    _, m, n = identity.shape
    for panel in reversed(panels):
        _apply(panel, identity.part(panel[0], m, panel[0], n), False)


def _apply(panel: Panel, x: Block, adjoint: bool) -> None:
    _, v, t = panel
    inner = product(v.transposed(True), x)
    subtract_product(x, v, product(t.transposed(True) if adjoint else t, inner))


def _reflect(work: Block, panel: Panel, width: int, compact: Buffer) -> None:
    device, dtype, (count, m, steps), (_, v, t) = work.device, work.dtype, work.shape, panel
    if cooperates(device):
        lanes, run = 1, 8
        wanted = 32 if m * width <= 32 * run else 128 if m <= 64 else 512
        group = min(largest_group(device), wanted)
        depth = group // width
        fewest, most_groups = depth * run, ceil_div(2 * device.compute_units, count)
    else:
        lanes, run, group, depth, fewest, most_groups = width, 1, 1, 1, _CPU_ROWS, 256
    # A work-item adds up its products one after another, so it must not have too many.
    most_groups = max(most_groups, ceil_div(m, 2048 * depth))
    share = m if m <= _LONE_CHUNKS * fewest else round_up(ceil_div(m, most_groups), fewest)
    each = ceil_div(m, share)
    macros = {"GROUP": group, "WIDTH": width, "LANES": lanes, "DEPTH": depth, "RUN": run}
    in_turns = takes_tickets(device)
    launch = kernel(device, dtype, "qr_panel", **macros, TICKETS=in_turns).launch
    sums = work.new(2 * (each + 1), width).buffer
    buffers = work.buffer, v.buffer, t.buffer, sums, compact, counters(device)
    job, items = work.place + t.place + longs(m, steps, each, share), count * each * group
    spans = [(0, steps)]
    if each > 1 and in_turns:
        items *= steps + 1
    elif each > 1:
        spans = [(step, step) for step in range(steps + 1)]
    for span in spans:
        launch((items,), (group,), *buffers, job + longs(*span))
