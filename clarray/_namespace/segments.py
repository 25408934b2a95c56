"""Reductions of slices that have different lengths, as `ufunc.reduceat` makes them."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from .._array.apply import apply
from .._array.convert import convert
from .._array.facts import remembered
from .._array.fancy import assign, pick
from .._array.ndarray import ndarray, wrap
from .._array.selection import Valid
from .._array.vectors import contiguous, ramp, true_positions
from .._array.views import reshaped
from .._engine.dtypes import is_half, kind, widened
from .._engine.ops import OPS
from .._engine.slices import WIDEST, reduce_slices
from .._runtime.programs import BuildError, report_refusal
from .joining import concatenate, stack
from .manipulation import section
from .statistics import reduce_with

_WIDEST = 64  # elements of a slice that are gathered; longer slices share reductions of blocks


class _Axis(NamedTuple):
    """An axis of an array, and how to reduce slices of it. No slice is empty."""

    twin: np.ufunc
    x: ndarray
    axis: int
    dtype: np.dtype

    @property
    def gathers(self) -> bool:
        x = self.x
        return x.device.style != "cpu" or not x.size or math.prod(x.shape[self.axis + 1 :]) != 1

    @property
    def widest(self) -> int:
        return _WIDEST if self.gathers else WIDEST

    def lined_up(self, values: ndarray) -> ndarray:
        """Return values that broadcast along the axes after this one."""
        return reshaped(values, values.shape + (1,) * (self.x.ndim - 1 - self.axis))

    def evenly(self, start: int, count: int, length: int) -> ndarray:
        """Reduce slices of one length that lie end to end."""
        twin, x, axis, dtype = self
        rows = section(x, axis, start, start + count * length)
        shape = (*x.shape[:axis], count, length, *x.shape[axis + 1 :])
        return reduce_with(twin, reshaped(rows, shape), axis + 1, dtype)

    def padded(self, starts: ndarray, lengths: ndarray, width: int) -> ndarray:
        """Reduce up to `width` elements of each slice."""
        twin, x, axis, dtype = self
        if not self.gathers:
            try:
                matrix = contiguous(reshaped(x, x.shape[: axis + 1]))
                bounds = [contiguous(starts), contiguous(lengths)]
                node = reduce_slices(x.device, OPS[twin], matrix, dtype, bounds, width)
                return self.lined_up(wrap(node))
            except BuildError as refusal:
                report_refusal(x.device, refusal)
        steps, counts = ramp(x.device, width), lengths[:, None]
        rows = pick(x, starts[:, None] + apply(OPS[np.minimum], steps, counts - 1), axis)
        # Without an identity, it does no harm to repeat the last element.
        counted = True if twin.identity is None else self.lined_up(steps < counts)
        return reduce_with(twin, rows, axis + 1, dtype, where=counted)

    def by_blocks(self, starts: ndarray, lengths: ndarray, most: int, total: int) -> ndarray:
        """Reduce slices of more than two blocks as a head, some whole blocks, and a tail."""
        size = self.widest // 2
        blocks = self._replace(x=self.evenly(0, self.x.shape[self.axis] // size, size))
        ends, op = starts + lengths, OPS[self.twin]
        first, last = starts // size + 1, (ends - 1) // size
        middle = blocks.unevenly(first, last - first, most // size, total // size)
        head = self.padded(starts, first * size - starts, size)
        tail = self.padded(last * size, ends - last * size, size)
        return apply(op, apply(op, head, middle), tail)

    def unevenly(self, starts: ndarray, lengths: ndarray, most: int, total: int) -> ndarray:
        """Reduce any slices, given bounds on the longest and on the sum of their lengths."""
        width = min(most, self.widest, 2 * total // starts.size if self.gathers else most)
        result = self.padded(starts, lengths, width)
        if width < most and (longer := true_positions(lengths > width)).size:
            starts, lengths = pick(starts, longer), pick(lengths, longer)
            method = self.by_blocks if width == self.widest else self.unevenly
            rest = method(starts, lengths, most, int(lengths.sum()))
            assign(result, (*[slice(None)] * self.axis, Valid(longer, distinct=True)), rest)
        return result


def reduce_at(twin: np.ufunc, x: ndarray, starts: ndarray, axis: int, dtype: np.dtype) -> ndarray:
    """Do what `twin.reduceat` does, for a ufunc that may be applied in any order.

    `starts` is an int64 vector.
    """
    n, x = x.shape[axis], convert(x, dtype) if is_half(dtype) else x
    if not starts.size:
        return convert(pick(x, starts, axis), dtype)

    @cache
    def steps() -> ndarray:
        return concatenate((starts[1:], ramp(x.device, n + 1, n))) - starts

    def measure() -> list[int]:
        lengths = apply(OPS[np.maximum], steps(), 1)
        extremes = starts.min(), starts.max(), steps().min(), lengths.max(), lengths.sum()
        return stack(extremes).tolist()

    low, high, least, most, total = remembered(starts, ("slices", n), measure)
    if low < 0 or high >= n:
        index = low if low < 0 else high
        raise IndexError(f"index {index} out-of-bounds in {twin.__name__}.reduceat [0, {n})")
    slices = _Axis(twin, x, axis, widened(dtype))
    if least == most:
        result = slices.evenly(low, starts.size, most)
    else:
        slices = slices if slices.gathers else slices._replace(x=convert(x, x.dtype, "C"))
        result = slices.unevenly(starts, apply(OPS[np.maximum], steps(), 1), most, total)
    may_change_sign = twin.identity is not None and (kind(dtype) in "fc" or twin is np.gcd)
    if least <= 1 and may_change_sign:  # so a lone element is copied
        lone = convert(pick(x, starts, axis), dtype)
        result = apply(OPS[np.where], slices.lined_up(steps() <= 1), lone, result)
    return convert(result, dtype)
