"""From a transform along one axis to the passes that compute it."""

import math
from typing import NamedTuple, Protocol

from ..dtypes import count_parts
from ..layout import Layout, Shape, axis_order, collapse, dense_strides
from ..rounding import ceil_div
from . import roots
from .lengths import balanced_factors, fast_length, largest_factor
from .passes import EVERY, Axis, End, Flag, Pass, Table

SOURCE, TARGET, SCRATCH, SPECTRUM = range(4)  # a plan's buffers

_UNTANGLED_ROW = 8  # points, in the pass that does nothing else


class Transform(NamedTuple):
    """A forward transform of `n` points, with conjugations that can make it an inverse."""

    axis: int
    n: int
    real_in: bool = False  # the result is the first half of the spectrum
    real_out: bool = False  # the input is that half
    conjugate_in: bool = False
    conjugate_out: bool = False
    scale: float = 1.0


class _Digit(NamedTuple):
    size: int
    columns: int  # positions that one unit of it stands for


class Limits(Protocol):
    """What the planner must know of a family of kernels."""

    largest_prime: int
    longest_piece: int  # of a transform that takes several passes
    needs_alignment: bool  # to move the two parts of a point as one

    def longest(self, rows: int, across: bool, is_plain: bool) -> int:
        """Return the longest row that one pass should take.

        A plain transform is complex and not convolved, and loses the least by being split.
        """


def filter_spectrum(n: int, outputs: int, digits: Shape) -> None:
    """Names the one table that the device computes: the spectrum of `roots.chirp_response`.

    It is conjugated and scaled, and the `digits` of its positions are in reverse order.
    """


