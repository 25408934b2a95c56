"""A device's OpenCL context, its one in-order queue, and its memory pool."""

import ctypes
import os
import threading
from collections import OrderedDict, deque
from functools import cached_property
from typing import Any, ClassVar
from weakref import WeakSet

import pyopencl as cl

from .pool import Pool

# Guards kernel arguments and the expression graph. One lock serves all devices: it is held only
# while work is being enqueued.
lock = threading.RLock()


class Bounded(OrderedDict[Any, Any]):
    """A dictionary that forgets its oldest entries. Reading it costs nothing extra."""

    LIMIT = 1024

    def __setitem__(self, key: Any, value: Any) -> None:
        super().__setitem__(key, value)
        while len(self) > self.LIMIT:
            self.popitem(last=False)


class Context:
    """Everything that clarray holds open on one device."""

    def __init__(self, device: Any, borrowed: cl.Context | None = None) -> None:
        """`device` is one of clarray's."""
        self.name, self.memory, self.options = str(device), device.memory, device.build_options
        self.identity = "\0".join((self.name, device.driver, self.options))  # for the disk cache
        # This driver holds 2.5 MB for a program built from source, and 0.5 for one that it loaded.
        self.prefers_binaries = device.kind == "cpu" and "Intel" in device.platform
        self.cl = borrowed or cl.Context([device.cl])
        self.queue = cl.CommandQueue(self.cl, device.cl)
        self.pool = Pool(self.queue, min(device.max_buffer, device.memory // 8))
        self.programs = Bounded()
        self.refusals = Bounded()  # what the compiler said of sources that it could not build
        self.has_reported_refusal = False
        self.verdict: Any = None  # see probe.py
        self.is_trusted = device.ptx and device.exact_division  # PTX defines every rounding
        self.pulse: Any = None  # see faults.py
        self.recording: Any = None  # see recording.py
        self.trusted_until = 0.0  # the time after which the pulse must be taken again
        self.loss = ""  # why the device counts as lost, if it does
        Fork.contexts.add(self)
        self.launches = 0
        self.milestone: cl.Event | None = None
        self.uploads: deque[cl.Event] = deque(maxlen=64)  # these keep their host data alive

    def spoil_recording(self) -> None:
        """Say that something is being done which a replay of launches would leave out."""
        if recording := self.recording:
            recording.is_spoiled = True

    @cached_property
    def timed_queue(self) -> cl.CommandQueue:
        """A queue with timestamps, which would slow every launch if it were the only one."""
        timestamps = cl.command_queue_properties.PROFILING_ENABLE
        return cl.CommandQueue(self.cl, self.queue.device, timestamps)


class Fork:
    """Drivers hang in a child forked after they were loaded, so such a child is refused."""

    drivers_loaded = False
    in_child = False
    contexts: ClassVar[WeakSet[Context]] = WeakSet()

    @classmethod
    def note(cls) -> None:
        cls.in_child = cls.drivers_loaded
        for context in cls.contexts:  # never released: at exit, PoCL would wait for lost threads
            ctypes.pythonapi.Py_IncRef(ctypes.py_object(context))

    @classmethod
    def refuse(cls) -> None:
        raise RuntimeError(
            "OpenCL cannot be used in a process forked after clarray opened a device; "
            "use multiprocessing's 'spawn' or 'forkserver' start method"
        )


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=lock.acquire, after_in_parent=lock.release, after_in_child=Fork.note)
    os.register_at_fork(after_in_child=lock._at_fork_reinit)  # type: ignore[attr-defined]
