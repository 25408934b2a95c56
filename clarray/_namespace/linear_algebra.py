"""Products of vectors, matrices and tensors. 16-bit floats are summed in float32."""

import operator
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from .._array.apply import apply
from .._array.convert import as_array, as_arrays, convert
from .._array.ndarray import ndarray, node_of
from .._array.products import conjugated, contract, matrix_product, product_dtype
from .._array.registry import implements
from .._array.views import permuted, reshaped, stretched
from .._array.write import deliver, single_out
from .._engine.dtypes import canonical
from .._engine.ops import OPS

_MULTIPLY = OPS[np.multiply]


def _operands(x1: Any, x2: Any, dtype: Any = None, casting: Any = "same_kind") -> Any:
    """Return two arrays on one device, and the dtype of their product."""
    if (
        x1.__class__ is not ndarray
        or x2.__class__ is not ndarray
        or (node_of(x1).device is not node_of(x2).device)
    ):
        x1, x2 = as_arrays(x1, x2)
    if dtype is None and casting == "same_kind":
        return x1, x2, product_dtype(x1._layout.dtype, x2._layout.dtype)
    return x1, x2, cast_allowed((x1, x2), dtype or product_dtype(x1.dtype, x2.dtype), casting)


def cast_allowed(operands: Any, dtype: Any, casting: Any) -> np.dtype:
    """Return a canonical dtype, or raise TypeError if an operand may not be cast to it."""
    dtype = canonical(dtype)
    for x in operands:
        if not np.can_cast(x.dtype, dtype, casting):
            raise TypeError(
                f"cannot cast an operand from {x.dtype} to {dtype} by the rule {casting!r}"
            )
    return dtype


def _finish(result: ndarray, out: Any, casting: Any = "same_kind", order: Any = "K") -> ndarray:
    """Return a new result as NumPy would: through `out`, or as a scalar if it has no axes."""
    if out is not None:
        return out if result is out else deliver(result, out, casting)
    if order != "K":
        result = convert(result, result.dtype, order)
    result._is_scalar = not result._layout.shape
    return result


def _need_axes(name: str, x1: ndarray, rank1: int, x2: ndarray, rank2: int) -> None:
    if x1.ndim < rank1 or x2.ndim < rank2:
        raise ValueError(
            f"{name} needs operands with at least {rank1} and {rank2} axes, "
            f"not shapes {x1.shape} and {x2.shape}"
        )


def _need_equal(name: str, x1: ndarray, axis1: int, x2: ndarray, axis2: int) -> None:
    if x1.shape[axis1] != x2.shape[axis2]:
        raise ValueError(
            f"{name}: shapes {x1.shape} and {x2.shape} don't match: axis {axis1} has length "
            f"{x1.shape[axis1]}, but axis {axis2} has length {x2.shape[axis2]}"
        )


@implements(np.matmul, np.linalg.matmul)
def matmul(
    x1: Any,
    x2: Any,
    /,
    out: Any = None,
    *,
    casting: str = "same_kind",
    order: str = "K",
    dtype: Any = None,
) -> ndarray:
    """Return the matrix product. Leading axes broadcast, and a vector is a row or a column."""
    x1, x2, dtype = _operands(x1, x2, dtype, casting)
    if out is None and order == "K":
        return matrix_product(x1, x2, dtype)
    out = single_out(out)
    result = matrix_product(x1, x2, dtype, spare=out)
    shape = getattr(out, "shape", result.shape)
    if shape != result.shape and min(x1.ndim, x2.ndim) > 1 and shape[-2:] == result.shape[-2:]:
        result = stretched(result, shape)
    return _finish(result, out, casting, order)


@implements(np.matrix_transpose, np.linalg.matrix_transpose)
def matrix_transpose(x: Any, /) -> ndarray:
    """Return a view with the last two axes swapped."""
    return as_array(x).mT


@implements(np.vecdot, np.linalg.vecdot)
def vecdot(
    x1: Any,
    x2: Any,
    /,
    out: Any = None,
    *,
    axis: int = -1,
    keepdims: bool = False,
    casting: str = "same_kind",
    order: str = "K",
    dtype: Any = None,
) -> ndarray:
    """Return the sum of `conj(x1) * x2` along an axis. The other axes broadcast."""
    x1, x2, dtype = _operands(x1, x2, dtype, casting)
    shape, usual = x2._layout.shape, axis == -1 and not keepdims and out is None and order == "K"
    if usual and len(shape) == 1 and x1._layout.shape[-1:] == shape:
        return matrix_product(conjugated(x1), x2, dtype)
    _need_axes("vecdot", x1, 1, x2, 1)
    axis1, axis2 = normalize_axis_index(axis, x1.ndim), normalize_axis_index(axis, x2.ndim)
    _need_equal("vecdot", x1, axis1, x2, axis2)
    x1, x2 = conjugated(_moved_last(x1, axis1)), _moved_last(x2, axis2)
    if x2.ndim == 1:
        result = matrix_product(x1, x2, dtype)
    else:
        result = matrix_product(x1[..., None, :], x2[..., None], dtype)[..., 0, 0]
    if keepdims:
        place = normalize_axis_index(axis, result.ndim + 1)
        result = reshaped(result, (*result.shape[:place], 1, *result.shape[place:]))
    return _finish(result, single_out(out), casting, order)


def _moved_last(x: ndarray, axis: int) -> ndarray:
    if axis == x.ndim - 1:
        return x
    return permuted(x, (*range(axis), *range(axis + 1, x.ndim), axis))


