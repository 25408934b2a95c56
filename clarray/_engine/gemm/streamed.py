"""A matrix times a vector on CPUs. See `kernels/gemm/streamed.cl`."""

from functools import lru_cache

import numpy as np

from ..._runtime.device import Device
from ..._runtime.programs import load_program
from ..layout import CACHED, Layout, layout
from .cpu import processor, types
from .problem import Problem
from .tasks import Blocking, Launch, Task, divide, extent, round_up, steps

_STREAMS = 8
_RESULTS_BYTES = 16 << 10  # of one task; they stay in the level 1 cache
_DEPTH = 256  # how many terms are added one after another


def _transposed(x: Layout) -> Layout:
    shape, strides = ((*t[:-2], t[-1], t[-2]) for t in (x.shape, x.strides))
    return layout(x.dtype, shape, strides)


def _has_rows(a: Layout, b: Layout) -> bool:
    """Say whether the kernel takes a product as it stands."""
    if b.shape[-1] == 1:
        return steps(a, 1)[-1] == steps(b, 1)[-2] == 1
    return a.shape[-2] == 1 and b.strides[-1] == 1


def applies(a: Layout, b: Layout) -> bool:
    """Say whether a product is of a real, contiguous matrix and a vector."""
    return a.dtype.kind != "c" and (_has_rows(a, b) or _has_rows(_transposed(b), _transposed(a)))


@lru_cache(CACHED)
def _plan(device: Device, a: Layout, b: Layout, result: np.dtype) -> tuple[Launch, bool] | None:
    """Return the launch, and whether it takes the operands the other way round."""
    if not applies(a, b):
        return None
    swapped = not _has_rows(a, b)
    if swapped:
        a, b = _transposed(b), _transposed(a)
    kind = types(processor(device, a.dtype), a.dtype, result)
    whole, results = extent(a, b), _RESULTS_BYTES // kind.sum_bytes
    dots = whole.n == 1
    depth = _DEPTH * (kind.lanes if dots else 1)
    # Short pieces of rows would defeat the processor's prefetching.
    unit = Task(1, _STREAMS, results // 4, depth)
    task = divide(
        whole, whole._replace(m=results, n=results), unit, kind.lanes, device.compute_units
    )
    blocking = Blocking(depth, 2 * round_up(task.m * task.n, 16))
    program = load_program(device, "gemm/streamed.cl", None, **kind.macros, STREAMS=_STREAMS)
    return Launch(device, program, kind, a, b, task, blocking), swapped


def run(problem: Problem) -> bool:
    """Enqueue a product if this kernel applies."""
    device, a, b, c = problem
    plan = _plan(device, a.layout, b.layout, c.layout.dtype)
    if plan is None:
        return False
    launch, swapped = plan
    launch(*((b, a) if swapped else (a, b)), c)
    return True
