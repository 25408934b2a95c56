"""The middle rung: `mma.sync` on NVIDIA cards from sm_80 on, for 16-bit floats and float64."""

from functools import cache

import numpy as np

from ..._runtime.device import Device
from ..._runtime.programs import Macros, load_program
from ..._runtime.tuning import tuned
from .grid import Geometry, Plan, Tiling
from .tensor import Option, cheapest, is_small, passes_check, strip_macros, warn_of_failure

# By the bytes in an element, largest tile first.
OPTIONS = {
    2: (
        Option(128, 128, 32, {"WARP_M": 64, "WARP_N": 64, "STAGES": 4}, 600, 3000, 2),
        Option(64, 64, 64, {"WARP_M": 32, "WARP_N": 32, "STAGES": 3}, 920, 2000, 4),
        Option(32, 32, 64, {"WARP_M": 16, "WARP_N": 16, "STAGES": 2}, 900, 1500, 8),
    ),
    8: (
        Option(128, 128, 16, {"WARP_M": 64, "WARP_N": 32, "STAGES": 4}, 1090, 5500),
        Option(128, 64, 16, {"WARP_M": 64, "WARP_N": 32, "STAGES": 4}, 1150, 3000, 2),
        Option(64, 64, 16, {"WARP_M": 32, "WARP_N": 32, "STAGES": 3}, 880, 2900, 3),
        Option(32, 32, 16, {"WARP_M": 16, "WARP_N": 16, "STAGES": 3}, 760, 900, 6),
    ),
}
# Only these cards multiply float64 faster on their tensor cores than beside them.
_FAST_FLOAT64 = (80, 90, 100)


def is_offered(device: Device, dtype: np.dtype) -> bool:
    """Return whether a device has fast instructions for a dtype."""
    if not device.ptx or device.sm < 80 or "mma" in device.disabled:
        return False
    is_fast_float64 = dtype == np.float64 and device.sm in _FAST_FLOAT64
    return is_fast_float64 or dtype.name in ("float16", "bfloat16")


@cache
def _option_sets(device: Device, dtype: np.dtype) -> list[list[Option]]:
    """Return the options with long rings, and then those with the shortest.

    Kernels can declare more local memory than OpenCL reports; failing that, they stay within it.
    """
    roomy = []
    for option in OPTIONS[dtype.itemsize]:
        variant = f"{dtype.name} {option.tile_m}x{option.tile_n}"
        roomy.append(
            option._replace(macros={**option.macros, **tuned(device, "gemm_mma", variant)})
        )
    modest = [
        option._replace(macros={**option.macros, "STAGES": 2})
        for option in roomy
        if 2 * _slot_bytes(option, dtype.itemsize) <= device.local_memory
    ]
    return [roomy, modest] if modest else [roomy]


def _slot_bytes(option: Option, size: int) -> int:
    return (option.tile_m + option.tile_n) * option.step * size


def plan(shape: Geometry) -> Plan | None:
    """Return a plan, or None if this rung does not apply."""
    if not is_offered(shape.device, shape.dtype) or is_small(shape) or not shape.fits_32_bits:
        return None
    if shape.dtype.itemsize == 2 and not all(x.has_aligned_lines(8) for x in (shape.a, shape.b)):
        return None
    for options in _option_sets(shape.device, shape.dtype):
        option, tile = cheapest(shape, options)
        if passes_check(shape, "gemm/mma.cl", option, _macros(shape, option, tile), make_plan):
            return make_plan(shape, option, tile)
    warn_of_failure(shape.device, shape.dtype, "mma")
    return None


def _macros(shape: Geometry, option: Option, tile: Tiling) -> Macros:
    size = shape.dtype.itemsize
    macros = strip_macros(shape, tile) | {"SM": shape.device.sm, "TILE_K": tile.step}
    for name, operand in (("A_CHUNK", shape.a), ("B_CHUNK", shape.b)):
        macros[name] = 16 // size if operand.has_aligned_lines(16 // size) else 1
    return {**macros, **option.macros}


def make_plan(shape: Geometry, option: Option, tile: Tiling) -> Plan:
    macros = _macros(shape, option, tile)
    kernel = load_program(shape.device, "gemm/mma.cl", **macros)["run"]
    warps = tile.m * tile.n // (option.macros["WARP_M"] * option.macros["WARP_N"])
    return Plan(shape, tile, kernel, 32 * warps)
