"""Eigenvalues and singular values of small matrices. See `kernels/linalg/jacobi.cl`."""

from functools import cache

import numpy as np

from ..._runtime.device import Device
from ..._runtime.memory import Buffer, allocate
from ..raw import longs
from ..rounding import ceil_div, power_of_two_from, power_of_two_within, round_up
from ..space import gpu_group
from .blocks import Alarm, Block, kernel

LARGEST = 128  # rows; one work-group takes a matrix, and a launch must stay short
_LAUNCH_WORK = 1 << 23  # the sum of n ** 3 that one compute unit is given in one launch


@cache
def _macros(device: Device, dtype: np.dtype, n: int, is_svd: bool, matrices: int) -> dict[str, int]:
    size, across, down, teams, fit = LARGEST, 1, 1, 1, 0
    if device.style == "gpu":
        size, most = max(4, power_of_two_from(n)), gpu_group(device)
        across = min(size // 2, most)
        down = min(max(1, size // 4), most // across)
        size = round_up(n, 8) if 32 < n <= 56 else size  # where a snug one fits local memory
        each = (matrices * size * (size + 1) + 7 * size) * dtype.itemsize + 8 * size
        fit = device.local_memory // each
        teams = power_of_two_within(min(fit, min(32, most) // (across * down)))
    shape = {"GROUP": teams * across * down, "SIZE": size, "ACROSS": across, "DOWN": down}
    return shape | {"LOCAL_MATRICES": matrices if fit else 0, "IS_SVD": is_svd}


def diagonalise(a: Block, is_svd: bool, results: list[Buffer], alarm: Alarm) -> None:
    """Write the values, and then the vectors if there are results for them, in C order.

    Eigenvalues are those of the lower triangle.
    """
    device, (count, n, _) = a.device, a.shape
    macros = _macros(device, a.dtype, n, is_svd, len(results))
    group, team = macros["GROUP"], macros["ACROSS"] * macros["DOWN"]
    at_once = min(count, device.compute_units * ceil_div(_LAUNCH_WORK, max(n, 8) ** 3))
    at_once = round_up(at_once, group // team)
    each = 0 if macros["LOCAL_MATRICES"] else len(results) * (n + 1) * (n + 2) * a.dtype.itemsize
    scratch = allocate(device, at_once * each) if each else alarm.buffer
    launch = kernel(device, a.dtype, "jacobi", **macros).launch
    outputs = (results * 3)[:3]  # any buffer stands in for a result that is not wanted
    buffers = a.buffer, *outputs, scratch, alarm.buffer
    for first in range(0, count, at_once):
        size = round_up(min(at_once, count - first) * team, group)
        job = a.place + longs(n, first, count, len(results), alarm.stamp)
        launch((size,), (group,), *buffers, job)
