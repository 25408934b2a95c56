"""Functions that tell small singular values from zero.

They compute in double precision whatever the dtype, as NumPy does: its tolerances count on that.
"""

import math
from typing import Any

import numpy as np
from numpy.linalg import LinAlgError

from .._array.convert import as_array, as_arrays, convert
from .._array.ndarray import ndarray
from .._array.products import conjugated
from .._array.registry import implements
from .._engine.dtypes import part
from .._namespace import statistics
from .._namespace.elementwise import isfinite, isnan
from .._namespace.joining import concat
from .._namespace.searching import count_nonzero, where
from . import _qr
from ._norms import norm
from ._solvers import elimination_reason, solution
from ._spectral import svd, svd_reason, svdvals
from ._stacks import computed, in_double, new_array, require_matrices, require_square, result_dtype

_OMITTED: Any = object()
_DOUBLE_EPSILON = float(np.finfo(np.float64).eps)


def _default_rtol(x: ndarray, dtype: np.dtype) -> float:
    return max(x.shape[-2:]) * float(np.finfo(dtype).eps)


def _per_matrix(tolerance: Any, x: ndarray) -> Any:
    """Return a tolerance that broadcasts against the singular values of a stack."""
    if isinstance(tolerance, int | float):
        return tolerance
    return as_array(tolerance, x.device)[..., None]


def _inverses(values: ndarray, rtol: Any) -> tuple[ndarray, ndarray]:
    """Return the inverse of each singular value that counts, or zero, and which ones count."""
    counts = values > _per_matrix(rtol, values) * values[..., :1]
    return where(counts, 1 / values, 0), counts


def pinv(x: Any, /, rcond: Any = None, hermitian: bool = False, *, rtol: Any = None) -> ndarray:
    """Return the pseudo-inverses. Singular values below `rtol` times the largest count as zero."""
    if rcond is not None and rtol is not None:
        raise ValueError("rtol and rcond are two names for one tolerance: give only one")
    x = as_array(x)
    require_matrices(x)
    dtype = result_dtype(x.dtype)
    if rcond is None:
        rcond = _default_rtol(x, dtype) if rtol is None else rtol

    def kernels() -> ndarray:
        if not x.size:
            return new_array(x.device, dtype, (*x.shape[:-2], x.shape[-1], x.shape[-2]))
        u, values, vh = svd(convert(x, in_double(dtype)), False, True, hermitian)
        transposed = (u * _inverses(values, rcond)[0][..., None, :]) @ vh
        return convert(conjugated(transposed).mT, dtype, "C")

    reason = svd_reason(x, in_double(dtype))
    return convert(computed(reason, kernels, np.linalg.pinv, x, rcond, hermitian), dtype)


@implements(np.linalg.pinv)
def _pinv_of_numpy(
    a: Any, rcond: Any = None, hermitian: bool = False, *, rtol: Any = _OMITTED
) -> ndarray:
    """Given no tolerance, NumPy takes 1e-15 where the Array API scales by shape and dtype."""
    if rtol is _OMITTED:
        return pinv(a, 1e-15 if rcond is None else rcond, hermitian)
    return pinv(a, rcond, hermitian, rtol=rtol)


@implements(np.linalg.matrix_rank)
def matrix_rank(
    x: Any, /, tol: Any = None, hermitian: bool = False, *, rtol: Any = None
) -> ndarray:
    """Return the number of singular values above `tol`, or above `rtol` times the largest."""
    if tol is not None and rtol is not None:
        raise ValueError("give tol or rtol, not both")
    x = as_array(x)
    if x.ndim < 2:
        return convert(statistics.any(x != 0), np.intp)
    dtype = result_dtype(x.dtype)

    def kernels() -> ndarray:
        values = svd(convert(x, in_double(dtype)), False, False, hermitian)
        if tol is not None:
            return count_nonzero(convert(values, part(dtype)) > _per_matrix(tol, x), axis=-1)
        counts = _inverses(values, _default_rtol(x, dtype) if rtol is None else rtol)[1]
        return count_nonzero(counts, axis=-1)

    reason = svd_reason(x, in_double(dtype))
    return computed(reason, kernels, np.linalg.matrix_rank, x, tol, hermitian, rtol=rtol)


