"""Solving with a small triangular block. See `kernels/gemm/substitute.cl`."""

import struct
from functools import cache

import numpy as np

from ..._runtime.device import Device
from ..._runtime.programs import load_program
from ..._runtime.tuning import tuned
from ..dtypes import CTYPES, kind
from ..layout import Strided
from ..rounding import ceil_div, round_up
from ..space import gpu_group


def defaults(device: Device) -> dict[str, int]:
    """Return the rows in a block, for many columns and for few, and a GPU's work-group size."""
    if device.style == "gpu":
        return {"ROWS": 64, "THIN_ROWS": 64, "GROUP": min(32, gpu_group(device))}
    return {"ROWS": 64, "THIN_ROWS": 256}


@cache
def _parameters(device: Device, dtype: np.dtype) -> dict[str, int]:
    return defaults(device) | tuned(device, "triangular", dtype.name)


def block_rows(device: Device, dtype: np.dtype, columns: int) -> int:
    """Return how many rows to substitute at once. With few columns, launches are the main cost."""
    return _parameters(device, dtype)["THIN_ROWS" if columns <= 16 else "ROWS"]


def substitute(device: Device, a: Strided, x: Strided, lower: bool, unit_diagonal: bool) -> None:
    """Replace `x` with the solution of `a @ solution = x`, reading one triangle of `a`.

    Both have three axes and one dtype of 32 or 64 bits a part. `x` has contiguous rows, and at
    most `block_rows` of them.
    """
    dtype, (entries, rows, columns) = x.layout.dtype, x.layout.shape
    (a_batch, a_row, a_column), (x_batch, x_row, _) = a.layout.strides, x.layout.strides
    a_start, x_start = a.offset, x.offset
    if not lower:  # upside down and back to front, it is a lower triangle
        a_start, x_start = a_start + (rows - 1) * (a_row + a_column), x_start + (rows - 1) * x_row
        a_row, a_column, x_row = -a_row, -a_column, -x_row

    parts = 2 if kind(dtype) == "c" else 1
    on_gpu = device.style == "gpu"
    lanes = 2 if on_gpu else 64 * parts // dtype.itemsize
    parameters = _parameters(device, dtype)
    group = parameters["GROUP"] if on_gpu else 1
    each = ceil_div(columns * parts, lanes)
    places = a_start, a_batch, a_row, a_column, x_start, x_batch, x_row
    sizes = rows, columns * parts, each, entries * each, unit_diagonal
    block = struct.pack("12q", *(parts * place for place in places), *sizes)
    real = CTYPES[dtype].scalar
    program = load_program(
        device,
        "gemm/substitute.cl",
        REAL=real,
        PARTS=parts,
        LANES=lanes,
        BLOCK=max(parameters["ROWS"], parameters["THIN_ROWS"]),
        GROUP=group,
    )
    program["run"].launch((round_up(entries * each, group),), (group,), a.buffer, x.buffer, block)
