"""Diagonals and triangles."""

import builtins
import operator
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from .._array.apply import apply
from .._array.convert import as_array, convert
from .._array.ndarray import alias, ndarray
from .._array.registry import implements
from .._array.replay import replayed
from .._array.values import checked_shape
from .._array.write import write
from .._engine.cutting import MAX_OUTPUTS
from .._engine.dtypes import INT64
from .._engine.layout import layout
from .._engine.ops import OPS
from .._runtime.discovery import find_device
from .creation import asarray, ones_like, zeros, zeros_like
from .joining import resize, stack
from .manipulation import ravel
from .ranges import arange, index_sums
from .statistics import sum

_MANY = 1 << 20  # elements


def _diagonal_numbers(rows: int, columns: int | None, device: Any) -> ndarray:
    """Return, for each element of a matrix, how far it lies above the main diagonal."""
    shape = checked_shape((rows, rows if columns is None else columns), np.dtype(bool))
    return index_sums(find_device(device), shape, (-1, 1))


@implements(np.eye)
def eye(
    N: int,
    M: int | None = None,
    k: int = 0,
    dtype: Any = None,
    order: str = "C",
    *,
    device: Any = None,
) -> ndarray:
    """Return an `N` by `M` matrix with ones on diagonal `k`, and zeros elsewhere."""
    x = convert(_diagonal_numbers(N, M, device) == operator.index(k), np.dtype(dtype), order)
    if x.itemsize <= 2 and x.size >= _MANY and x.device.style == "cpu":
        x = zeros_like(x)  # narrow elements are filled much sooner than their positions are found
        write(_diagonal(x, k, 0, 1), 1)
    return x


@implements(np.identity)
def identity(n: int, dtype: Any = None, *, device: Any = None) -> ndarray:
    """Return the identity matrix."""
    return eye(n, dtype=dtype, device=device)


@implements(np.tri)
def tri(
    N: int, M: int | None = None, k: int = 0, dtype: Any = None, *, device: Any = None
) -> ndarray:
    """Return an `N` by `M` matrix with ones on and below diagonal `k`, and zeros above."""
    return convert(_diagonal_numbers(N, M, device) <= k, np.dtype(dtype))


def _triangle(x: Any, keeps: Any, k: int) -> ndarray:
    x = as_array(x)
    if not x.ndim:
        raise TypeError("a 0-d array has no triangle")
    numbers = _diagonal_numbers(x.shape[-2:][0], x.shape[-1], x.device)
    return apply(OPS[np.where], keeps(numbers, k), x, x.dtype.type(0))


@implements(np.tril)
def tril(x: Any, /, k: int = 0) -> ndarray:
    """Return a copy with zeros above diagonal `k` of the last two axes."""
    return _triangle(x, operator.le, k)


@implements(np.triu)
def triu(x: Any, /, k: int = 0) -> ndarray:
    """Return a copy with zeros below diagonal `k` of the last two axes."""
    return _triangle(x, operator.ge, k)


def _diagonal(x: ndarray, offset: int, axis1: int, axis2: int) -> ndarray:
    """Return a diagonal as a view that can be written to."""
    if x.ndim < 2:
        raise ValueError(f"a diagonal needs at least 2 axes, not shape {x.shape}")
    row, column = normalize_axis_tuple((axis1, axis2), x.ndim)
    shape, strides, offset = x.shape, x._layout.strides, operator.index(offset)
    top, left = max(-offset, 0), max(offset, 0)
    length = max(min(shape[row] - top, shape[column] - left), 0)
    others = [axis for axis in range(x.ndim) if axis not in (row, column)]
    view = layout(
        x.dtype,
        (*(shape[axis] for axis in others), length),
        (*(strides[axis] for axis in others), strides[row] + strides[column]),
    )
    start = top * strides[row] + left * strides[column] if length else 0
    return alias(x, x._offset + start, view)


@implements(np.diagonal)
def diagonal(x: Any, /, offset: int = 0, axis1: int = 0, axis2: int = 1) -> ndarray:
    """Return a read-only view of a diagonal of two axes, which becomes the last axis."""
    view = _diagonal(as_array(x), offset, axis1, axis2)
    view._writeable = False
    return view


@implements(np.trace)
def trace(
    x: Any, /, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: Any = None, out: Any = None
) -> ndarray:
    """Return the sum along a diagonal of two axes."""
    return sum(diagonal(x, offset, axis1, axis2), -1, dtype, out)


