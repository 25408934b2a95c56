"""Your own kernels, and memory that is shared with pyopencl."""

from typing import Any

import pyopencl as cl

from .._array.foreign import from_pyopencl, to_pyopencl
from .._runtime.compiler import BuildError
from .._runtime.discovery import find_device
from ._elementwise import Elementwise
from ._kernel import Kernel

__all__ = ["BuildError", "Elementwise", "Kernel", "from_pyopencl", "queue", "to_pyopencl"]


def queue(device: Any = None) -> cl.CommandQueue:
    """Return the in-order queue on which a device works. Its `context` is the device's too."""
    device = find_device(device)
    if device.is_host:
        raise ValueError("the host device has no OpenCL queue")
    return device.context.queue
