"""What the GPU rungs share: describing a product to a kernel, and cutting it into launches."""

import math
import struct
from typing import NamedTuple

import numpy as np

from ..._runtime.device import Device
from ..._runtime.kernel import Kernel
from ..._runtime.memory import Buffer, allocate
from ..._runtime.programs import Macros, load_program
from ..._runtime.tuning import tuned
from ..dtypes import count_parts
from ..layout import Layout, Shape, collapse
from ..rounding import ceil_div, ceiling_log2
from ..space import gpu_group
from .elements import c_types, half_macros, sum_size
from .problem import MAX_BATCH_RANK

# Plans depend on an operand's offset only through its remainder by this many elements.
ALIGNMENT = 8

# Multiply-adds of float32 that one compute unit is given in one launch, as a power of two: about
# a fifth of a second on the slowest GPUs, where a display watchdog allows two seconds.
LAUNCH_WORK_LOG2 = 30
_pack_offsets = struct.Struct("3q").pack


def element_macros(dtype: np.dtype, wide_result: bool) -> Macros:
    """Return the macros that `element.h` needs."""
    stored, total = c_types(dtype)
    return {
        "STORED": stored,
        "SUM": total,
        **half_macros(dtype),
        "IS_COMPLEX": dtype.kind == "c",
        "IS_INTEGER": dtype.kind in "biu",
        "IS_BOOL": dtype.kind == "b",
        "WIDE_RESULT": wide_result and dtype.itemsize < 4,
    }


class Operand(NamedTuple):
    """A or B as kernels see it: `outer` runs along m or n, and `depth` along k."""

    outer: int
    depth: int
    outer_stride: int
    depth_stride: int
    batch_strides: Shape
    offset: int

    @property
    def along_k(self) -> bool:
        """Whether neighbours in memory are neighbours along k."""
        if self.outer_stride and self.depth_stride:
            return abs(self.depth_stride) <= abs(self.outer_stride)
        return self.depth_stride == 1 or (self.outer_stride != 1 and self.depth == 1)

    @property
    def length(self) -> int:
        """The length of a line: a run of elements along the axis that `along_k` names."""
        return self.depth if self.along_k else self.outer

    @property
    def lines(self) -> int:
        return self.outer if self.along_k else self.depth

    @property
    def pitch(self) -> int:
        """The stride from one line to the next."""
        return self.outer_stride if self.along_k else self.depth_stride

    def has_aligned_lines(self, width: int) -> bool:
        """Return whether every line is contiguous and starts at a multiple of `width` elements."""
        step = self.depth_stride if self.along_k else self.outer_stride
        starts = (self.offset, self.pitch, *self.batch_strides)
        return (step == 1 or self.length == 1) and all(start % width == 0 for start in starts)

    @property
    def has_quads(self) -> bool:
        """Whether lines are made of whole, aligned vectors of four."""
        return self.has_aligned_lines(4) and self.length % 4 == 0


class Tiling(NamedTuple):
    """The size of a tile, how deep one step goes, and how much of K each tile covers."""

    m: int
    n: int
    step: int
    depth: int
    splits: int


class Geometry(NamedTuple):
    """A product without its buffers. `batch` always has `MAX_BATCH_RANK` axes."""

    device: Device
    dtype: np.dtype
    result_dtype: np.dtype
    batch: Shape
    a: Operand
    b: Operand
    c_offset: int

    @property
    def sizes(self) -> tuple[int, int, int]:
        return self.a.outer, self.b.outer, self.a.depth

    def stored_batch(self, operand: Operand) -> Shape:
        """Return the batch without the axes along which an operand is broadcast."""
        return tuple(n if stride else 1 for n, stride in zip(self.batch, operand.batch_strides))

    def uses(self, operand: Operand) -> int:
        """Return how many results each element of an operand goes into."""
        return self.tiles(1, 1) // (math.prod(self.stored_batch(operand)) * operand.outer)

    def tiles(self, tile_m: int, tile_n: int) -> int:
        """Return how many tiles of this size cover the result."""
        m, n, _ = self.sizes
        return math.prod(self.batch) * ceil_div(m, tile_m) * ceil_div(n, tile_n)

    @property
    def fits_32_bits(self) -> bool:
        """Whether sizes and tile numbers do. Addresses always have 64 bits."""
        return max(*self.sizes, self.tiles(16, 16)) < 1 << 30

    def macros(self, tile: Tiling) -> Macros:
        """Return the macros that every product kernel needs."""
        tiles = self.tiles(tile.m, tile.n) * tile.splits
        return element_macros(self.dtype, tile.splits > 1 or self.result_dtype != self.dtype) | {
            "Index": "int" if self.fits_32_bits and tiles < 1 << 30 else "long",
            "TILE_M": tile.m,
            "TILE_N": tile.n,
            "A_ALONG_K": self.a.along_k,
            "B_ALONG_K": self.b.along_k,
        }

    def launch_work(self) -> int:
        """Return how many multiply-adds one compute unit may be given in one launch."""
        log2 = tuned(self.device, "gemm_launch", "all").get("WORK_LOG2", LAUNCH_WORK_LOG2)
        parts = count_parts(self.dtype)
        slowness = 4 if self.dtype.itemsize // parts == 8 else 1
        return (1 << log2) // (slowness * parts * parts)


