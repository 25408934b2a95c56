"""What the CPU's matrix kernels share: their types and the processor's parameters."""

import platform
from functools import cache
from typing import NamedTuple

import numpy as np

from ..._runtime.device import Device
from ..._runtime.tuning import tuned
from ..raw import RAW


class Processor(NamedTuple):
    """Parameters that a file in `tuning/` can set, in capitals, under "gemm_packed"."""

    vector_bytes: int  # 16, 32 or 64
    rows: int  # a tile of sums is `rows` x `vectors` registers
    vectors: int
    depth_bytes: int  # how much of a row of A one pass takes; `rows` of them stay in level 1
    block_bytes: int  # the size of a packed block of B, about half of the level 2 cache
    prefetches: int  # whether the driver's compiler takes `__builtin_prefetch`


def default_processor(device: Device) -> Processor:
    """Return the parameters that suit a processor's registers."""
    width = min(64, max(16, 4 * device.cl.native_vector_width_float))
    if width == 64:  # AVX-512: 32 registers
        return Processor(width, 6, 4, 2048, 512 << 10, False)
    if platform.machine().lower() in ("aarch64", "arm64"):  # NEON: 32 registers
        return Processor(width, 6, 4, 2048, 256 << 10, False)
    return Processor(width, 6, 2, 1024, 192 << 10, False)  # AVX2 and SSE: 16 registers


@cache
def processor(device: Device, dtype: np.dtype) -> Processor:
    """Return the parameters for products of a dtype."""
    stored = tuned(device, "gemm_packed", dtype.name)
    return default_processor(device)._replace(**{key.lower(): n for key, n in stored.items()})


class Types(NamedTuple):
    """How a product is computed. See `kernels/gemm/cpu_lanes.h`."""

    parts: int
    sum_bytes: int
    lanes: int
    widens: bool
    narrows: bool
    macros: dict[str, int | str]


@cache
def types(cpu: Processor, dtype: np.dtype, result: np.dtype) -> Types:
    """Return the types for operands and a result of these dtypes."""
    parts = 2 if dtype.kind == "c" else 1
    size = dtype.itemsize // parts
    sum_bytes = max(4, size)
    # Signed integers wrap as unsigned ones do.
    total = RAW[sum_bytes] if dtype.kind in "biu" else "double" if size == 8 else "float"
    widens, narrows = size < 4, result.itemsize < 4
    lanes = cpu.vector_bytes // sum_bytes
    macros: dict[str, int | str] = {
        "ELEMENT": RAW[size] if widens else total,
        "SUM": total,
        "RESULT": RAW[size] if narrows else total,
        "PARTS": parts,
        "LANES": lanes,
        "WIDENS": widens,
        "NARROWS": narrows,
        "IS_HALF": dtype.name == "float16",
        "IS_BFLOAT": dtype.name == "bfloat16",
        "IS_BOOL": dtype.kind == "b",
        "PREFETCHES": cpu.prefetches,
    }
    return Types(parts, sum_bytes, lanes, widens, narrows, macros)
