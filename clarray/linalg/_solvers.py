"""Cholesky's factorisation, and what rests on Gaussian elimination."""

import math
import operator
from typing import Any

import numpy as np
from numpy.linalg import LinAlgError

from .._array.convert import as_array, as_arrays, convert, filled
from .._array.ndarray import ndarray
from .._array.registry import implements
from .._array.triangular import block_of
from .._array.views import permuted, reshaped
from .._engine.dtypes import part
from .._engine.layout import Shape, broadcast_shapes, layout
from .._engine.linalg import cholesky as cholesky_kernels
from .._engine.linalg import lu
from .._engine.linalg.blocks import Alarm
from .._engine.rounding import round_up
from .._namespace.manipulation import moveaxis
from .._namespace.matrices import eye, tril, triu
from .._runtime.memory import Buffer, allocate
from ._stacks import (
    SlogdetResult,
    Workspace,
    computed,
    host_reason,
    in_double,
    new_array,
    require_square,
    result_dtype,
)

_SHARED_ROWS = 16  # from here on, a matrix that a whole batch shares is factored only once


@implements(np.linalg.cholesky)
def cholesky(x: Any, /, *, upper: bool = False) -> ndarray:
    """Return the triangular factor of Hermitian positive-definite matrices, from that triangle."""
    x = as_array(x)
    require_square(x)
    dtype = result_dtype(x.dtype)
    reason = host_reason(x, dtype, 32 < x.shape[-1] < 512, True)
    return computed(reason, lambda: _cholesky(x, dtype, upper), np.linalg.cholesky, x, upper=upper)


def _cholesky(x: ndarray, dtype: np.dtype, upper: bool) -> ndarray:
    """The upper factor is the transpose of the lower factor of the transpose."""
    device, n = x.device, x.shape[-1]
    if not x.size:
        return new_array(device, dtype, x.shape)
    alarm = Alarm(device)
    if n <= cholesky_kernels.panel_width(device, dtype):
        result = new_array(device, dtype, x.shape)
        a, factor = block_of(convert(x, dtype)), block_of(result)
        if upper:
            a, factor = a.transposed(), factor.transposed()
        cholesky_kernels.factor(a, factor, alarm)
    else:  # panels are read fastest with their columns contiguous
        work, factors = (Workspace(device, dtype, x.shape, 8) for _ in range(2))
        a = work.put(x if upper else x.mT).block().transposed()
        cholesky_kernels.factor(a, factors.block().transposed(), alarm)
        rows = factors.columns(0, n)
        result = convert(triu(rows) if upper else tril(rows.mT), dtype, "C")
        block_of(result)  # so that it is queued before the wait
    if alarm.has_rung():
        raise LinAlgError("Matrix is not positive definite")
    return result


def elimination_reason(a: ndarray, dtype: np.dtype, sides: int) -> str | None:
    """Return why LAPACK should solve with these matrices, or None.

    A CPU's panels are slow, which only large products make up for. NumPy's are all in float64.
    """
    n = a.shape[-1]
    is_large = not a.device.is_host and not lu.is_small(a.device, dtype, n)
    makes_up = (n >= 1024 and 2 * sides >= n) or (n >= 2048 and dtype is not in_double(dtype))
    return host_reason(a, dtype, is_large and not makes_up, is_large)


def _eliminate(
    a: ndarray, b: ndarray | None, sides: int, pivots: Buffer, alarm: Alarm, batch: Shape
) -> ndarray:
    """Factor large matrices, and return a view of the solution for some right-hand sides."""
    device, dtype, n = a.device, a.dtype, a.shape[-1]
    unit = lu.panel_width(dtype)
    start = round_up(n, unit)
    work = Workspace(device, dtype, (*batch, n, start + sides), unit).put(a)
    if sides:
        work.put(eye(n, dtype=dtype, device=device) if b is None else b, start)
    lu.eliminate(work.block(), sides, pivots, alarm)
    return work.columns(start, start + sides)


def solution(a: ndarray, b: ndarray | None, dtype: np.dtype, checks: bool = True) -> ndarray:
    """Solve for stacks of matrices that broadcast, or for the identity, in kernels."""
    device, n = a.device, a.shape[-1]
    batch, sides = a.shape[:-2], n
    if b is not None:
        batch, sides = broadcast_shapes(batch, b.shape[:-2]), b.shape[-1]
        if n >= _SHARED_ROWS and a.size == n * n and b.size > n * sides:
            side_by_side = reshaped(moveaxis(b, -2, 0), (n, -1))
            x = solution(reshaped(a, (n, n)), side_by_side, dtype, checks)
            return convert(moveaxis(reshaped(x, (n, *batch, sides)), 0, -2), dtype, "C")
    count, shape = math.prod(batch), (*batch, n, sides)
    if not count * n * sides:
        return new_array(device, dtype, shape)
    a, alarm = convert(a, dtype), Alarm(device)
    if lu.is_small(device, dtype, n):
        result = new_array(device, dtype, shape)
        given = None if b is None else block_of(convert(b, dtype), batch)
        lu.eliminate_small(block_of(a, batch), given, sides, result._node.buffer, alarm)
    else:
        pivots = allocate(device, count * n * dtype.itemsize)
        result = convert(_eliminate(a, b, sides, pivots, alarm, batch), dtype, "C", copy=True)
        block_of(result)  # so that it is queued before the wait
    if checks and alarm.has_rung():
        raise LinAlgError("Singular matrix")
    return result