@implements(np.linalg.lstsq)
def lstsq(a: Any, b: Any, rcond: Any = None) -> tuple[ndarray, ...]:
    """Return the least-squares solution, its residuals, and the rank and singular values of `a`."""
    a, b = as_arrays(a, b)
    if a.ndim != 2 or b.ndim not in (1, 2) or a.shape[0] != b.shape[0]:
        raise LinAlgError(f"lstsq takes a matrix and as many rows, not {a.shape} and {b.shape}")
    dtype = result_dtype(a.dtype, b.dtype)
    double, real = in_double(dtype), part(dtype)

    def kernels() -> tuple[ndarray, ...]:
        rtol = _default_rtol(a, double) if rcond is None else float(rcond)
        rtol = rtol if 0 < rtol < 1 else _DOUBLE_EPSILON / 2  # as in LAPACK
        sides = b if b.ndim == 2 else b[:, None]
        x, residuals, rank, values = _lstsq(convert(a, double), convert(sides, double), rtol)
        x = convert(x if b.ndim == 2 else x[:, 0], dtype, "C")
        return x, convert(residuals, real), convert(rank, np.int32), convert(values, real)

    return computed(svd_reason(a, double), kernels, np.linalg.lstsq, a, b, rcond)


def _lstsq(a: ndarray, b: ndarray, rtol: float) -> tuple[ndarray, ...]:
    (m, n), sides = a.shape, b.shape[1]
    is_tall = m > n
    scale = _qr.scales(a, (0, 1))[0, 0] if a.size else 1.0  # singular values must not overflow
    a = a * (1 / scale)
    if is_tall and sides <= n:  # the triangle of both poses the same problem, and needs no Q
        both = _qr.triangle(concat([a, b], axis=1))
        a, b, rest = both[:n, :n], both[:n, n:], both[n:, n:]
    else:
        rest = None
    u, values, vh = svd(a, full_matrices=False)
    if values.size and isnan(values[0]):
        raise LinAlgError("SVD did not converge in Linear Least Squares")
    inverses, counts = _inverses(values, rtol)
    x = conjugated(vh).mT @ (inverses[:, None] * (conjugated(u).mT @ b))
    rank = count_nonzero(counts)
    if not is_tall or rank != n:
        return x * (1 / scale), values[:0], rank, values * scale
    rest = b - a @ x if rest is None else rest
    residuals = statistics.sum(statistics.squared_magnitude(rest), 0)
    return x * (1 / scale), residuals, rank, values * scale


@implements(np.linalg.cond)
def cond(x: Any, p: Any = None) -> ndarray:
    """Return the condition numbers in a norm. Those of singular matrices are infinite."""
    x = as_array(x)
    require_matrices(x)
    if 0 in x.shape[-2:]:
        raise LinAlgError(f"empty matrices have no condition number, and the shape is {x.shape}")
    dtype, is_spectral = result_dtype(x.dtype), p in (None, 2, -2)
    double, axes = in_double(dtype), (-2, -1)
    if not is_spectral:
        require_square(x)

    def kernels() -> ndarray:
        a = convert(x, double)
        if is_spectral:
            values = svdvals(a)
            largest, smallest = values[..., 0], values[..., -1]
            result = smallest / largest if p == -2 else largest / smallest
        else:
            inverse = solution(a, None, double, checks=False)
            exists = statistics.all(isfinite(inverse), axes)
            inverse = where(exists[..., None, None], inverse, 0)
            result = where(exists, norm(a, p, axes) * norm(inverse, p, axes), math.nan)
        result = where(isnan(result) & ~statistics.any(isnan(a), axes), math.inf, result)
        return convert(result, part(dtype))[()]

    reason = svd_reason(x, double) if is_spectral else elimination_reason(x, double, x.shape[-1])
    return computed(reason, kernels, np.linalg.cond, x, p)
