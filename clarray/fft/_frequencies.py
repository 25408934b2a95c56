"""The frequencies of a transform, and their order."""

import operator
from typing import Any

import numpy as np

from .._array.convert import as_array, convert
from .._array.ndarray import ndarray
from .._array.reduce import axes_of
from .._array.registry import implements
from .._engine.dtypes import canonical, kind
from .._namespace.joining import roll
from .._namespace.ranges import arange
from .._namespace.searching import where


def _scaled(cycles: ndarray, n: int, d: Any, dtype: Any) -> ndarray:
    dtype = canonical(float if dtype is None else dtype)
    if kind(dtype) != "f":
        raise ValueError(f"frequencies have a real floating-point dtype, not {dtype}")
    return convert(cycles * (1.0 / (n * d)), dtype)


def _length(n: Any) -> int:
    if not hasattr(n, "__index__") or operator.index(n) < 0:
        raise ValueError(f"n must be a non-negative integer, not {n!r}")
    return operator.index(n)


def fftfreq(n: int, d: Any = 1.0, *, dtype: Any = None, device: Any = None) -> ndarray:
    """Return the frequencies of `fft` for `n` samples that are `d` apart."""
    n = _length(n)
    index = arange(n, device=device)
    return _scaled(where(index < (n + 1) // 2, index, index - n), n, d, dtype)


def rfftfreq(n: int, d: Any = 1.0, *, dtype: Any = None, device: Any = None) -> ndarray:
    """Return the frequencies of `rfft` for `n` samples that are `d` apart."""
    n = _length(n)
    return _scaled(arange(n // 2 + 1, device=device), n, d, dtype)


def _shifted(x: Any, axes: Any, direction: int) -> ndarray:
    x = as_array(x)
    axes = axes_of(x, axes)
    if len(axes) == 1:
        return roll(x, direction * (x.shape[axes[0]] // 2), axes[0])
    return roll(x, [direction * (x.shape[axis] // 2) for axis in axes], axes)


@implements(np.fft.fftshift)
def fftshift(x: Any, /, axes: Any = None) -> ndarray:
    """Return a copy with the zero frequency in the middle of these axes, or of all."""
    return _shifted(x, axes, 1)


@implements(np.fft.ifftshift)
def ifftshift(x: Any, /, axes: Any = None) -> ndarray:
    """Return the inverse of `fftshift`."""
    return _shifted(x, axes, -1)
