"""Describing the devices, and printing the findings."""

import json
import platform
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyopencl as cl

from .._engine.dtypes import FLOAT16, FLOAT32, FLOAT64
from .._engine.gemm import hopper, mma, tensor
from .._runtime import discovery, probe
from .._runtime.cache import cache_dir
from .._runtime.device import Device
from .._runtime.options import FallbackWarning
from .._runtime.programs import divides_exactly
from . import checks
from .advice import what_to_install

PASSED, FAILED, NO_DRIVER = 0, 1, 3  # exit statuses; 2 is for bad arguments and settings


def _rung(device: Device, dtype: np.dtype) -> str:
    """Return the kernel that multiplies large matrices."""
    if dtype is FLOAT64 and not device.fp64:
        return "host"
    if device.style == "cpu":
        return "packed"
    shape = tensor.sample(device, dtype, {})
    return "wgmma" if hopper.plan(shape) else "mma" if mma.plan(shape) else "tiled"


def _capabilities(device: Device) -> dict[str, Any]:
    verdict = probe.verdict(device.context)
    on_host = {"eig, large eigh and svd, and rarer functions": "they have no kernels"}
    if not device.fp64:
        why = "CLARRAY_DISABLE has fp64" if "fp64" in device.disabled else "there is no cl_khr_fp64"
        on_host = {"float64 and complex128": why} | on_host
    return {
        "driver": device.driver,
        "emulated": discovery.is_software(device) or discovery.is_translated(device),
        "float64": "device" if device.fp64 else "host",
        "cl_khr_fp16": device.fp16,
        "float16_conversion": "driver" if verdict.halves else "software",
        "float32_division": "driver" if divides_exactly(device) else "software",
        "float32_subnormals": "kept" if verdict.subnormals else "flushed",
        "limits": {
            "compute_units": device.compute_units,
            "work_items": device.max_group_size,
            "local_bytes": device.local_memory,
            "argument_bytes": device.argument_bytes,
            "buffer_bytes": device.max_buffer,
            "memory_bytes": device.memory,
        },
        "matrix_products": {d.name: _rung(device, d) for d in (FLOAT16, FLOAT32, FLOAT64)},
        "on_host": on_host,
    }


def _describe(device: Device, default: Device) -> dict[str, Any]:
    basics = {"name": str(device), "kind": device.kind, "default": device is default}
    try:
        return basics | ({} if device.is_host else _capabilities(device))
    except (cl.Error, RuntimeError, MemoryError) as error:
        return basics | {"error": str(error)}


def _device_lines(found: dict[str, Any]) -> Iterator[str]:
    yield f"{found['name']}: {found['kind']}" + ", the default" * found["default"]
    if "error" in found:
        yield f"  cannot be used: {found['error']}"
    if "limits" not in found:
        return
    ways = {"driver": "by the driver, which passed the probe", "software": "exact, in software"}
    limits = ", ".join(f"{n:,} {name.replace('_', ' ')}" for name, n in found["limits"].items())
    rows = [
        ("driver", found["driver"] + ", emulated" * found["emulated"]),
        ("float64", f"on the {found['float64']}"),
        ("float16", f"on the device; rounding {ways[found['float16_conversion']]}"),
        ("float32 / and sqrt", ways[found["float32_division"]]),
        ("float32 subnormals", found["float32_subnormals"]),
        ("limits", limits),
        ("matrix products", ", ".join(map(" ".join, found["matrix_products"].items()))),
        *(("on the host", f"{what}: {why}") for what, why in found["on_host"].items()),
    ]
    yield from (f"  {name:20}{text}" for name, text in rows)


def _check_line(outcome: dict[str, Any]) -> str:
    notes = [outcome["fault"], *(f"on the host, because {why}" for why in outcome["on_host"])]
    word = "ok" if outcome["passed"] else "FAILED"
    return f"  {word:8}{outcome['name']:30}{'; '.join(filter(None, notes))}".rstrip()


def run(as_json: bool) -> int:
    """Describe every device, test the default one, and return the exit status."""

    def say(*lines: str) -> None:
        if lines and not as_json:
            print(*lines, sep="\n", flush=True)  # at once, in case a driver crashes

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", discovery.NO_DRIVER[:20])
        default = discovery.default_device()
    versions = {"python": platform.python_version(), "numpy": np.__version__}
    versions["pyopencl"] = cl.VERSION_TEXT
    say(", ".join(map(" ".join, versions.items())), f"Kernels are cached in {cache_dir()}", "")

    devices = []
    for device in discovery.devices():
        devices.append(_describe(device, default))
        say(*_device_lines(devices[-1]))
    say(*(f"Left out: {reason}" for reason in discovery.skipped))
    lacks_driver = default.is_host and not discovery.requested_device()
    advice = what_to_install() if lacks_driver else []
    if advice:
        say("", "No usable OpenCL driver was found. Install one:", *(f"  {x}" for x in advice))

    say("", f"Self-test on {default}")
    outcomes = []
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FallbackWarning)  # each outcome lists its own
        for check in checks.checks():
            outcomes.append(checks.run(default, check))
            say(_check_line(outcomes[-1]))
    passes = sum(outcome["passed"] for outcome in outcomes)
    say(f"{passes} of {len(outcomes)} passed in {sum(x['seconds'] for x in outcomes):.1f} s")

    status = FAILED if passes < len(outcomes) else NO_DRIVER if lacks_driver else PASSED
    if as_json:
        report = {"status": status, "versions": versions, "cache": str(cache_dir())}
        report |= {"devices": devices, "left_out": discovery.skipped, "install": advice}
        print(json.dumps(report | {"self_test": outcomes}, indent=2))
    return status
