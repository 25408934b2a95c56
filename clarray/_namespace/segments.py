"""Reductions of slices that have different lengths, as `ufunc.reduceat` makes them."""

from typing import NamedTuple

import numpy as np

from .._array.apply import apply
from .._array.convert import convert
from .._array.fancy import assign, pick
from .._array.ndarray import ndarray
from .._array.selection import Valid
from .._array.vectors import ramp, true_positions
from .._array.views import reshaped
from .._engine.dtypes import is_half, widened
from .._engine.ops import OPS
from .joining import concatenate, stack
from .statistics import reduce_with

_BLOCK = 32  # elements that are reduced together, for all the long slices that cover them


class _Axis(NamedTuple):
    """An axis of an array, and how to reduce slices of it. No slice is empty."""

    twin: np.ufunc
    x: ndarray
    axis: int
    dtype: np.dtype

    def lined_up(self, values: ndarray) -> ndarray:
        """Return values that broadcast along the axes after this one."""
        return reshaped(values, values.shape + (1,) * (self.x.ndim - 1 - self.axis))

    def evenly(self, start: int, count: int, length: int) -> ndarray:
        """Reduce slices of one length that lie end to end."""
        twin, x, axis, dtype = self
        rows = x[(*[slice(None)] * axis, slice(start, start + count * length))]
        shape = (*x.shape[:axis], count, length, *x.shape[axis + 1 :])
        return reduce_with(twin, reshaped(rows, shape), axis + 1, dtype)

    def padded(self, starts: ndarray, lengths: ndarray, width: int) -> ndarray:
        """Reduce up to `width` elements of each slice."""
        twin, x, axis, dtype = self
        steps, counts = ramp(x.device, width), lengths[:, None]
        rows = pick(x, starts[:, None] + apply(OPS[np.minimum], steps, counts - 1), axis)
        # Without an identity, it does no harm to repeat the last element.
        counted = True if twin.identity is None else self.lined_up(steps < counts)
        return reduce_with(twin, rows, axis + 1, dtype, where=counted)

    def by_blocks(self, starts: ndarray, lengths: ndarray, most: int, total: int) -> ndarray:
        """Reduce slices of more than two blocks as a head, some whole blocks, and a tail."""
        blocks = self._replace(x=self.evenly(0, self.x.shape[self.axis] // _BLOCK, _BLOCK))
        ends, op = starts + lengths, OPS[self.twin]
        first, last = starts // _BLOCK + 1, (ends - 1) // _BLOCK
        middle = blocks.unevenly(first, last - first, most // _BLOCK, total // _BLOCK)
        head = self.padded(starts, first * _BLOCK - starts, _BLOCK)
        tail = self.padded(last * _BLOCK, ends - last * _BLOCK, _BLOCK)
        return apply(op, apply(op, head, middle), tail)

    def unevenly(self, starts: ndarray, lengths: ndarray, most: int, total: int) -> ndarray:
        """Reduce any slices, given bounds on the longest and on the sum of their lengths."""
        width = min(most, 2 * total // starts.size, 2 * _BLOCK)
        result = self.padded(starts, lengths, width)
        if width < most and (longer := true_positions(lengths > width)).size:
            starts, lengths = pick(starts, longer), pick(lengths, longer)
            method = self.by_blocks if width == 2 * _BLOCK else self.unevenly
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
    steps = concatenate((starts[1:], ramp(x.device, n + 1, n))) - starts
    lengths = apply(OPS[np.maximum], steps, 1)
    extremes = starts.min(), starts.max(), steps.min(), lengths.max(), lengths.sum()
    low, high, least, most, total = stack(extremes).tolist()
    if low < 0 or high >= n:
        index = low if low < 0 else high
        raise IndexError(f"index {index} is out of bounds in {twin.__name__}.reduceat [0, {n})")
    slices = _Axis(twin, x, axis, widened(dtype))
    if least == most:
        result = slices.evenly(low, starts.size, most)
    else:
        result = slices.unevenly(starts, lengths, most, total)
    if least <= 1:  # a lone element is copied, so that not even its sign changes
        lone = convert(pick(x, starts, axis), dtype)
        result = apply(OPS[np.where], slices.lined_up(lengths == 1), lone, result)
    return convert(result, dtype)
