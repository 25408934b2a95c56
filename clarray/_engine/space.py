"""How a kernel walks its operands: rows cut into chunks, drawn in `kernels/fusion/chunks.h`."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from .._runtime.device import Device
from .layout import Layout, Shape, collapse
from .rounding import ceil_div, power_of_two_within

# How an operand's elements lie within a chunk.
ALIGNED, CONTIGUOUS, SPLAT, STRIDED, SCATTERED = (
    "aligned",
    "contiguous",
    "splat",
    "strided",
    "scattered",
)

CPU_WIDTH = 16  # the same in every kernel, so that a function's bits cannot depend on its company
# A loop of fewer steps is unrolled: several loads in flight hide a GPU's latency, as a long body
# does by itself.
SHORT_BODY = 12
_NARROW_LIMIT = 2**31 - 2**24  # the margin is for the padding of chunks and work-groups

# The values of a kernel's `Args` that depend only on shapes and strides.
Fields = dict[str, "int | Divisor"]


class Divisor(NamedTuple):
    size: int


class Form(NamedTuple):
    """All that a kernel's source knows about the walk."""

    gpu: bool
    width: int
    step: int
    tile: tuple[int, int]  # rows and chunks; zeros for none
    wide: bool  # 64-bit indices
    ranks: tuple[int, int, int]  # axes within a row, between rows, and outside the chunks
    accesses: tuple[tuple[str, int], ...]  # for each operand: its class and its set of strides


def gpu_width(itemsize: int) -> int:
    """Return the lanes that make a 16-byte access."""
    return max(2, 16 // itemsize)


def gpu_group(device: Device) -> int:
    """Return the size of work-groups: a power of two."""
    return power_of_two_within(min(256, device.max_group_size))


def count_row_axes(sizes: Sequence[int], width: int, long_enough: float) -> int:
    """Return how many of the innermost axes to join in a row, so that few lanes are left empty."""
    length = 1
    for count, size in enumerate(reversed(sizes), 1):
        length *= size
        if length % width == 0 or length >= long_enough:
            return count
    return len(sizes)


class Space:
    """The axes of a kernel in three groups: `inner` form a row, and `outer` number the rows.

    The `other` axes are those of a reduction that chunks don't run over.
    """

    def __init__(
        self,
        shape: Shape,
        operands: Sequence[Shape],
        inner: Sequence[int],
        outer: Sequence[int],
        other: Sequence[int] = (),
    ) -> None:
        self.sizes: list[Shape] = []
        self.strides: list[list[Shape]] = []
        for group, axes in enumerate((inner, outer, other)):
            sizes, strides = collapse(shape, operands, axes)
            if sizes == (1,):  # a row keeps one axis, and one element counts as contiguous
                sizes = () if group else sizes
                strides = [sizes] * len(operands)
            self.sizes.append(sizes)
            self.strides.append(strides)
        self.length, self.rows = math.prod(self.sizes[0]), math.prod(self.sizes[1])

    def access(self, operand: int, width: int, offset: int | None) -> str:
        """Classify an operand. With no offset, alignment does not matter."""
        inner, outer, other = (strides[operand] for strides in self.strides)
        _, (strides,) = collapse(self.sizes[0], [inner], range(len(inner)))
        if len(strides) > 1:
            return SCATTERED
        if inner[-1] != 1:
            return STRIDED if inner[-1] else SPLAT
        aligned = offset is not None and not any(n % width for n in (offset, *outer, *other))
        return ALIGNED if aligned else CONTIGUOUS

    def describe(
        self,
        gpu: bool,
        width: int,
        offsets: Sequence[int],
        layouts: Sequence[Layout],
        step: int = 1,
        tile: tuple[int, int] = (0, 0),
    ) -> tuple[Form, Fields]:
        """Return what the source needs and what the arguments need. `layouts` include tables."""
        per_row = ceil_div(self.length, width * step) * step
        chunks = per_row * self.rows
        if tile[0]:
            per_row = ceil_div(per_row, tile[1])
            chunks = per_row * ceil_div(self.rows, tile[0]) * tile[0] * tile[1]
        self.chunks = chunks
        fields: Fields = {
            "length": self.length,
            "rows": self.rows,
            "chunks": chunks,
            "per_row": Divisor(per_row),
        }
        for letter, sizes in zip("xyz", self.sizes):
            fields |= {f"{letter}{axis}": Divisor(n) for axis, n in enumerate(sizes) if axis}

        sets: dict[tuple[Shape, ...], int] = {}
        accesses = []
        for operand, offset in enumerate(offsets):
            access = self.access(operand, width, offset if gpu else None)
            if step > 1 and access in (ALIGNED, CONTIGUOUS):
                access = STRIDED
            own = tuple(strides[operand] for strides in self.strides)
            accesses.append((access, sets.setdefault(own, len(sets))))
        for own, number in sets.items():
            for letter, strides in zip("xyz", own):
                fields |= {f"s{number}_{letter}{axis}": s for axis, s in enumerate(strides)}

        extents = [max(view.size, view.high - view.low) for view in layouts]
        wide = max(chunks, *extents) >= _NARROW_LIMIT
        inner, outer, other = map(len, self.sizes)
        return Form(gpu, width, step, tile, wide, (inner, outer, other), tuple(accesses)), fields
