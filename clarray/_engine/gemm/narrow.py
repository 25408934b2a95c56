"""Many short rows times a vector or a small matrix, on CPUs. See `kernels/gemm/narrow.cl`."""

import numpy as np

from ..._runtime.device import Device
from ..._runtime.programs import load_program
from ..layout import Layout
from .cpu import processor, types
from .problem import Launcher, with_operands_swapped
from .tasks import Blocking, Launch, divide, extent, steps, transposed

_MANY = 1 << 10  # rows, which are worth a kernel of their own
_TASK = 1 << 14  # rows
_TOGETHER = 16  # the most rows that the kernel takes at a time


def launcher(device: Device, a: Layout, b: Layout, result: np.dtype) -> Launcher | None:
    """Plan a product, if this kernel applies."""
    if swapped := a.shape[-2] == 1:
        a, b = transposed(b), transposed(a)
    whole = extent(a, b)
    if a.dtype.kind == "c" or whole.m < _MANY:
        return None
    kind = types(processor(device, a.dtype), a.dtype, result)
    if max(whole.n, whole.k) > kind.lanes or (whole.n == 1 and steps(a, 1)[-1] != 1):
        return None
    most, unit = whole._replace(m=_TASK), whole._replace(batch=1, m=_TOGETHER)
    task = divide(whole, most, unit, kind.lanes, device.compute_units, streams=True)
    blocking = Blocking(whole.k, _TOGETHER * kind.lanes)
    program = load_program(device, "gemm/narrow.cl", **kind.macros)
    launch = Launch(device, program, kind, a, b, task, blocking)
    return with_operands_swapped(launch) if swapped else launch
