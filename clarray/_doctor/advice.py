"""What to install on a system that has no OpenCL driver."""

import contextlib
import platform
import sys
from pathlib import Path

_GPU_VENDORS = {"0x10de": "NVIDIA", "0x1002": "AMD", "0x8086": "Intel"}  # by PCI number

# By family of distributions: the command, and the package for each kind of device.
_PACKAGES = {
    "debian": ("apt install", "pocl-opencl-icd", "mesa-opencl-icd", "intel-opencl-icd"),
    "fedora": ("dnf install", "pocl", "mesa-libOpenCL", "intel-compute-runtime"),
    "arch": ("pacman -S", "pocl", "opencl-mesa", "intel-compute-runtime"),
    "suse": ("zypper install", "pocl", "Mesa-libRusticlOpenCL", "intel-opencl"),
}
_CONDA = ("conda install -c conda-forge", "pocl", "", "intel-compute-runtime")


def _gpu_vendors() -> set[str | None]:
    vendors = set()
    for path in Path("/sys/class/drm").glob("card*/device/vendor"):
        with contextlib.suppress(OSError):
            vendors.add(_GPU_VENDORS.get(path.read_text().strip()))
    return vendors | ({"NVIDIA"} if Path("/proc/driver/nvidia").exists() else set())


def _linux_advice() -> list[str]:
    release = {}
    with contextlib.suppress(OSError):
        release = platform.freedesktop_os_release()
    families = f"{release.get('ID')} {release.get('ID_LIKE')}".split()
    install, pocl, mesa, intel = next((_PACKAGES[f] for f in families if f in _PACKAGES), _CONDA)
    for_gpus = {
        "NVIDIA": "NVIDIA's driver with its OpenCL part. In a container, "
        "/etc/OpenCL/vendors/nvidia.icd must hold the line libnvidia-opencl.so.1",
        "AMD": "ROCm's OpenCL runtime"
        + f", or `{install} {mesa}` and RUSTICL_ENABLE=radeonsi" * bool(mesa),
        "Intel": f"`{install} {intel}`",
    }
    vendors = _gpu_vendors()
    lines = [f"For your {name} GPU: {text}" for name, text in for_gpus.items() if name in vendors]
    return [*lines, f"For the CPU: `{install} {pocl}`"]


def what_to_install() -> list[str]:
    """Return the ways to get a driver on this system, best first."""
    if sys.platform == "darwin":
        return ["macOS has a driver, which a virtual machine may hide. Try PoCL from conda-forge"]
    lines = ["For a GPU: its maker's own display driver, which includes OpenCL"]
    if sys.platform != "win32":
        lines = _linux_advice()
    if platform.machine().lower() in ("x86_64", "amd64"):
        lines.append("For the CPU, with Intel's proprietary driver: `pip install 'clarray[cpu]'`")
    return lines