class Planner:
    """Fills `passes`, and `scratch` with the points that each extra buffer must hold."""

    def __init__(
        self, limits: Limits, source: Layout, is_even: bool, target: Layout, transform: Transform
    ) -> None:
        """`is_even` describes the source's offset."""
        self.limits, self.is_even, self.transform = limits, is_even, transform
        self.shape, self.order = target.shape, axis_order(target.strides)
        self.others = [a for a in self.order if a != transform.axis and self.shape[a] > 1]
        self.rows = math.prod(self.shape[a] for a in self.others)
        self.across = bool(self.others) and target.strides[self.others[-1]] == 1
        self.passes: list[Pass] = []
        self.scratch: dict[int, int] = {}

        n, real_in, real_out = transform.n, transform.real_in, transform.real_out
        start = self._end(SOURCE, source, n // 2 + 1 if real_out else n)._replace(
            flags=Flag.HERMITIAN_IN * real_out, conjugate=transform.conjugate_in
        )
        finish = self._end(TARGET, target, EVERY)._replace(
            flags=Flag.HERMITIAN_OUT * real_in,
            conjugate=transform.conjugate_out,
            scale=transform.scale,
        )
        is_convolved = largest_factor(n) > limits.largest_prime
        self.is_plain = not (is_convolved or real_in or real_out)
        if is_convolved:
            self._by_convolution(start, finish)
        elif n % 2 == 0 and real_in:
            self._real_forward(start, finish)
        elif n % 2 == 0 and real_out:
            self._real_backward(start, finish)
        else:
            self._chain(n, start, finish)

    def _end(self, slot: int, view: Layout, wanted: int) -> End:
        parts, axis = count_parts(view.dtype), self.transform.axis
        batch = tuple(parts * view.strides[a] for a in self.others)
        count = min(view.shape[axis], wanted)
        return End(slot, batch, parts * view.strides[axis], 1, count, count * (parts - 1))

    def _temporary(self, slot: int, n: int) -> End:
        axis = self.transform.axis
        strides = dense_strides((*self.shape[:axis], n, *self.shape[axis + 1 :]), self.order)
        self.scratch[slot] = self.rows * n
        return End(slot, tuple(2 * strides[a] for a in self.others), 2 * strides[axis])

    def _fits(self, n: int) -> bool:
        return n <= self.limits.longest(self.rows, self.across, self.is_plain)

    def _real_forward(self, start: End, finish: End) -> None:
        n = self.transform.n
        half, start, finish = n // 2, _as_pairs(start), finish._replace(scale=finish.scale / 2)
        if self._fits(half):
            whole = roots.first_roots, half + 1, n
            self._chain(half, start, _doing(finish, Flag.UNTANGLE_OUT, whole))
            return
        spectrum = self._temporary(SPECTRUM, half)
        self._chain(half, start, spectrum)
        columns = ceil_div(half + 1, _UNTANGLED_ROW)
        spectrum = spectrum._replace(reals=half, imags=half, step=columns)
        table = roots.two_level_roots, range(1, 2), half, n
        spectrum = _doing(spectrum, Flag.UNTANGLE_IN | Flag.CYCLIC_IN, table)
        pieces = [Axis(columns, spectrum.stride, finish.stride, 1)]
        length, finish = _UNTANGLED_ROW, finish._replace(step=columns)
        self._add(length, pieces, spectrum, finish, length * columns, half, transforms=False)

    def _real_backward(self, start: End, finish: End) -> None:
        n = self.transform.n
        half, finish = n // 2, _as_pairs(finish)._replace(conjugate=True)
        whole: Table = roots.first_roots, half + 1, n
        table = whole if self._fits(half) else (roots.two_level_roots, range(1, 2), half, n)
        self._chain(half, _doing(start, Flag.UNTANGLE_IN, table), finish)

    def _by_convolution(self, start: End, finish: End) -> None:
        """Bluestein's algorithm: between two chirps, a transform is a convolution."""
        n, outputs = self.transform.n, finish.reals
        length, chirp = fast_length(n + outputs - 1), (roots.chirp, n)
        start, finish = _doing(start, Flag.WEIGH_IN, chirp), _doing(finish, Flag.WEIGH_OUT, chirp)
        if self._fits(length):
            response: Table = filter_spectrum, n, outputs, (length,)
            self._add(length, [], start, finish, length, n - 1, filter=response)
            return
        # The spectrum stays in the order that the first passes leave, and the last ones undo that.
        scratch, final, digits = self._scatter(length, start, n - 1)
        response = filter_spectrum, n, outputs, (*(digit.size for digit in digits), final)
        pieces = [Axis(length // final, final * scratch.stride, final * scratch.stride, 1)]
        self._add(final, pieces, scratch, scratch, length, EVERY, filter=response)
        for count in reversed(range(len(digits))):
            target = scratch if count else finish
            self._add_digit(length, digits[: count + 1], scratch, target, n - 1, Flag.TWIDDLE_IN)

    def _chain(self, n: int, start: End, finish: End) -> None:
        """Add a complex transform."""
        if self._fits(n):
            self._add(n, [], start, finish, n, EVERY)
            return
        scratch, final, digits = self._scatter(n, start, EVERY)
        pieces, weight = [], 1
        for size, columns in digits:  # these reach the target in reverse order
            pieces.append(Axis(size, columns * scratch.stride, weight * finish.stride, weight))
            weight *= size
        self._add(final, pieces, scratch, finish._replace(step=weight), n, EVERY)

    def _scatter(self, n: int, start: End, last: int) -> tuple[End, int, list[_Digit]]:
        """Add a pass for each digit of a long transform's positions, but for the lowest.

        Return where they leave the points, the length of the rows that remain, and the digits.
        """
        *sizes, final = balanced_factors(n, self.limits.longest_piece)
        scratch, columns, digits = self._temporary(SCRATCH, n), n, []
        for size in sizes:
            columns //= size
            digits.append(_Digit(size, columns))
            self._add_digit(n, digits, start, scratch, last, Flag.TWIDDLE_OUT)
            start = scratch
        return scratch, final, digits

    def _add_digit(
        self, n: int, digits: list[_Digit], source: End, target: End, last: int, twiddle: Flag
    ) -> None:
        """Add the pass for the last of these digits, which leaves every point in its position."""
        *higher, (size, columns) = digits
        table = roots.two_level_roots, range(size), columns, size * columns
        source, target = source._replace(step=columns), target._replace(step=columns)
        if twiddle is Flag.TWIDDLE_IN:
            source = _doing(source, twiddle, table)
        else:
            target = _doing(target, twiddle, table)
        pieces = [Axis(count, by * source.stride, by * target.stride, 0) for count, by in higher]
        pieces.append(Axis(columns, source.stride, target.stride, 1))
        self._add(size, pieces, source, target, n, last)

    def _add(
        self,
        length: int,
        pieces: list[Axis],
        source: End,
        target: End,
        positions: int,
        last: int,
        filter: Table = None,
        transforms: bool = True,
    ) -> None:
        """Add a pass over `positions` of each transform, in rows that `pieces` enumerate."""
        batch = zip(self.others, source.batch, target.batch)
        axes = [Axis(self.shape[a], read, written, 0) for a, read, written in batch] + pieces
        axes = _merged(axes)
        flags = source.flags | target.flags | Flag.SPLIT * bool(pieces)
        flags |= Flag.CONVOLVE * bool(filter)
        flags |= Flag.ACROSS_IN * (0 < abs(axes[0].source) < abs(source.step * source.stride))
        flags |= Flag.ACROSS_OUT * (0 < axes[0].target < target.step * target.stride)
        flags |= Flag.PAIRED_IN * self._is_paired(source)
        flags |= Flag.PAIRED_OUT * self._is_paired(target)
        flags |= Flag.REAL_IN * (not source.imags) | Flag.REAL_OUT * (not target.imags)
        halved = source.flags & Flag.HERMITIAN_IN and not source.flags & Flag.WEIGH_IN
        flags |= Flag.WHOLE_IN * (
            source.imags >= (self.transform.n // 2 + 1 if halved else positions)
        )
        flags |= Flag.WHOLE_OUT * (target.imags >= positions)
        rows = math.prod(axis.size for axis in axes)
        period = self.transform.n
        self.passes.append(
            Pass(length, rows, axes, source, target, int(flags), period, last, filter, transforms)
        )

    def _is_paired(self, end: End) -> bool:
        starts_even = self.is_even or end.slot != SOURCE
        aligned = starts_even and all(stride % 2 == 0 for stride in end.batch)
        are_neighbours = end.gap == 1 and end.imags == end.reals
        return are_neighbours and (aligned or not self.limits.needs_alignment)


def _doing(end: End, flags: int, table: Table) -> End:
    return end._replace(flags=end.flags | flags, table=table)


def _as_pairs(end: End) -> End:
    """Return real values seen as half as many complex ones."""
    count = end.reals
    return end._replace(
        stride=2 * end.stride, gap=end.stride, reals=(count + 1) // 2, imags=count // 2
    )


def _merged(axes: list[Axis]) -> list[Axis]:
    """Return as few axes as describe the same rows, innermost in the target first."""
    if not axes:
        return [Axis(1, 0, 0, 0)]
    sizes, *steps = zip(*sorted(axes, key=lambda axis: -axis.target))
    sizes, steps = collapse(sizes, steps, range(len(sizes)))
    return [Axis(*fields) for fields in zip(sizes, *steps)][::-1]