def geometry(
    device: Device, a: Layout, b: Layout, c: Layout, a_offset: int, b_offset: int, c_offset: int
) -> Geometry:
    batch, (a_batch, b_batch) = collapse(c.shape, (a.strides, b.strides), range(len(c.shape) - 2))
    missing = MAX_BATCH_RANK - len(batch)
    (m, k), n, zeros = a.shape[-2:], b.shape[-1], (0,) * missing
    return Geometry(
        device,
        a.dtype,
        c.dtype,
        (1,) * missing + batch,
        Operand(m, k, a.strides[-2], a.strides[-1], zeros + a_batch, a_offset),
        Operand(n, k, b.strides[-1], b.strides[-2], zeros + b_batch, b_offset),
        c_offset,
    )


def tiling(shape: Geometry, tile_m: int, tile_n: int, step: int, splits: int) -> Tiling:
    """Cut K into about `splits` parts, or more if one tile would outlast a launch."""
    k = shape.a.depth
    splits = max(splits, ceil_div(k * tile_m * tile_n, shape.launch_work()))
    depth = ceil_div(k, splits * step) * step
    return Tiling(tile_m, tile_n, step, depth, ceil_div(k, depth))


class Preparation(NamedTuple):
    """A launch that fills scratch memory from A and B, for the product's kernel to read."""

    kernel: Kernel
    groups: int
    items: int
    nbytes: int


class Plan:
    """The launches that compute products of one geometry.

    Kernels take A, B, C and a `Job`, then the `extra` buffer or the prepared one, if there is any.
    """

    def __init__(
        self,
        shape: Geometry,
        tile: Tiling,
        kernel: Kernel,
        items: int,
        *,
        tiles_per_group: int = 1,
        band: int = 8,
        resident: int | None = None,
        extra: Buffer | None = None,
        preparation: Preparation | None = None,
    ) -> None:
        """Plan groups of `items`. A kernel that loops over tiles gets only `resident` groups.

        Tiles are numbered down the columns of bands that are `band` tiles high.
        """
        self._kernel, self._group, self._preparation = kernel, (items,), preparation
        self._device, self._extra = shape.device, () if extra is None else (extra,)
        job = _job(shape, tile, band)
        tiles = shape.tiles(tile.m, tile.n) * tile.splits
        each = max(1, shape.launch_work() // (tile.m * tile.n * tile.depth))
        per_launch = min(each * shape.device.compute_units, 1 << 30)
        self._launches: list[tuple[Shape, bytes]] = []
        for first in range(0, tiles, per_launch):
            end = min(first + per_launch, tiles)
            groups = ceil_div(end - first, tiles_per_group)
            size = (min(groups, resident or groups) * items,)
            self._launches.append((size, job + struct.pack("2q", first, end)))

        results = shape.tiles(1, 1)
        self._partial_bytes = results * tile.splits * sum_size(shape.dtype)
        self._combine = _combination(shape, results, tile.splits) if tile.splits > 1 else None

    def launch(self, a: Buffer, a_at: int, b: Buffer, b_at: int, c: Buffer, c_at: int) -> None:
        """Compute a product. A MemoryError comes before any launch."""
        combine, preparation, extra = self._combine, self._preparation, self._extra
        target = allocate(self._device, self._partial_bytes) if combine else c
        offsets = _pack_offsets(a_at, b_at, 0 if combine else c_at)
        if preparation:
            kernel, groups, items, nbytes = preparation
            extra = (allocate(self._device, nbytes),)
            kernel.launch((groups * items,), (items,), a, b, self._launches[0][1] + offsets, *extra)
        for size, job in self._launches:
            self._kernel.launch(size, self._group, a, b, target, job + offsets, *extra)
        if combine:
            kernel, size, group, parts = combine
            kernel.launch(size, group, target, c, parts + struct.pack("q", c_at))


def _job(shape: Geometry, tile: Tiling, band: int) -> bytes:
    """Return the part of a `Job` that is the same for every launch."""
    strides = [(x.outer_stride, x.depth_stride, *x.batch_strides) for x in (shape.a, shape.b)]
    sizes = struct.pack("17q", *strides[0], *strides[1], *shape.sizes, *shape.batch, tile.depth)
    down, across = ceil_div(shape.a.outer, tile.m), ceil_div(shape.b.outer, tile.n)
    bases = (down * across, band * across, band, down % band or 1, tile.splits, *shape.batch[:0:-1])
    rest = struct.pack("5q", down // band, *tile[:2], shape.a.along_k, shape.b.along_k)
    return sizes + b"".join(map(_base, bases)) + rest


def _base(divisor: int) -> bytes:
    shift = min(30 + ceiling_log2(divisor), 63)
    return struct.pack("qII", divisor, ceil_div(1 << shift, divisor), shift)


def _combination(shape: Geometry, results: int, splits: int) -> tuple[Kernel, Shape, Shape, bytes]:
    """Return the launch that adds the parts of a split product."""
    device = shape.device
    items = gpu_group(device)
    macros = element_macros(shape.dtype, shape.result_dtype != shape.dtype)
    kernel = load_program(device, "gemm/combine.cl", ITEMS=items, **macros)["run"]
    lanes = 1
    while lanes * 8 < items and lanes * 4 < splits and results * lanes < device.compute_units << 10:
        lanes *= 2
    size = ceil_div(results, items // lanes) * items
    return kernel, (size,), (items,), struct.pack("3q", results, splits, lanes)
