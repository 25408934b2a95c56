"""The top rung: Hopper's `wgmma`, for float16, bfloat16 and float32."""

import math
import re
from functools import cache

import pyopencl as cl

from ..._runtime.device import Device
from ..._runtime.programs import Macros, load_program
from ..._runtime.tuning import tuned
from ..rounding import ceil_div
from .grid import Geometry, Operand, Plan, Preparation, Tiling
from .tensor import Option, cheapest, is_small, passes_check, strip_macros, warn_of_failure

# By the bytes in an element, largest tile first.
OPTIONS = {
    2: (
        Option(128, 256, 64, {"STAGES": 3, "PATCHES": 4}, 700, 1500),
        Option(192, 192, 64, {"STAGES": 3, "PATCHES": 3}, 820, 1700),
        Option(128, 192, 64, {"STAGES": 4, "PATCHES": 3}, 550, 1200),
        Option(192, 128, 64, {"STAGES": 4, "PATCHES": 2}, 570, 1200),
        Option(128, 128, 64, {"STAGES": 6, "PATCHES": 2}, 400, 800),
        Option(128, 64, 64, {"STAGES": 8, "PATCHES": 2}, 340, 400),
        Option(64, 128, 64, {"STAGES": 8, "PATCHES": 2}, 290, 600),
        Option(64, 64, 64, {"STAGES": 5, "PATCHES": 2}, 430, 500, 2),
    ),
    4: (
        Option(128, 128, 64, {"STAGES": 2, "TEAMS": 1}, 2900, 2900),
        Option(128, 64, 64, {"STAGES": 2, "TEAMS": 2}, 1700, 900),
        Option(64, 128, 64, {"STAGES": 2, "TEAMS": 2}, 1550, 1400, is_usual=True),
        Option(64, 64, 64, {"STAGES": 3, "TEAMS": 2}, 1060, 700),
    ),
}
# With both operands split ahead, steps are shorter and the ring had better be longer.
_AHEAD = {"TEAMS": 1, "A_AHEAD": 1, "B_AHEAD": 1}
OPTIONS_AHEAD = (
    Option(128, 128, 64, {"STAGES": 2} | _AHEAD, 2050, 2900),
    Option(128, 64, 64, {"STAGES": 3} | _AHEAD, 1130, 900),
    Option(64, 128, 64, {"STAGES": 3} | _AHEAD, 1230, 1400),
    Option(64, 64, 64, {"STAGES": 4} | _AHEAD, 750, 700),
)
_PATHS = {2: "gemm/hopper_16.cl", 4: "gemm/hopper_32.cl"}
_MAPS_BYTES = 3 * 128  # the copy engine's descriptions of A, B and C, for one group
_RECORD_BYTES = 3 * 8192 + 128  # the pieces of 64 x 64 floats, and a flag
# Short runs of K keep the error below that of a short plain sum; long ones round less often.
_SHALLOW, _DEEP = 32, 1024
_SCRATCH_SHARE = 16  # the pieces of one operand may take this fraction of the device's memory


def is_offered(device: Device) -> bool:
    """Return whether a device has the instructions."""
    return device.ptx and device.sm == 90 and "wgmma" not in device.disabled


def plan(shape: Geometry) -> Plan | None:
    """Return a plan, or None if this rung does not apply."""
    device, dtype, operands = shape.device, shape.dtype, (shape.a, shape.b)
    if not is_offered(device) or dtype.name not in ("float16", "bfloat16", "float32"):
        return None
    size = dtype.itemsize
    if is_small(shape) or not shape.fits_32_bits:
        return None
    if size == 2 and not all(map(is_copyable, operands)):
        return None
    is_ahead = size == 4 and all(_splits_ahead(shape, operand) for operand in operands)
    option, tile = cheapest(shape, OPTIONS_AHEAD if is_ahead else OPTIONS[size])
    if passes_check(shape, _PATHS[size], option, _macros(shape, option, tile), make_plan):
        return make_plan(shape, option, tile)
    warn_of_failure(device, dtype, "wgmma")
    return None


def is_copyable(operand: Operand) -> bool:
    """Return whether the bulk copy engine can read a 16-bit operand where it lies."""
    forwards = operand.pitch > 0 or operand.lines == 1
    return forwards and min(operand.batch_strides) >= 0 and operand.has_aligned_lines(8)


