"""Products of blocks: in one launch if they are small, and otherwise by the matrix kernels."""

from .. import gemm
from ..raw import longs
from ..rounding import ceil_div, power_of_two_from, round_up
from ..space import gpu_group
from .blocks import Block, cooperates, kernel

# The matrix kernels take a second launch to subtract, and more Python. They repay that beyond this
# depth, or this many multiply-adds of float32.
_DEEPEST = 512
_MOST_WORK = 3 << 28
_CACHED_BYTES = 1 << 17  # for each compute unit


def product(a: Block, b: Block) -> Block:
    """Return `a @ b` in C order."""
    c = a.new(a.shape[1], b.shape[2])
    if _is_small(a, b):
        _update(c, a, b, False)
    else:
        left, right = _plain(a).strided, _plain(b).strided
        plan = gemm.arrange(left.layout, right.layout, a.dtype)
        gemm.multiply(a.device, plan, left, right, c.strided)
    return c


def subtract_product(c: Block, a: Block, b: Block) -> None:
    """Do `c -= a @ b`. The rows or the columns of `c` are contiguous."""
    if c.strides[2] != 1 and c.shape[2] > 1:
        c, a, b = c.transposed(), b.transposed(), a.transposed()
    if _is_small(a, b):
        _update(c, a, b, True)
    else:
        _combine(c, product(a, b), True)


def is_updated_often(x: Block) -> bool:
    """Say whether a block is best updated after every panel, and not half of it at a time.

    That makes more passes over it, which are short while it fits in a GPU's cache.
    """
    count, m, n = x.shape
    room = x.device.compute_units * _CACHED_BYTES
    return x.device.style == "gpu" and count * m * n * x.dtype.itemsize <= room


def _is_small(a: Block, b: Block) -> bool:
    device, (count, m, k), n = a.device, a.shape, b.shape[2]
    if not cooperates(device) or k > _DEEPEST:
        return False
    if count * m * n * k * a.dtype.itemsize > 4 * _MOST_WORK and k > 64:
        return False
    return m * n >= 512 or count <= 8 * device.compute_units  # else tiles are mostly empty


def _update(c: Block, a: Block, b: Block, subtracts: bool) -> None:
    device, (count, m, n) = c.device, c.shape
    side = 16 if device.max_group_size >= 256 and device.local_memory >= 32768 else 8
    group, step = side * side, 8 if c.dtype.itemsize == 16 else 16
    down, across = ceil_div(m, 4 * side), ceil_div(n, 4 * side)
    sizes = longs(m, n, a.shape[2], down, across, a.is_conjugate, b.is_conjugate, subtracts)
    job = c.place + a.place + b.transposed().place + sizes
    kernel(device, c.dtype, "update", GROUP=group, SIDE=side, STEP=step).launch(
        (count * down * across * group,), (group,), c.buffer, a.buffer, b.buffer, job
    )


def _plain(x: Block) -> Block:
    """Return a block that is not conjugated, with the same values and memory order."""
    if not x.is_conjugate:
        return x
    if x.strides[1] == 1 != x.strides[2]:
        return _plain(x.transposed()).transposed()
    copy = x.new(*x.shape[1:])
    _combine(copy, x, False)
    return copy


def _combine(target: Block, source: Block, subtracts: bool) -> None:
    device, (count, rows, columns) = target.device, target.shape
    group, team, run = 1, 1, 4096
    if device.style == "gpu":
        group, run = gpu_group(device), 4
        team = min(group, 32 if power_of_two_from(columns) > 16 else 2)
    runs = ceil_div(columns, team * run)
    teams = count * rows * runs
    job = target.place + source.place + longs(rows, columns, runs, teams, subtracts)
    kernel(device, target.dtype, "combine", GROUP=group, TEAM=team, RUN=run).launch(
        (round_up(teams * team, group),), (group,), target.buffer, source.buffer, job
    )
