"""NumPy-compatible arrays on OpenCL. This module is itself the Array API namespace."""

# ruff: noqa: I001
# fmt: off

from typing import TYPE_CHECKING as _TYPE_CHECKING

from numpy import (
    False_, True_, bool, bool_, byte, cdouble, complex128, complex64, complexfloating, csingle,
    double, dtype, e, errstate, euler_gamma, exceptions, float16, float32, float64, floating,
    generic, get_printoptions, geterr, half, index_exp, inexact, inf, int16, int32, int64, int8,
    int_, intc, integer, intp, issubdtype, iterable, long, longlong, nan, ndindex, newaxis, number,
    pi, printoptions, promote_types, s_, set_printoptions, seterr, short, signedinteger, single,
    ubyte, uint, uint16, uint32, uint64, uint8, uintc, uintp, ulong, ulonglong, unsignedinteger,
    ushort,
)

from . import blas, fft, lib, linalg, opencl, random, special
from ._adapters import install as _install_adapters
from ._array import indexing as _indexing, printing as _printing
from ._array.export import _unpickle
from ._array.fallback import FallbackError, FallbackWarning
from ._array.ndarray import ndarray
from ._namespace.bits import packbits, unpackbits
from ._namespace.borrowed import apply_along_axis, polyder, polyint, roots
from ._namespace.calculus import cross, diff, ediff1d, gradient, polyval, trapezoid, unwrap
from ._namespace.closeness import allclose, array_equal, array_equiv, isclose
from ._namespace.complex_parts import angle, imag, iscomplex, isreal, real
from ._namespace.counting import bincount, histogram, histogram2d, histogram_bin_edges, histogramdd
from ._namespace.covariance import average, corrcoef, cov
from ._namespace.creation import (
    array, asanyarray, asarray, ascontiguousarray, asfortranarray, copy, copyto, empty, empty_like,
    full, full_like, ones, ones_like, zeros, zeros_like,
)
from ._namespace.cumulative import (
    cumprod, cumsum, cumulative_prod, cumulative_sum, nancumprod, nancumsum,
)
from ._namespace.data_types import (
    astype, can_cast, common_type, finfo, iinfo, iscomplexobj, isdtype, isrealobj, min_scalar_type,
    result_type,
)
from ._namespace.einsum import einsum
from ._namespace.elementwise import (
    abs, absolute, acos, acosh, add, arccos, arccosh, arcsin, arcsinh, arctan, arctan2, arctanh,
    asin, asinh, atan, atan2, atanh, bitwise_and, bitwise_count, bitwise_invert, bitwise_left_shift,
    bitwise_not, bitwise_or, bitwise_right_shift, bitwise_xor, cbrt, ceil, conj, conjugate,
    copysign, cos, cosh, deg2rad, degrees, divide, divmod, equal, exp, exp2, expm1, fabs,
    float_power, floor, floor_divide, fmax, fmin, fmod, frexp, gcd, greater, greater_equal,
    heaviside, hypot, invert, isfinite, isinf, isnan, lcm, ldexp, left_shift, less, less_equal, log,
    log10, log1p, log2, logaddexp, logaddexp2, logical_and, logical_not, logical_or, logical_xor,
    maximum, minimum, mod, modf, multiply, negative, nextafter, not_equal, positive, pow, power,
    rad2deg, radians, reciprocal, remainder, right_shift, rint, sign, signbit, sin, sinh, spacing,
    sqrt, square, subtract, tan, tanh, true_divide, trunc,
)
from ._namespace.exchange import (
    asnumpy, from_dlpack, fromiter, load, loadtxt, save, savetxt, savez, savez_compressed,
)
from ._namespace.grids import c_, mgrid, ogrid, r_
from ._namespace.indexing import (
    choose, compress, delete, extract, place, put, put_along_axis, putmask, repeat, select, take,
    take_along_axis, unravel_index,
)
from ._namespace.inspection import (
    __array_namespace_info__, isscalar, may_share_memory, ndim, shape, shares_memory, size,
)
from ._namespace.joining import (
    append, block, column_stack, concat, concatenate, dstack, hstack, insert, resize, roll, stack,
    tile, vstack,
)
from ._namespace.linear_algebra import (
    dot, inner, kron, matmul, matrix_transpose, matvec, outer, tensordot, vdot, vecdot, vecmat,
)
from ._namespace.manipulation import (
    array_split, atleast_1d, atleast_2d, atleast_3d, broadcast_arrays, broadcast_shapes,
    broadcast_to, dsplit, expand_dims, flip, fliplr, flipud, hsplit, moveaxis, permute_dims, ravel,
    reshape, rollaxis, rot90, split, squeeze, swapaxes, transpose, unstack, vsplit,
)
from ._namespace.matrices import (
    diag, diag_indices, diag_indices_from, diagflat, diagonal, eye, fill_diagonal, identity, trace,
    tri, tril, tril_indices, tril_indices_from, triu, triu_indices, triu_indices_from, vander,
)
from ._namespace.miscellany import (
    asarray_chkfinite, bartlett, blackman, hamming, hanning, piecewise, ravel_multi_index,
    real_if_close, trim_zeros,
)
from ._namespace.nan_statistics import (
    nanargmax, nanargmin, nanmax, nanmean, nanmin, nanprod, nanstd, nansum, nanvar,
)
from ._namespace.numeric import around, clip, fix, isneginf, isposinf, nan_to_num, round, sinc
from ._namespace.padding import pad
from ._namespace.quantiles import (
    median, nanmedian, nanpercentile, nanquantile, percentile, quantile,
)
from ._namespace.ranges import (
    arange, fromfunction, geomspace, indices, ix_, linspace, logspace, meshgrid,
)
from ._namespace.searching import (
    argmax, argmin, argwhere, count_nonzero, digitize, flatnonzero, nonzero, searchsorted, where,
)
from ._namespace.sets import (
    intersect1d, isin, setdiff1d, setxor1d, union1d, unique, unique_all, unique_counts,
    unique_inverse, unique_values,
)
from ._namespace.signals import convolve, correlate, interp
from ._namespace.sorting import argpartition, argsort, lexsort, partition, sort
from ._namespace.statistics import all, amax, amin, any, max, mean, min, prod, ptp, std, sum, var
from ._namespace.timing import synchronize
from ._namespace.ufunc import ufunc
from ._runtime.device import Device
from ._runtime.discovery import devices
from ._runtime.faults import DeviceLostError
from ._runtime.options import options
from ._runtime.profiling import profile
from .linalg._polyfit import polyfit