@implements(getattr(np, "matvec", "matvec"))
def matvec(
    x1: Any,
    x2: Any,
    /,
    out: Any = None,
    *,
    casting: str = "same_kind",
    order: str = "K",
    dtype: Any = None,
) -> ndarray:
    """Return the products of a stack of matrices and a stack of vectors."""
    x1, x2, dtype = _operands(x1, x2, dtype, casting)
    shape, usual = x2._layout.shape, out is None and order == "K"
    if usual and len(shape) == 1 and x1._layout.shape[1:][-1:] == shape:
        return matrix_product(x1, x2, dtype)
    _need_axes("matvec", x1, 2, x2, 1)
    _need_equal("matvec", x1, -1, x2, -1)
    return _finish(
        matrix_product(x1, x2[..., None], dtype)[..., 0], single_out(out), casting, order
    )


@implements(getattr(np, "vecmat", "vecmat"))
def vecmat(
    x1: Any,
    x2: Any,
    /,
    out: Any = None,
    *,
    casting: str = "same_kind",
    order: str = "K",
    dtype: Any = None,
) -> ndarray:
    """Return the products of a stack of conjugated vectors and a stack of matrices."""
    x1, x2, dtype = _operands(x1, x2, dtype, casting)
    _need_axes("vecmat", x1, 1, x2, 2)
    _need_equal("vecmat", x1, -1, x2, -2)
    result = matrix_product(conjugated(x1)[..., None, :], x2, dtype)[..., 0, :]
    return _finish(result, single_out(out), casting, order)


def _sum_over(name: str, x1: ndarray, axes1: Any, x2: ndarray, axes2: Any) -> ndarray:
    """Contract pairs of axes. The result has the other axes of `x1`, then those of `x2`."""
    labels2 = list(range(x1.ndim, x1.ndim + x2.ndim))
    for axis1, axis2 in zip(axes1, axes2):
        _need_equal(name, x1, axis1, x2, axis2)
        labels2[axis2] = axis1 % x1.ndim
    return contract(x1, range(x1.ndim), x2, labels2, (), product_dtype(x1.dtype, x2.dtype))[0]


@implements(np.tensordot, np.linalg.tensordot)
def tensordot(x1: Any, x2: Any, /, axes: Any = 2) -> ndarray:
    """Return the sum of products over the last `axes` of `x1` and the first of `x2`.

    `axes` may instead be a pair: the axes of `x1`, and the matching axes of `x2`.
    """
    x1, x2 = as_arrays(x1, x2)
    if not np.iterable(axes):
        count = operator.index(axes)
        axes = range(-count, 0), range(count)
    axes1, axes2 = axes
    axes1, axes2 = normalize_axis_tuple(axes1, x1.ndim), normalize_axis_tuple(axes2, x2.ndim)
    if len(axes1) != len(axes2):
        raise ValueError(f"tensordot needs as many axes of each array, not {axes1} and {axes2}")
    return _sum_over("tensordot", x1, axes1, x2, axes2)


@implements(np.dot)
def dot(a: Any, b: Any, out: Any = None) -> ndarray:
    """Return the sum of products over the last axis of `a` and the second to last of `b`.

    If `b` is a vector its one axis is used, and if either has no axes they are multiplied.
    """
    a, b, dtype = _operands(a, b)
    if isinstance(out, ndarray | np.ndarray) and out.dtype != dtype:
        raise ValueError(f"dot needs out to have the result's dtype {dtype}, not {out.dtype}")
    if not a.ndim or not b.ndim:
        return _finish(apply(_MULTIPLY, a, b), out)
    if b.ndim > 2:
        return _finish(_sum_over("dot", a, [-1], b, [-2]), out)
    _need_equal("dot", a, -1, b, 0)
    return _finish(matrix_product(a, b, dtype, spare=out), out)


@implements(np.vdot)
def vdot(a: Any, b: Any, /) -> ndarray:
    """Return the sum of `conj(a) * b` over the flattened arrays."""
    a, b, dtype = _operands(a, b)
    if a.size != b.size:
        raise ValueError(f"vdot needs arrays of one size, not shapes {a.shape} and {b.shape}")
    return matrix_product(conjugated(reshaped(a, -1)), reshaped(b, -1), dtype)


@implements(np.inner)
def inner(a: Any, b: Any, /) -> ndarray:
    """Return the sum of products over the last axis of each array."""
    a, b = as_arrays(a, b)
    if not a.ndim or not b.ndim:
        return apply(_MULTIPLY, a, b)
    return _finish(_sum_over("inner", a, [-1], b, [-1]), None)


@implements(np.outer)
def outer(a: Any, b: Any, out: Any = None) -> ndarray:
    """Return the matrix of all products of an element of `a` and an element of `b`."""
    a, b = as_arrays(a, b)
    return deliver(apply(_MULTIPLY, reshaped(a, (a.size, 1)), reshaped(b, (1, b.size))), out)


@implements(np.kron)
def kron(a: Any, b: Any) -> ndarray:
    """Return the Kronecker product: `a`, with each element replaced by itself times `b`."""
    a, b = as_arrays(a, b)
    if not a.ndim or not b.ndim:
        return apply(_MULTIPLY, a, b)
    rank = max(a.ndim, b.ndim)
    outside, inside = ((1,) * (rank - x.ndim) + x.shape for x in (a, b))
    a = reshaped(a, [n for size in outside for n in (size, 1)])
    b = reshaped(b, [n for size in inside for n in (1, size)])
    return reshaped(apply(_MULTIPLY, a, b), list(map(operator.mul, outside, inside)))
