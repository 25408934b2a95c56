"""A device's OpenCL context, its one in-order queue, and its memory pool."""

import os
import threading
from collections import deque
from functools import cached_property
from typing import Any

import pyopencl as cl
from pyopencl.tools import ImmediateAllocator, MemoryPool

# Guards kernel arguments and the expression graph. One lock serves all devices: it is held only
# while work is being enqueued.
lock = threading.RLock()


class Context:
    """Everything that clarray holds open on one device."""

    def __init__(self, device: cl.Device, borrowed: cl.Context | None = None) -> None:
        self.cl = borrowed or cl.Context([device])
        self.queue = cl.CommandQueue(self.cl, device)
        self.pool = MemoryPool(ImmediateAllocator(self.queue))
        self.programs: dict[Any, Any] = {}
        self.launches = 0
        self.milestone: cl.Event | None = None
        self.uploads: deque[cl.Event] = deque(maxlen=64)  # these keep their host data alive

    @cached_property
    def timed_queue(self) -> cl.CommandQueue:
        """A queue with timestamps, which would slow every launch if it were the only one."""
        timestamps = cl.command_queue_properties.PROFILING_ENABLE
        return cl.CommandQueue(self.cl, self.queue.device, timestamps)


class Fork:
    """Drivers hang in a child forked after they were loaded, so such a child is refused."""

    drivers_loaded = False
    in_child = False

    @classmethod
    def note(cls) -> None:
        cls.in_child = cls.drivers_loaded

    @classmethod
    def refuse(cls) -> None:
        raise RuntimeError(
            "OpenCL cannot be used in a process forked after clarray opened a device; "
            "use multiprocessing's 'spawn' or 'forkserver' start method"
        )


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=lock.acquire, after_in_parent=lock.release, after_in_child=Fork.note)
    os.register_at_fork(after_in_child=lock._at_fork_reinit)  # type: ignore[attr-defined]
