"""Packing bits into bytes, and taking them out. The eight elements of a byte are one uint64."""

import operator
from typing import Any

import numpy as np

from .._array.convert import as_array, convert
from .._array.ndarray import ndarray
from .._array.registry import implements
from .._array.replay import always_replayed
from .._array.vectors import vector
from .._engine.dtypes import BOOL, UINT64, kind
from .._engine.rounding import round_up
from .indexing import with_axis
from .joining import concatenate
from .manipulation import moveaxis
from .padding import pad

_ONES = 0x0101010101010101
_RISING, _FALLING = 0x8040201008040201, 0x0102040810204080  # a bit in each byte, from the first on


def _rows(x: ndarray, axis: Any, bitorder: str) -> tuple[ndarray, int]:
    """Return a view that has an axis last, and where that was."""
    if bitorder not in ("big", "little"):
        raise ValueError(f"bitorder must be 'big' or 'little', not {bitorder!r}")
    x, axis = with_axis(x, axis)
    return moveaxis(x, axis, -1), axis


def _with_length(x: ndarray, length: int) -> ndarray:
    """Cut the last axis short, or extend it with zeros."""
    if length <= x.shape[-1]:
        return x[..., :length]
    return pad(x, [(0, 0)] * (x.ndim - 1) + [(0, length - x.shape[-1])])


def _zero_or_one(words: ndarray) -> ndarray:
    """Replace each byte that is not zero with 1."""
    return ((words & 127 * _ONES) + 127 * _ONES | words) >> 7 & _ONES


def _packed(bits: ndarray, bitorder: str) -> ndarray:
    bits = _with_length(bits, round_up(bits.shape[-1], 8))
    words = vector(convert(bits, BOOL, "C", copy=bits._offset % 8 > 0)).view(UINT64)
    gathered = _zero_or_one(words) * (_RISING if bitorder == "big" else _FALLING)
    return convert(gathered >> 56, np.uint8).reshape(*bits.shape[:-1], bits.shape[-1] // 8)


@implements(np.packbits)
@always_replayed
def packbits(x: Any, /, axis: int | None = None, bitorder: str = "big") -> ndarray:
    """Return bytes that have a bit set for each element that is not zero, along an axis or flat."""
    x = as_array(x)
    if kind(x.dtype) not in "biu":
        raise TypeError(f"packbits takes integers or booleans, not {x.dtype}")
    bits, axis = _rows(convert(x, BOOL), axis, bitorder)
    if bits.ndim == 1 and (left := bits.size % 8):  # so that only the end is copied
        return concatenate([_packed(bits[:-left], bitorder), _packed(bits[-left:], bitorder)])
    return moveaxis(_packed(bits, bitorder), -1, axis).copy()


@implements(np.unpackbits)
def unpackbits(
    x: Any, /, axis: int | None = None, count: int | None = None, bitorder: str = "big"
) -> ndarray:
    """Return the bits of some bytes: `count` of them, or if that is negative, so many fewer."""
    x = as_array(x)
    if x.dtype != np.uint8:
        raise TypeError(f"unpackbits takes uint8, not {x.dtype}")
    x, axis = _rows(x, axis, bitorder)
    whole = 8 * x.shape[-1]
    length = whole if count is None else operator.index(count)
    if length < -whole:
        raise ValueError(f"cannot leave out {-length} of {whole} bits")
    words = convert(x, UINT64, "C") * _ONES & (_FALLING if bitorder == "big" else _RISING)
    bits = _with_length(
        _zero_or_one(words).view(np.uint8), whole + length if length < 0 else length
    )
    return convert(moveaxis(bits, -1, axis), np.uint8, "C")
