"""Eigenvalues and singular values: Jacobi's method for small matrices, and LAPACK for large."""

import math
from typing import Any

import numpy as np
from numpy.linalg import LinAlgError

from .._array.convert import as_array, convert
from .._array.ndarray import ndarray
from .._array.products import conjugated
from .._array.registry import NO_KERNEL, implements
from .._array.triangular import block_of
from .._array.values import obstacle
from .._engine.dtypes import part
from .._engine.linalg import jacobi
from .._engine.linalg.blocks import Alarm
from .._namespace.elementwise import isfinite, isnan, signbit
from .._namespace.indexing import take_along_axis
from .._namespace.joining import concat
from .._namespace.matrices import tril, triu
from .._namespace.searching import where
from .._namespace.sorting import argsort, sort
from . import _qr
from ._stacks import (
    LAPACK_IS_FASTER,
    EighResult,
    SVDResult,
    computed,
    lapack,
    may_choose_lapack,
    new_array,
    require_matrices,
    require_square,
    result_dtype,
)

_TALL_ELEMENTS = 1 << 14  # a matrix of this size is worth reducing to a square before LAPACK


def _jacobi_reason(x: ndarray, dtype: np.dtype) -> str | None:
    """Return why LAPACK should take squares that have the shorter side of these matrices."""
    device, n, count = x.device, min(x.shape[-2:]), math.prod(x.shape[:-2])
    if reason := obstacle(device, dtype):
        return reason
    if n > jacobi.LARGEST and count:
        return f"kernels take matrices of up to {jacobi.LARGEST} rows"
    if device.style == "cpu":
        # Beside a long QR the square costs little, and LAPACK's threads would spin on our cores.
        is_slower = n > 8 and count * n**3 > 1 << 13 and max(x.shape[-2:]) < 100 * n
    else:
        is_slower = n > 64 and count < 8
    return LAPACK_IS_FASTER if is_slower and may_choose_lapack() else None


def _diagonalise(x: ndarray, is_svd: bool, vectors: bool) -> tuple[list[ndarray], bool]:
    """Return the values and any vectors of square matrices, and whether some of them are NaN."""
    device, dtype = x.device, x.dtype
    results = [new_array(device, part(dtype), x.shape[:-1])]
    results += [new_array(device, dtype, x.shape) for _ in range(vectors * (1 + is_svd))]
    if not x.size:
        return results, False
    alarm = Alarm(device)
    jacobi.diagonalise(block_of(x), is_svd, [result._node.buffer for result in results], alarm)
    return results, alarm.has_rung()


def _is_only_infinite(x: ndarray) -> bool:
    """Say whether a failure is due to infinities, for which NumPy gives NaN and does not raise."""
    return not (isfinite(x).all() or isnan(x).any())


def _hermitian(x: Any, triangle: str, twin: Any) -> Any:
    if (triangle := triangle.upper()) not in ("L", "U"):
        raise ValueError(f"UPLO must be 'L' or 'U', not {triangle!r}")
    x = as_array(x)
    require_square(x)
    dtype, vectors = result_dtype(x.dtype), twin is np.linalg.eigh

    def kernels() -> Any:
        lower = convert(x, dtype) if triangle == "L" else conjugated(convert(x, dtype)).mT
        results, fails = _diagonalise(lower, False, vectors)
        # LAPACK iterates, and so can fail, on what lies off the diagonal of more than two rows.
        if fails and x.shape[-1] > 2:
            used = tril(x) if triangle == "L" else triu(x)
            if not (_is_only_infinite(used) and isfinite(tril(lower, -1)).all()):
                raise LinAlgError("Eigenvalues did not converge")
        return EighResult(*results) if vectors else results[0]

    return computed(_jacobi_reason(x, dtype), kernels, twin, x, triangle)


@implements(np.linalg.eigh)
def eigh(x: Any, /, UPLO: str = "L") -> Any:
    """Return `(eigenvalues, eigenvectors)` of Hermitian matrices, smallest first."""
    return _hermitian(x, UPLO, np.linalg.eigh)


