"""The CPU's rung: register tiles over packed blocks. See `kernels/gemm/packed.cl`."""

import math
import struct
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
import pyopencl as cl

from ..._runtime.device import Device
from ..._runtime.memory import allocate
from ..._runtime.programs import Program, load_program
from ..layout import CACHED, Layout
from .cpu import processor, types
from .problem import MAX_BATCH_RANK, Problem

_STARTS = struct.Struct("3q")
_SUMS_BYTES = 1 << 20  # the most that a thread holds in unrounded sums
_LEVEL_1 = 32 << 10

# The costs that decide how a product is cut up, in vector multiply-adds.
_READ_A, _READ_B = 1.0, 1.5  # bringing in one value
_PARTIAL = 2.0  # storing one partial sum and adding it later
_ENTRY, _TASK = 100, 500  # starting on one matrix of a batch, and on one task
_WAKE = 20_000  # waking the other threads, or launching a second kernel

_FACTORS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32)


class Task(NamedTuple):
    """The extent of one task along each axis."""

    batch: int
    m: int
    n: int
    k: int


class _Plan(NamedTuple):
    program: Program
    fields: bytes  # the kernel's `Plan`, after the starts
    parts: int
    workers: tuple[int]
    scratch_bytes: int
    partials_bytes: int
    reduction: tuple[np.int64, ...]  # the last arguments of `add_partials`


