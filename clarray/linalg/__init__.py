"""Linear algebra: the Array API's extension, and the rest of `numpy.linalg`.

Products, norms and the structural functions run on the device. Factorisations and solvers run on
the host, through the counted fallback.
"""

from numpy.linalg import LinAlgError

from .._namespace.linear_algebra import matmul, matrix_transpose, tensordot, vecdot
from ._norms import matrix_norm, norm, vector_norm
from ._solvers import (
    cholesky,
    cond,
    det,
    eig,
    eigh,
    eigvals,
    eigvalsh,
    inv,
    lstsq,
    matrix_rank,
    pinv,
    qr,
    slogdet,
    solve,
    svd,
    svdvals,
    tensorinv,
    tensorsolve,
)
from ._structure import cross, diagonal, matrix_power, multi_dot, outer, trace

# fmt: off
__all__ = [
    "LinAlgError", "cholesky", "cond", "cross", "det", "diagonal", "eig", "eigh", "eigvals",
    "eigvalsh", "inv", "lstsq", "matmul", "matrix_norm", "matrix_power", "matrix_rank",
    "matrix_transpose", "multi_dot", "norm", "outer", "pinv", "qr", "slogdet", "solve", "svd",
    "svdvals", "tensordot", "tensorinv", "tensorsolve", "trace", "vecdot", "vector_norm",
]
# fmt: on
