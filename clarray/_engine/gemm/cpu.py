"""What the CPU's matrix kernels share: their types and the processor's parameters."""

import platform
from functools import cache
from typing import NamedTuple

import numpy as np

from ..._runtime.device import Device
from ..._runtime.programs import Macros
from ..._runtime.tuning import tuned
from ..dtypes import count_parts
from .elements import c_types, half_macros, sum_size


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
    macros: Macros


@cache
def types(cpu: Processor, dtype: np.dtype, result: np.dtype) -> Types:
    """Return the types for operands and a result of these dtypes."""
    parts, (stored, total) = count_parts(dtype), c_types(dtype)
    sum_bytes = sum_size(dtype) // parts
    widens, narrows = dtype.itemsize < 4, result.itemsize < 4
    lanes = cpu.vector_bytes // sum_bytes
    macros: Macros = {
        "ELEMENT": stored,
        "SUM": total,
        "RESULT": stored if narrows else total,
        "PARTS": parts,
        "LANES": lanes,
        "WIDENS": widens,
        "NARROWS": narrows,
        **half_macros(dtype),
        "IS_BOOL": dtype.kind == "b",
        "PREFETCHES": cpu.prefetches,
    }
    return Types(parts, sum_bytes, lanes, widens, narrows, macros)
