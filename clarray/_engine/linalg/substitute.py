"""Solving triangular systems: products, and substitution in the diagonal blocks."""

from functools import cache

import numpy as np

from ..._runtime.device import Device
from ..._runtime.tuning import tuned
from ..raw import longs
from ..rounding import ceil_div, power_of_two_from, power_of_two_within
from .blocks import Block, cooperates, kernel
from .products import subtract_product

_VECTOR_ROWS = 1024  # in a block, where a CPU solves for one column at a time


def defaults(device: Device) -> dict[str, int]:
    """Return the rows in a block, for many columns and for few, and a GPU's smallest group."""
    if device.style == "gpu":
        return {"ROWS": 256, "THIN_ROWS": 256, "GROUP": min(32, device.max_group_size)}
    return {"ROWS": 64, "THIN_ROWS": 256}


@cache
def _parameters(device: Device, dtype: np.dtype) -> dict[str, int]:
    return defaults(device) | tuned(device, "triangular", dtype.name)


def halfway(size: int, unit: int) -> int:
    """Return where to cut more than `unit` rows in two: at a round multiple of it."""
    unit *= power_of_two_within(size // (8 * unit))
    return ceil_div(size, 2 * unit) * unit


def solve(a: Block, x: Block, lower: bool, unit_diagonal: bool = False) -> None:
    """Replace `x`, whose rows are contiguous, with the solution of `a @ solution = x`.

    Only one triangle of `a` is used.
    """
    device, (_, n, columns) = x.device, x.shape
    most = _parameters(device, x.dtype)["THIN_ROWS" if columns <= 16 else "ROWS"]
    if cooperates(device):
        room = device.local_memory // ((_step(x.dtype) + 2) * x.dtype.itemsize)
        substitute, most = _in_groups, power_of_two_within(min(most, device.max_group_size, room))
    elif columns <= 2:
        substitute, most = _by_columns, _VECTOR_ROWS
    else:
        substitute = _by_rows
    if n <= most:
        substitute(a, x, lower, unit_diagonal)
        return
    middle = halfway(n, most)
    first, second = ((0, middle), (middle, n)) if lower else ((middle, n), (0, middle))
    known, rest = x.part(*first, 0, columns), x.part(*second, 0, columns)
    solve(a.part(*first, *first), known, lower, unit_diagonal)
    subtract_product(rest, a.part(*second, *first), known)
    solve(a.part(*second, *second), rest, lower, unit_diagonal)


def _step(dtype: np.dtype) -> int:
    return 16 if dtype.itemsize == 4 else 8


def _as_lower(a: Block, x: Block, lower: bool) -> bytes:
    """Return the places of a system. Upside down and back to front, an upper triangle is lower."""
    if lower:
        return a.place + x.place
    last, (a_batch, row, column), (x_batch, x_row, _) = x.shape[1] - 1, a.strides, x.strides
    of_a = a.start + last * (row + column), a_batch, -row, -column
    return longs(*of_a, x.start + last * x_row, x_batch, -x_row, 1)


def _in_groups(a: Block, x: Block, lower: bool, unit_diagonal: bool) -> None:
    device, dtype, (count, rows, columns) = x.device, x.dtype, x.shape
    step = _step(dtype)
    group = max(power_of_two_from(rows), step, _parameters(device, dtype)["GROUP"])
    width = 1 if count * columns <= device.compute_units or columns == 1 else step
    each = ceil_div(columns, width)
    job = _as_lower(a, x, lower) + longs(rows, columns, each, unit_diagonal)
    kernel(device, dtype, "substitute_gpu", GROUP=group, STEP=step, COLUMNS=width).launch(
        (count * each * group,), (group,), a.buffer, x.buffer, job
    )


def _by_rows(a: Block, x: Block, lower: bool, unit_diagonal: bool) -> None:
    parameters = _parameters(x.device, x.dtype)
    block = max(parameters["ROWS"], parameters["THIN_ROWS"])
    each = ceil_div(x.shape[2], 64 // x.dtype.itemsize)
    _alone(a, x, _as_lower(a, x, lower), each, block, unit_diagonal)


def _by_columns(a: Block, x: Block, lower: bool, unit_diagonal: bool) -> None:
    places, columns = a.place + x.place, x.shape[2]
    _alone(a, x, places, columns, _VECTOR_ROWS, unit_diagonal, one_column=True, upper=not lower)


def _alone(
    a: Block,
    x: Block,
    places: bytes,
    each: int,
    block: int,
    unit_diagonal: bool,
    one_column: bool = False,
    upper: bool = False,
) -> None:
    """Launch `each` work-items for a matrix, in groups of one."""
    lanes, (count, rows, columns) = 8 if x.dtype.char in "dD" else 16, x.shape
    macros = {"GROUP": 1, "LANES": lanes, "BLOCK": block, "ONE_COLUMN": one_column}
    job = places + longs(rows, columns, each, unit_diagonal, upper)
    kernel(x.device, x.dtype, "substitute_cpu", **macros).launch(
        (count * each,), (1,), a.buffer, x.buffer, job
    )
