"""Reductions, which absorb the pending work of their input.

The order of a reduction is chosen from its input's own shape, strides and dtype, never from the
operands of that pending work. So a sum has the same bits whether its input was stored or fused.
"""

import math
from functools import lru_cache
from typing import Any

import numpy as np

from .._runtime.context import lock
from .._runtime.device import Device
from .._runtime.programs import define
from .._runtime.resources import kernel_text
from .._runtime.tuning import tuned
from . import loops
from .codegen import Ending, function_name, in_scope
from .dtypes import BOOL, CTYPES, INT64, kind, widened
from .evaluate import allocate, defer, evaluate, finish, gather, trace_of
from .graph import POSITIONS, Edge, Node
from .layout import CACHED, Layout, axis_order, collapse, dense_strides, layout
from .ops import ARGMAX, ARGMIN, OPS, Op
from .plan import Plan, operands
from .rounding import ceil_div, power_of_two_from
from .space import CPU_WIDTH, Divisor, Space, count_row_axes, gpu_group, gpu_width
from .trace import Step

_BLOCK = 16  # steps added one after another; at most as many blocks are then added in turn

_IDENTITIES: dict[Any, Any] = {
    **dict.fromkeys((np.add, np.logical_or, np.logical_xor, np.bitwise_or, np.bitwise_xor), 0),
    **dict.fromkeys((np.multiply, np.logical_and), 1),
    **dict.fromkeys((np.maximum, np.argmax), -math.inf),
    **dict.fromkeys((np.minimum, np.argmin), math.inf),
    **dict.fromkeys((np.fmax, np.fmin), math.nan),
    **dict.fromkeys((np.logaddexp, np.logaddexp2), -math.inf),
    **dict.fromkeys((np.hypot, np.gcd), 0),
    np.bitwise_and: -1,
}


def defaults(device: Device) -> dict[str, int]:
    """Return the parameters that tuning can change. `_BLOCK` bounds the error, so it is fixed."""
    if device.style == "gpu":
        # So many work-items for each compute unit keep a GPU busy to the end of a launch.
        return {"GROUP": gpu_group(device), "ITEMS_PER_UNIT": 4096, "UNROLL": 4}
    # The steps for one work-item, and the chunks of output that it carries down the reduced axes.
    return {"TASK": 2048, "PANEL": 128}


def can_reduce(op: Op) -> bool:
    """Say whether an operation has a neutral value and may be applied in any order."""
    return op.twin in _IDENTITIES


def _identity(op: Op, dtype: np.dtype) -> str:
    """Return C for the value that changes no result."""
    value, scalar = _IDENTITIES[op.twin], CTYPES[dtype].scalar
    if kind(dtype) in "fc":
        text = str(value).replace("inf", "INFINITY").replace("nan", "NAN")
        return (
            f"({scalar}2)({text}, {0 if math.isfinite(value) else text})"
            if kind(dtype) == "c"
            else text
        )
    if not math.isfinite(value):
        highest = value > 0 or op.twin is np.fmin
        value = (
            highest if dtype is BOOL else np.iinfo(dtype).max if highest else np.iinfo(dtype).min
        )
    return f"({scalar}){(-bool(value) if dtype is BOOL else value) % 2**64:#x}UL"


