"""Linear interpolation in float64. See `kernels/signal/interpolate.cl`."""

from .._runtime.device import Device
from .._runtime.programs import load_program
from .allocation import allocate
from .graph import Node
from .layout import Strided, layout
from .raw import has_groups, longs
from .rounding import ceil_div
from .sort.search import search
from .space import gpu_group

_CPU_TASK = 1 << 12  # results for one work-item


def interpolate(
    device: Device, x: Strided, knots: Strided, values: Strided, left: Strided, right: Strided
) -> Node:
    """Return what the values at some knots give at `x`. All are contiguous, and none is empty.

    The values, and the single ones for beyond each end, may be complex.
    """
    dtype, count, operands = values.layout.dtype, x.layout.size, (x, knots, values, left, right)
    places = search(device, knots, x, right=True, finds=False)
    result = allocate(device, layout(dtype, x.layout.shape))
    group, run = 1, _CPU_TASK
    if has_groups(device):
        group = run = gpu_group(device)
    args = longs(*(o.offset for o in operands), count, knots.layout.size, dtype.itemsize // 8, run)
    buffers = *(o.buffer for o in operands), places.buffer, result.buffer
    load_program(device, "signal/interpolate.cl", GROUP=group)["run"].launch(
        (ceil_div(count, run) * group,), (group,), *buffers, args
    )
    return result
