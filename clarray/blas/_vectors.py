"""Level 1. The arrays may have any number of axes, and count as flattened."""

from typing import Any

import numpy as np

from .._array.apply import apply
from .._array.convert import convert
from .._array.foreign import accepts_pyopencl
from .._array.ndarray import ndarray
from .._array.products import conjugated, matrix_product
from .._array.reduce import reduce
from .._array.replay import replayed
from .._array.views import reshaped
from .._array.write import deliver
from .._engine.dtypes import FLOAT16, FLOAT32, FLOAT64, kind, part, widened
from .._engine.ops import ARGMAX, OPS, Op
from ._scaling import (
    ADD,
    WHERE,
    check_out,
    combination,
    factor,
    operands,
    store,
    times,
    with_factors,
)


def _need_one_shape(name: str, x: ndarray, y: ndarray) -> None:
    if x.shape != y.shape:
        raise ValueError(f"{name} needs arrays of one shape, not {x.shape} and {y.shape}")


@accepts_pyopencl
def axpy(alpha: Any, x: Any, y: Any, *, out: Any = None) -> Any:
    """Add `alpha * x` to `y` and return `y`, or write that sum to `out` instead."""
    out, alpha = y if out is None else out, factor("alpha", alpha)
    (x, y), dtype = operands("axpy", out, x, y)
    _need_one_shape("axpy", x, y)
    result = check_out("axpy", out, x.shape, with_factors(dtype, alpha))
    return store(lambda: combination(alpha, convert(x, dtype), 1, y), out, result)


@accepts_pyopencl
def scal(alpha: Any, x: Any, *, out: Any = None) -> Any:
    """Multiply `x` by `alpha` and return `x`, or write that product to `out` instead."""
    out, alpha = x if out is None else out, factor("alpha", alpha)
    (x,), dtype = operands("scal", out, x)
    result = check_out("scal", out, x.shape, with_factors(dtype, alpha))
    return store(lambda: times(alpha, x), out, result)


@accepts_pyopencl
def copy(x: Any, out: Any = None) -> Any:
    """Copy `x` to `out`, or to a new array, and return that."""
    (x,), dtype = operands("copy", out, x)
    result = check_out("copy", out, x.shape, dtype)
    return x.copy() if out is None else store(lambda: x, out, result)


@accepts_pyopencl
def dot(x: Any, y: Any, *, conjugate: bool = False, out: Any = None) -> Any:
    """Return the sum of `x * y`, or with `conjugate` of `conj(x) * y`."""
    (x, y), dtype = operands("dot", out, x, y)
    _need_one_shape("dot", x, y)
    result = check_out("dot", out, (), dtype)
    if x.ndim != 1:
        x, y = reshaped(x, -1), reshaped(y, -1)
    return store(
        lambda: matrix_product(conjugated(x) if conjugate else x, y, dtype, True), out, result
    )


def _over_parts(x: ndarray, function: Any, combine: Op = ADD) -> ndarray:
    """Apply a function to real elements, or to both parts of complex ones and combine the two."""
    if kind(x.dtype) != "c":
        return function(convert(x, widened(x.dtype)))
    return apply(combine, *(function(apply(OPS[twin], x)) for twin in (np.real, np.imag)))


def _over_all(op: Op, x: ndarray) -> ndarray:
    return reduce(op, x, tuple(range(x.ndim)), x.dtype)


@replayed
def _norm(x: ndarray) -> ndarray:
    def norm(prepare: Any) -> ndarray:
        squares = _over_parts(x, lambda values: apply(OPS[np.square], prepare(values)))
        return apply(OPS[np.sqrt], _over_all(ADD, squares))

    working = widened(part(x.dtype))
    if x.dtype is FLOAT16 or not x.size:  # float32 has room for every square
        return norm(lambda values: values)
    if working is FLOAT32 and x.device.fp64:
        return norm(lambda values: convert(values, FLOAT64))
    # Scale by a power of two if the largest element is far from 1.
    sixteenth = np.finfo(working).maxexp // 16
    far, step = 2.0 ** (5 * sixteenth), working.type(2.0 ** (11 * sixteenth))
    largest = _over_all(OPS[np.maximum], _over_parts(x, abs, OPS[np.maximum]))
    scale = apply(WHERE, largest > far, 1 / step, apply(WHERE, largest < 1 / far, step, 1))
    return norm(lambda values: values * scale) / scale


@accepts_pyopencl
def nrm2(x: Any, *, out: Any = None) -> Any:
    """Return the Euclidean norm. No square overflows or underflows on the way."""
    (x,), dtype = operands("nrm2", out, x)
    return store(lambda: _norm(x), out, check_out("nrm2", out, (), part(dtype)))


@accepts_pyopencl
def asum(x: Any, *, out: Any = None) -> Any:
    """Return the sum of the magnitudes of all real and imaginary parts."""
    (x,), dtype = operands("asum", out, x)
    result = check_out("asum", out, (), part(dtype))
    return store(lambda: _over_all(ADD, _over_parts(x, abs)), out, result)


@accepts_pyopencl
def iamax(x: Any, *, out: Any = None) -> Any:
    """Return the first index, from 0, of the largest `abs(real) + abs(imag)`, or of a NaN."""
    (x,), _ = operands("iamax", out, x)
    if not x.size:
        raise ValueError("iamax has no value for an empty array")
    if isinstance(out, ndarray | np.ndarray) and (
        out.dtype.kind not in "iu" or np.iinfo(out.dtype).max < x.size - 1
    ):
        raise TypeError(f"iamax cannot write an index below {x.size} to an array of {out.dtype}")
    return deliver(_place_of_largest(x), out, "unsafe")


@replayed
def _place_of_largest(x: ndarray) -> ndarray:
    return _over_all(ARGMAX, _over_parts(reshaped(x, -1), abs))
