"""The order in which a reduction takes its input. `kernels/reduce/accumulator.h` has the terms.

The order is chosen from the input's own shape, strides and dtype, never from the pending work that
a kernel absorbs. So a sum has the same bits whatever it is fused with.
"""

import math
from functools import lru_cache

import numpy as np

from .._runtime.device import Device
from .._runtime.tuning import tuned
from .layout import CACHED, Layout, Shape, axis_order, collapse, dense_strides, layout
from .rounding import ceil_div, power_of_two_from, power_of_two_within
from .space import CPU_WIDTH, Space, count_row_axes, gpu_group, gpu_width

BLOCK = 16  # steps added one after another; at most as many blocks are then added in turn
_FEW = 1 << 12  # elements, for which a saved launch matters more than empty lanes do
_FEW_ROWS, _MIDDLING = 8, range(2048, 16384)  # the steps for which a row gets the largest group


def defaults(device: Device) -> dict[str, int]:
    """Return the parameters that tuning can change. `BLOCK` bounds the error, so it is fixed."""
    if device.style == "gpu":
        # So many work-items for each compute unit keep a GPU busy to the end of a launch.
        return {"GROUP": gpu_group(device), "ITEMS_PER_UNIT": 4096, "UNROLL": 4}
    # The steps for one work-item, and the chunks of output that it carries down the reduced axes.
    return {"TASK": 2048, "PANEL": 128}


class Schedule:
    """Reductions that have the same schedule object can share a kernel."""

    def __init__(
        self,
        device: Device,
        shape: Shape,
        order: Shape,
        reduced: Shape,
        width: int,
        parameters: tuple[tuple[str, int], ...],
    ) -> None:
        """`order` lists the axes that are longer than 1, from outermost to innermost."""
        self.shape, self.reduced, self.width = shape, reduced, width
        self.parameters, self.gpu = dict(parameters), device.style == "gpu"
        self.group = self.parameters["GROUP"] if self.gpu else 1
        self.unroll = self.parameters["UNROLL"] if self.gpu else 1
        self.kept = [axis for axis in order if axis not in reduced]
        self.size = math.prod(shape)
        self.outputs = outputs = math.prod(shape[axis] for axis in self.kept)
        sizes = [shape[axis] for axis in reduced]

        shortest = 2 * width if self.gpu else 10  # below this, most lanes would be empty
        if self.size <= _FEW:
            shortest = 1
        self.along = not self.kept or (order[-1] in reduced and math.prod(sizes) >= shortest)
        if self.along:
            self.in_row = count_row_axes(sizes, width, math.inf if self.gpu else 128)
            split = len(sizes) - self.in_row
            self.steps = math.prod(sizes[:split]) * ceil_div(math.prod(sizes[split:]), width)
        else:
            self.steps = math.prod(sizes)

        self.team, self.span = 1, BLOCK * BLOCK
        if self.gpu:
            self._form_teams(device, outputs if self.along else ceil_div(outputs, width))
        self.segments = ceil_div(self.steps, self.span)

        self._dense = dense_strides(shape, order)
        self._per_row = tuple(n * self.segments for n in dense_strides(shape, self.kept))

    def _form_teams(self, device: Device, outputs: int) -> None:
        group = self.group
        busy = device.compute_units * self.parameters["ITEMS_PER_UNIT"]
        # A work-item takes about eight steps, more when there is plenty of work for all.
        share = min(max(outputs * self.steps // busy, 8), 4 * BLOCK)
        if self.along:
            # Short rows need few work-items; long ones need enough to read whole cache lines.
            wanted = max(ceil_div(self.steps, share), min(ceil_div(self.steps, 4), 8))
            self.team = min(power_of_two_from(wanted), group)
        else:
            side_by_side = min(power_of_two_from(outputs), 32, group)
            self.team = min(power_of_two_from(ceil_div(self.steps, share)), group // side_by_side)
        if self.along and device.ptx and outputs <= _FEW_ROWS and self.steps in _MIDDLING:
            # A long wait for each of many steps would be most of the kernel's time.
            self.team = self.group = power_of_two_within(device.max_group_size)
        # One segment saves a launch, if that is not too long for accuracy or too few work-items.
        alone = self.steps <= self.team * (BLOCK * BLOCK if outputs * self.team >= busy else 32)
        self.span = self.team * (BLOCK * BLOCK if alone else share)

    @lru_cache(CACHED)  # noqa: B019 (schedules are themselves cached)
    def result(self, dtype: np.dtype, axes: Shape) -> Layout:
        """Return the layout of the finished result, in which `axes` have length 1."""
        shape = tuple(1 if axis in axes else n for axis, n in enumerate(self.shape))
        return layout(dtype, shape, dense_strides(shape, self.kept))

    def partial(self, dtype: np.dtype) -> Layout:
        """Return the layout of the results of all segments."""
        both = self.outputs, self.segments
        return layout(dtype, both if self.along else both[::-1])

    def per_element(self, dtype: np.dtype) -> Layout:
        """Return the view of a dense block that has one value for each element of the input."""
        return layout(dtype, self.shape, self._dense)

    def per_row(self, dtype: np.dtype) -> Layout:
        """Return the view of a dense block of results, stretched over the input."""
        return layout(dtype, self.shape, self._per_row)

    def space(self, views: list[Layout]) -> Space:
        """Return the walk over these operands."""
        strides = [view.strides for view in views]
        if self.along:
            split = len(self.reduced) - self.in_row
            return Space(self.shape, strides, self.reduced[split:], self.reduced[:split], self.kept)
        # How outputs are grouped in chunks cannot change them, so here the operands have a say.
        split = len(self.kept) - 1
        while split and len(collapse(self.shape, strides, self.kept[split - 1 :])[0]) == 1:
            split -= 1
        if self.gpu and math.prod(self.shape[axis] for axis in self.kept[split:]) % self.width:
            split = 0
        return Space(self.shape, strides, self.kept[split:], self.kept[:split], self.reduced)


@lru_cache(CACHED)
def is_per_row(rows: Schedule, view: Layout) -> bool:
    """Say whether an operand has one value for all of a row."""
    return not any(view.strides[axis] for axis in rows.reduced)


_shared = lru_cache(CACHED)(Schedule)


@lru_cache(CACHED)
def schedule_for(device: Device, source: Layout, axes: Shape, in_c_order: bool) -> Schedule:
    """Return the schedule for some axes: taken as they lie in memory, or `in_c_order`."""
    order = tuple(axis for axis in axis_order(source.strides) if source.shape[axis] != 1)
    reduced = [axis for axis in order if axis in axes]
    parameters = defaults(device) | tuned(device, "reduction", source.dtype.name)
    width = min(gpu_width(source.dtype.itemsize), 8) if device.style == "gpu" else CPU_WIDTH
    taken = tuple(sorted(reduced) if in_c_order else reduced)
    return _shared(device, source.shape, order, taken, width, tuple(parameters.items()))
