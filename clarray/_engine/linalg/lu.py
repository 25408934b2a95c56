"""Gaussian elimination: small matrices in one launch, and large ones by panels and products."""

from functools import cache

import numpy as np

from ..._runtime.device import Device
from ..._runtime.memory import Buffer, allocate
from ..raw import longs
from ..rounding import ceil_div, power_of_two_from, power_of_two_within, round_up
from ..space import gpu_group
from . import substitute
from .blocks import Alarm, Block, kernel, largest_group
from .products import subtract_product


def panel_width(dtype: np.dtype) -> int:
    """Return the columns in a panel. The rows of a large matrix are padded to a multiple of it."""
    return 16 if dtype.itemsize == 16 else 32


@cache
def _small_macros(device: Device, dtype: np.dtype, n: int, one_side: bool) -> dict[str, int] | None:
    size = max(4, power_of_two_from(n))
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
    count, n, _ = a.shape
    macros = _small_macros(a.device, a.dtype, n, sides <= 1)
    assert macros is not None
    each, group = max(1, ceil_div(sides, macros["SIDES"])), macros["GROUP"]
    job = a.place + (b or a).place + longs(n, sides, count, each, b is None, alarm.stamp)
    size = round_up(count * each * macros["TEAM"], group)
    kernel(a.device, a.dtype, "lu_small", **macros).launch(
        (size,), (group,), a.buffer, (b or a).buffer, result, alarm.buffer, job
    )


class _Panels:
    """The kernels and scratch memory that factor the panels of one stack of matrices."""

    def __init__(self, work: Block, pivots: Buffer, alarm: Alarm) -> None:
        device, dtype, (count, n, _) = work.device, work.dtype, work.shape
        self.work, self.pivots, self.alarm = work, pivots, alarm
        self.width = width = panel_width(dtype)
        self.group = min(largest_group(device), 128 if n <= 128 else 512)
        self.small_group = 64
        macros = {"GROUP": self.group, "SMALL_GROUP": self.small_group, "WIDTH": width}
        macros["SM"] = device.sm if device.ptx else 0
        self.choose = kernel(device, dtype, "lu_panel", "choose", **macros)
        self.eliminate = kernel(device, dtype, "lu_panel", "eliminate", **macros)
        self.square = work.new(width, width).buffer
        nbytes = 4 * count * width * max(2, ceil_div(n, self.group))
        self.lists = allocate(device, nbytes), allocate(device, nbytes)

    def factor(self, left: int, right: int) -> None:
        """Factor some columns from the diagonal down, and exchange whole rows."""
        work, n = self.work, self.work.shape[1]
        if right - left <= self.width:
            self._panel(left, right)
            return
        middle = left + substitute.halfway(right - left, self.width)
        self.factor(left, middle)
        upper = work.part(left, middle, middle, right)
        substitute.solve(work.part(left, middle, left, middle), upper, True, True)
        below = work.part(middle, n, left, middle)
        subtract_product(work.part(middle, n, middle, right), below, upper)
        self.factor(middle, right)

    def _panel(self, left: int, right: int) -> None:
        work, (count, n, columns), group = self.work, self.work.shape, self.group
        rows = candidates = n - left
        panel = work.part(left, n, left, right).place + longs(rows, right - left, left, columns)
        given, chosen = self.lists
        outputs = self.square, self.pivots, self.alarm.buffer
        while True:
            each = ceil_div(candidates, group)
            job = panel + longs(candidates, each, candidates == rows, n, self.alarm.stamp)
            size = (count * each * group,)
            self.choose.launch(size, (group,), work.buffer, given, chosen, *outputs, job)
            if each == 1:
                break
            candidates, given, chosen = each * self.width, chosen, given
        group = self.small_group
        for_rows = ceil_div(rows, group)
        each = for_rows + ceil_div(columns, group)
        job = panel + longs(for_rows, each, 0, n, 0)
        size = (count * each * group,)
        self.eliminate.launch(size, (group,), work.buffer, chosen, self.square, job)


def eliminate(work: Block, sides: int, pivots: Buffer, alarm: Alarm) -> None:
    """Factor the square at the left of `work`, and solve in place for its last `sides` columns.

    The square, and the whole, are padded to a multiple of `panel_width` columns.
    """
    _, n, columns = work.shape
    _Panels(work, pivots, alarm).factor(0, n)
    if sides:
        factors, x = work.part(0, n, 0, n), work.part(0, n, columns - sides, columns)
        substitute.solve(factors, x, True, True)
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
