"""Linear algebra: the Array API's extension, and the rest of `numpy.linalg`.

Everything runs on the device, except that LAPACK computes `eig`, large `eigh` and `svd`, and what
it is faster at on a CPU, through the counted fallback.
"""

from numpy.linalg import LinAlgError

from .._namespace.linear_algebra import matmul, matrix_transpose, tensordot, vecdot
from . import _solvers
from ._norms import matrix_norm, norm, vector_norm
from ._qr import qr
from ._rank import cond, lstsq, matrix_rank, pinv
from ._solvers import cholesky, det, inv, slogdet, solve, tensorinv, tensorsolve
from ._spectral import eig, eigh, eigvals, eigvalsh, svd, svdvals
from ._structure import cross, diagonal, matrix_power, multi_dot, outer, trace

# fmt: off
__all__ = [
    "LinAlgError", "cholesky", "cond", "cross", "det", "diagonal", "eig", "eigh", "eigvals",
    "eigvalsh", "inv", "lstsq", "matmul", "matrix_norm", "matrix_power", "matrix_rank",
    "matrix_transpose", "multi_dot", "norm", "outer", "pinv", "qr", "slogdet", "solve", "svd",
    "svdvals", "tensordot", "tensorinv", "tensorsolve", "trace", "vecdot", "vector_norm",
]
# fmt: on

# Pickles from release 0.1.0 look for `svd`, `pinv` and others in `_solvers`.
vars(_solvers).update({name: globals()[name] for name in __all__ if name not in vars(_solvers)})
