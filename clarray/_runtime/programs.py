"""Building programs and launching their kernels.

This uses pyopencl's low-level `_set_arg_buf`: the public `set_arg` takes 8 microseconds a scalar.
"""

import math
import time
import warnings
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pyopencl as cl
from pyopencl.tools import PooledBuffer

from . import faults, memory, probe, profiling
from .compiler import BuildError as BuildError
from .compiler import Patch, build
from .context import Fork, lock
from .device import POCL, Device
from .options import FallbackWarning
from .resources import kernel_text
from .shared import Shared, in_turn

Macros = dict[str, int | str]

# Source that begins so is built to stay inside its buffers.
UNPADDED = "#undef IS_PADDED\n#define IS_PADDED 0\n"

_RUN_AHEAD = 512  # launches between waits, so that a long loop cannot fill the driver's queue
_BY_VALUE = (bytes, np.generic)


class Kernel:
    """A kernel that can be launched from any thread."""

    __slots__ = ("cl", "context", "device", "label", "max_group_size", "source")

    def __init__(self, device: Device, program: Any, name: str, label: str, source: str) -> None:
        self.device, self.context, self.source = device, device.context, source
        self.cl: Any = cl.Kernel(program, name)
        self.label = label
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
            try:
                for index, arg in enumerate(args):
                    if arg.__class__ is not PooledBuffer and isinstance(arg, _BY_VALUE):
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
            programs, key = self.context.programs, ("unpadded", self.source)
            if key not in programs:
                source = UNPADDED + self.source
                programs[key] = Program(device, source, self.label.partition(": ")[0])
            kernel, short = programs[key][self.cl.function_name], []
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


class _GuardedKernel(Kernel):
    """Enforces `CLARRAY_LIMITS`, and lends the device any buffers that live on the host.

    Those are float64 arrays, which kernels can still move as bits, or see through integer views.
    """

    __slots__ = ("local_memory",)

    def __init__(self, device: Device, program: Any, name: str, label: str, source: str) -> None:
        super().__init__(device, program, name, label, source)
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


class Program(dict[str, Kernel]):
    """A built program: `program["name"]` is one of its kernels."""

    def __init__(self, device: Device, source: str, label: str, patch: Patch | None = None) -> None:
        """Load `source` from the disk cache, or compile it. `patch` edits the compiled binary."""
        self._device, self._label, self._source = device, label, source
        source, start = _preamble(device) + source, time.perf_counter()
        self._built, compiled = build(device.context, source, label, patch)
        if compiled:
            profiling.record("compile", label, time.perf_counter() - start)

    def __missing__(self, name: str) -> Kernel:
        label = self._label if name == "run" else f"{self._label}: {name}"
        device = self._device
        kind = _GuardedKernel if device.has_lowered_limits or not device.fp64 else Kernel
        kernel = self[name] = kind(device, self._built, name, label, self._source)
        return kernel


def divides_exactly(device: Device) -> bool:
    """Say whether kernels may use the driver's float32 division and square root.

    CPU drivers that don't promise exact ones still use the processor's instructions.
    """
    expected = device.exact_division or device.kind == device.style == "cpu"
    return expected and probe.verdict(device.context).division


def _preamble(device: Device) -> str:
    exact_halves = probe.verdict(device.context).halves
    flags = {
        "HAS_FP64": device.fp64,
        "HAS_PTX": device.ptx,
        "HAS_EXACT_DIVISION": divides_exactly(device),
        "HAS_EXACT_HALVES": exact_halves,
        "IS_PADDED": device.is_padded,
        "IS_CPU": device.kind == "cpu",
        "IS_POCL": device.platform == POCL,
    }
    halves = "" if exact_halves else kernel_text("device/soft_halves.h")
    return define(flags) + kernel_text("common.h") + halves


def report_refusal(device: Device, error: BuildError) -> str:
    """Say, once for a device, that work goes round a kernel. Return the reason for a fallback."""
    if not device.context.has_reported_refusal:
        message = f"such work runs on a slower kernel or on the host, because {str(error)[:2000]}"
        warnings.warn(message, FallbackWarning, stacklevel=3)
        device.context.has_reported_refusal = True  # last: as an error, the warning must repeat
    return error.reason


def define(macros: Mapping[str, int | str]) -> str:
    """Return `#define` lines. A value may span lines."""
    lines = []
    for name, value in macros.items():
        text = value.replace("\n", " \\\n  ") if isinstance(value, str) else int(value)
        lines.append(f"#define {name} {text}\n")
    return "".join(lines)


def load_program(
    device: Device, path: str, patch: Patch | None = None, /, **macros: int | str
) -> Program:
    """Return a file under `kernels/`, built with these macros. Repeating a call is cheap."""
    programs = device.context.programs
    key = (path, *macros.items())
    program = programs.get(key)
    if program is None:
        with lock:
            source = define(macros) + kernel_text(path)
            program = programs[key] = Program(device, source, path.removesuffix(".cl"), patch)
    return program
