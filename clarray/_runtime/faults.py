"""When a driver fails: running out of memory late, and losing the device."""

import gc
import time
from collections.abc import Callable
from typing import Any, NoReturn, TypeVar

import numpy as np
import pyopencl as cl

from .compiler import BuildError, build
from .context import Context, lock
from .resources import kernel_text

Result = TypeVar("Result")

# After a reset, a driver may report success for kernels that never ran. A reset takes seconds, so a
# result that arrives within this time of a pulse cannot have been through one.
PULSE_SECONDS = 0.1

_NO_MEMORY = (cl.status_code.MEM_OBJECT_ALLOCATION_FAILURE, cl.status_code.OUT_OF_HOST_MEMORY)


class DeviceLostError(RuntimeError):
    """The device was reset or removed, and what it held is gone."""


class _Pulse:
    """A counter on the device, which a kernel advances."""

    def __init__(self, context: Context) -> None:
        self.count = np.array([0x5EED], np.uint32)
        flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
        self.buffer = cl.Buffer(context.cl, flags, hostbuf=self.count)
        program = build(context, kernel_text("device/pulse.cl"), "device/pulse")[0]
        self.kernel: Any = cl.Kernel(program, "run")
        self.kernel.set_arg(0, self.buffer)

    def beats(self, queue: cl.CommandQueue) -> bool:
        """Compare with a fresh reading, since Ctrl-C may have cut the last beat short."""
        before, after = np.zeros((2, 1), np.uint32)
        reading = cl.enqueue_copy(queue, before, self.buffer, is_blocking=False)
        cl.enqueue_nd_range_kernel(queue, self.kernel, (1,), (1,))
        cl.enqueue_copy(queue, after, self.buffer)
        reading.wait()
        if not self.count <= before == after - 1:
            return False
        self.count = after
        return True


def lose(context: Context, sign: object) -> NoReturn:
    """Refuse this and every later result from a device."""
    context.trusted_until = 0.0
    context.loss = context.loss or (
        f"{context.name} has been lost, as after a driver reset ({sign}). "
        "The arrays on it are gone: restart the process"
    )
    raise DeviceLostError(context.loss)


def check_pulse(context: Context) -> None:
    """Raise unless the device still runs kernels. Call this after `context.trusted_until`."""
    with lock:
        if context.loss:
            raise DeviceLostError(context.loss)
        try:
            context.pulse = context.pulse or _Pulse(context)
            if not context.pulse.beats(context.queue):
                lose(context, "kernels finish without running")
        except BuildError:
            pass  # then nothing else was built either, and the host has done the work
        except cl.Error as error:
            if error.code not in _NO_MEMORY:
                lose(context, error)
        context.trusted_until = time.perf_counter() + PULSE_SECONDS


def finish(context: Context) -> None:
    """Wait for everything that has been enqueued, and make sure that it ran."""
    try:
        context.queue.finish()
    except cl.Error as error:  # there is no telling which results are missing
        lose(context, error)
    if time.perf_counter() > context.trusted_until:
        check_pulse(context)


def trim(context: Context) -> None:
    """Give the driver back all the memory that no array needs."""
    gc.collect()
    finish(context)
    context.pool.free_held()


def out_of_memory(context: Context, purpose: str) -> MemoryError:
    used, total = context.pool.active_bytes, context.memory
    return MemoryError(f"cannot {purpose} on {context.name}: {used:,} of {total:,} are in use")


def retry(context: Context, error: cl.Error, purpose: str, action: Callable[[], Result]) -> Result:
    """Answer a driver's refusal to enqueue something. Lack of memory earns a second try."""
    if error.code in _NO_MEMORY or error.code == cl.status_code.OUT_OF_RESOURCES:
        trim(context)
        check_pulse(context)
        try:
            return action()
        except cl.Error as second:
            error = second
    if error.code in _NO_MEMORY:
        raise out_of_memory(context, f"find the bytes {purpose}") from error
    if error.code == cl.status_code.EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST:
        lose(context, error)
    check_pulse(context)
    raise error
