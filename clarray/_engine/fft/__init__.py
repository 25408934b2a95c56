"""Fourier transforms along one axis: plans, their cache, and running them.

Which kernels run depends only on the device and the layouts, so a call always gives the same bits.
"""

import contextlib
import math
import struct
from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np

from ..._runtime import memory
from ..._runtime.context import lock
from ..._runtime.device import Device
from ..._runtime.kernel import Kernel
from ..._runtime.memory import Buffer
from ..._runtime.programs import BuildError
from .. import evaluate
from ..allocation import allocate
from ..defer import defer
from ..dtypes import COMPLEX64, COMPLEX128, CTYPES, count_parts
from ..graph import Node
from ..layout import Layout, Shape, Strided, dense_strides, layout
from ..loops import COPY
from ..raw import has_groups
from ..rounding import ceil_div
from .generic import CpuKernels, GpuKernels
from .passes import Pass, Table, pack
from .planner import SOURCE, TARGET, Planner, filter_spectrum
from .planner import Transform as Transform
from .roots import chirp_response
from .sized import SizedKernels, UnfitError

# Positions and rows are counted in 32 bits.
LONGEST, MOST_POINTS = 1 << 29, 15 << 28

WORTH_A_KERNEL = 1 << 19  # points, from which a GPU gets a kernel for the length

_POINTS_PER_LAUNCH = 1 << 27  # keeps a launch well short of a display watchdog
_MOST_PLANS = 512
_TABLE_SHARE, _MOST_TABLE_BYTES = 16, 1 << 30  # tables may keep a sixteenth of the memory, or this
_LONE_SHARE = 8  # those of one length may keep an eighth, since they take seconds to make
_COMPLEX: dict[str, np.dtype] = {"float": COMPLEX64, "double": COMPLEX128}
_Family = CpuKernels | GpuKernels | SizedKernels
_offset = struct.Struct("q").pack


class _Launch(NamedTuple):
    kernel: Kernel
    size: tuple[int]
    group: tuple[int]
    source: int
    target: int
    tables: list[Buffer]
    job: tuple[bytes, bytes]
    work: int  # bytes


class _Plan(NamedTuple):
    launches: list[_Launch]
    scratch: dict[int, Layout]


class _Cache:
    """One device's plans, and the tables that they share."""

    def __init__(self) -> None:
        self.plans: dict[tuple[Any, ...], _Plan] = {}
        self.tables: dict[tuple[str, Table], Buffer] = {}
        self.nbytes = 0

    def keep_only(self, plan: _Plan | None) -> None:
        """Forget all tables but a plan's, and the plans that need others."""

        def tables_of(plan: _Plan) -> set[Buffer]:
            return {table for launch in plan.launches for table in launch.tables}

        kept = tables_of(plan) if plan else set()
        self.plans = {key: own for key, own in self.plans.items() if tables_of(own) <= kept}
        self.tables = {key: table for key, table in self.tables.items() if table in kept}
        self.nbytes = sum(table.size for table in kept)


_caches: defaultdict[Device, _Cache] = defaultdict(_Cache)
memory.reclaimers.append(lambda device, _: _caches.pop(device, None))


def _uploaded(device: Device, dtype: np.dtype, host: np.ndarray) -> Node:
    node = allocate(device, layout(dtype, (host.size,)))
    memory.upload(device, node.buffer, 0, host.astype(dtype, "C"))
    return node


def _filter(
    device: Device, cache: _Cache, dtype: np.dtype, n: int, outputs: int, digits: Shape
) -> Node:
    node = _uploaded(device, dtype, chirp_response(n, outputs, math.prod(digits)))
    view = node.layout
    forward = Transform(0, view.size, conjugate_out=True, scale=1 / view.size)
    _run(device, _plan(device, cache, view, True, view, forward), node.buffer, 0, node.buffer)
    if len(digits) > 1:
        turned = layout(dtype, digits, dense_strides(digits[::-1])[::-1])
        node = defer(device, layout(dtype, digits), COPY, ((node, 0, turned),))
        evaluate.evaluate([node])
    return node


