"""Scans along one axis, which absorb the pending work of their input.

As with reductions, the order of the operations depends only on the input's layout and the device.
"""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from .._runtime.context import lock
from .._runtime.device import Device
from .._runtime.memory import Buffer
from .._runtime.programs import Macros, define
from .._runtime.resources import kernel_text
from . import loops
from .allocation import allocate
from .codegen import function_name, generate, in_scope
from .dtypes import CTYPES, INT64, widened
from .evaluate import trace_of
from .graph import Edge, Node
from .launch import launch
from .layout import CACHED, Layout, axis_order, dense_strides, layout
from .ops import Op
from .plan import Plan
from .rounding import ceil_div, ceiling_log2, power_of_two_from
from .space import CPU_WIDTH, SHORT_BODY, Divisor, Space, gpu_group
from .steps import Code, Step, operands, steps_of

# Operations whose steps may be grouped in any way.
_ASSOCIATIVE = {
    *(np.add, np.multiply, np.maximum, np.minimum, np.fmax, np.fmin),
    *(np.logical_and, np.logical_or, np.logical_xor, np.logaddexp, np.logaddexp2),
    *(np.bitwise_and, np.bitwise_or, np.bitwise_xor),
}

_GPU_WIDTH = _ROUNDS = 4
_GPU_THREADS = 512  # work-items per compute unit that keep a GPU's memory busy
_GPU_SPAN = 32  # the fewest steps that are worth a segment of an outer axis
_CPU_TASK = 4096  # chunks for one work-item
_PANEL = 128  # chunks that one CPU work-item carries down an outer axis


class Schedule:
    """The order in which an input is scanned. `kernels/scan/lanes.h` has the terms."""

    def __init__(self, device: Device, op: Op, source: Layout, axis: int, dtype: np.dtype) -> None:
        associative = op.twin in _ASSOCIATIVE
        working = widened(dtype) if associative else dtype
        self.combine = loops.known(op, (working, working), working)
        self.casts = loops.cast(source.dtype, dtype), loops.cast(dtype, working)

        shape, order = source.shape, axis_order(source.strides)
        self.result = layout(dtype, shape, dense_strides(shape, order))
        before, after = order[: order.index(axis)], order[order.index(axis) + 1 :]
        outer, inner = (math.prod(shape[a] for a in axes) for axes in (before, after))
        self.gpu = device.style == "gpu"
        self.width = _GPU_WIDTH if self.gpu else CPU_WIDTH
        self.group = gpu_group(device) if self.gpu else 1
        self.along = associative and inner == 1
        if self.along:
            self.axes = [axis], list[int](), before
            self.outputs, self.steps = outer, ceil_div(shape[axis], self.width)
        else:
            self.axes = after, before, [axis]
            self.outputs, self.steps = outer * ceil_div(inner, self.width), shape[axis]

        self.team, self.span = 1, self.steps
        if associative:
            self._cut(device)
        self.segments = ceil_div(self.steps, self.span)
        self.totals = layout(working, (outer, self.segments, inner))

    def _cut(self, device: Device) -> None:
        """Choose teams, and cut the axis into segments if too few work-items would have work."""
        busy = device.compute_units * _GPU_THREADS
        if self.gpu and self.along:
            # Two work-items side by side use the whole of a 32-byte memory access.
            wanted = max(ceil_div(self.steps, _ROUNDS), min(self.steps, 2))
            self.team = min(power_of_two_from(wanted), self.group)
            if self.outputs * self.team < busy and self.steps > 4 * _ROUNDS * self.team:
                self.span = _ROUNDS * self.team
        elif self.gpu:
            if self.outputs < busy // 2 and self.steps > 4 * _GPU_SPAN:
                self.span = max(self.steps * self.outputs // (2 * busy), _GPU_SPAN)
        elif self.along:
            if self.outputs < 2 * device.compute_units and self.steps > 4 * _CPU_TASK:
                self.span = _CPU_TASK
        elif self.outputs < 8 * device.compute_units and self.steps > 4 * _CPU_TASK:
            self.span = _CPU_TASK

    @lru_cache(CACHED)  # noqa: B019 (schedules are themselves cached)
    def plan(self, device: Device, code: Code, alignments: tuple[int, ...]) -> Plan:
        steps = steps_of(code, self.casts)
        views, offsets, tables = operands(steps, alignments)
        shape = self.result.shape
        space = Space(shape, [view.strides for view in views], *self.axes)
        layouts = [layout(INT64, shape), *views, *tables]
        form, fields = space.describe(self.gpu, self.width, offsets, layouts)
        fields |= {"outputs": self.outputs, "steps": self.steps, "span": self.span}
        fields["segments"] = Divisor(self.segments)
        if not self.along:
            share = ceil_div(self.outputs, 1 if self.segments > 1 else device.compute_units)
            run = 1 if self.gpu else min(max(share, 8), _PANEL)
            panels = ceil_div(self.outputs, run)
            fields |= {"run": run, "panels": Divisor(panels)}
            items = panels * self.segments
        elif self.gpu:
            fields["team_shift"] = ceiling_log2(self.team)
            items = self.outputs * self.segments * self.team
        else:
            run = fields["run"] = max(_CPU_TASK // self.span, 1)
            items = ceil_div(self.outputs * self.segments, run)

        name = CTYPES[self.result.dtype].name
        access = "aligned" if self.gpu and space.length % self.width == 0 else "contiguous"
        path = f"scan/along_{device.style}.cl" if self.along else "scan/across.cl"
        macros: Macros = {
            "COMBINE": function_name(self.combine),
            "RESULT": f"stored_{name}",
            "STORE": f"store_{access}_{name}",
            "GROUP": self.group,
            "PANEL": 1 if self.gpu else _PANEL,
            "DEPTH": 8 if self.gpu and len(steps) < SHORT_BODY else 1,
        }

        def source(bare: Sequence[Step]) -> str:
            head = generate(bare, form, fields, self.combine, [self.result.dtype])
            return head + define(macros) + in_scope(self.totals.dtype, kernel_text(path))

        sizes = ceil_div(items, self.group), self.group
        variant = path, *macros.values()
        return Plan(
            device, steps, form, fields, sizes, source, variant, f"scan_{self.combine.name}"
        )

    def run(
        self, device: Device, source: Edge, values: Buffer, totals: Buffer, totals_only: bool
    ) -> None:
        with lock:
            trace = trace_of(device, [source], 0)
            launch(device, trace, [], self.plan, values, totals, np.int32(totals_only))


_schedule = lru_cache(CACHED)(Schedule)


def scan(device: Device, op: Op, source: Edge, axis: int, dtype: np.dtype) -> Node:
    """Accumulate a non-empty edge in `dtype`. The result is dense, in the edge's order of axes.

    16-bit floats are accumulated in float32 if the operation is associative.
    """
    schedule = _schedule(device, op, source[2], axis, dtype)
    result = totals = allocate(device, schedule.result)
    if schedule.segments > 1:
        totals = allocate(device, schedule.totals)
        schedule.run(device, source, result.buffer, totals.buffer, True)
        totals = scan(device, op, totals.whole, 1, schedule.totals.dtype)
    schedule.run(device, source, result.buffer, totals.buffer, False)
    return result