__version__ = "0.1.0"
__array_api_version__ = "2025.12"

# As in NumPy, these include some of Python's own names, such as `max` and `sum`.
__all__ = [
    "Device", "DeviceLostError", "FallbackError", "FallbackWarning", "False_", "True_",
    "__array_namespace_info__", "abs", "absolute", "acos", "acosh", "add", "all", "allclose",
    "amax", "amin", "angle", "any", "append", "apply_along_axis", "arange", "arccos", "arccosh",
    "arcsin", "arcsinh", "arctan", "arctan2", "arctanh", "argmax", "argmin", "argpartition",
    "argsort", "argwhere", "around", "array", "array_equal", "array_equiv", "array_split",
    "asanyarray", "asarray", "asarray_chkfinite", "ascontiguousarray", "asfortranarray", "asin",
    "asinh", "asnumpy", "astype", "atan", "atan2", "atanh", "atleast_1d", "atleast_2d",
    "atleast_3d", "average", "bartlett", "bincount", "bitwise_and", "bitwise_count",
    "bitwise_invert", "bitwise_left_shift", "bitwise_not", "bitwise_or", "bitwise_right_shift",
    "bitwise_xor", "blackman", "blas", "block", "bool", "bool_", "broadcast_arrays",
    "broadcast_shapes", "broadcast_to", "byte", "c_", "can_cast", "cbrt", "cdouble", "ceil",
    "choose", "clip", "column_stack", "common_type", "complex64", "complex128", "complexfloating",
    "compress", "concat", "concatenate", "conj", "conjugate", "convolve", "copy", "copysign",
    "copyto", "corrcoef", "correlate", "cos", "cosh", "count_nonzero", "cov", "cross", "csingle",
    "cumprod", "cumsum", "cumulative_prod", "cumulative_sum", "deg2rad", "degrees", "delete",
    "devices", "diag", "diag_indices", "diag_indices_from", "diagflat", "diagonal", "diff",
    "digitize", "divide", "divmod", "dot", "double", "dsplit", "dstack", "dtype", "e", "ediff1d",
    "einsum", "empty", "empty_like", "equal", "errstate", "euler_gamma", "exceptions", "exp",
    "exp2", "expand_dims", "expm1", "extract", "eye", "fabs", "fft", "fill_diagonal", "finfo",
    "fix", "flatnonzero", "flip", "fliplr", "flipud", "float16", "float32", "float64",
    "float_power", "floating", "floor", "floor_divide", "fmax", "fmin", "fmod", "frexp",
    "from_dlpack", "fromfunction", "fromiter", "full", "full_like", "gcd", "generic", "geomspace",
    "get_printoptions", "geterr", "gradient", "greater", "greater_equal", "half", "hamming",
    "hanning", "heaviside", "histogram", "histogram2d", "histogram_bin_edges", "histogramdd",
    "hsplit", "hstack", "hypot", "identity", "iinfo", "imag", "index_exp", "indices", "inexact",
    "inf", "inner", "insert", "int8", "int16", "int32", "int64", "int_", "intc", "integer",
    "interp", "intersect1d", "intp", "invert", "isclose", "iscomplex", "iscomplexobj", "isdtype",
    "isfinite", "isin", "isinf", "isnan", "isneginf", "isposinf", "isreal", "isrealobj", "isscalar",
    "issubdtype", "iterable", "ix_", "kron", "lcm", "ldexp", "left_shift", "less", "less_equal",
    "lexsort", "lib", "linalg", "linspace", "load", "loadtxt", "log", "log1p", "log2", "log10",
    "logaddexp", "logaddexp2", "logical_and", "logical_not", "logical_or", "logical_xor",
    "logspace", "long", "longlong", "matmul", "matrix_transpose", "matvec", "max", "maximum",
    "may_share_memory", "mean", "median", "meshgrid", "mgrid", "min", "min_scalar_type", "minimum",
    "mod", "modf", "moveaxis", "multiply", "nan", "nan_to_num", "nanargmax", "nanargmin",
    "nancumprod", "nancumsum", "nanmax", "nanmean", "nanmedian", "nanmin", "nanpercentile",
    "nanprod", "nanquantile", "nanstd", "nansum", "nanvar", "ndarray", "ndim", "ndindex",
    "negative", "newaxis", "nextafter", "nonzero", "not_equal", "number", "ogrid", "ones",
    "ones_like", "opencl", "options", "outer", "packbits", "pad", "partition", "percentile",
    "permute_dims", "pi", "piecewise", "place", "polyder", "polyfit", "polyint", "polyval",
    "positive", "pow", "power", "printoptions", "prod", "profile", "promote_types", "ptp", "put",
    "put_along_axis", "putmask", "quantile", "r_", "rad2deg", "radians", "random", "ravel",
    "ravel_multi_index", "real", "real_if_close", "reciprocal", "remainder", "repeat", "reshape",
    "resize", "result_type", "right_shift", "rint", "roll", "rollaxis", "roots", "rot90", "round",
    "s_", "save", "savetxt", "savez", "savez_compressed", "searchsorted", "select",
    "set_printoptions", "setdiff1d", "seterr", "setxor1d", "shape", "shares_memory", "short",
    "sign", "signbit", "signedinteger", "sin", "sinc", "single", "sinh", "size", "sort", "spacing",
    "special", "split", "sqrt", "square", "squeeze", "stack", "std", "subtract", "sum", "swapaxes",
    "synchronize", "take", "take_along_axis", "tan", "tanh", "tensordot", "tile", "trace",
    "transpose", "trapezoid", "tri", "tril", "tril_indices", "tril_indices_from", "trim_zeros",
    "triu", "triu_indices", "triu_indices_from", "true_divide", "trunc", "ubyte", "ufunc", "uint",
    "uint8", "uint16", "uint32", "uint64", "uintc", "uintp", "ulong", "ulonglong", "union1d",
    "unique", "unique_all", "unique_counts", "unique_inverse", "unique_values", "unpackbits",
    "unravel_index", "unsignedinteger", "unstack", "unwrap", "ushort", "vander", "var", "vdot",
    "vecdot", "vecmat", "vsplit", "vstack", "where", "zeros", "zeros_like",
]

if _TYPE_CHECKING:  # a checker that saw __getattr__ would accept every misspelt name
    bfloat16: type
else:
    from ._engine.dtypes import optional_dtype as __getattr__

_install_adapters()
