"""Sorts for GPUs: a network for rows that fit in a work-group, and a radix sort for longer ones."""

import numpy as np

from ..._runtime import memory
from ..._runtime.memory import Buffer
from ..._runtime.programs import Program, load_program
from ..allocation import allocate
from ..dtypes import FLOAT64, INT64, UINT64, canonical
from ..graph import Node
from ..layout import Layout, Strided, layout
from ..ops import OPS
from ..raw import RAW, longs
from ..rounding import ceil_div, ceiling_log2
from ..scan import scan
from ..space import gpu_group
from .job import LANES, Job, Spares

_FEW_TILES = 64  # for which summing in every work-group is quicker than another launch
_FEW_ROWS = 4  # for which a whole work-group can be spared to sum the counts of each digit
_WORTH_A_LOOK = 1 << 20  # elements
_RADIX_ITEMS = 16  # for each work-item, if local memory allows


def short(group: int, job: Job, target: Buffer) -> None:
    levels = ceiling_log2(job.n)
    groups = ceil_div(job.rows, LANES * group >> levels)
    args = longs(job.source.offset, job.rows, job.n, levels)
    job.network("sort/gpu_short.cl", GROUP=group)["run"].launch(
        (groups * group,), (group,), job.source.buffer, target, job.order, args
    )


def _differing_bits(job: Job, program: Program) -> int:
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


def radix(job: Job, bits: int, cargo: Strided | None, spares: Spares, keeps: bool) -> list[Node]:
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
    spare_elements = elements if spares.keys else None
    spare_cargo = carried if spares.cargo else None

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
