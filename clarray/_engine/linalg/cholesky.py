"""Cholesky's factorisation: panels, and products between them."""

import numpy as np

from ..._runtime.device import Device
from ..raw import longs
from ..rounding import ceil_div, power_of_two_from, round_up
from .blocks import Alarm, Block, kernel, largest_group
from .products import is_updated_often, subtract_product
from .substitute import halfway

_RUN = 8  # small matrices that one of a CPU's work-items takes
_STRIP = 2048  # columns updated by one product, which also computes a useless triangle of them


def _group(device: Device) -> int:
    return min(128, largest_group(device))


def panel_width(device: Device, dtype: np.dtype) -> int:
    """Return how many columns one launch factors: a work-item keeps them in 64 registers."""
    return 32 if device.style == "cpu" else min(256 // dtype.itemsize, _group(device) // 2)


def factor(a: Block, lower: Block, alarm: Alarm) -> None:
    """Write the factor of the lower trapezoid of `a` to that of `lower`.

    Beyond one panel, `a` is overwritten, and the rest of `lower` is left undefined.
    """
    (_, m, n), width = a.shape, panel_width(a.device, a.dtype)
    if n <= width or is_updated_often(a):
        for left in range(0, n, width):
            right = min(left + width, n)
            _panel(a.part(left, m, left, right), lower.part(left, m, left, right), alarm, width)
            _update(a, lower, left, right)
        return
    middle = halfway(n, width)
    factor(a.part(0, m, 0, middle), lower.part(0, m, 0, middle), alarm)
    _update(a, lower, 0, middle)
    factor(a.part(middle, m, middle, n), lower.part(middle, m, middle, n), alarm)


def _update(a: Block, lower: Block, first: int, end: int) -> None:
    """Subtract what some finished columns add to all those after them."""
    _, m, n = a.shape
    for left in range(end, n, _STRIP):
        right = min(left + _STRIP, n)
        adjoint = lower.part(left, right, first, end).transposed(True)
        subtract_product(a.part(left, m, left, right), lower.part(left, m, first, end), adjoint)


def _panel(a: Block, lower: Block, alarm: Alarm, width: int) -> None:
    device, (count, m, n) = a.device, a.shape
    buffers, places = (a.buffer, lower.buffer, alarm.buffer), a.place + lower.place
    if device.style == "cpu" and m == n:
        kernel(device, a.dtype, "cholesky_cpu", GROUP=1, SIZE=width, RUN=_RUN).launch(
            (ceil_div(count, _RUN),), (1,), *buffers, places + longs(n, count, alarm.stamp)
        )
        return
    group = team = _group(device)
    each = max(1, ceil_div(m - width, team - width))
    if m <= width and count > 1:  # for one matrix, a snug kernel is not worth its compile
        team = width = max(4, power_of_two_from(m))
    job = places + longs(m, n, count, each, alarm.stamp)
    kernel(device, a.dtype, "cholesky", GROUP=group, TEAM=team, WIDTH=width).launch(
        (round_up(count * each * team, group),), (group,), *buffers, job
    )