def _table(device: Device, cache: _Cache, scalar: str, name: Any) -> Buffer:
    if (scalar, name) not in cache.tables:
        (make, *args), dtype = name, _COMPLEX[scalar]
        if make is filter_spectrum:
            node = _filter(device, cache, dtype, *args)
        else:
            node = _uploaded(device, dtype, make(*args))
        cache.tables[scalar, name] = node.buffer
        cache.nbytes += node.layout.nbytes
    return cache.tables[scalar, name]


def _launches(device: Device, cache: _Cache, kernels: _Family, job: Pass) -> list[_Launch]:
    most = max(_POINTS_PER_LAUNCH // job.length, 1)
    shaped, launches = kernels.shape(job, min(job.rows, most)), []
    names = shaped.roots, job.source.table, job.target.table, job.filter
    tables = [_table(device, cache, kernels.scalar, name or shaped.roots) for name in names]
    for first in range(0, job.rows, most):
        rows = range(first, min(first + most, job.rows))
        groups = ceil_div(len(rows), shaped.rows)
        sizes = (groups * shaped.group,), (shaped.group,)
        packed = pack(job, kernels.scalar, shaped.radices, shaped.tile, shaped.run, rows)
        slots, work = (job.source.slot, job.target.slot), groups * shaped.work
        launches.append(_Launch(shaped.kernel, *sizes, *slots, tables, packed, work))
    return launches


def _plan(
    device: Device, cache: _Cache, source: Layout, is_even: bool, target: Layout, how: Transform
) -> _Plan:
    scalar = CTYPES[target.dtype].scalar

    def plan_for(family: type[_Family]) -> _Plan:
        kernels = family(device, scalar)
        planner = Planner(kernels, source, is_even, target, how)
        launches = [x for job in planner.passes for x in _launches(device, cache, kernels, job)]
        dtype = _COMPLEX[scalar]
        return _Plan(launches, {slot: layout(dtype, (n,)) for slot, n in planner.scratch.items()})

    if not has_groups(device):
        return plan_for(CpuKernels)
    if target.size // target.shape[how.axis] * how.n >= WORTH_A_KERNEL:
        with contextlib.suppress(BuildError, UnfitError):
            return plan_for(SizedKernels)
    return plan_for(GpuKernels)


def _run(device: Device, plan: _Plan, source: Buffer, offset: int, target: Buffer) -> None:
    buffers = {SOURCE: source, TARGET: target}
    for slot, view in plan.scratch.items():
        buffers[slot] = allocate(device, view).buffer
    for kernel, size, group, read, written, tables, (head, tail), work in plan.launches:
        job = head + _offset(offset if read == SOURCE else 0) + tail
        extra = (memory.allocate(device, work),) if work else ()
        kernel.launch(size, group, buffers[read], buffers[written], *tables, job, *extra)


def transform(device: Device, source: Strided, target: Strided, how: Transform) -> None:
    """Fill a dense `target` that has no offset. It may be the source, if their layouts are equal.

    Both have one precision and are not empty. The source's other axes merge into at most three.
    """
    view = source.layout
    offset = source.offset * count_parts(view.dtype)
    key = view, offset % 2 == 0, target.layout, how
    with lock:
        cache = _caches[device]
        plan = cache.plans.get(key)
        if plan is None:
            room = min(device.memory // _TABLE_SHARE, _MOST_TABLE_BYTES)
            try:
                plan = cache.plans[key] = _plan(device, cache, *key)
            finally:
                if cache.nbytes > room:
                    cache.keep_only(plan)
                if cache.nbytes > device.memory // _LONE_SHARE or len(cache.plans) > _MOST_PLANS:
                    _caches.pop(device, None)
        _run(device, plan, source.buffer, offset, target.buffer)