def _pieces(size: int, piece: int) -> int:
    return -(-size // piece)


def _round_up(size: int, unit: int) -> int:
    return _pieces(size, unit) * unit


def divide(whole: Task, most: Task, unit: Task, lanes: float, workers: int) -> Task:
    """Return the size of task with which `workers` threads should finish first.

    A task is at most `most` and a multiple of `unit`. `lanes` elements fill a vector.
    """

    def cut(*counts: int) -> Task:
        sizes = map(_round_up, map(_pieces, whole, counts), unit)
        return Task._make(map(min, sizes, whole))

    def duration(task: Task) -> float:
        entries, m, n, k = task
        count, splits = math.prod(map(_pieces, whole, task)), k < whole.k
        entry = k * (m * n / lanes + _READ_A * m + _READ_B * n) + splits * _PARTIAL * m * n
        # The fraction favours small tasks, which even out cores that run at different speeds.
        rounds = _pieces(count, workers) + 0.2
        return rounds * (entries * (entry + _ENTRY) + _TASK) + ((count > 1) + splits) * _WAKE

    down, across = (_pieces(whole[i], _round_up(most[i], unit[i])) for i in (1, 2))
    choices = {cut(1, down, across, 1)}
    for wanted in (workers, 2 * workers, 4 * workers, 8 * workers):
        runs = min(whole.batch, _pieces(wanted, down * across))
        blocks = _pieces(wanted, runs)
        for columns in (across * i for i in _FACTORS):
            rows = max(down, blocks // columns)
            choices.add(cut(runs, rows, columns, 1))
            if rows == down or columns * unit.n >= whole.n:
                break
        # k is split only to occupy idle threads, which also bounds the partial sums.
        if whole.batch * down * across < workers:
            choices.add(cut(runs, down, across, blocks // (down * across)))
    return min(sorted(choices), key=duration)


@lru_cache(CACHED)
def _plan(device: Device, a: Layout, b: Layout, result: np.dtype) -> _Plan:
    cpu = processor(device, a.dtype)
    parts, sum_bytes, lanes, widens, narrows, macros = types(cpu, a.dtype, result)
    ones = (1,) * (MAX_BATCH_RANK + 2 - len(a.shape))
    *batch, m, k = ones + a.shape
    n = b.shape[-1]
    # An axis of length 1 counts as contiguous.
    a_strides, b_strides = (
        [
            parts * (stride if size > 1 else 1)
            for size, stride in zip(ones + x.shape, ones + x.strides)
        ]
        for x in (a, b)
    )
    a_column, (b_row, b_column) = a_strides[-1], b_strides[-2:]
    panel, strip = cpu.vectors * lanes, math.lcm(cpu.rows, lanes)

    depth = cpu.depth_bytes // sum_bytes // parts
    streams_b = m <= 4 * cpu.rows and b_column == parts and b_row * sum_bytes > 1024
    if streams_b:  # B is hardly reused, so read a few whole rows of it at a time
        depth = 16
    elif a_column != parts:  # A costs more to bring in, so use it on a wider block of B
        depth //= 2
    block_depth = _round_up(min(k, depth) * parts, lanes)
    most_n = max(1, cpu.block_bytes // sum_bytes // block_depth // panel) * panel
    most_m = _SUMS_BYTES // sum_bytes // min(n, most_n) if narrows and k > depth else 1 << 20
    whole = Task(math.prod(batch), m, n, k)
    most = whole._replace(m=most_m, n=most_n // parts)
    unit = Task(1, cpu.rows, panel // parts, depth)
    task = divide(whole, most, unit, lanes / parts**2, device.compute_units)
    counts = list(map(_pieces, whole, task))
    depth = _round_up(_pieces(task.k, _pieces(task.k, depth)), lanes)  # passes of equal depth

    def is_compact(stride: int) -> bool:
        """Whether a pass that takes steps of this stride through k stays in few cache lines."""
        return abs(stride) * sum_bytes <= max(256, _LEVEL_1 // min(k, depth))

    packs_a = widens or not (a_column == parts or (parts == 1 and is_compact(a_column)))
    packs_b = widens or parts == 2 or b_column != 1 or not (streams_b or is_compact(b_row))

    padded, sums_row = _round_up(depth * parts, lanes), _round_up(task.n * parts, panel)
    a_scratch = cpu.rows * panel + packs_b * padded * sums_row
    sums_scratch = a_scratch + packs_a * strip * parts * (padded + lanes)
    sums_row += lanes
    scratch = sums_scratch + narrows * (task.m if task.k > depth else cpu.rows) * sums_row
    scratch = _round_up(scratch, 4096 // sum_bytes)  # threads share no page

    fields = [*batch, m, n, k, *a_strides, *b_strides, *task, *counts[:3], math.prod(counts)]
    fields += [depth, packs_a, packs_b, a_scratch, sums_scratch, sums_row, scratch]
    workers = min(device.compute_units, math.prod(counts))
    sums = whole.batch * m * n * parts
    share = _round_up(_pieces(sums, workers), lanes)
    return _Plan(
        load_program(
            device,
            "gemm/packed.cl",
            None,
            **macros,
            ROWS=cpu.rows,
            VECTORS=cpu.vectors,
            STRIP=strip,
        ),
        struct.pack(f"{len(fields)}q", *fields),
        parts,
        (workers,),
        workers * scratch * sum_bytes,
        counts[3] * sums * sum_bytes if counts[3] > 1 else 0,
        tuple(map(np.int64, (sums, counts[3], share))),
    )


@cache
def _task_counter(device: Device) -> cl.Buffer:
    """Return a counter that every launch finds at zero, and leaves so."""
    flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
    return cl.Buffer(device.context.cl, flags, hostbuf=bytes(4))


def run(problem: Problem) -> bool:
    """Enqueue a product. This rung takes every one."""
    device, a, b, c = problem
    program, fields, parts, workers, scratch_bytes, partials_bytes, reduction = _plan(
        device, a.layout, b.layout, c.layout.dtype
    )
    scratch = allocate(device, scratch_bytes)
    partials = allocate(device, partials_bytes) if partials_bytes else scratch
    plan = _STARTS.pack(a.offset * parts, b.offset * parts, c.offset * parts) + fields
    counter = _task_counter(device)
    program["run"].launch(
        workers, (1,), plan, a.buffer, b.buffer, c.buffer, partials, scratch, counter
    )
    if partials_bytes:
        start = np.int64(c.offset * parts)
        program["add_partials"].launch(workers, (1,), partials, c.buffer, start, *reduction)
    return True
