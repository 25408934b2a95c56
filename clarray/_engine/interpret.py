"""Running a trace with NumPy, when the driver cannot build its kernel."""

import time
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._runtime import memory, profiling
from .._runtime.device import Device
from .._runtime.options import permit_fallback
from .._runtime.programs import BuildError, report_refusal
from .dtypes import kind
from .layout import Layout, overlay
from .loops import Loop, cast, finds_position
from .schedule import Schedule, is_per_row
from .steps import CONSTANT, POSITION, STORE, TABLE, decode
from .trace import Trace


def _compute(loop: Loop, operands: Sequence[Any]) -> np.ndarray:
    if loop.name == "gather":
        offsets, low, high, table = operands
        return table[np.clip(offsets, low, high) - low]
    value = np.asarray(loop.twin(*operands) if loop.twin else operands[0])
    discards = kind(loop.result) not in "bc" and value.dtype.kind == "c"
    return (value.real if discards else value).astype(loop.result)


def _fold(loop: Loop, rows: Schedule, operand: Any) -> np.ndarray:
    """Return a reduction's result, or with several segments, partial results that lead to it."""
    twin: Any = loop.twin
    others = [axis for axis, n in enumerate(rows.shape) if n == 1]
    table = np.broadcast_to(operand, rows.shape).transpose(*rows.kept, *rows.reduced, *others)
    if loop.inputs[0] is not loop.scope:
        table = _compute(cast(loop.inputs[0], loop.scope), [table])
    table = table.reshape(rows.outputs, -1)
    total = twin(table, 1) if finds_position(loop) else twin.reduce(table, 1, loop.scope)
    total = total.astype(loop.result)
    if rows.segments == 1:
        return overlay(total, 0, rows.per_row(loop.result))
    partial = np.repeat(total[:, None], rows.segments, 1)
    if getattr(twin, "identity", None) is not None:
        partial[:, 1:] = np.array(twin.identity).astype(loop.result)
    return partial


def _fetch(device: Device, buffer: memory.Buffer, offset: int, view: Layout) -> np.ndarray:
    """Return all the memory from a view's lowest element to its highest."""
    span = np.empty(view.high - view.low + 1, view.dtype)
    memory.download(device, buffer, (offset + view.low) * span.itemsize, span)
    return span


def interpret(device: Device, trace: Trace, refusal: BuildError) -> None:
    """Do what the kernel of a trace would have done, as a counted fallback."""
    name, start = "elementwise work", time.perf_counter()
    permit_fallback(name, refusal.reason)
    report_refusal(device, refusal)
    buffers, offsets, constants = iter(trace.buffers), iter(trace.offsets), iter(trace.constants)
    values: list[Any] = []
    rows = trace.rows
    with np.errstate(all="ignore"):
        for action, *rest in decode(trace.code)[0]:
            if isinstance(action, Loop):
                inputs = [values[number] for number in rest]
                if action.combine and rows:
                    values.append(_fold(action, rows, *inputs))
                else:
                    values.append(_compute(action, inputs))
                continue
            view = rest[0]
            if action is CONSTANT:
                values.append(np.array(next(constants), view.dtype))
            elif action is POSITION:
                axes = zip(np.indices(view.shape, sparse=True), view.strides)
                values.append(np.asarray(sum((i * step for i, step in axes), next(offsets))))
            else:
                buffer, offset = next(buffers), next(offsets)
                if action is STORE and rows and rows.segments > 1 and is_per_row(rows, view):
                    view = rows.partial(view.dtype)
                span = _fetch(device, buffer, offset, view)
                values.append(span if action is TABLE else overlay(span, -view.low, view))
                if action is STORE:
                    values[-1][...] = values[rest[1]]
                    memory.upload(device, buffer, (offset + view.low) * span.itemsize, span)
    profiling.record("fallback", f"{name}: {refusal.reason}", time.perf_counter() - start)
