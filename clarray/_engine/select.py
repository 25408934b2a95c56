"""Keeping elements where a mask is true, checking indices, copying, repeating and counting."""

import numpy as np

from .._runtime import memory
from .._runtime.device import Device
from .._runtime.memory import Buffer
from .._runtime.programs import Program, load_program
from .allocation import allocate
from .dtypes import CTYPES, INT64
from .graph import Node
from .layout import Strided, layout
from .ops import OPS
from .raw import RAW, has_groups, longs
from .rounding import ceil_div
from .scan import scan
from .space import gpu_group

MASK_ALIGNMENT = 16
MOST_TALLIED = 1 << 31  # values in one launch, so that counts fit 32 bits

_CPU_TILE = 1 << 16
_FEW_TILES = 1024  # for which each sums the counts before it sooner than another launch would
_LOCAL_BINS = 4096
_REPORTS = 2048  # the most work-groups that check indices


class Census:
    """How many elements are true in each tile of a mask. Making one waits for their `total`.

    The mask is contiguous, not empty, and starts at a multiple of MASK_ALIGNMENT.
    """

    def __init__(self, device: Device, mask: Strided, first_source: Strided | None) -> None:
        """Counting uses the program that `compact` will need for `first_source`."""
        self._device, self.mask = device, mask
        self._group = group = gpu_group(device) if has_groups(device) else 1
        self._tile = 16 * group if group > 1 else _CPU_TILE
        tiles = ceil_div(mask.layout.size, self._tile)
        self._launch, self._is_summed = ((tiles * group,), (group,)), tiles > _FEW_TILES
        counts = allocate(device, layout(INT64, (tiles,)))
        count = self._program(first_source)["count"]
        count.launch(*self._launch, mask.buffer, counts.buffer, self._args(None))
        if self._is_summed:
            counts = scan(device, OPS[np.add], counts.whole, 0, INT64)
        self._counts, parts = counts.buffer, np.empty(1 if self._is_summed else tiles, INT64)
        memory.download(device, self._counts, 8 * (tiles - parts.size), parts)
        self.total = int(np.add.reduce(parts))

    def _program(self, source: Strided | None) -> Program:
        return load_program(
            self._device,
            f"select/compact_{'gpu' if self._group > 1 else 'cpu'}.cl",
            RAW=RAW[source.layout.dtype.itemsize if source else 8],
            POSITIONS=not source,
            GROUP=self._group,
            TILE=self._tile,
        )

    def _args(self, source: Strided | None) -> bytes:
        place = (source.offset, *source.layout.strides) if source else (0, 0)
        return longs(self.mask.offset, self.mask.layout.size, self._is_summed, *place)

    def compact(self, source: Strided | None) -> Node:
        """Return the elements of a vector where the mask is true, or with none, the positions."""
        dtype = source.layout.dtype if source else INT64
        result = allocate(self._device, layout(dtype, (self.total,)))
        if self.total:
            buffers = self.mask.buffer, self._counts, source and source.buffer, result.buffer
            self._program(source)["keep"].launch(*self._launch, *buffers, self._args(source))
        return result


class BoundsCheck:
    """A check of dense, non-empty indices into an axis. It runs until `extent` asks for its result.

    If there is a buffer of `results`, it gets each index, made non-negative, times `stride`; or
    with a `table`, which is not empty, the element that lies so far from its first.
    """

    def __init__(
        self,
        device: Device,
        indices: Strided,
        size: int,
        stride: int = 0,
        results: Buffer = None,
        table: Strided | None = None,
    ) -> None:
        n, value = indices.layout.size, CTYPES[indices.layout.dtype].stored
        group, unit = 1, _CPU_TILE
        if has_groups(device):
            group, unit = gpu_group(device), 4 * gpu_group(device)
        run = ceil_div(n, _REPORTS * unit) * unit
        self._device, self._count = device, ceil_div(n, run)
        self._reports = memory.allocate(device, 16 * self._count)
        elements, start, width = (
            (table.buffer, table.offset, table.layout.dtype.itemsize) if table else (None, 0, 8)
        )
        args = longs(indices.offset, n, size, stride, run, start)
        program = load_program(
            device, "select/bounds.cl", VALUE=value, GROUP=group, RAW=RAW[width], TAKES=bool(table)
        )
        program["run"].launch(
            (self._count * group,), (group,), indices.buffer, elements, results, self._reports, args
        )

    def extent(self) -> tuple[int, int]:
        """Wait for the lowest and the highest index."""
        reports = np.empty((self._count, 2), INT64)
        memory.download(self._device, self._reports, 0, reports)
        low, high = reports[0].tolist() if self._count == 1 else [x.min() for x in reports.T]
        return int(low), ~int(high)


def copy_rows(device: Device, table: Strided, offsets: Strided, target: Node) -> None:
    """On a CPU, fill a node with the contiguous rows that start at some contiguous offsets."""
    view, run = target.layout, 4 * _CPU_TILE
    length = view.nbytes // offsets.layout.size
    args = longs(table.offset, offsets.offset, view.dtype.itemsize, length, view.nbytes, run)
    load_program(device, "select/rows_cpu.cl")["run"].launch(
        (ceil_div(view.nbytes, run),), (1,), table.buffer, offsets.buffer, target.buffer, args
    )


def repeat(device: Device, source: Strided, ends: Strided, total: int) -> Node:
    """On a CPU, repeat a vector's elements. `ends`, contiguous, has the counts' running sums."""
    result = allocate(device, layout(source.layout.dtype, (total,)))
    size = source.layout.dtype.itemsize
    run = 4 * _CPU_TILE // size
    args = longs(source.offset, *source.layout.strides, ends.offset, ends.layout.size, total, run)
    load_program(device, "select/repeat_cpu.cl", RAW=RAW[size], SIZE=size)["run"].launch(
        (ceil_div(total, run),), (1,), source.buffer, ends.buffer, result.buffer, args
    )
    return result


def tally_tables(device: Device, n: int, bins: int) -> int:
    """Return how many tables `tally` should be given. CPU threads each count in their own."""
    return 1 if has_groups(device) else max(min(n // (bins + _CPU_TILE), device.compute_units), 1)


def tally(device: Device, values: Strided, counts: Strided) -> None:
    """Add to uint32 `counts[table, v]`, for each v among contiguous integers that is in range."""
    n, (tables, bins) = values.layout.size, counts.layout.shape
    group, local_bins, run = 1, 0, ceil_div(n, tables)
    if has_groups(device):
        group, local_bins = gpu_group(device), _LOCAL_BINS if bins <= _LOCAL_BINS else 0
        run = max(16 * group, n // (16 * device.compute_units * group) * group)
    value = CTYPES[values.layout.dtype].stored
    program = load_program(
        device, "select/tally.cl", VALUE=value, GROUP=group, LOCAL_BINS=local_bins
    )
    args = longs(values.offset, n, bins, run, tables)
    program["run"].launch((ceil_div(n, run) * group,), (group,), values.buffer, counts.buffer, args)
