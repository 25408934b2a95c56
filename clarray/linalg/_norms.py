"""Vector and matrix norms."""

import math
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from .._array.convert import as_array, convert
from .._array.ndarray import ndarray
from .._array.reduce import axes_of
from .._array.registry import implements
from .._array.replay import always_replayed
from .._engine.dtypes import inexact, part, widened
from .._namespace import statistics
from .._namespace.elementwise import sqrt
from .._namespace.manipulation import expand_dims, moveaxis
from ._spectral import svdvals


def _inexact(x: Any) -> ndarray:
    x = as_array(x)
    return convert(x, inexact(x.dtype))


@always_replayed
def _vector_norm(x: ndarray, order: Any, axes: Any, keepdims: bool) -> ndarray:
    if isinstance(order, str):
        raise ValueError(f"vectors have no norm of order {order!r}")
    real = part(x.dtype)
    x = convert(x, widened(x.dtype))
    if order == math.inf:
        result = statistics.max(abs(x), axes, keepdims=keepdims, initial=None if x.size else 0)
    elif order == -math.inf:
        result = statistics.min(abs(x), axes, keepdims=keepdims)
    elif order == 0:
        result = statistics.sum(x != 0, axes, keepdims=keepdims)
    elif order == 1:
        result = statistics.sum(abs(x), axes, keepdims=keepdims)
    elif order is None or order == 2:
        result = sqrt(statistics.sum(statistics.squared_magnitude(x), axes, keepdims=keepdims))
    else:
        order = float(order)
        result = statistics.sum(abs(x) ** order, axes, keepdims=keepdims) ** (1 / order)
    return convert(result, real)


def _matrix_norm(x: ndarray, order: Any, axes: tuple[int, ...], keepdims: bool) -> ndarray:
    if order in (None, "fro", "f"):
        return _vector_norm(x, 2, axes, keepdims)
    matrices = moveaxis(x, axes, (-2, -1))
    if order in (2, -2, "nuc"):
        values = svdvals(matrices)
    elif order in (1, -1, math.inf, -math.inf):
        values = _vector_norm(matrices, 1, -2 if order in (1, -1) else -1, False)
    else:
        raise ValueError(f"matrices have no norm of order {order!r}")
    result = _vector_norm(values, 1 if order == "nuc" else order * math.inf, -1, False)
    return expand_dims(result, axes) if keepdims else result


@implements(np.linalg.vector_norm)
def vector_norm(x: Any, /, *, axis: Any = None, keepdims: bool = False, ord: Any = 2) -> ndarray:
    """Return the norm of the elements along some axes, or of all."""
    x = _inexact(x)
    return _vector_norm(x, ord, axes_of(x, axis), keepdims)


@implements(np.linalg.matrix_norm)
def matrix_norm(x: Any, /, *, keepdims: bool = False, ord: Any = "fro") -> ndarray:
    """Return the norms of matrices."""
    return norm(x, ord, (-2, -1), keepdims)


@implements(np.linalg.norm)
def norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> ndarray:
    """Return a vector norm over one axis, or a matrix norm over two."""
    x = _inexact(x)
    is_plain = axis is None or (axis.__class__ is int and x.ndim)
    axes = axes_of(x, axis) if is_plain else normalize_axis_tuple(axis, x.ndim)
    if len(axes) == 1 or (axis is None and ord is None):
        return _vector_norm(x, ord, axes, keepdims)
    if len(axes) != 2:
        raise ValueError(f"a norm is over one axis or two, not over {len(axes)}")
    return _matrix_norm(x, ord, axes, keepdims)
