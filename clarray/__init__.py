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

from . import blas
from ._array import indexing as _indexing
from ._array import printing as _printing
from ._array.fallback import FallbackError, FallbackWarning
from ._array.ndarray import ndarray
from ._namespace.closeness import allclose, array_equal, array_equiv, isclose
from ._namespace.complex_parts import angle, imag, iscomplex, isreal, real
from ._namespace.creation import arange, asarray, empty, ones, zeros, zeros_like
from ._namespace.data_types import astype
from ._namespace.einsum import einsum
from ._namespace.elementwise import (
    abs,
    absolute,
    acos,
    acosh,
    add,
    arccos,
    arccosh,
    arcsin,
    arcsinh,
    arctan,
    arctan2,
    arctanh,
    asin,
    asinh,
    atan,
    atan2,
    atanh,
    bitwise_and,
    bitwise_count,
    bitwise_invert,
    bitwise_left_shift,
    bitwise_not,
    bitwise_or,
    bitwise_right_shift,
    bitwise_xor,
    cbrt,
    ceil,
    conj,
    conjugate,
    copysign,
    cos,
    cosh,
    deg2rad,
    degrees,
    divide,
    divmod,
    equal,
    exp,
    exp2,
    expm1,
    fabs,
    float_power,
    floor,
    floor_divide,
    fmax,
    fmin,
    fmod,
    frexp,
    gcd,
    greater,
    greater_equal,
    heaviside,
    hypot,
    invert,
    isfinite,
    isinf,
    isnan,
    lcm,
    ldexp,
    left_shift,
    less,
    less_equal,
    log,
    log1p,
    log2,
    log10,
    logaddexp,
    logaddexp2,
    logical_and,
    logical_not,
    logical_or,
    logical_xor,
    maximum,
    minimum,
    mod,
    modf,
    multiply,
    negative,
    nextafter,
    not_equal,
    positive,
    pow,
    power,
    rad2deg,
    radians,
    reciprocal,
    remainder,
    right_shift,
    rint,
    sign,
    signbit,
    sin,
    sinh,
    spacing,
    sqrt,
    square,
    subtract,
    tan,
    tanh,
    true_divide,
    trunc,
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
from ._namespace.numeric import around, clip, fix, isneginf, isposinf, nan_to_num, round, sinc
from ._namespace.searching import argmax, argmin, where
from ._namespace.statistics import all, any, max, mean, min, prod, std, sum, var
from ._namespace.timing import synchronize
from ._namespace.ufunc import ufunc
from ._runtime.device import Device
from ._runtime.discovery import devices
from ._runtime.options import options
from ._runtime.profiling import profile

__version__ = "0.1.0"
__array_api_version__ = "2025.12"
