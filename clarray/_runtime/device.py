"""One device and what it can do."""

import math
import os
import re

import pyopencl as cl

from . import faults
from .context import Context, Fork, lock

# "wgmma" and "mma" each remove one rung of the matrix product ladder; "ptx" removes both.
# Without "cl1.2", kernels are built as OpenCL C 1.1.
CAPABILITIES = ("fp64", "fp16", "ptx", "wgmma", "mma", "cl1.2")
POCL = "Portable Computing Language"  # its platform's name
OCLGRIND = "Oclgrind"

_LOWEST_LIMITS = {"group": 1, "local": 16384, "arguments": 1024}
_UNITS = {"": 0, "k": 1, "m": 2, "g": 3, "t": 4}


def _disabled() -> set[str]:
    names = set(os.environ.get("CLARRAY_DISABLE", "").lower().replace(",", " ").split())
    if unknown := names.difference(CAPABILITIES):
        raise ValueError(f"CLARRAY_DISABLE takes {CAPABILITIES}, not {sorted(unknown)}")
    return names


def parse_size(text: str, setting: str) -> int:
    """Return the bytes in a size such as "2GB". The error names the setting that it came from."""
    match = re.fullmatch(r"(\d+(?:\.\d+)?)\s*([kmgt]?)(i?)b?", text.lower())
    if not match:
        raise ValueError(f"{setting} must be a size such as 2GB or 512MiB, not {text!r}")
    return int(float(match[1]) * (1024 if match[3] else 1000) ** _UNITS[match[2]])


def _memory_limit() -> int | None:
    text = os.environ.get("CLARRAY_MEMORY_LIMIT", "").strip()
    return parse_size(text, "CLARRAY_MEMORY_LIMIT") if text else None


def _lowered_limits() -> dict[str, int]:
    text = os.environ.get("CLARRAY_LIMITS", "")
    limits = {}
    for item in text.lower().replace(",", " ").split():
        name, _, value = item.partition("=")
        if not value.isdecimal() or int(value) < _LOWEST_LIMITS.get(name, math.inf):
            lowest = ",".join(f"{name}={value}" for name, value in _LOWEST_LIMITS.items())
            raise ValueError(f"CLARRAY_LIMITS takes values from {lowest} up, not {item!r}")
        limits[name] = int(value)
    return limits


def _kernel_style(kind: str) -> str:
    style = os.environ.get("CLARRAY_KERNELS", "").strip().lower() or kind
    if style not in ("cpu", "gpu"):
        raise ValueError(f"CLARRAY_KERNELS must be 'cpu' or 'gpu', not {style!r}")
    return style


class Device:
    """A place where arrays live. `kind` is "gpu", "cpu" or "host"."""

    is_padded = True  # whether every buffer ends in `memory.PADDING`

    def __init__(self, device: cl.Device | None = None) -> None:
        self._context: Context | None = None
        self.is_host = device is None
        if device is None:
            self.kind = self.style = self.name = "host"
            self.platform, self.vendor, self.driver = "NumPy", "", ""
            self.fp64 = self.fp16 = self.ptx = False
            return

        self.cl = device
        accelerated = device.type & (cl.device_type.GPU | cl.device_type.ACCELERATOR)
        self.kind = "gpu" if accelerated else "cpu"
        self.style = _kernel_style(self.kind)  # which shape of kernel the device is given
        self.name = device.name.strip()
        self.platform = device.platform.name.strip()
        self.vendor = device.vendor.strip()
        self.driver = device.driver_version.strip()

        extensions = device.extensions.split()
        self.disabled = _disabled()
        self.fp64 = "cl_khr_fp64" in extensions and "fp64" not in self.disabled
        self.fp16 = "cl_khr_fp16" in extensions and "fp16" not in self.disabled
        self.sm = 0  # NVIDIA's compute capability: 90 for Hopper
        if "cl_nv_device_attribute_query" in extensions and "NVIDIA" in self.platform:
            self.sm = device.compute_capability_major_nv * 10 + device.compute_capability_minor_nv
        self.ptx = self.sm > 0 and "ptx" not in self.disabled
        # Oclgrind divides exactly without saying so, and misinterprets the correcting code.
        self.exact_division = self.platform == OCLGRIND or bool(
            device.single_fp_config & cl.device_fp_config.CORRECTLY_ROUNDED_DIVIDE_SQRT
        )
        self.build_options = "-w"
        if self.exact_division:
            self.build_options += " -cl-fp32-correctly-rounded-divide-sqrt"
        if "cl1.2" in self.disabled:
            self.build_options += " -cl-std=CL1.1"

        self.compute_units: int = device.max_compute_units
        lowered = _lowered_limits()
        self.has_lowered_limits = bool(lowered)

        def limit(name: str, *queried: int) -> int:
            return min(*queried, lowered.get(name, queried[0]))

        self.max_group_size = limit(
            "group", device.max_work_group_size, device.max_work_item_sizes[0]
        )
        self.local_memory = limit("local", device.local_mem_size)
        self.argument_bytes = limit("arguments", device.max_parameter_size)
        self.max_buffer: int = device.max_mem_alloc_size
        self.memory: int = min(device.global_mem_size, _memory_limit() or device.global_mem_size)

    @property
    def context(self) -> Context:
        """The device's context, created on first use."""
        if Fork.in_child:
            Fork.refuse()
        if self._context is None:
            with lock:
                if self._context is None:
                    self._context = Context(self)
                    opened.append(self)
        return self._context

    def finish(self) -> None:
        """Wait for everything that has been enqueued."""
        faults.finish(self.context)

    def __copy__(self) -> "Device":
        return self

    def __deepcopy__(self, memo: object) -> "Device":
        return self

    def __reduce__(self) -> str:
        if self.is_host:
            return "HOST"
        raise TypeError(f"the device {self} cannot be pickled: keep its index or its name instead")

    def __str__(self) -> str:
        return "host" if self.is_host else f"{self.name} ({self.platform})"

    def __repr__(self) -> str:
        return f"<clarray {self.kind} device: {self}>"


HOST = Device()
opened: list[Device] = []  # those that have a context
