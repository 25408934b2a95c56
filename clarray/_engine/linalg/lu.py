"""Gaussian elimination: small matrices in one launch, and large ones by panels and products."""

import math
from functools import cache, lru_cache

import numpy as np

from ..._runtime.device import Device
from ..._runtime.kernel import Kernel
from ..._runtime.memory import Buffer, allocate
from ..dtypes import CTYPES
from ..layout import CACHED
from ..raw import longs
from ..rounding import ceil_div, power_of_two_from, power_of_two_within, round_up
from ..space import gpu_group
from . import substitute
from .blocks import SMALLEST_GROUP, Alarm, Block, kernel, largest_group
from .products import is_updated_often, subtract_product

_TINY = 5  # rows of a matrix that one work-item takes


def panel_width(dtype: np.dtype) -> int:
    """Return the columns in a panel. The rows of a large matrix are padded to a multiple of it."""
    return 16 if dtype.itemsize == 16 else 32


@cache
def _small_macros(device: Device, dtype: np.dtype, n: int, one_side: bool) -> dict[str, int] | None:
    size = max(8, power_of_two_from(n))
    if size > 64:
        return None
    if device.style == "cpu":
        size = max(size, 32)
    sides = 1 if one_side and device.style == "gpu" else size
    while not (fit := device.local_memory // (size * (size + sides + 1) * dtype.itemsize)):
        if sides <= 8:
            return None
        sides //= 2
    team = group = 1
    if device.style == "gpu":
        team = min(size, gpu_group(device))
        group = min(team * power_of_two_within(fit), 64, gpu_group(device))
    return {"GROUP": group, "TEAM": team, "SIZE": size, "SIDES": sides}


def is_small(device: Device, dtype: np.dtype, n: int) -> bool:
    """Say whether `eliminate_small` takes matrices of this size."""
    return _small_macros(device, dtype, n, False) is not None


def eliminate_small(a: Block, b: Block | None, sides: int, result: Buffer, alarm: Alarm) -> None:
    """Write the solution for `b`, or for the identity, in C order; or with no sides, the pivots."""
    device, dtype, (count, n, _) = a.device, a.dtype, a.shape
    if n <= _TINY:
        group, team, each = min(64, gpu_group(device)), 1, max(1, ceil_div(sides, 8))
        found = _tiny_kernel(device, dtype, group)
    else:
        macros = _small_macros(device, dtype, n, sides <= 1)
        assert macros is not None
        group, team = macros["GROUP"], macros["TEAM"]
        each = max(1, ceil_div(sides, macros["SIDES"]))
        found = kernel(device, dtype, "lu_small", **macros)
    job = a.place + (b or a).place + longs(n, sides, count, each, b is None, alarm.stamp)
    size = round_up(count * each * team, group)
    found.launch((size,), (group,), a.buffer, (b or a).buffer, result, alarm.buffer, job)


@cache
def _tiny_kernel(device: Device, dtype: np.dtype, group: int) -> Kernel:
    """It computes in double precision if it can, so that it finds the zeros that NumPy does."""
    computed = np.result_type(dtype, np.float64) if device.fp64 else dtype
    stored = CTYPES[dtype].scalar
    return kernel(device, computed, "lu_tiny", GROUP=group, SIZE=_TINY, STORED=stored)


class _Panels:
    """The scratch memory with which the panels of one stack of matrices are factored."""

    def __init__(self, work: Block, pivots: Buffer, alarm: Alarm) -> None:
        count, n, _ = work.shape
        self.work, self.width, self.stamp = work, panel_width(work.dtype), alarm.stamp
        self.square = work.new(self.width, self.width).buffer
        self.outputs = self.square, pivots, alarm.buffer
        nbytes = 4 * count * self.width * max(2, ceil_div(n, SMALLEST_GROUP))
        self.lists = allocate(work.device, nbytes), allocate(work.device, nbytes)

    def factor(self, left: int, right: int, end: int) -> None:
        """Factor some columns from the diagonal down, and eliminate in those up to `end` too."""
        work, n, width = self.work, self.work.shape[1], self.width
        if right - left <= width or is_updated_often(work.part(left, n, left, end)):
            for first in range(left, right, width):
                self._panel(first, min(first + width, right), end)
                if first + width < min(n, end):
                    self._update(first, first + width, end)
            return
        middle = left + substitute.halfway(right - left, width)
        self.factor(left, middle, middle)
        upper = work.part(left, middle, middle, end)
        substitute.solve(work.part(left, middle, left, middle), upper, True, True)
        self._update(left, middle, end)
        self.factor(middle, right, end)

    def _update(self, left: int, right: int, end: int) -> None:
        work, n = self.work, self.work.shape[1]
        below, upper = work.part(right, n, left, right), work.part(left, right, right, end)
        subtract_product(work.part(right, n, right, end), below, upper)

    def _panel(self, left: int, right: int, end: int) -> None:
        work, (count, n, columns), width = self.work, self.work.shape, self.width
        device, dtype, (given, chosen) = work.device, work.dtype, self.lists
        rows = candidates = n - left
        panel = work.part(left, n, left, right).place + longs(rows, right - left, left, columns)
        while True:
            group = _choosing_group(device, candidates, width)
            each = ceil_div(candidates, group)
            job = panel + longs(candidates, each, candidates == rows, n, self.stamp)
            kernel(device, dtype, "lu_choose", GROUP=group, WIDTH=width).launch(
                (count * each * group,), (group,), work.buffer, given, chosen, *self.outputs, job
            )
            if each == 1:
                break
            candidates, given, chosen = each * width, chosen, given
        group = SMALLEST_GROUP
        for_rows = ceil_div(rows, group)
        each = for_rows + ceil_div(columns, group)
        job = panel + longs(for_rows, each, end)
        kernel(device, dtype, "lu_eliminate", GROUP=group, WIDTH=width).launch(
            (count * each * group,), (group,), work.buffer, chosen, self.square, job
        )


@lru_cache(CACHED)
def _choosing_group(device: Device, candidates: int, width: int) -> int:
    """Return the smallest group, and so the fastest, that needs one round, or else two."""
    most = largest_group(device)
    if device.style == "cpu":  # one size is one compile
        return min(most, 128)
    wanted = candidates if candidates <= most else math.isqrt(candidates * width - 1) + 1
    return min(most, max(128, power_of_two_from(wanted)))


def eliminate(work: Block, sides: int, pivots: Buffer, alarm: Alarm) -> None:
    """Factor the square at the left of `work`, and solve in place for its last `sides` columns.

    The square, and the whole, are padded to a multiple of `panel_width` columns.
    """
    _, n, columns = work.shape
    factors, x = work.part(0, n, 0, n), work.part(0, n, columns - sides, columns)
    carries_sides = is_updated_often(work)
    _Panels(work, pivots, alarm).factor(0, n, columns if carries_sides else n)
    if sides and not carries_sides:
        substitute.solve(factors, x, True, True)
    if sides:
        substitute.solve(factors, x, False)


def multiply_pivots(
    device: Device, dtype: np.dtype, count: int, n: int, pivots: Buffer, *results: Buffer
) -> None:
    """Write the determinants; or given two results, their signs and logarithms."""
    group = min(64, gpu_group(device))
    job = longs(n, count, len(results) == 2)
    kernel(device, dtype, "determinant", GROUP=group).launch(
        (round_up(count, group),), (group,), pivots, results[0], results[-1], job
    )
