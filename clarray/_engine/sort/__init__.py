"""Stable sorts of contiguous rows: the choice of a method for a device and a length."""

from functools import partial

import numpy as np

from ..._runtime.device import Device
from ..._runtime.programs import load_program
from ..allocation import allocate
from ..dtypes import INT64
from ..graph import Node
from ..layout import Strided, layout
from ..raw import has_groups, longs
from ..rounding import ceil_div, ceiling_log2, round_up
from ..space import gpu_group
from . import cpu, gpu
from .job import CPU_TASK, LANES, Job, Spares, order_of

_CPU_SHORT = 128  # elements that fit in registers


def sort_rows(
    device: Device, source: Strided, descending: bool, indices: bool, bits: int, is_spare: bool
) -> Node:
    """Sort the last axis of C-contiguous real data, or return the int64 positions that would.

    NaNs come last in either direction. The data is not empty, and that axis is longer than one.
    With a mask of `bits`, the elements are unsigned, and their other bits may be ignored. A source
    that `is_spare` fills its buffer, and may be overwritten.
    """
    view, n = source.layout, source.layout.shape[-1]
    job = Job(device, source, view.size // n, n, order_of(view.dtype, descending), indices)
    if has_groups(device):
        group = gpu_group(device)
        while LANES * (group + 2) * min(job.item_bytes, 8) >= device.local_memory:
            group //= 2
        if n > LANES * group:
            return gpu.radix(job, bits, None, Spares(is_spare, False), not indices)[-1]
        network = partial(gpu.short, group)
    elif cpu.can_count(view.dtype, n):
        return cpu.counting(job, None, not indices)[-1]
    else:
        network = partial(cpu.short if n <= _CPU_SHORT else cpu.long)
    result = allocate(device, layout(INT64 if indices else view.dtype, view.shape))
    network(job, result.buffer)
    return result


def can_carry(device: Device, dtype: np.dtype, n: int) -> bool:
    """Say whether `sort_carrying` takes so many keys of a dtype."""
    return n > LANES * gpu_group(device) if has_groups(device) else cpu.can_count(dtype, n)


def sort_carrying(
    device: Device, keys: Strided, cargo: Strided | None, bits: int, spares: Spares, only: bool
) -> list[Node]:
    """Return a sorted vector, and its cargo or positions in that order, if the device `can_carry`.

    Both are contiguous. This saves reading them at random after a sort. If `only` the cargo is
    wanted, that alone is returned.
    """
    view = keys.layout
    job = Job(device, keys, 1, view.size, order_of(view.dtype, False), not cargo)
    if not has_groups(device):
        return cpu.counting(job, cargo, not only)
    return gpu.radix(job, bits, cargo, spares, not only)


def order_random(device: Device, words: Strided, items: Strided) -> Node:
    """Return the positions that sort contiguous rows of uniformly random 64-bit words.

    The items, which are spare, are those words with their positions in the fewest low bits.
    """
    view, n = words.layout, words.layout.shape[-1]
    low = shift = ceiling_log2(n)
    group, tile = 1, CPU_TASK
    if has_groups(device):  # where each pass that is left out saves more than settling costs
        group, tile = gpu_group(device), 4 * gpu_group(device)
        shift = max(64 - round_up(low, ceiling_log2(group)), low)
    ordered = sort_rows(device, items, False, False, 2**64 - 2**shift, True)
    result, tiles = allocate(device, layout(INT64, view.shape)), ceil_div(n, tile)
    buffers = words.buffer, ordered.buffer, result.buffer
    load_program(device, "sort/settle.cl", GROUP=group, TILE=tile)["run"].launch(
        (view.size // n * tiles * group,),
        (group,),
        *buffers,
        longs(words.offset, n, tiles, low, shift),
    )
    return result
