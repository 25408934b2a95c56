"""NumPy-compatible arrays on OpenCL. This module is itself the Array API namespace."""

from numpy import (
    bool,
    complex64,
    complex128,
    e,
    float16,
    float32,
    float64,
    inf,
    int8,
    int16,
    int32,
    int64,
    nan,
    newaxis,
    pi,
    uint8,
    uint16,
    uint32,
    uint64,
)

from ._array import indexing as _indexing
from ._array import printing as _printing
from ._array.fallback import FallbackError, FallbackWarning
from ._array.ndarray import ndarray
from ._namespace.creation import arange, asarray, empty, ones, zeros, zeros_like
from ._namespace.data_types import astype
from ._namespace.einsum import einsum
from ._namespace.elementwise import (
    abs,
    absolute,
    add,
    bitwise_and,
    bitwise_or,
    bitwise_xor,
    conjugate,
    divide,
    equal,
    exp,
    floor_divide,
    fmod,
    greater,
    greater_equal,
    imag,
    invert,
    isnan,
    left_shift,
    less,
    less_equal,
    log,
    logical_and,
    logical_not,
    logical_or,
    logical_xor,
    maximum,
    minimum,
    multiply,
    negative,
    not_equal,
    positive,
    power,
    real,
    reciprocal,
    remainder,
    right_shift,
    sqrt,
    square,
    subtract,
    tanh,
)
from ._namespace.linear_algebra import (
    dot,
    inner,
    kron,
    matmul,
    matrix_transpose,
    matvec,
    outer,
    tensordot,
    vdot,
    vecdot,
    vecmat,
)
from ._namespace.manipulation import broadcast_to, permute_dims, ravel, reshape, swapaxes
from ._namespace.searching import argmax, argmin, where
from ._namespace.statistics import all, any, max, mean, min, prod, std, sum, var
from ._namespace.timing import synchronize
from ._runtime.device import Device
from ._runtime.discovery import devices
from ._runtime.options import options
from ._runtime.profiling import profile

__version__ = "0.1.0"
__array_api_version__ = "2025.12"
