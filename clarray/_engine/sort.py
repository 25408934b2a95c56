"""Stable sorts and partitions of contiguous rows, and binary search.

CPUs run vectorized bitonic networks, or count small integers. GPUs run a network on rows that fit
in a work-group, and a radix sort on longer ones. All of them order elements as bits, so dtypes of
one size share a kernel.
"""

import struct
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from .._runtime import memory
from .._runtime.device import Device
from .._runtime.memory import Buffer
from .._runtime.programs import Program, load_program
from .allocation import allocate
from .dtypes import BOOL, FLOAT16, FLOAT64, INT64, UINT64, canonical, kind, part
from .graph import Node
from .layout import Layout, Strided, layout
from .ops import OPS
from .raw import RAW, has_groups, longs
from .rounding import ceil_div, ceiling_log2, round_up
from .scan import scan
from .space import gpu_group

_LANES = 16
_CPU_SHORT = 128  # elements that fit in registers
_CPU_TASK = 1 << 14  # the fewest elements that are worth handing to a thread
_FOR_A_BIN = 4  # elements in a row for each possible value, with which counting beats a network
_MOST_EXTREMES = 1024  # in a heap, which stays in the first cache
# A heap beats a network if a row has so many elements for each in it, by the size of their items.
_FOR_AN_EXTREME = {4: 256, 8: 96, 16: 20}
_FEW_TILES = 64  # for which summing in every work-group is quicker than another launch
_FEW_ROWS = 4  # for which a whole work-group can be spared to sum the counts of each digit
_WORTH_A_LOOK = 1 << 20  # elements
_LOCAL_TABLE = 1 << 13  # bytes of keys that a work-group searches in its local memory
_RADIX_ITEMS = 16  # for each work-item, if local memory allows


@cache
def _order(dtype: np.dtype, descending: bool) -> bytes:
    """Return the `Order` struct of `kernels/sort/keys.h`."""
    bits = 8 * dtype.itemsize
    sign, ones = 1 << (bits - 1), (1 << bits) - 1
    if kind(dtype) == "f":
        fraction = {2: 10 if dtype is FLOAT16 else 7, 4: 23, 8: 52}[dtype.itemsize]
        nans = (1 << fraction) - 1
        fields = sign * (not descending), sign - 1, nans, sign - 1 - nans, sign - nans
        first_nan = ones - 2 * nans + 1
    else:
        fields = (sign * (kind(dtype) == "i")) ^ (ones * descending), 0, 0, 0, 0
        first_nan = ones
    return struct.pack("6Q", *(field << (64 - bits) for field in (*fields, first_nan)))


def _item_bytes(itemsize: int, n: int, indices: bool) -> int:
    """Return the size of what a network orders: a key, and perhaps a position."""
    bits = 8 * itemsize + indices * ceiling_log2(n)
    return 4 if bits <= 32 else 8 if bits <= 64 else 16


class _Job(NamedTuple):
    device: Device
    source: Strided
    rows: int
    n: int
    order: bytes
    indices: bool

    @property
    def itemsize(self) -> int:
        return self.source.layout.dtype.itemsize

    @property
    def item_bytes(self) -> int:
        return _item_bytes(self.itemsize, self.n, self.indices)

    def network(self, path: str, **macros: int | str) -> Program:
        key = RAW[min(self.item_bytes, 8)]
        types = {"RAW": RAW[self.itemsize], "KEY": key, "SIGNED": key[1:]}
        macros |= {"INDICES": self.indices, "PAIRED": self.item_bytes == 16}
        return load_program(self.device, path, **types, **macros)


