"""Sorts for CPUs: vectorized bitonic networks, and counting for small integers."""

import numpy as np

from ..._runtime import memory
from ..._runtime.memory import Buffer
from ..._runtime.programs import load_program
from ..allocation import allocate
from ..dtypes import INT64, kind
from ..graph import Node
from ..layout import Strided, layout
from ..raw import RAW, longs
from ..rounding import ceil_div, ceiling_log2, round_up
from .job import CPU_TASK, LANES, Job

_FOR_A_BIN = 4  # elements in a row for each possible value, with which counting beats a network


def short(job: Job, target: Buffer) -> None:
    run = CPU_TASK // max(job.n, LANES)
    args = longs(job.source.offset, job.rows, job.n, ceiling_log2(job.n), run)
    job.network("sort/cpu_short.cl")["run"].launch(
        (ceil_div(job.rows, run),), (1,), job.source.buffer, target, job.order, args
    )


def long(job: Job, target: Buffer) -> None:
    device, source, rows, n, order, _ = job
    program, vectors = job.network("sort/cpu_long.cl"), ceil_div(n, LANES)
    levels, threads = ceiling_log2(vectors), device.compute_units
    # Blocks are as large as they can be while every thread still gets several.
    share = max(rows * vectors // (2 * threads), CPU_TASK // LANES)
    block = min(share.bit_length() - 1, levels)
    per_row = ceil_div(vectors, 1 << block)
    run = max(ceil_div(rows, 8 * threads), CPU_TASK // n) if per_row == 1 else 1
    items = ceil_div(rows * per_row, run)
    work = memory.allocate(device, min(items, rows) * vectors * LANES * job.item_bytes)

    def args(per_row: int, run: int, top: int, last: bool) -> bytes:
        return longs(source.offset, rows, n, vectors, block, per_row, run, top, last)

    def blocks(top: int, last: bool) -> None:
        arguments = args(per_row, run, top, last)
        program["blocks"].launch((items,), (1,), source.buffer, target, work, order, arguments)

    blocks(0, per_row == 1)
    for level in range(block + 1, levels + 1):
        sets, top = CPU_TASK // (8 * LANES), level
        while top > block:
            pieces = round_up(vectors, 1 << top) // (8 * sets)
            arguments = work, args(pieces, sets, top, False), np.int32(top == level)
            program["sweeps"].launch((rows * pieces,), (1,), *arguments)
            top -= 3
        blocks(top, level == levels)
    if per_row > 1 and not job.indices and kind(source.layout.dtype) == "f":
        program["ties"].launch((rows,), (1,), source.buffer, target, order, args(1, 1, 0, True))


def can_count(dtype: np.dtype, n: int) -> bool:
    return kind(dtype) != "f" and dtype.itemsize <= 2 and n >= _FOR_A_BIN << 8 * dtype.itemsize


def counting(job: Job, cargo: Strided | None, keeps: bool) -> list[Node]:
    """Return the sorted elements if it `keeps` them, and then any positions or other `cargo`."""
    device, (elements, offset, view), rows, n, order, indices = job
    bins, threads = 1 << 8 * job.itemsize, device.compute_units
    pieces = max(min(ceil_div(2 * threads, rows), n // max(4 * bins, CPU_TASK)), 1)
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
