"""Sliding dot products of two vectors. See `kernels/signal/correlate.cl`."""

from .._runtime.device import Device
from .._runtime.programs import load_program
from .dtypes import CTYPES, kind
from .layout import Strided
from .raw import longs
from .rounding import ceil_div

_TERMS_PER_LAUNCH = 1 << 33  # keeps a launch well short of a display watchdog
_GPU_GROUP, _CPU_BLOCKS = 128, 16


def correlate(device: Device, signal: Strided, taps: Strided, out: Strided, before: int) -> None:
    """Fill `out`, for whose first element the taps start `before` places ahead of the signal.

    All are contiguous vectors of one dtype: float32, float64 or uint64. `out` has no offset.
    """
    dtype, count, gpu = out.layout.dtype, out.layout.size, device.style == "gpu"
    lanes, blocks = (1, 1) if gpu else (64 // dtype.itemsize, _CPU_BLOCKS)
    scalar, real = CTYPES[dtype].scalar, kind(dtype) == "f"
    kernel = load_program(
        device, "signal/correlate.cl", T=scalar, IS_REAL=real, LANES=lanes, BLOCKS=blocks
    )["run"]
    group = min(_GPU_GROUP, kernel.max_group_size) if gpu else 1
    per_group = 4 * lanes * blocks * group
    step = max(_TERMS_PER_LAUNCH // (taps.layout.size * per_group), 1) * per_group
    vectors = signal.offset, signal.layout.size, taps.offset, taps.layout.size
    for start in range(0, count, step):
        stop = min(start + step, count)
        groups = ceil_div(stop - start, per_group)
        job = longs(*vectors, before, start, stop)
        kernel.launch((groups * group,), (group,), signal.buffer, taps.buffer, out.buffer, job)