@implements(np.linalg.solve)
def solve(a: Any, b: Any) -> ndarray:
    """Return the `x` for which `a @ x` is `b`. With one axis `b` is a vector, else matrices."""
    a, b = as_arrays(a, b)
    require_square(a)
    dtype = result_dtype(a.dtype, b.dtype)
    if b.shape[-2:][:1] != a.shape[-1:]:
        raise ValueError(f"solve needs {a.shape[-1]} rows for shape {a.shape}, not shape {b.shape}")

    def kernels() -> ndarray:
        if b.ndim > 1:
            return solution(a, b, dtype)
        return reshaped(solution(a, b[:, None], dtype), a.shape[:-1])

    reason = elimination_reason(a, dtype, b.shape[-1] if b.ndim > 1 else 1)
    return computed(reason, kernels, np.linalg.solve, a, b)


@implements(np.linalg.inv)
def inv(x: Any, /) -> ndarray:
    """Return the inverses of square matrices."""
    x = as_array(x)
    require_square(x)
    dtype = result_dtype(x.dtype)
    reason = elimination_reason(x, dtype, x.shape[-1])
    return computed(reason, lambda: solution(x, None, dtype), np.linalg.inv, x)


def _determinants(x: Any, twin: Any) -> Any:
    x = as_array(x)
    require_square(x)
    device, dtype, batch = x.device, result_dtype(x.dtype), x.shape[:-2]
    dtypes = (dtype,) if twin is np.linalg.det else (dtype, part(dtype))

    def kernels() -> Any:
        if x.size:
            results = [new_array(device, each, batch) for each in dtypes]
            _multiply_pivots(convert(x, dtype), [result._node.buffer for result in results])
        else:
            results = [filled(device, layout(each, batch), n) for each, n in zip(dtypes, (1, 0))]
            for result in results:
                result._is_scalar = not batch
        return results[0] if twin is np.linalg.det else SlogdetResult(*results)

    return computed(elimination_reason(x, dtype, 0), kernels, twin, x)


def _multiply_pivots(a: ndarray, results: list[Buffer]) -> None:
    device, dtype, batch, n = a.device, a.dtype, a.shape[:-2], a.shape[-1]
    count, alarm = math.prod(batch), Alarm(device)
    pivots = allocate(device, count * n * dtype.itemsize)
    if lu.is_small(device, dtype, n):
        lu.eliminate_small(block_of(a), None, 0, pivots, alarm)
    else:
        _eliminate(a, None, 0, pivots, alarm, batch)
    lu.multiply_pivots(device, dtype, count, n, pivots, *results)


@implements(np.linalg.det)
def det(x: Any, /) -> ndarray:
    """Return the determinants."""
    return _determinants(x, np.linalg.det)


@implements(np.linalg.slogdet)
def slogdet(x: Any, /) -> Any:
    """Return `(sign, logabsdet)` of the determinants."""
    return _determinants(x, np.linalg.slogdet)


@implements(np.linalg.tensorinv)
def tensorinv(a: Any, ind: int = 2) -> ndarray:
    """Return the inverse with respect to `tensordot` over `ind` axes."""
    a = as_array(a)
    if operator.index(ind) <= 0:
        raise ValueError(f"ind must be positive, not {ind}")
    first, last = a.shape[:ind], a.shape[ind:]
    return reshaped(inv(reshaped(a, (math.prod(last), -1))), last + first)


@implements(np.linalg.tensorsolve)
def tensorsolve(a: Any, b: Any, axes: Any = None) -> ndarray:
    """Return the `x` for which `tensordot(a, x, x.ndim)` is `b`. `axes` of `a` go last first."""
    a, b = as_arrays(a, b)
    if axes is not None:
        order = list(range(a.ndim))
        for axis in axes:
            if axis not in order:
                raise ValueError(f"axes must be from 0 to {a.ndim - 1}, not {axes}")
            order.append(order.pop(order.index(axis)))
        a = permuted(a, tuple(order))
    shape = a.shape[b.ndim - a.ndim :]
    n = math.prod(shape)
    if a.size != n * n:
        raise LinAlgError(f"shape {a.shape} is not square when cut after {b.ndim} axes")
    return reshaped(solve(reshaped(a, (n, n)), reshaped(b, (b.size,))), shape)