@implements(np.linalg.eigvalsh)
def eigvalsh(x: Any, /, UPLO: str = "L") -> ndarray:
    """Return the eigenvalues of Hermitian matrices, smallest first."""
    return _hermitian(x, UPLO, np.linalg.eigvalsh)


def svd_reason(x: ndarray, dtype: np.dtype) -> str | None:
    """Return why LAPACK should take the whole of these matrices, or None."""
    short, long = sorted(x.shape[-2:])
    if 2 * long >= 3 * short and long * short >= _TALL_ELEMENTS:
        return obstacle(x.device, dtype)
    return _jacobi_reason(x, dtype)


def _svd(given: ndarray, dtype: np.dtype, full: bool, vectors: bool) -> Any:
    """A rectangle is reduced to a square by a QR factorisation, of its transpose if it is wide."""
    x = convert(given, dtype)
    is_wide = x.shape[-2] < x.shape[-1]
    square = x = x.mT if is_wide else x
    m, n = x.shape[-2:]
    if m > n and vectors:
        q, r = _qr.factors(x, "complete" if full else "reduced")
        square = r[..., :n, :]
    elif m > n:
        square = _qr.triangle(x)

    if not (reason := _jacobi_reason(x, dtype)):
        (values, *sides), fails = _diagonalise(square, True, vectors)
        if fails and not _is_only_infinite(given):
            raise LinAlgError("SVD did not converge")
    elif not isfinite(square).all() and _is_only_infinite(given):
        return lapack(np.linalg.svd, reason, given, full, vectors)
    elif vectors:
        left, values, right = lapack(np.linalg.svd, reason, square)
        sides = [left, right]
    else:
        values = lapack(np.linalg.svdvals, reason, square)
    if not vectors:
        return values

    u, vh = sides
    if m > n:
        u = q[..., :n] @ u
        u = concat([u, q[..., n:]], axis=-1) if full else u
    if is_wide:
        u, vh = convert(vh.mT, dtype, "C"), convert(u.mT, dtype, "C")
    return SVDResult(u, values, vh)


def _hermitian_svd(x: ndarray, vectors: bool) -> Any:
    if not vectors:
        return sort(abs(eigvalsh(x)), descending=True)
    values, u = eigh(x)
    order = argsort(abs(values), descending=True)
    values, u = take_along_axis(values, order, -1), take_along_axis(u, order[..., None, :], -1)
    return SVDResult(u, abs(values), conjugated(where(signbit(values)[..., None, :], -u, u)).mT)


@implements(np.linalg.svd)
def svd(
    x: Any, /, full_matrices: bool = True, compute_uv: bool = True, hermitian: bool = False
) -> Any:
    """Return the singular value decomposition `(U, S, Vh)`, or without `compute_uv` only `S`."""
    x, full, vectors = as_array(x), bool(full_matrices), bool(compute_uv)
    if hermitian:
        return _hermitian_svd(x, vectors)
    require_matrices(x)
    dtype = result_dtype(x.dtype)
    reason = svd_reason(x, dtype)
    return computed(reason, lambda: _svd(x, dtype, full, vectors), np.linalg.svd, x, full, vectors)


@implements(np.linalg.svdvals)
def svdvals(x: Any, /) -> ndarray:
    """Return the singular values, largest first."""
    return svd(x, compute_uv=False)


def _complex(x: ndarray) -> ndarray:
    return convert(x, np.result_type(x.dtype, np.complex64))


# NumPy's eig and eigvals may return real arrays, so these two are not registered for them.
def eig(x: Any, /) -> Any:
    """Return `(eigenvalues, eigenvectors)`. Both are complex, as the Array API requires."""
    result = lapack(np.linalg.eig, NO_KERNEL, as_array(x))
    return type(result)(*map(_complex, result))


def eigvals(x: Any, /) -> ndarray:
    """Return the eigenvalues. They are complex, as the Array API requires."""
    return _complex(lapack(np.linalg.eigvals, NO_KERNEL, as_array(x)))
