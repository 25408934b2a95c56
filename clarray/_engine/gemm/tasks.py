"""Sharing a product among a CPU's threads. See `kernels/gemm/cpu_tasks.h`."""

import math
import struct
from functools import cache
from typing import NamedTuple

import pyopencl as cl

from ..._runtime.device import Device
from ..._runtime.memory import PADDING, Buffer, allocate, counters
from ..._runtime.programs import Program
from ..layout import Layout, Shape, layout
from ..rounding import ceil_div, round_up
from .cpu import Types
from .problem import MAX_BATCH_RANK

_STARTS = struct.Struct("3q")
_SMALL_SCRATCH = 1 << 18  # bytes

# Of a matrix times its own transpose, only the lower parts of some bands of columns are computed.
_BANDS = 6
_WORTH_MIRRORING = 96  # products in a sum, from which copying it is quicker than computing it

# The costs that decide how a product is cut up, in vector multiply-adds.
_READ_A, _READ_B = 1.0, 1.5  # bringing in one value
_STREAM = 0.25  # the same, when it is only read, in order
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


class Blocking(NamedTuple):
    """How a kernel goes through one task. Scratch memory is counted in sums."""

    depth: int
    scratch: int
    packs_a: bool = False
    packs_b: bool = False
    a_scratch: int = 0
    sums_scratch: int = 0
    sums_row: int = 0


def divide(
    whole: Task, most: Task, unit: Task, lanes: float, workers: int, streams: bool = False
) -> Task:
    """Return the size of task with which `workers` threads should finish first.

    A task is at most `most` and a multiple of `unit`. `lanes` elements fill a vector. A kernel
    that `streams` its operands does not pack them.
    """

    def cut(*counts: int) -> Task:
        sizes = map(round_up, map(ceil_div, whole, counts), unit)
        return Task._make(map(min, sizes, whole))

    def duration(task: Task) -> float:
        entries, m, n, k = task
        count, splits = math.prod(map(ceil_div, whole, task)), k < whole.k
        reading = (m + n) * _STREAM if streams else _READ_A * m + _READ_B * n
        entry = k * (m * n / lanes + reading) + splits * _PARTIAL * m * n
        # The fraction favours small tasks, which even out cores that run at different speeds.
        rounds = ceil_div(count, workers) + 0.2
        return rounds * (entries * (entry + _ENTRY) + _TASK) + ((count > 1) + splits) * _WAKE

    down, across = (ceil_div(whole[i], round_up(most[i], unit[i])) for i in (1, 2))
    choices = {cut(1, down, across, 1)}
    for wanted in (workers, 2 * workers, 4 * workers, 8 * workers):
        runs = min(whole.batch, ceil_div(wanted, down * across))
        blocks = ceil_div(wanted, runs)
        for columns in (across * i for i in _FACTORS):
            rows = max(down, blocks // columns)
            choices.add(cut(runs, rows, columns, 1))
            if rows == down or columns * unit.n >= whole.n:
                break
        # k is split only to occupy idle threads, which also bounds the partial sums.
        if whole.batch * down * across < workers:
            choices.add(cut(runs, down, across, blocks // (down * across)))
    return min(sorted(choices), key=duration)


def extent(a: Layout, b: Layout) -> Task:
    """Return a whole product as one task."""
    return Task(math.prod(a.shape[:-2]), a.shape[-2], b.shape[-1], a.shape[-1])


def steps(x: Layout, parts: int) -> Shape:
    """Return strides as the kernels take them. An axis of length 1 counts as contiguous."""
    missing = (0,) * (MAX_BATCH_RANK + 2 - len(x.shape))
    return missing + tuple(parts * (s if n > 1 else 1) for n, s in zip(x.shape, x.strides))


def transposed(x: Layout) -> Layout:
    shape, strides = ((*t[:-2], t[-1], t[-2]) for t in (x.shape, x.strides))
    return layout(x.dtype, shape, strides)


@cache
def _small_scratch(device: Device) -> cl.Buffer:
    """Return memory that small products share, since they run one after another."""
    return cl.Buffer(device.context.cl, cl.mem_flags.READ_WRITE, _SMALL_SCRATCH + PADDING)


class Launch:
    """Everything about a product but its buffers and offsets."""

    def __init__(
        self,
        device: Device,
        program: Program,
        kind: Types,
        a: Layout,
        b: Layout,
        task: Task,
        blocking: Blocking,
    ) -> None:
        whole = extent(a, b)
        *counts, splits = map(ceil_div, whole, task)
        workers = min(device.compute_units, math.prod(counts) * splits)
        scratch = round_up(blocking.scratch, 4096 // kind.sum_bytes)  # threads share no page
        sums = whole.batch * whole.m * whole.n * kind.parts

        def pack(task: Task, is_symmetric: bool) -> bytes:
            counts = [*map(ceil_div, whole, task)]
            fields = [*((1,) * MAX_BATCH_RANK + a.shape[:-2])[-MAX_BATCH_RANK:], *whole[1:]]
            fields += [*steps(a, kind.parts), *steps(b, kind.parts), *task, *counts[:3]]
            fields += [math.prod(counts), *blocking._replace(scratch=scratch), is_symmetric]
            return struct.pack(f"{len(fields)}q", *fields)

        self.device, self.program, self.parts = device, program, kind.parts
        self.fields = self.symmetric_fields = pack(task, False)
        if splits == 1 and whole.k >= _WORTH_MIRRORING and b is transposed(a):
            band = round_up(ceil_div(whole.n, _BANDS), 4 * kind.lanes // kind.parts)
            self.symmetric_fields = pack(task._replace(n=min(task.n, band)), True)
        self.workers, self.counter = (workers,), counters(device)
        self.scratch_bytes = workers * scratch * kind.sum_bytes
        self.scratch = _small_scratch(device) if self.scratch_bytes <= _SMALL_SCRATCH else None
        self.partials_bytes = splits * sums * kind.sum_bytes if splits > 1 else 0
        self.reduction = struct.pack(
            "3q", sums, splits, round_up(ceil_div(sums, workers), kind.lanes)
        )

    def __call__(self, a: Buffer, a_at: int, b: Buffer, b_at: int, c: Buffer, c_at: int) -> None:
        parts, workers = self.parts, self.workers
        scratch = self.scratch or allocate(self.device, self.scratch_bytes)
        partials = allocate(self.device, self.partials_bytes) if self.partials_bytes else scratch
        fields = self.symmetric_fields if a is b and a_at == b_at else self.fields
        plan = _STARTS.pack(a_at * parts, b_at * parts, c_at * parts) + fields
        self.program["run"].launch(workers, (1,), plan, a, b, c, partials, scratch, self.counter)
        if self.partials_bytes:
            start = struct.pack("q", c_at * parts)
            self.program["add_partials"].launch(workers, (1,), partials, c, start, self.reduction)