def _macros(shape: Geometry, option: Option, tile: Tiling) -> Macros:
    macros = strip_macros(shape, tile) | _sums(tile.n // 2)
    if shape.dtype.itemsize == 2:
        macros["C_ALIGNED"] = not macros["WIDE_RESULT"] and shape.b.outer % 8 == shape.c_offset == 0
    else:
        macros |= _splitting(shape)
    variant = f"{shape.dtype} {tile.m}x{tile.n}"
    macros = {**macros, **option.macros, **tuned(shape.device, "gemm_hopper", variant)}
    ahead = sum(bool(macros.get(name)) for name in ("A_AHEAD", "B_AHEAD"))
    if ahead == 1:  # producers set the pace here too, so longer runs would gain nothing
        macros["RUN"] = min(32, int(macros["RUN"]))
    elif shape.dtype.itemsize == 4 and not ahead:
        # The producers set the pace, so one kernel can serve for all transpositions and depths.
        macros |= {"A_ALONG_K": "job.a_along_k", "B_ALONG_K": "job.b_along_k"}
        macros["RUN"] = f"(job.k >= {_DEEP} ? 64 : job.k > {_SHALLOW} ? 32 : 16)"
    return macros


def make_plan(shape: Geometry, option: Option, tile: Tiling) -> Plan:
    device, size, macros = shape.device, shape.dtype.itemsize, _macros(shape, option, tile)
    program = load_program(device, _PATHS[size], _for_sm_90a, **macros)
    ahead = [x for x, name in ((shape.a, "A_AHEAD"), (shape.b, "B_AHEAD")) if macros.get(name)]
    preparation = None
    if records := sum(_records(shape, operand) for operand in ahead):
        preparation = Preparation(
            program["prepare"], records, 256 // int(macros["TEAMS"]), records * _RECORD_BYTES
        )
    return Plan(
        shape,
        tile,
        program["run"],
        2 * tile.m + (32 if size == 2 else 256),
        resident=device.compute_units * option.per_unit,
        extra=_maps(device),
        preparation=preparation,
    )


def _splitting(shape: Geometry) -> Macros:
    """Return how float32 operands are read and split."""
    k = shape.a.depth
    macros: Macros = {"RUN": 64 if k >= _DEEP else 32 if k > _SHALLOW else 16}
    for name, operand in (("A", shape.a), ("B", shape.b)):
        macros[f"{name}_VECTOR"] = operand.has_quads
        macros[f"{name}_AHEAD"] = _splits_ahead(shape, operand)
    return macros


def _splits_ahead(shape: Geometry, operand: Operand) -> bool:
    """Return whether each element is used often enough to repay a pass of its own."""
    work = math.prod(shape.batch + shape.sizes)
    fits = _records(shape, operand) * _RECORD_BYTES <= shape.device.memory // _SCRATCH_SHARE
    least_work, fewest_uses = (1 << 31, 768) if operand.has_quads else (1 << 30, 256)
    return fits and work >= least_work and shape.uses(operand) >= fewest_uses


def _records(shape: Geometry, operand: Operand) -> int:
    blocks = ceil_div(operand.outer, 64) * ceil_div(operand.depth, 64)
    return math.prod(shape.stored_batch(operand)) * blocks


@cache
def _maps(device: Device) -> cl.Buffer:
    size = 4 * device.compute_units * _MAPS_BYTES
    return cl.Buffer(device.context.cl, cl.mem_flags.READ_WRITE, size)


def _sums(count: int) -> Macros:
    """Return the lists of an item's sums."""
    return {
        "SUM_REGISTERS": '"' + ",".join(f"sum{i}" for i in range(count)) + '"',
        "EACH_SUM(f)": " ".join(f"f({i})" for i in range(count)),
    }


def _for_sm_90a(ptx: bytes) -> bytes:
    """Switch on the instructions that the source hides in comments.

    Trading registers between warps works only in a kernel that says how many groups share a unit.
    """
    ptx = ptx.replace(b"exit; //@unedited", b"")
    if b"setmaxnreg" in ptx:
        ptx = re.sub(rb"(?s)(\.entry run\(.*?\n)\{", rb"\1.minnctapersm 1\n{", ptx)
    return re.sub(rb"\.target sm_90\b", b".target sm_90a", ptx.replace(b"//@ ", b""))
