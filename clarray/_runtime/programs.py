"""Building programs from source, with the macros that describe the device."""

import time
import warnings
from collections.abc import Callable, Hashable, Mapping
from functools import partial

from . import probe, profiling
from .compiler import BuildError as BuildError
from .compiler import Patch, build
from .context import lock
from .device import OCLGRIND, POCL, Device
from .kernel import GuardedKernel, Kernel
from .options import FallbackWarning
from .resources import kernel_text

Macros = dict[str, int | str]

# Source that begins so is built to stay inside its buffers.
UNPADDED = "#undef IS_PADDED\n#define IS_PADDED 0\n"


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
        kind = GuardedKernel if device.has_lowered_limits or not device.fp64 else Kernel
        unpadded = partial(_unpadded, device, self._source, self._label, name)
        kernel = self[name] = kind(device, self._built, name, label, self._source, unpadded)
        return kernel


def generated_program(
    device: Device, key: Hashable, source: Callable[[], str], label: str
) -> Program:
    """Return the program that is kept under a key. Its source is written only if there is none."""
    programs = device.context.programs
    with lock:
        if key not in programs:
            programs[key] = Program(device, source(), label)
        return programs[key]


def _unpadded(device: Device, source: str, label: str, name: str) -> Kernel:
    return generated_program(device, ("unpadded", source), lambda: UNPADDED + source, label)[name]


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
        "IS_OCLGRIND": device.platform == OCLGRIND,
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
