"""The BLAS routines, on clarray's arrays or on `pyopencl.array.Array` objects.

Sizes, strides and offsets come from the arrays. 16-bit floats are computed in float32 and rounded
once. With `beta=0`, what `out` held before has no effect.
"""

from ._matrices import gemm, gemv, ger, syrk, trsm, trsv
from ._vectors import asum, axpy, copy, dot, iamax, nrm2, scal

__all__ = [
    "asum",
    "axpy",
    "copy",
    "dot",
    "gemm",
    "gemv",
    "ger",
    "iamax",
    "nrm2",
    "scal",
    "syrk",
    "trsm",
    "trsv",
]
