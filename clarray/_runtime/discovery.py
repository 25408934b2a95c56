"""Finding devices, and choosing the default one."""

import contextlib
import os
import warnings
from collections.abc import Iterator
from functools import cache
from importlib import metadata

import pyopencl as cl

from .context import Fork, lock
from .device import HOST, POCL, Device
from .guest import device_at

_EMBEDDED_LIBRARIES = ("libintelocl.so", "intelocl64.dll")
# These draw on the CPU but call themselves GPUs. They are used only when named.
_SOFTWARE = ("basic render", "llvmpipe", "softpipe", "swiftshader", "oclgrind")
# These run OpenCL on top of Direct3D or Vulkan.
_TRANSLATED = ("openclon12", "clvk", "zink")
NO_DRIVER = (
    "no OpenCL driver was found, so clarray computes with NumPy on the host. Install your GPU's "
    "driver, clarray's [cpu] extra (x86-64 Linux and Windows), or PoCL. `clarray doctor` says more"
)
skipped: list[str] = []  # the platforms and devices that were left out, each with the reason


@contextlib.contextmanager
def _embedded_driver() -> Iterator[None]:
    """Show the `[cpu]` extra's driver to the OpenCL loader, beside the system's drivers."""
    try:
        files = metadata.files("intel-opencl-rt") or []
    except metadata.PackageNotFoundError:
        files = []
    paths = [os.path.normpath(str(f.locate())) for f in files if f.name in _EMBEDDED_LIBRARIES]
    before = os.environ.get("OCL_ICD_FILENAMES")
    if paths:
        os.environ["OCL_ICD_FILENAMES"] = os.pathsep.join(filter(None, [before, paths[0]]))
    try:
        yield
    finally:
        if before is None:
            os.environ.pop("OCL_ICD_FILENAMES", None)
        else:
            os.environ["OCL_ICD_FILENAMES"] = before


def is_software(device: Device) -> bool:
    return any(word in str(device).lower() for word in _SOFTWARE)


def is_translated(device: Device) -> bool:
    return any(word in str(device).lower() for word in _TRANSLATED)


def _preference(device: Device) -> tuple[bool, bool, bool, bool, int, str]:
    """Sort key: native before emulated, GPUs before CPUs, then the larger or faster driver."""
    emulated = is_software(device), is_translated(device)
    if device.kind == "cpu":
        return *emulated, True, "Intel" not in device.platform, 0, str(device)
    integrated = False
    with contextlib.suppress(cl.Error):  # OpenCL 2.0 made this question optional
        integrated = bool(device.cl.host_unified_memory)
    return *emulated, False, integrated, -device.compute_units, str(device)


def _devices_of(platform: cl.Platform) -> Iterator[Device]:
    """Yield what works. One broken driver or device must not hide the others."""
    name, listed = "a platform", []
    try:
        name = platform.name
        listed = platform.get_devices()
    except cl.Error as error:
        skipped.append(f"{name}: {error}")
    else:
        if not listed:
            hint = ": set RUSTICL_ENABLE to your GPU's Mesa driver" * ("rusticl" in name.lower())
            skipped.append(f"{name} lists no device{hint}")
    for device in listed:
        try:
            if device.available and device.compiler_available:
                yield Device(device)
            else:
                skipped.append(f"{device.name} ({name}) is unavailable, or has no compiler")
        except cl.Error as error:
            skipped.append(f"a device of {name}: {error}")


@cache
def _discover() -> tuple[Device, ...]:
    platforms = []
    skipped.clear()
    with _embedded_driver(), contextlib.suppress(cl.Error):  # an error here means "no drivers"
        platforms = cl.get_platforms()
    Fork.drivers_loaded |= bool(platforms)
    found: list[Device] = []
    for platform in platforms:
        # Twin cards share a platform; a driver that is registered twice has two.
        known = {str(device) for device in found}
        found += [device for device in _devices_of(platform) if str(device) not in known]
    native = {device.name for device in found if not is_translated(device)}
    found = [device for device in found if not (is_translated(device) and device.name in native)]
    return (*sorted(found, key=_preference), HOST)


def devices() -> tuple[Device, ...]:
    """Return every device, best first. The last one is always `host`."""
    with lock:
        return _discover()


def find_device(wanted: Device | str | int | cl.CommandQueue | cl.Context | None) -> Device:
    """Return the device meant by a kind, an index, part of a name, a queue or a context."""
    if wanted is None:
        return default_device()
    if isinstance(wanted, Device):
        return wanted
    if isinstance(wanted, cl.CommandQueue | cl.Context):
        return device_at(wanted)
    if not isinstance(wanted, str | int):
        raise TypeError(f"a device is a clarray device, a name or an index, not {wanted!r}")
    text = str(wanted).strip().lower()
    if text == "host":
        return HOST
    known = devices()
    if text in ("gpu", "cpu"):
        matches = [device for device in known if device.kind == text and not is_software(device)]
    elif text.isdecimal() and int(text) < len(known):
        matches = [known[int(text)]]
    elif text.isdecimal() and len(text) < 3:  # "4090" is part of a name, but "7" is a bad index
        matches = []
    else:
        text = POCL.lower() if text == "pocl" else text
        matches = [device for device in known if text in str(device).lower()]
    if not matches:
        listing = "; ".join(f"{i}: {device}" for i, device in enumerate(known))
        raise ValueError(f"no device matches {wanted!r}. The devices are {listing}")
    return matches[0]


def requested_device() -> str:
    """Return what `CLARRAY_DEVICE` says, which may be nothing."""
    return os.environ.get("CLARRAY_DEVICE", "").strip()


@cache
def default_device() -> Device:
    """Return the device that `CLARRAY_DEVICE` names, or else the best one."""
    if wanted := requested_device():
        if wanted.lower() != "host":
            devices()  # so that errors in other settings are not blamed on this one
        try:
            return find_device(wanted)
        except ValueError as error:
            raise ValueError(f"CLARRAY_DEVICE: {error}") from None
    for device in devices()[:-1]:
        try:
            if not is_software(device) and device.context:
                return device
        except cl.Error as error:  # a card that another process holds exclusively, say
            message = f"{device} cannot be opened, so the next device is used: {error}"
            warnings.warn(message, RuntimeWarning, stacklevel=2)
    warnings.warn(NO_DRIVER, RuntimeWarning, stacklevel=2)
    return HOST
