"""Reductions. Those along rows are deferred; those across rows run at once.

Both absorb the pending work of their input.
"""

from collections.abc import Sequence
from functools import lru_cache, partial

import numpy as np

from .._runtime.context import lock
from .._runtime.device import Device
from .._runtime.programs import Macros, define
from . import loops
from .allocation import allocate
from .codegen import accumulator, generate
from .defer import defer, defer_fold, defer_gather
from .dtypes import CTYPES, INT64, widened
from .evaluate import evaluate, trace_of
from .graph import POSITIONS, Edge, Node
from .launch import launch
from .layout import CACHED, Layout, layout
from .ops import ARGMAX, ARGMIN, OPS, Op
from .plan import Plan
from .rounding import ceil_div
from .schedule import BLOCK, Schedule, schedule_for
from .space import SHORT_BODY, Divisor
from .steps import Code, Step, operands, steps_of

# The operation that gives the value whose position another finds.
VALUE_OF = {ARGMAX: OPS[np.maximum], ARGMIN: OPS[np.minimum]}


@lru_cache(CACHED)
def _plan_across(
    schedule: Schedule, fold: loops.Loop, device: Device, code: Code, alignments: tuple[int, ...]
) -> Plan:
    steps = steps_of(code, [loops.cast(fold.inputs[0], fold.scope)])
    views, offsets, tables = operands(steps, alignments)
    space, parameters = schedule.space(views), schedule.parameters
    layouts = [schedule.per_element(INT64), *views, *tables]
    form, fields = space.describe(schedule.gpu, schedule.width, offsets, layouts)
    outputs, segments = space.chunks, schedule.segments
    fields |= {"outputs": outputs, "steps": schedule.steps, "span": schedule.span}
    fields["segments"] = Divisor(segments)
    group, panel = schedule.group, parameters.get("PANEL", 0)
    unroll = schedule.unroll if len(steps) < SHORT_BODY else 1
    if schedule.gpu:
        blocks = ceil_div(outputs, group // schedule.team)
        fields |= {"team_shift": schedule.team.bit_length() - 1, "blocks": Divisor(blocks)}
    else:
        run = fields["run"] = panel if outputs * segments > 8 * panel else panel // 8
        blocks = ceil_div(outputs, run)

    def source(bare: Sequence[Step]) -> str:
        assert fold.combine is not None
        values = fold.scope if loops.finds_position(fold) else fold.result
        macros: Macros = {
            "RESULT(name)": f"name##_{CTYPES[values].name}",
            "BLOCK": BLOCK,
            "PANEL": panel,
            "GROUP": group,
            "GROUP_SHIFT": group.bit_length() - 1,
            "UNROLL_STEPS": f'_Pragma("unroll {unroll}")',
        }
        head = generate(bare, form, fields, fold.combine, (values, fold.result))
        return head + define(macros) + accumulator(fold, 0, "reduce/across.cl")

    sizes = blocks * segments, group
    return Plan(device, steps, form, fields, sizes, source, (fold, panel, unroll), fold.name)


def _across(
    device: Device, schedule: Schedule, fold: loops.Loop, source: Edge, view: Layout
) -> tuple[Node, Node]:
    """Return the results, and the values at them if those are positions."""
    values = results = allocate(device, view)
    if loops.finds_position(fold):
        values = allocate(device, layout(fold.scope, view.shape, view.strides))
    with lock:
        planner = partial(_plan_across, schedule, fold)
        launch(device, trace_of(device, [source], 0), [], planner, values.buffer, results.buffer)
    return results, values


def reduce(device: Device, op: Op, source: Edge, axes: tuple[int, ...], dtype: np.dtype) -> Node:
    """Reduce a non-empty edge in `dtype`. The reduced axes stay in the result, with length 1.

    16-bit floats are reduced in float32, and rounded once. For ARGMAX and ARGMIN, the result holds
    positions within the reduced axes, in C order.
    """
    finds_position = op in VALUE_OF
    schedule = schedule_for(device, source[2], axes, finds_position)
    if schedule.segments == 1:
        fold = loops.fold(op, source[2].dtype, dtype)
        view = schedule.result(fold.result, axes)
        if schedule.along:
            return defer_fold(device, schedule, view, fold, source)
        return _across(device, schedule, fold, source, view)[0]

    fold = loops.fold(op, source[2].dtype, widened(dtype))
    view = schedule.partial(fold.result)
    if not schedule.along:
        places, values = _across(device, schedule, fold, source, view)
    else:
        places = values = defer_fold(device, schedule, view, fold, source)
        if finds_position:
            fold = loops.fold(VALUE_OF[op], source[2].dtype, fold.scope)
            values = defer_fold(device, schedule, schedule.partial(fold.result), fold, source)
            evaluate([places, values])
    result = reduce(device, op, values.whole, (int(schedule.along),), dtype)
    if finds_position:
        result = _pick(places, result, schedule.along)
        evaluate([result])
    # The outputs are already in the order of the result's memory; only their shape differs.
    result.layout = schedule.result(result.layout.dtype, axes)
    return result


def _pick(places: Node, best: Node, along: bool) -> Node:
    """Return, for each output, the position that was found in its best segment."""
    device, view = places.device, best.layout
    segment_stride = places.layout.strides[along]
    output_strides = layout(INT64, view.shape, places.layout.strides)
    scalar = layout(INT64, ())

    def combine(twin: np.ufunc, a: Edge, b: Edge) -> Edge:
        loop = loops.known(OPS[twin], (INT64, INT64), INT64)
        return defer(device, view, loop, (a, b)).whole

    offsets = best.whole
    if view.size > 1:
        offsets = combine(np.multiply, offsets, (None, segment_stride, scalar))
        offsets = combine(np.add, offsets, (POSITIONS, 0, output_strides))
    return defer_gather(places.whole, offsets)
