"""A matrix times one vector, or a few, on CPUs. See `kernels/gemm/streamed.cl`."""

import numpy as np

from ..._runtime.device import Device
from ..._runtime.programs import load_program
from ..._runtime.tuning import tuned
from ..layout import Layout
from ..rounding import round_up
from .cpu import processor, types
from .problem import Launcher, with_operands_swapped
from .tasks import Blocking, Launch, Task, divide, extent, steps, transposed

# The results of one task should stay in the level 1 cache.
DEFAULTS = {"STREAMS": 8, "RESULTS_BYTES": 16 << 10}
# Dot products beat tiles if k is long, and the thinner side's sums fill only a few bytes.
_LONG, _FEW = 256, 32
_DEPTH = 256  # how many terms are added one after another


def _is_dots(a: Layout, b: Layout) -> bool:
    """Say whether a product is best taken as dot products."""
    _, m, n, k = extent(a, b)
    few = min(m, n) * max(4, a.dtype.itemsize)
    return steps(a, 1)[-1] == steps(b, 1)[-2] == 1 and (1 in (m, n) or (few <= _FEW and k >= _LONG))


def _is_combination(a: Layout, b: Layout) -> bool:
    return a.shape[-2] == 1 and b.strides[-1] == 1


def applies(a: Layout, b: Layout) -> bool:
    """Say whether the operands are real and thin enough, with suitable strides."""
    return a.dtype.kind != "c" and (
        _is_dots(a, b) or _is_combination(a, b) or _is_combination(transposed(b), transposed(a))
    )


def launcher(device: Device, a: Layout, b: Layout, result: np.dtype) -> Launcher | None:
    """Plan a product, if this kernel applies."""
    if not applies(a, b):
        return None
    dots = _is_dots(a, b)
    swapped = not dots and not _is_combination(a, b)
    if swapped:
        a, b = transposed(b), transposed(a)
    kind = types(processor(device, a.dtype), a.dtype, result)
    whole = extent(a, b)
    parameters = DEFAULTS | tuned(device, "gemm_streamed", a.dtype.name)
    streams = parameters["STREAMS"]
    results = parameters["RESULTS_BYTES"] // kind.sum_bytes // min(whole.m, whole.n)
    depth = _DEPTH * (kind.lanes if dots else 1)
    # Short pieces of rows would defeat the processor's prefetching.
    unit = Task(1, streams, streams, depth) if dots else Task(1, streams, results // 4, depth // 4)
    most = whole._replace(m=results, n=results)
    task = divide(whole, most, unit, kind.lanes, device.compute_units, streams=True)
    blocking = Blocking(depth, 2 * round_up(task.m * task.n, kind.lanes))
    program = load_program(device, "gemm/streamed.cl", **kind.macros, STREAMS=streams)
    launch = Launch(device, program, kind, a, b, task, blocking)
    return with_operands_swapped(launch) if swapped else launch
