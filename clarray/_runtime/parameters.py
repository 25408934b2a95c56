"""Which kernel parameters exist, and which values may reach a kernel's source."""

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from .device import Device

Values = dict[str, int]

_SIZES = {"bool": 1, "float16": 2, "bfloat16": 2, "float32": 4, "float64": 8}
_SIZES |= {"complex64": 8, "complex128": 16}
_SIZES |= {f"{sign}int{8 * size}": size for sign in ("", "u") for size in (1, 2, 4, 8)}
_DTYPE = f"(?P<dtype>{'|'.join(_SIZES)})"
_TILE = r" (?P<m>\d{2,3})x(?P<n>\d{2,3})"
_NVIDIA_LOCAL_KB = {80: 163, 87: 163, 90: 226, 100: 226}  # beyond what OpenCL reports; others 99


def _powers(low: int, high: int) -> tuple[int, ...]:
    return tuple(1 << shift for shift in range(low.bit_length() - 1, high.bit_length()))


def _within(what: str, needed: int, limit: int) -> None:
    if needed > limit:
        raise ValueError(f"it needs {needed:,} {what}, and the limit is {limit:,}")


def _group_fits(device: Device, variant: re.Match[str], values: Values) -> None:
    _within("work-items", values.get("GROUP", 1), device.max_group_size)


def _tile_fits(device: Device, variant: re.Match[str], values: Values) -> None:
    size, sums = max(4, _SIZES[variant["dtype"]]), values["WORK_M"] * values["WORK_N"]
    panels = 2 * values["TILE_K"] * (values["TILE_M"] + values["TILE_N"] + 8) * size
    _within("bytes of sums in one work-item", sums * size, 512)
    _within("work-items", values["TILE_M"] * values["TILE_N"] // sums, device.max_group_size)
    _within("bytes of local memory", panels, device.local_memory)


def _registers_fit(device: Device, variant: re.Match[str], values: Values) -> None:
    _within("vector registers for sums", values.get("ROWS", 1) * values.get("VECTORS", 1), 30)


def _ring_fits(device: Device, variant: re.Match[str], values: Values) -> None:
    m, n = int(variant["m"]), int(variant["n"])
    is_short = variant["dtype"] != "float64" and m == 128 and "PATCHES" not in values
    ring = values["STAGES"] * (m + n) * (64 if is_short else 128)
    needed = ring + values.get("PATCHES", 0) * 128 * m
    _within("bytes of local memory", needed, _NVIDIA_LOCAL_KB.get(device.sm, 99) << 10)


class Family(NamedTuple):
    """The parameters of one kernel."""

    variants: str  # a regular expression
    allowed: dict[str, Sequence[int]]
    fits: Callable[[Device, re.Match[str], Values], None] | None = None
    together: bool = False  # whether a file must give all of the parameters or none


FAMILIES = {
    "gemm_tiled": Family(
        _DTYPE,
        dict.fromkeys(("TILE_M", "TILE_N"), _powers(16, 256))
        | {"TILE_K": _powers(4, 32), "WORK_M": _powers(4, 16), "WORK_N": _powers(4, 16)},
        _tile_fits,
        together=True,
    ),
    "gemm_thin": Family(
        f"all|{_DTYPE} (rows|columns)",
        {"ITEMS": _powers(32, 512), "ALONG": _powers(8, 512), "GROUPS_PER_UNIT": _powers(1, 64)},
    ),
    "gemm_hopper": Family(
        f"(?P<dtype>b?float16){_TILE}",
        {"STAGES": range(3, 9), "PATCHES": range(2, 5)},
        _ring_fits,
        together=True,
    ),
    "gemm_mma": Family(
        f"(?P<dtype>b?float16|float64){_TILE}", {"STAGES": range(2, 7)}, _ring_fits, together=True
    ),
    "gemm_launch": Family("all", {"WORK_LOG2": range(24, 35)}),
    "gemm_packed": Family(
        f"all|{_DTYPE}",
        {
            "VECTOR_BYTES": (16, 32, 64),
            "ROWS": range(2, 15),
            "VECTORS": range(1, 7),
            "DEPTH_BYTES": _powers(512, 2048),
            "BLOCK_BYTES": range(32 << 10, (2 << 20) + 1),
            "PREFETCHES": (0, 1),
        },
        _registers_fit,
    ),
    "gemm_streamed": Family(
        f"all|{_DTYPE}", {"STREAMS": (4, 8, 16), "RESULTS_BYTES": _powers(4 << 10, 64 << 10)}
    ),
    "elementwise": Family(
        f"all|{_DTYPE}",
        {"GROUP": _powers(32, 256), "RUN": _powers(128, 32768), "UNCACHED_MIB": range(1 << 16)}
        | {"BYTE_LANES": (16, 64)},
        _group_fits,
    ),
    "transpose": Family(
        f"all|{_DTYPE}", {"TILE_ROWS": _powers(4, 256), "TILE_CHUNKS": _powers(1, 32)}
    ),
    "reduction": Family(
        f"all|{_DTYPE}",
        {
            "GROUP": _powers(32, 256),
            "ITEMS_PER_UNIT": _powers(512, 16384),
            "UNROLL": _powers(1, 8),
            "TASK": _powers(256, 32768),
            "PANEL": _powers(32, 512),
        },
        _group_fits,
    ),
    "triangular": Family(
        f"all|{_DTYPE}",
        {"ROWS": _powers(16, 256), "THIN_ROWS": _powers(16, 256), "GROUP": _powers(8, 128)},
        _group_fits,
    ),
}


def validate(device: Device, name: str, variant: str, values: Any) -> None:
    """Raise ValueError unless these are sound parameters for a family's kernel on a device."""
    if name not in FAMILIES:
        raise ValueError(f"there is no such family; they are {', '.join(FAMILIES)}")
    family = FAMILIES[name]
    if not (parts := re.fullmatch(family.variants, variant)):
        raise ValueError("there is no such variant")
    if not isinstance(values, dict):
        raise ValueError("its parameters must be an object")
    for key, value in values.items():
        if (allowed := family.allowed.get(key)) is None:
            raise ValueError(f"{key!r} is not among {', '.join(family.allowed)}")
        if type(value) is not int or value not in allowed:
            is_range = isinstance(allowed, range)
            wanted = f"from {allowed[0]} to {allowed[-1]}" if is_range else f"among {allowed}"
            raise ValueError(f"{key} must be an integer {wanted}, not {value!r}")
    if family.together and (missing := [key for key in family.allowed if key not in values]):
        raise ValueError(f"it lacks {', '.join(missing)}")
    if family.fits:
        family.fits(device, parts, values)
