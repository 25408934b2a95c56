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
from .loops import Loop
from .trace import CONSTANT, LOAD, POSITION, TABLE, Trace


def _compute(loop: Loop, operands: Sequence[Any]) -> np.ndarray:
    if loop.name == "gather":
        offsets, low, high, table = operands
        return table[np.clip(offsets, low, high) - low]
    value = np.asarray(loop.twin(*operands) if loop.twin else operands[0])
    discards = kind(loop.result) not in "bc" and value.dtype.kind == "c"
    return (value.real if discards else value).astype(loop.result)


def _fetch(device: Device, buffer: memory.Buffer, offset: int, view: Layout) -> np.ndarray:
    """Return all the memory from a view's lowest element to its highest."""
    span = np.empty(view.high - view.low + 1, view.dtype)
    memory.download(device, buffer, (offset + view.low) * span.itemsize, span)
    return span


def interpret(device: Device, trace: Trace, refusal: BuildError) -> None:
    """Do what the elementwise kernel of a trace would have done, as a counted fallback."""
    name, start = "elementwise work", time.perf_counter()
    permit_fallback(name, refusal.reason)
    report_refusal(device, refusal)
    buffers, offsets, constants = iter(trace.buffers), iter(trace.offsets), iter(trace.constants)
    values: list[Any] = []
    with np.errstate(all="ignore"):
        for action, *rest in trace.steps:
            if isinstance(action, Loop):
                values.append(_compute(action, [values[number] for number in rest]))
                continue
            view = rest[0]
            if action is CONSTANT:
                values.append(np.array(next(constants), view.dtype))
            elif action is POSITION:
                axes = zip(np.indices(view.shape, sparse=True), view.strides)
                values.append(np.asarray(sum((i * step for i, step in axes), next(offsets))))
            else:
                buffer, offset = next(buffers), next(offsets)
                span = _fetch(device, buffer, offset, view)
                values.append(span if action is TABLE else overlay(span, -view.low, view))
                if action is not LOAD and action is not TABLE:
                    values[-1][...] = values[rest[1]]
                    memory.upload(device, buffer, (offset + view.low) * span.itemsize, span)
    profiling.record("fallback", f"{name}: {refusal.reason}", time.perf_counter() - start)
