"""Cholesky's factorisation: panels, and products between them."""

import numpy as np

from ..._runtime.device import Device
from ..raw import longs
from ..rounding import ceil_div, power_of_two_from, round_up
from .blocks import Alarm, Block, kernel, largest_group
from .products import subtract_product
from .substitute import halfway

_STRIP = 2048  # columns updated by one product, which also computes a useless triangle of them


def _group(device: Device) -> int:
    return min(128, largest_group(device))


def panel_width(device: Device, dtype: np.dtype) -> int:
    """Return how many columns one launch factors: a work-item keeps them in 64 registers."""
    return min(256 // dtype.itemsize, _group(device) // 2)


def factor(a: Block, lower: Block, alarm: Alarm) -> None:
    """Write the factor of the lower trapezoid of `a` to that of `lower`.

    Beyond one panel, `a` is overwritten, and the rest of `lower` is left undefined.
    """
    (_, m, n), width = a.shape, panel_width(a.device, a.dtype)
    if n <= width:
        _panel(a, lower, alarm, width)
        return
    middle = halfway(n, width)
    factor(a.part(0, m, 0, middle), lower.part(0, m, 0, middle), alarm)
    for left in range(middle, n, _STRIP):
        right = min(left + _STRIP, n)
        adjoint = lower.part(left, right, 0, middle).transposed(True)
        subtract_product(a.part(left, m, left, right), lower.part(left, m, 0, middle), adjoint)
    factor(a.part(middle, m, middle, n), lower.part(middle, m, middle, n), alarm)


def _panel(a: Block, lower: Block, alarm: Alarm, width: int) -> None:
    device, (count, m, n) = a.device, a.shape
    group = team = _group(device)
    each = ceil_div(m - width, team - width)
    if m <= width:
        each = 1
        team = width = max(4, power_of_two_from(m))
    job = a.place + lower.place + longs(m, n, count, each, alarm.stamp)
    kernel(device, a.dtype, "cholesky", GROUP=group, TEAM=team, WIDTH=width).launch(
        (round_up(count * each * team, group),), (group,), a.buffer, lower.buffer, alarm.buffer, job
    )
