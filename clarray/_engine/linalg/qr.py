"""Householder's QR factorisation: panels of reflections, applied by products."""

import numpy as np

from ..._runtime.device import Device
from ..._runtime.memory import allocate
from ..raw import longs
from ..rounding import ceil_div, round_up
from .blocks import SMALLEST_GROUP, Block, kernel, largest_group
from .products import product, subtract_product

# The first column of a panel, and the V and T for which its reflections are I - V T V^H.
Panel = tuple[int, Block, Block]

_LONE_CHUNKS = 4  # up to here, one group is faster than a launch for each column
_CPU_ROWS = 1024  # the fewest in a work-item's share


def _cooperates(device: Device) -> bool:
    return device.style == "gpu" and device.max_group_size >= SMALLEST_GROUP


def panel_width(device: Device, dtype: np.dtype, columns: int) -> int:
    """Return the columns in a panel. Rows are padded to a multiple of it."""
    if _cooperates(device):
        return 8 if columns <= 8 else 16 if dtype.itemsize == 16 else 32
    return 4 if columns <= 4 else 16


def factor(work: Block, t: Block) -> list[Panel]:
    """Replace matrices with R and the reflections below it, and fill `t` with each panel's T.

    `work` starts its buffer, and has padded rows. `t` has a panel's width, and a row for each
    reflection.
    """
    device, (_, m, n) = work.device, work.shape
    width, k = t.shape[2], t.shape[1]
    buffer = allocate(device, work.shape[0] * work.strides[0] * work.dtype.itemsize)
    v = Block(device, work.dtype, buffer, 0, work.shape, work.strides)
    panels = []
    for left in range(0, k, width):
        right = min(left + width, k)
        panel = left, v.part(left, m, left, right), t.part(left, right, 0, right - left)
        _reflect(work.part(left, m, left, right), panel, width)
        if left + width < n:
            _apply(panel, work.part(left, m, left + width, n), True)
        panels.append(panel)
    return panels


def form_q(panels: list[Panel], identity: Block) -> None:
    """Replace the first columns of the identity with those of Q."""
    _, m, n = identity.shape
    for panel in reversed(panels):
        _apply(panel, identity.part(panel[0], m, panel[0], n), False)


def _apply(panel: Panel, x: Block, adjoint: bool) -> None:
    _, v, t = panel
    inner = product(v.transposed(True), x)
    subtract_product(x, v, product(t.transposed(True) if adjoint else t, inner))


def _reflect(work: Block, panel: Panel, width: int) -> None:
    device, dtype, (count, m, steps), (_, v, t) = work.device, work.dtype, work.shape, panel
    if _cooperates(device):
        lanes, run = 1, 8
        wanted = 32 if m * width <= 32 * run else 128 if m <= 64 else 512
        group = min(largest_group(device), wanted)
        depth = group // width
        fewest, most_groups = depth * run, max(1, 2 * device.compute_units // count)
    else:
        lanes, run, group, depth, fewest, most_groups = width, 1, 1, 1, _CPU_ROWS, 256
    # A work-item adds up its products one after another, so it must not have too many.
    most_groups = max(most_groups, ceil_div(m, 2048 * depth))
    share = m if m <= _LONE_CHUNKS * fewest else round_up(ceil_div(m, most_groups), fewest)
    each = ceil_div(m, share)
    macros = {"GROUP": group, "WIDTH": width, "LANES": lanes, "DEPTH": depth, "RUN": run}
    launch = kernel(device, dtype, "qr_panel", **macros).launch
    buffers = work.buffer, v.buffer, t.buffer, work.new(2 * (each + 1), width).buffer
    job, size = work.place + t.place + longs(m, steps, each, share), (count * each * group,)
    for span in [(0, steps)] if each == 1 else [(step, step) for step in range(steps + 1)]:
        launch(size, (group,), *buffers, job + longs(*span))
