"""Factorisations and solvers, which LAPACK computes through the fallback."""

from typing import Any

import numpy as np

from .._array.convert import as_array, convert
from .._array.fallback import fallback
from .._array.ndarray import ndarray
from .._array.registry import implements


def _on_host(twin: Any, *args: Any, **kwargs: Any) -> Any:
    return fallback(twin, args, kwargs, "it has no device implementation")


def _complex(x: ndarray) -> ndarray:
    return convert(x, np.result_type(x.dtype, np.complex64))


@implements(np.linalg.cholesky)
def cholesky(x: Any, /, *, upper: bool = False) -> ndarray:
    """Return the triangular factor of Hermitian positive-definite matrices."""
    return _on_host(np.linalg.cholesky, x, upper=upper)


@implements(np.linalg.qr)
def qr(x: Any, /, mode: str = "reduced") -> Any:
    """Return `(Q, R)`: orthonormal columns and an upper triangle whose product is `x`."""
    return _on_host(np.linalg.qr, x, mode)


@implements(np.linalg.svd)
def svd(
    x: Any, /, full_matrices: bool = True, compute_uv: bool = True, hermitian: bool = False
) -> Any:
    """Return the singular value decomposition `(U, S, Vh)`."""
    return _on_host(np.linalg.svd, x, full_matrices, compute_uv, hermitian)


@implements(np.linalg.svdvals)
def svdvals(x: Any, /) -> ndarray:
    """Return the singular values, largest first."""
    return _on_host(np.linalg.svdvals, x)


@implements(np.linalg.eigh)
def eigh(x: Any, /, UPLO: str = "L") -> Any:
    """Return `(eigenvalues, eigenvectors)` of Hermitian matrices, smallest first."""
    return _on_host(np.linalg.eigh, x, UPLO)


@implements(np.linalg.eigvalsh)
def eigvalsh(x: Any, /, UPLO: str = "L") -> ndarray:
    """Return the eigenvalues of Hermitian matrices, smallest first."""
    return _on_host(np.linalg.eigvalsh, x, UPLO)


# NumPy's eig and eigvals may return real arrays, so these two are not registered for them.
def eig(x: Any, /) -> Any:
    """Return `(eigenvalues, eigenvectors)`. Both are complex, as the Array API requires."""
    result = _on_host(np.linalg.eig, x)
    return type(result)(*map(_complex, result))


def eigvals(x: Any, /) -> ndarray:
    """Return the eigenvalues. They are complex, as the Array API requires."""
    return _complex(_on_host(np.linalg.eigvals, x))


@implements(np.linalg.det)
def det(x: Any, /) -> ndarray:
    """Return the determinants."""
    return _on_host(np.linalg.det, x)


@implements(np.linalg.slogdet)
def slogdet(x: Any, /) -> Any:
    """Return `(sign, logabsdet)` of the determinants."""
    return _on_host(np.linalg.slogdet, x)


@implements(np.linalg.inv)
def inv(x: Any, /) -> ndarray:
    """Return the inverses of square matrices."""
    return _on_host(np.linalg.inv, x)


# Not registered either: given no tolerance, NumPy takes 1e-15 where the Array API scales by shape.
def pinv(x: Any, /, rcond: Any = None, hermitian: bool = False, *, rtol: Any = None) -> ndarray:
    """Return the pseudo-inverses. Singular values below `rtol` times the largest count as zero."""
    x = as_array(x)
    x = x if x.dtype.kind in "fc" else convert(x, np.float64)
    if rtol is None and rcond is not None:
        return _on_host(np.linalg.pinv, x, rcond, hermitian)
    return _on_host(np.linalg.pinv, x, rcond, hermitian, rtol=rtol)


@implements(np.linalg.solve)
def solve(a: Any, b: Any) -> ndarray:
    """Return the `x` for which `a @ x` is `b`."""
    return _on_host(np.linalg.solve, a, b)


@implements(np.linalg.lstsq)
def lstsq(a: Any, b: Any, rcond: Any = None) -> tuple[ndarray, ...]:
    """Return the least-squares solution, its residuals, and the rank and singular values of `a`."""
    return _on_host(np.linalg.lstsq, a, b, rcond)


@implements(np.linalg.matrix_rank)
def matrix_rank(
    x: Any, /, tol: Any = None, hermitian: bool = False, *, rtol: Any = None
) -> ndarray:
    """Return the number of singular values above `tol`, or above `rtol` times the largest."""
    return _on_host(np.linalg.matrix_rank, x, tol, hermitian, rtol=rtol)


@implements(np.linalg.cond)
def cond(x: Any, p: Any = None) -> ndarray:
    """Return the condition numbers in a norm."""
    return _on_host(np.linalg.cond, x, p)


@implements(np.linalg.tensorinv)
def tensorinv(a: Any, ind: int = 2) -> ndarray:
    """Return the inverse with respect to `tensordot` over `ind` axes."""
    return _on_host(np.linalg.tensorinv, a, ind)


@implements(np.linalg.tensorsolve)
def tensorsolve(a: Any, b: Any, axes: Any = None) -> ndarray:
    """Return the `x` for which `tensordot(a, x, x.ndim)` is `b`."""
    return _on_host(np.linalg.tensorsolve, a, b, axes)
