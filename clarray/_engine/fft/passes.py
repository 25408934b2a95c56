"""A pass: one launch that reads rows, transforms each on the chip, and writes them.

`kernels/fft/pass.h` is the other side of this file. Strides here count real scalars.
"""

import enum
import struct
from collections.abc import Hashable
from typing import NamedTuple

from ..layout import Shape
from .roots import FINE, two_level_pitch

RANK = 8  # axes of rows: three of the array's, and those that a long transform adds
EVERY = 2**31 - 1  # as a number of positions

# A table is named by a function and the arguments from which it makes the entries.
Table = tuple[Hashable, ...] | None


class Flag(enum.IntFlag):
    SPLIT = enum.auto()  # rows are pieces of longer transforms
    CONVOLVE = enum.auto()  # transform, conjugate, multiply by the filter, and transform again
    ACROSS_IN = enum.auto()  # neighbours in memory belong to different rows
    ACROSS_OUT = enum.auto()
    PAIRED_IN = enum.auto()  # the two parts of a point can move as one
    PAIRED_OUT = enum.auto()
    REAL_IN = enum.auto()  # there are no imaginary parts
    REAL_OUT = enum.auto()
    WHOLE_IN = enum.auto()  # every position exists
    WHOLE_OUT = enum.auto()
    HERMITIAN_IN = enum.auto()  # memory holds the first half of a real signal's spectrum
    HERMITIAN_OUT = enum.auto()
    UNTANGLE_IN = enum.auto()  # go between that and the spectrum of the signal read as pairs
    UNTANGLE_OUT = enum.auto()
    WEIGH_IN = enum.auto()  # multiply by the table
    WEIGH_OUT = enum.auto()  # conjugate, and multiply by the table
    CYCLIC_IN = enum.auto()  # the position after the last is the first
    TWIDDLE_IN = enum.auto()  # multiply by the twiddles between two passes
    TWIDDLE_OUT = enum.auto()


MACROS: dict[str, int] = {"RANK": RANK, "FINE": FINE}
MACROS |= {name: flag.value for name, flag in Flag.__members__.items()}


class End(NamedTuple):
    """Where a pass reads or writes, and what it does to each point there."""

    slot: int  # which of the plan's buffers
    batch: Shape  # strides of the array's other axes
    stride: int
    gap: int = 1  # from a real part to its imaginary part
    reals: int = EVERY  # how many positions have each part
    imags: int = EVERY
    flags: int = 0
    table: Table = None
    conjugate: bool = False
    scale: float = 1.0  # of a target
    step: int = 1  # positions from one point of a row to the next


class Axis(NamedTuple):
    """One of the axes along which rows follow each other."""

    size: int
    source: int
    target: int
    columns: int


class Pass(NamedTuple):
    length: int
    rows: int
    axes: list[Axis]  # innermost first
    source: End
    target: End
    flags: int
    period: int  # the length of the real signal
    last: int  # the highest position that the tables of the ends cover
    filter: Table = None
    transforms: bool = True  # or only does the work at the ends


def pack(
    job: Pass, scalar: str, radices: Shape, tile: int, run: int, rows: range
) -> tuple[bytes, bytes]:
    """Return the `Job` struct: what comes before the source's offset, and what comes after."""
    head = b"".join(struct.pack("2q2I", a.source, a.target, a.size, a.columns) for a in job.axes)
    head += bytes(24 * (RANK - len(job.axes)))
    for end in job.source, job.target:
        head += struct.pack("2q4I", end.stride, end.gap, end.step, end.reals, end.imags, 0)
    head += struct.pack(
        "16s5I", bytes(radices), job.flags, len(job.axes), job.length, job.period, job.last
    )
    head += struct.pack("5I", two_level_pitch(job.target.step), tile, run, rows.start, rows.stop)
    scale = job.target.scale
    factors = (-1) ** job.source.conjugate, 0, scale, scale * (-1) ** job.target.conjugate
    return head, struct.pack(f"4{scalar[0]}", *factors)