@implements(np.diag)
@replayed
def diag(x: Any, /, k: int = 0) -> ndarray:
    """Return diagonal `k` of a matrix, or a matrix that has a vector as diagonal `k`."""
    x = as_array(x)
    if x.ndim == 2:
        return diagonal(x, k)
    if x.ndim != 1:
        raise ValueError(f"diag takes 1 or 2 axes, not shape {x.shape}")
    result = zeros((x.size + abs(k),) * 2, x.dtype, device=x.device)
    write(_diagonal(result, k, 0, 1), x)
    return result


@implements(np.diagflat)
def diagflat(x: Any, /, k: int = 0) -> ndarray:
    """Return a matrix that has the flattened elements as diagonal `k`."""
    return diag(ravel(x), k)


def _require_cube(x: Any) -> None:
    if x.ndim < 2 or len(set(x.shape)) > 1:
        raise ValueError(f"the array needs 2 or more axes of equal length, not shape {x.shape}")


@implements(np.fill_diagonal)
def fill_diagonal(a: ndarray, val: Any, wrap: bool = False) -> None:
    """Write values, repeated as needed, to the main diagonal. `wrap` restarts in a tall matrix."""
    if not isinstance(a, ndarray):
        raise TypeError(f"fill_diagonal writes to a clarray array, not to {type(a).__name__}")
    if a.ndim != 2:
        _require_cube(a)
    squares = [a]
    if wrap and a.ndim == 2:
        squares = [a[top:] for top in range(0, a.shape[0], a.shape[1] + 1)]
    lengths, step = [min(square.shape) for square in squares], builtins.sum(a._layout.strides)
    lines = [alias(a, s._offset, layout(a.dtype, (n,), (step,))) for s, n in zip(squares, lengths)]
    if type(val) in (bool, int, float):
        for line in lines:
            write(line, val)
    elif (values := ravel(asarray(val, a.dtype, device=a.device))).size:
        values = resize(values, builtins.sum(lengths))
        for line in lines:
            write(line, values[: line.size])
            values = values[line.size :]


def diag_indices(n: int, ndim: int = 2, *, device: Any = None) -> tuple[ndarray, ...]:
    """Return the indices of the main diagonal."""
    return (arange(n, device=device),) * ndim


@implements(np.diag_indices_from)
def diag_indices_from(arr: Any) -> tuple[ndarray, ...]:
    """Return the indices of an array's main diagonal."""
    arr = as_array(arr)
    _require_cube(arr)
    return diag_indices(len(arr), arr.ndim, device=arr.device)


def tril_indices(
    n: int, k: int = 0, m: int | None = None, *, device: Any = None
) -> tuple[ndarray, ...]:
    """Return the indices of an `n` by `m` matrix on and below diagonal `k`."""
    return (_diagonal_numbers(n, m, device) <= k).nonzero()


def triu_indices(
    n: int, k: int = 0, m: int | None = None, *, device: Any = None
) -> tuple[ndarray, ...]:
    """Return the indices of an `n` by `m` matrix on and above diagonal `k`."""
    return (_diagonal_numbers(n, m, device) >= k).nonzero()


def _matrix(x: Any) -> ndarray:
    x = as_array(x)
    if x.ndim != 2:
        raise ValueError(f"the array must have 2 axes, not shape {x.shape}")
    return x


@implements(np.tril_indices_from)
def tril_indices_from(arr: Any, k: int = 0) -> tuple[ndarray, ...]:
    """Return the indices of a matrix on and below diagonal `k`."""
    arr = _matrix(arr)
    return tril_indices(arr.shape[0], k, arr.shape[1], device=arr.device)


@implements(np.triu_indices_from)
def triu_indices_from(arr: Any, k: int = 0) -> tuple[ndarray, ...]:
    """Return the indices of a matrix on and above diagonal `k`."""
    arr = _matrix(arr)
    return triu_indices(arr.shape[0], k, arr.shape[1], device=arr.device)


@implements(np.vander)
@replayed
def vander(x: Any, /, N: int | None = None, increasing: bool = False) -> ndarray:
    """Return a matrix whose `N` columns are powers of a vector."""
    x = as_array(x)
    if x.ndim != 1:
        raise ValueError(f"vander takes a vector, not shape {x.shape}")
    x = convert(x, np.promote_types(x.dtype, INT64))
    (count,) = checked_shape(x.size if N is None else N, x.dtype)
    if 0 < count <= MAX_OUTPUTS:  # then one kernel writes all the columns
        columns = [ones_like(x), *accumulate([x] * (count - 1), operator.mul)]
        return stack(columns if increasing else columns[::-1], axis=1)
    exponents = index_sums(x.device, (count,), (1,))
    powers = apply(OPS[np.where], exponents == 0, x.dtype.type(1), x[:, None]).cumprod(1)
    return powers if increasing else powers[:, ::-1].copy()