class Schedule:
    """The order in which an input is reduced. `kernels/reduce/accumulator.h` has the terms."""

    def __init__(
        self, device: Device, op: Op, source: Layout, axes: tuple[int, ...], dtype: np.dtype
    ) -> None:
        self.op, self.shape = op, source.shape
        self.parameters = defaults(device) | tuned(device, "reduction", source.dtype.name)
        wanted, dtype = dtype, widened(dtype)
        self.finds_position = op in (ARGMAX, ARGMIN)
        combine = loops.bind(op, (dtype, dtype), BOOL if self.finds_position else dtype)
        assert combine is not None
        self.combine, self.cast = combine, loops.cast(source.dtype, dtype)

        order = [axis for axis in axis_order(source.strides) if source.shape[axis] != 1]
        self.kept = [axis for axis in order if axis not in axes]
        self.reduced = [axis for axis in order if axis in axes]
        if self.finds_position:
            self.reduced.sort()
        outputs = math.prod(source.shape[axis] for axis in self.kept)
        sizes = [source.shape[axis] for axis in self.reduced]

        self.gpu = device.style == "gpu"
        self.width = min(gpu_width(source.dtype.itemsize), 8) if self.gpu else CPU_WIDTH
        shortest = 2 * self.width if self.gpu else 10  # below this, most lanes would be empty
        self.along = not self.kept or (order[-1] in axes and math.prod(sizes) >= shortest)
        if self.along:
            self.in_row = count_row_axes(sizes, self.width, math.inf if self.gpu else 128)
            split = len(sizes) - self.in_row
            self.steps = math.prod(sizes[:split]) * ceil_div(math.prod(sizes[split:]), self.width)
        else:
            self.steps = math.prod(sizes)

        self.team, self.span = 1, _BLOCK * _BLOCK
        if self.gpu:
            self._form_teams(device, outputs if self.along else ceil_div(outputs, self.width))
        self.segments = ceil_div(self.steps, self.span)

        shape = tuple(1 if axis in axes else n for axis, n in enumerate(source.shape))
        self.result = layout(wanted, shape, dense_strides(shape, self.kept))
        both = (outputs, self.segments) if self.along else (self.segments, outputs)
        self.partial = layout(dtype, both) if self.segments > 1 else self.result
        self.places = layout(INT64, self.partial.shape, self.partial.strides)

    def _form_teams(self, device: Device, outputs: int) -> None:
        group = self.parameters["GROUP"]
        busy = device.compute_units * self.parameters["ITEMS_PER_UNIT"]
        # A work-item takes about eight steps, more when there is plenty of work for all.
        share = min(max(outputs * self.steps // busy, 8), 4 * _BLOCK)
        if self.along:
            # Short rows need few work-items; long ones need enough to read whole cache lines.
            wanted = max(ceil_div(self.steps, share), min(ceil_div(self.steps, 4), 8))
            self.team = min(power_of_two_from(wanted), group)
        else:
            side_by_side = min(power_of_two_from(outputs), 32, group)
            self.team = min(power_of_two_from(ceil_div(self.steps, share)), group // side_by_side)
        # One segment saves a launch, if that is not too long for accuracy or too few work-items.
        alone = self.steps <= self.team * (_BLOCK * _BLOCK if outputs * self.team >= busy else 32)
        self.span = self.team * (_BLOCK * _BLOCK if alone else share)

    def _space(self, views: list[Layout]) -> Space:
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

    @lru_cache(CACHED)  # noqa: B019 (schedules are themselves cached)
    def plan(self, device: Device, steps: tuple[Step, ...], alignments: tuple[int, ...]) -> Plan:
        views, offsets, tables = operands(steps, alignments or [0] * len(steps))
        space = self._space(views)
        whole = layout(INT64, self.shape)
        form, fields = space.describe(self.gpu, self.width, offsets, [whole, *views, *tables])
        outputs = self.result.size if self.along else space.chunks
        fields |= {"outputs": outputs, "steps": self.steps, "span": self.span}
        fields["segments"] = Divisor(self.segments)
        group, panel = 1, self.parameters.get("PANEL", 0)
        # Several loads in flight hide a GPU's latency; a long body does that by itself.
        unroll = self.parameters["UNROLL"] if self.gpu and len(steps) < 12 else 1
        if self.gpu:
            group = self.parameters["GROUP"]
            blocks = ceil_div(outputs, group // self.team)
            fields |= {"team_shift": self.team.bit_length() - 1, "blocks": Divisor(blocks)}
            groups = blocks * self.segments
        elif self.along:
            run = fields["run"] = max(self.parameters["TASK"] // min(self.steps + 4, self.span), 1)
            groups = ceil_div(outputs * self.segments, run)
        else:
            run = fields["run"] = panel if outputs * self.segments > 8 * panel else panel // 8
            groups = ceil_div(outputs, run) * self.segments

        def source() -> str:
            dtype = self.combine.inputs[0]
            macros: dict[str, int | str] = {
                "ALONG": self.along,
                "RESULT(name)": f"name##_{CTYPES[self.partial.dtype].name}",
                "FINDS_POSITION": self.finds_position,
                "COMBINE": function_name(self.combine),
                "IDENTITY": _identity(self.op, dtype),
                "BLOCK": _BLOCK,
                "PANEL": panel,
                "GROUP": group,
                "GROUP_SHIFT": group.bit_length() - 1,
                "UNROLL_STEPS": f'_Pragma("unroll {unroll}")',
            }
            return define(macros) + in_scope(dtype, kernel_text(f"reduce/{device.style}.cl"))

        written = (self.partial.dtype, INT64) if self.finds_position else (self.partial.dtype,)
        ending = Ending(self.combine, written, self.along)
        return Plan(device, steps, form, fields, (groups, group), source, ending, (panel, unroll))


_schedule = lru_cache(CACHED)(Schedule)


def reduce(device: Device, op: Op, source: Edge, axes: tuple[int, ...], dtype: np.dtype) -> Node:
    """Reduce a non-empty edge in `dtype`. The reduced axes stay in the result, with length 1.

    16-bit floats are reduced in float32, and rounded once. For ARGMAX and ARGMIN, the result holds
    positions within the reduced axes, in C order.
    """
    schedule = _schedule(device, op, source[2], axes, dtype)
    values = allocate(device, schedule.partial)
    places = allocate(device, schedule.places) if schedule.finds_position else values
    with lock:
        trace = trace_of(device, source, 0)
        if schedule.cast is not loops.COPY:
            trace.steps.append((schedule.cast, trace.results[0]))
        finish(device, trace, [], schedule.plan, values.buffer, places.buffer)
    if schedule.segments == 1:
        return places
    result = reduce(device, op, values.whole, (int(schedule.along),), dtype)
    if schedule.finds_position:
        result = _pick(places, result, schedule.along)
        evaluate([result])
    # The outputs are already in the order of the result's memory; only their shape differs.
    result.layout = layout(result.layout.dtype, schedule.result.shape, schedule.result.strides)
    return result


def _pick(places: Node, best: Node, along: bool) -> Node:
    """Return, for each output, the position that was found in its best segment."""
    device, view = places.device, best.layout
    segment_stride = places.layout.strides[along]
    output_strides = layout(INT64, view.shape, places.layout.strides)
    scalar = layout(INT64, ())

    def combine(twin: np.ufunc, a: Edge, b: Edge) -> Edge:
        loop = loops.bind(OPS[twin], (INT64, INT64), INT64)
        assert loop is not None
        return defer(device, view, loop, (a, b)).whole

    segment = combine(np.multiply, best.whole, (None, segment_stride, scalar))
    return gather(places.whole, combine(np.add, segment, (POSITIONS, 0, output_strides)))
