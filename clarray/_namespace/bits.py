"""Packing bits into bytes, and taking them out."""

import operator
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from .._array.convert import as_array, convert
from .._array.ndarray import ndarray
from .._array.registry import implements
from .._array.vectors import ramp, vector
from .._engine.dtypes import kind
from .._engine.rounding import ceil_div
from .manipulation import expand_dims, section
from .padding import pad


def _with_axis(x: ndarray, axis: Any) -> tuple[ndarray, int]:
    x = vector(x) if axis is None or not x.ndim else x
    return x, normalize_axis_index(0 if axis is None else axis, x.ndim)


def _shifts(x: ndarray, axis: int, bitorder: str) -> ndarray:
    """Return where in a byte each bit lies, along a new axis after `axis`."""
    if bitorder not in ("big", "little"):
        raise ValueError(f"bitorder must be 'big' or 'little', not {bitorder!r}")
    shifts = ramp(x.device, 8) if bitorder == "little" else ramp(x.device, -1, 7, -1)
    return convert(shifts, np.uint8).reshape(8, *[1] * (x.ndim - 1 - axis))


def _with_length(x: ndarray, axis: int, length: int) -> ndarray:
    """Cut an axis short, or extend it with zeros."""
    if length <= x.shape[axis]:
        return section(x, axis, 0, length)
    return pad(x, [(0, length - n if a == axis else 0) for a, n in enumerate(x.shape)])


@implements(np.packbits)
def packbits(x: Any, /, axis: int | None = None, bitorder: str = "big") -> ndarray:
    """Return bytes that have a bit set for each element that is not zero, along an axis or flat."""
    x = as_array(x)
    if kind(x.dtype) not in "biu":
        raise TypeError(f"packbits takes integers or booleans, not {x.dtype}")
    x, axis = _with_axis(x, axis)
    count = ceil_div(x.shape[axis], 8)
    bits = _with_length(convert(x, bool), axis, 8 * count)
    bits = bits.reshape(*x.shape[:axis], count, 8, *x.shape[axis + 1 :])
    return (convert(bits, np.uint8) << _shifts(x, axis, bitorder)).sum(axis + 1, np.uint8)


@implements(np.unpackbits)
def unpackbits(
    x: Any, /, axis: int | None = None, count: int | None = None, bitorder: str = "big"
) -> ndarray:
    """Return the bits of some bytes: `count` of them, or if that is negative, so many fewer."""
    x = as_array(x)
    if x.dtype != np.uint8:
        raise TypeError(f"unpackbits takes uint8, not {x.dtype}")
    x, axis = _with_axis(x, axis)
    whole = 8 * x.shape[axis]
    length = whole if count is None else operator.index(count)
    if length < -whole:
        raise ValueError(f"cannot leave out {-length} of {whole} bits")
    bits = convert(expand_dims(x, axis + 1) >> _shifts(x, axis, bitorder) & 1, np.uint8, "C")
    bits = bits.reshape(*x.shape[:axis], whole, *x.shape[axis + 1 :])
    return _with_length(bits, axis, whole + length if length < 0 else length)