def sort_rows(
    device: Device, source: Strided, descending: bool, indices: bool, bits: int, is_spare: bool
) -> Node:
    """Sort the last axis of C-contiguous real data, or return the int64 positions that would.

    NaNs come last in either direction. The data is not empty, and that axis is longer than one.
    With a mask of `bits`, the elements are unsigned, and their other bits may be ignored. A source
    that `is_spare` fills its buffer, and may be overwritten.
    """
    view, n = source.layout, source.layout.shape[-1]
    job = _Job(device, source, view.size // n, n, _order(view.dtype, descending), indices)
    if has_groups(device):
        group = gpu_group(device)
        while _LANES * (group + 2) * min(job.item_bytes, 8) >= device.local_memory:
            group //= 2
        if n > _LANES * group:
            return _gpu_radix(job, bits, None, is_spare, not indices)[-1]
        network = partial(_gpu_short, group)
    elif _can_count(view.dtype, n):
        return _cpu_counting(job, None, not indices)[-1]
    else:
        network = partial(_cpu_short if n <= _CPU_SHORT else _cpu_long)
    result = allocate(device, layout(INT64 if indices else view.dtype, view.shape))
    network(job, result.buffer)
    return result


def _can_count(dtype: np.dtype, n: int) -> bool:
    return kind(dtype) != "f" and dtype.itemsize <= 2 and n >= _FOR_A_BIN << 8 * dtype.itemsize


def can_carry(device: Device, dtype: np.dtype, n: int) -> bool:
    """Say whether `sort_carrying` takes so many keys of a dtype."""
    return n > _LANES * gpu_group(device) if has_groups(device) else _can_count(dtype, n)


def sort_carrying(
    device: Device, keys: Strided, cargo: Strided | None, bits: int, is_spare: bool, only: bool
) -> list[Node]:
    """Return a sorted vector, and its cargo or positions in that order, if the device `can_carry`.

    Both are contiguous. This saves reading them at random after a sort. If `only` the cargo is
    wanted, that alone is returned, and its memory may be overwritten.
    """
    view = keys.layout
    job = _Job(device, keys, 1, view.size, _order(view.dtype, False), not cargo)
    if not has_groups(device):
        return _cpu_counting(job, cargo, not only)
    return _gpu_radix(job, bits, cargo, is_spare, not only)


def order_random(device: Device, words: Strided, items: Strided) -> Node:
    """Return the positions that sort contiguous rows of uniformly random 64-bit words.

    The items, which are spare, are those words with their positions in the fewest low bits.
    """
    view, n = words.layout, words.layout.shape[-1]
    low = shift = ceiling_log2(n)
    group, tile = 1, _CPU_TASK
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


def _cpu_short(job: _Job, target: Buffer) -> None:
    run = _CPU_TASK // max(job.n, _LANES)
    args = longs(job.source.offset, job.rows, job.n, ceiling_log2(job.n), run)
    job.network("sort/cpu_short.cl")["run"].launch(
        (ceil_div(job.rows, run),), (1,), job.source.buffer, target, job.order, args
    )


def _cpu_long(job: _Job, target: Buffer) -> None:
    device, source, rows, n, order, _ = job
    program, vectors = job.network("sort/cpu_long.cl"), ceil_div(n, _LANES)
    levels, threads = ceiling_log2(vectors), device.compute_units
    # Blocks are as large as they can be while every thread still gets several.
    share = max(rows * vectors // (2 * threads), _CPU_TASK // _LANES)
    block = min(share.bit_length() - 1, levels)
    per_row = ceil_div(vectors, 1 << block)
    run = max(ceil_div(rows, 8 * threads), _CPU_TASK // n) if per_row == 1 else 1
    items = ceil_div(rows * per_row, run)
    work = memory.allocate(device, min(items, rows) * vectors * _LANES * job.item_bytes)

    def args(per_row: int, run: int, top: int, last: bool) -> bytes:
        return longs(source.offset, rows, n, vectors, block, per_row, run, top, last)

    def blocks(top: int, last: bool) -> None:
        arguments = args(per_row, run, top, last)
        program["blocks"].launch((items,), (1,), source.buffer, target, work, order, arguments)

    blocks(0, per_row == 1)
    for level in range(block + 1, levels + 1):
        sets, top = _CPU_TASK // (8 * _LANES), level
        while top > block:
            pieces = round_up(vectors, 1 << top) // (8 * sets)
            arguments = work, args(pieces, sets, top, False), np.int32(top == level)
            program["sweeps"].launch((rows * pieces,), (1,), *arguments)
            top -= 3
        blocks(top, level == levels)
    if per_row > 1 and not job.indices and kind(source.layout.dtype) == "f":
        program["ties"].launch((rows,), (1,), source.buffer, target, order, args(1, 1, 0, True))


def _cpu_counting(job: _Job, cargo: Strided | None, keeps: bool) -> list[Node]:
    """Return the sorted elements if it `keeps` them, and then any positions or other `cargo`."""
    device, (elements, offset, view), rows, n, order, indices = job
    bins, threads = 1 << 8 * job.itemsize, device.compute_units
    pieces = max(min(ceil_div(2 * threads, rows), n // max(4 * bins, _CPU_TASK)), 1)
    run = ceil_div(rows * pieces, 8 * threads)
    items, like = ceil_div(rows * pieces, run), cargo.layout if cargo else layout(INT64, view.shape)
    types = {"RAW": RAW[job.itemsize], "KEY": "uint", "CARGO": RAW[like.dtype.itemsize]}
    program = load_program(device, "sort/cpu_counting.cl", **types)
    ordered = allocate(device, view) if keeps else None
    placed = allocate(device, like) if indices or cargo else None
    counts, places = (memory.allocate(device, 8 * bins * x) for x in (rows * pieces, items))
    carried, start = cargo[:2] if cargo else (None, 0)
    args = longs(offset, start, rows, n, pieces, run)
    program["count"].launch((items,), (1,), elements, counts, args)
    buffers = (
        elements,
        ordered and ordered.buffer,
        counts,
        places,
        carried,
        placed and placed.buffer,
    )
    program["move"].launch((items,), (1,), *buffers, order, args)
    return [node for node in (ordered, placed) if node]


def can_take_extremes(device: Device, dtype: np.dtype, n: int, count: int, indices: bool) -> bool:
    item_bytes = _item_bytes(dtype.itemsize, n, indices or kind(dtype) == "c")
    most = min(_MOST_EXTREMES, n // _FOR_AN_EXTREME[item_bytes] - 1)
    return not has_groups(device) and count <= most


def take_extremes(
    device: Device, source: Strided, count: int, largest: bool, indices: bool
) -> Node:
    """Do what `sort_rows` does for `count` places at one end, if the device `can_take_extremes`."""
    view = source.layout
    result = allocate(device, layout(INT64 if indices else view.dtype, view.shape))
    n, size = view.shape[-1], part(view.dtype).itemsize
    rows, run = view.size // n, ceil_div(_CPU_TASK, n)
    program = load_program(
        device,
        "sort/cpu_extremes.cl",
        RAW=RAW[size],
        KEY=RAW[max(size, 4)],
        PARTS=view.dtype.itemsize // size,
        INDEX="long",
        W=_LANES,
        MOST=_MOST_EXTREMES,
        INDICES=indices,
    )
    args = _order(part(view.dtype), False), longs(source.offset, rows, n, count, largest, run)
    program["run"].launch((ceil_div(rows, run),), (1,), source.buffer, result.buffer, *args)
    return result


def _gpu_short(group: int, job: _Job, target: Buffer) -> None:
    levels = ceiling_log2(job.n)
    groups = ceil_div(job.rows, _LANES * group >> levels)
    args = longs(job.source.offset, job.rows, job.n, levels)
    job.network("sort/gpu_short.cl", GROUP=group)["run"].launch(
        (groups * group,), (group,), job.source.buffer, target, job.order, args
    )


def _differing_bits(job: _Job, program: Program) -> int:
    """Return the bits of the keys that need sorting. Floats that hold whole numbers have few."""
    device, (elements, offset, view), group = job.device, job.source, gpu_group(job.device)
    if view.dtype is not FLOAT64 or view.size < _WORTH_A_LOOK:
        return (1 << 8 * job.itemsize) - 1
    found = np.empty(8 * device.compute_units, UINT64)
    reports, span = memory.allocate(device, found.nbytes), longs(offset, offset + view.size)
    program["differences"].launch(
        (found.size * group,), (group,), elements, reports, job.order, span
    )
    memory.download(device, reports, 0, found)
    return int(np.bitwise_or.reduce(found)) or 1


def _digits(bits: int, width: int) -> list[int]:
    """Return the shifts of the fewest digits that cover some bits."""
    shifts = []
    while bits:
        shifts.append((bits & -bits).bit_length() - 1)
        bits &= -1 << shifts[-1] + width
    return shifts


def _gpu_radix(
    job: _Job, bits: int, cargo: Strided | None, is_spare: bool, keeps: bool
) -> list[Node]:
    """Return the sorted elements if it `keeps` them, and then any positions or other `cargo`.

    Each pass lets go of what it has read. Spare memory takes turns with new memory.
    """
    device, (elements, offset, view), rows, n, order, indices = job
    group, size, carries = gpu_group(device), job.itemsize, indices or bool(cargo)
    count = canonical(np.uint32) if n < 2**31 else UINT64
    cargo_size = (cargo.layout.dtype if cargo else count).itemsize
    widest, items = max(size, count.itemsize, cargo_size), _RADIX_ITEMS
    while group * (items * widest + group // 16 + 8) >= device.local_memory and items > 1:
        items //= 2
    program = load_program(
        device,
        "sort/gpu_radix.cl",
        RAW=RAW[size],
        KEY=RAW[max(size, 4)],
        COUNT=RAW[count.itemsize],
        GROUP=group,
        ITEMS=items,
        INDICES=indices,
        CARRIES=carries,
        CARGO=RAW[cargo_size],
    )
    tiles = ceil_div(n, group * items)
    counts = allocate(device, layout(count, (rows * group, tiles)))
    launch = (rows * tiles * group,), (group,)
    shifts = _digits(bits or _differing_bits(job, program), ceiling_log2(group))
    carried, start = cargo[:2] if cargo else (None, 0)
    summed = rows * tiles > _FEW_TILES
    spare_elements, spare_cargo = elements if is_spare else None, None if keeps else carried

    def destination(like: Layout, source: Buffer, spare: Buffer) -> Node:
        if spare is None or spare is source:
            return allocate(device, like)
        node = Node(device, like, None, ())
        node.buffer = spare
        return node

    for left, shift in zip(reversed(range(len(shifts))), shifts):
        args = longs(offset, start, n, tiles, summed, shift, shift == shifts[0], not left)
        program["count"].launch(*launch, elements, counts.buffer, order, args)
        sums = counts.buffer
        if summed and rows <= _FEW_ROWS:
            program["sum"].launch((rows * group * group,), (group,), sums, longs(tiles))
        elif summed:
            sums = scan(device, OPS[np.add], counts.whole, 1, count).buffer
        results: list[Node] = []
        moved = placed = None
        if left or keeps:
            results.append(destination(view, elements, spare_elements))
            moved = results[-1].buffer
        if carries:
            like = cargo.layout if cargo else layout(count if left else INT64, view.shape)
            results.append(destination(like, carried, spare_cargo))
            placed = results[-1].buffer
        program["move"].launch(*launch, elements, moved, sums, carried, placed, order, args)
        elements, offset, carried, start = moved, 0, placed, 0
    return results


def search(device: Device, table: Strided, wanted: Strided, right: bool, finds: bool) -> Node:
    """Return where elements belong in a sorted vector. Both are contiguous, of one dtype.

    If it `finds`, return whether each is there. Then the dtype is real, and `right` is False.
    """
    view, real = wanted.layout, part(wanted.layout.dtype)
    result = allocate(device, layout(BOOL if finds else INT64, view.shape, view.strides))
    key = RAW[max(real.itemsize, 4 if table.layout.size < 2**31 else 8)]
    group, width, run, kept = 1, _LANES, _CPU_TASK // 4, 0
    if has_groups(device):
        group, width = gpu_group(device), 2
        run, room = group * width, _LOCAL_TABLE // max(real.itemsize, 4)
        if real is view.dtype and table.layout.size <= room and view.size >= _WORTH_A_LOOK:
            run, kept = 16 * run, room * (device.local_memory > _LOCAL_TABLE)
    program = load_program(
        device,
        "sort/search.cl",
        RAW=RAW[real.itemsize],
        KEY=key,
        INDEX=key[1:],
        PARTS=view.dtype.itemsize // real.itemsize,
        GROUP=group,
        W=width,
        KEPT=kept,
        FINDS=finds,
    )
    args = longs(table.offset, table.layout.size, wanted.offset, view.size, right, run)
    buffers = table.buffer, wanted.buffer, result.buffer
    size = ceil_div(view.size, run) * group
    program["run"].launch((size,), (group,), *buffers, _order(real, False), args)
    return result
