"""Launching a kernel.

This uses pyopencl's low-level `_set_arg_buf`: the public `set_arg` takes 8 microseconds a scalar.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pyopencl as cl

from . import faults, memory, profiling
from .context import Fork, lock
from .device import Device
from .shared import Shared, in_turn

_RUN_AHEAD = 512  # launches between waits, so that a long loop cannot fill the driver's queue
_BY_VALUE = {bytes, *(np.dtype(code).type for code in np.typecodes["All"])}


class Kernel:
    """A kernel that can be launched from any thread."""

    __slots__ = ("_unpadded", "cl", "context", "device", "label", "max_group_size", "source")

    def __init__(
        self,
        device: Device,
        program: Any,
        name: str,
        label: str,
        source: str,
        unpadded: Callable[[], "Kernel"],
    ) -> None:
        """`unpadded` gives the same kernel, built to stay inside its buffers."""
        self.device, self.context, self.source = device, device.context, source
        self.cl: Any = cl.Kernel(program, name)
        self.label, self._unpadded = label, unpadded
        own = self.cl.get_work_group_info(cl.kernel_work_group_info.WORK_GROUP_SIZE, device.cl)
        self.max_group_size: int = min(own, device.max_group_size)

    def launch(self, size: tuple[int, ...], group: tuple[int, ...], *args: Any) -> None:
        """Enqueue `size` work-items in uniform groups of `group`.

        Arguments are buffers, `cl.LocalMemory`, NumPy scalars, or bytes for a struct.
        """
        if Fork.in_child:
            Fork.refuse()
        kernel, context = self.cl, self.context
        with lock:
            if context.recording:
                context.recording.note_launch(self, size, group, args)
            try:
                for index, arg in enumerate(args):
                    if arg.__class__ in _BY_VALUE:
                        kernel._set_arg_buf(index, arg)
                    else:
                        kernel.set_arg(index, arg)
            except cl.Error:
                if Shared not in map(type, args):
                    raise
                return self._launch_on_shared(size, group, args)
            if profiling.active:
                self._launch_timed(size, group)
                return
            context.launches += 1
            at_milestone = context.launches % _RUN_AHEAD == 0
            if at_milestone and context.milestone is not None:
                self._wait(context.milestone)  # first, so that Ctrl-C leaves nothing half done
            try:
                event = cl.enqueue_nd_range_kernel(context.queue, kernel, size, group)
            except cl.Error as error:
                event = self._retry(error, context.queue, size, group)
            if at_milestone:
                context.milestone = event

    def _launch_on_shared(self, size: tuple[int, ...], group: tuple[int, ...], args: Any) -> None:
        """Launch on memory that another library has too, and that may lack padding.

        Unless its source defines READS_PADDING as 0 or IS_PADDED, a kernel gets padded copies.
        """
        kernel, device, queue = self, self.device, self.context.queue
        buffers = {x: x.buffer for x in args if x.__class__ is Shared}
        short = [x for x in buffers if not x.is_padded and "READS_PADDING 0" not in self.source]
        if short and "READS_PADDING IS_PADDED" in self.source:
            kernel, short = self._unpadded(), []
        with in_turn(queue, list(buffers)):
            for x in short:
                buffers[x] = memory.allocate(device, x.buffer.size)
                cl.enqueue_copy(queue, buffers[x], x.buffer, byte_count=x.buffer.size)
            kernel.launch(size, group, *[buffers[x] if x.__class__ is Shared else x for x in args])
            for x in short:
                cl.enqueue_copy(queue, x.buffer, buffers[x], byte_count=x.buffer.size)

    def _launch_timed(self, size: tuple[int, ...], group: tuple[int, ...]) -> None:
        faults.finish(self.context)
        queue = self.context.timed_queue
        try:
            event = cl.enqueue_nd_range_kernel(queue, self.cl, size, group)
        except cl.Error as error:
            event = self._retry(error, queue, size, group)
        self._wait(event)
        seconds = (event.profile.end - event.profile.start) / 1e9
        profiling.record("launch", self.label, seconds, 0, self.context.name, self.source)

    def _retry(self, error: cl.Error, queue: cl.CommandQueue, *sizes: Any) -> cl.Event:
        enqueue = partial(cl.enqueue_nd_range_kernel, queue, self.cl, *sizes)
        return faults.retry(self.context, error, f"to run {self.label}", enqueue)

    def _wait(self, event: cl.Event) -> None:
        try:
            event.wait()
        except cl.Error as error:
            faults.lose(self.context, error)


class GuardedKernel(Kernel):
    """Enforces `CLARRAY_LIMITS`, and lends the device any buffers that live on the host.

    Those are float64 arrays, which kernels can still move as bits, or see through integer views.
    """

    __slots__ = ("local_memory",)

    def __init__(self, device: Device, *args: Any) -> None:
        super().__init__(device, *args)
        self.local_memory: int = self.cl.get_work_group_info(
            cl.kernel_work_group_info.LOCAL_MEM_SIZE, device.cl
        )

    def launch(self, size: tuple[int, ...], group: tuple[int, ...], *args: Any) -> None:
        if self.device.has_lowered_limits:
            self._check_limits(group, args)
        on_host = {id(x): x for x in args if x.__class__ is np.ndarray}
        if not on_host:
            super().launch(size, group, *args)
            return
        with lock:
            lent = {key: memory.allocate(self.device, x.nbytes) for key, x in on_host.items()}
            for key, buffer in lent.items():
                memory.upload(self.device, buffer, 0, on_host[key])
            super().launch(size, group, *[lent.get(id(x), x) for x in args])
            for key, buffer in lent.items():
                memory.download(self.device, buffer, 0, on_host[key])

    def _check_limits(self, group: tuple[int, ...], args: tuple[Any, ...]) -> None:
        device = self.device
        local = self.local_memory + sum(x.size for x in args if isinstance(x, cl.LocalMemory))
        passed = sum(len(x) if isinstance(x, bytes) else 8 for x in args)
        for what, wanted, limit in (
            ("work-items", math.prod(group or ()), device.max_group_size),
            ("bytes of local memory", 0 if device.ptx else local, device.local_memory),
            ("bytes of arguments", passed, device.argument_bytes),
        ):
            if wanted > limit:
                raise RuntimeError(f"{self.label} needs {wanted} {what}, and the limit is {limit}")
