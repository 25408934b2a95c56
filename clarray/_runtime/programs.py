"""Building programs and launching their kernels.

This file alone uses pyopencl's low-level `_Program` and `_set_arg_buf`. The public `Program` adds
a second cache, of pickles, and the public `set_arg` takes 8 microseconds over a scalar.
"""

import contextlib
import math
import time
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pyopencl as cl
from pyopencl._cl import _Program

from . import cache, profiling
from .context import Fork, lock
from .device import Device
from .resources import kernel_text

_RUN_AHEAD = 512  # launches between waits, so that a long loop cannot fill the driver's queue
_BY_VALUE = (bytes, np.generic)


class BuildError(RuntimeError):
    """The driver refused a kernel's source."""


class Kernel:
    """A kernel that can be launched from any thread."""

    __slots__ = ("cl", "context", "label", "max_group_size")

    def __init__(self, device: Device, program: Any, name: str, label: str) -> None:
        self.context = device.context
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
            for index, arg in enumerate(args):
                if isinstance(arg, _BY_VALUE):
                    kernel._set_arg_buf(index, arg)
                else:
                    kernel.set_arg(index, arg)
            if profiling.active:
                context.queue.finish()
                event = cl.enqueue_nd_range_kernel(context.timed_queue, kernel, size, group)
                event.wait()
                profiling.record(
                    "launch", self.label, (event.profile.end - event.profile.start) / 1e9
                )
                return
            context.launches += 1
            at_milestone = context.launches % _RUN_AHEAD == 0
            if at_milestone and context.milestone is not None:
                context.milestone.wait()  # first, so that Ctrl-C here leaves nothing half done
            event = cl.enqueue_nd_range_kernel(context.queue, kernel, size, group)
            if at_milestone:
                context.milestone = event


class _GuardedKernel(Kernel):
    """Enforces `CLARRAY_LIMITS`, of which the driver knows nothing."""

    __slots__ = ("device", "local_memory")

    def __init__(self, device: Device, program: Any, name: str, label: str) -> None:
        super().__init__(device, program, name, label)
        self.device = device
        self.local_memory: int = self.cl.get_work_group_info(
            cl.kernel_work_group_info.LOCAL_MEM_SIZE, device.cl
        )

    def launch(self, size: tuple[int, ...], group: tuple[int, ...], *args: Any) -> None:
        if self.device.has_lowered_limits:
            self._check_limits(group, args)
        super().launch(size, group, *args)

    def _check_limits(self, group: tuple[int, ...], args: tuple[Any, ...]) -> None:
        device = self.device
        local = self.local_memory + sum(x.size for x in args if isinstance(x, cl.LocalMemory))
        passed = sum(memoryview(x).nbytes if isinstance(x, _BY_VALUE) else 8 for x in args)
        for what, wanted, limit in (
            ("work-items", math.prod(group), device.max_group_size),
            ("bytes of local memory", 0 if device.ptx else local, device.local_memory),
            ("bytes of arguments", passed, device.argument_bytes),
        ):
            if wanted > limit:
                raise RuntimeError(f"{self.label} needs {wanted} {what}, and the limit is {limit}")


class Program(dict[str, Kernel]):
    """A built program: `program["name"]` is one of its kernels."""

    def __init__(
        self, device: Device, source: str, label: str, patch: Callable[[bytes], bytes] | None = None
    ) -> None:
        """Load `source` from the disk cache, or compile it. `patch` edits the compiled binary."""
        self._device, self._label = device, label
        source = _capability_macros(device) + source
        key = "\0".join((str(device), device.driver, _options(device), source))
        if binary := cache.load(key):
            with contextlib.suppress(BuildError, cl.Error):
                self._built = _build(device, binary, label)
                return
        start = time.perf_counter()
        self._built = _build(device, source, label)
        binary = bytes(self._built.get_info(cl.program_info.BINARIES)[0])
        if patch:
            binary = patch(binary)
            self._built = _build(device, binary, label)
        cache.save(key, binary)
        profiling.record("compile", label, time.perf_counter() - start)

    def __missing__(self, name: str) -> Kernel:
        label = self._label if name == "run" else f"{self._label}: {name}"
        device = self._device
        kind = _GuardedKernel if device.has_lowered_limits else Kernel
        kernel = self[name] = kind(device, self._built, name, label)
        return kernel


def _capability_macros(device: Device) -> str:
    flags = {
        "HAS_FP64": device.fp64,
        "HAS_FP16": device.fp16,
        "HAS_PTX": device.ptx,
        "HAS_EXACT_DIVISION": device.exact_division,
        "IS_PADDED": device.is_padded,
        "IS_CPU": device.kind == "cpu",
        "IS_POCL": device.platform == "Portable Computing Language",
    }
    return define(flags) + kernel_text("common.h")


def _options(device: Device) -> str:
    rounding = " -cl-fp32-correctly-rounded-divide-sqrt" * device.exact_division
    return "-w" + rounding + " -cl-std=CL1.1" * ("cl1.2" in device.disabled)


def _build(device: Device, code: str | bytes, label: str) -> Any:
    context = device.context.cl
    program: Any = (
        _Program(context, code) if isinstance(code, str) else _Program(context, [device.cl], [code])
    )
    try:
        program._build(options=_options(device).encode(), devices=[device.cl])
    except cl.Error as error:
        log = program.get_build_info(device.cl, cl.program_build_info.LOG)
        failure = BuildError(f"{device} could not build {label}:\n{log or error}")
        if isinstance(code, str):
            failure.add_note("\n".join(f"{i:4} {t}" for i, t in enumerate(code.splitlines(), 1)))
        raise failure from None
    return program


def define(macros: Mapping[str, int | str]) -> str:
    """Return `#define` lines. A value may span lines."""
    lines = []
    for name, value in macros.items():
        text = value.replace("\n", " \\\n  ") if isinstance(value, str) else int(value)
        lines.append(f"#define {name} {text}\n")
    return "".join(lines)


def load_program(
    device: Device, path: str, patch: Callable[[bytes], bytes] | None = None, **macros: int | str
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
