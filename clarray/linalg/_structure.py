"""Functions that need only views and products."""

import operator
from functools import cache
from typing import Any

import numpy as np

from .._array.convert import as_array, as_arrays
from .._array.ndarray import ndarray
from .._array.registry import implements
from .._array.write import deliver
from .._namespace import calculus, linear_algebra, matrices
from .._namespace.creation import full_like
from ._solvers import inv
from ._stacks import require_square


@implements(np.linalg.diagonal)
def diagonal(x: Any, /, *, offset: int = 0) -> ndarray:
    """Return a read-only view of a diagonal of the last two axes."""
    return matrices.diagonal(x, offset, -2, -1)


@implements(np.linalg.trace)
def trace(x: Any, /, *, offset: int = 0, dtype: Any = None) -> ndarray:
    """Return the sum along a diagonal of the last two axes."""
    return matrices.trace(x, offset, -2, -1, dtype)


@implements(np.linalg.cross)
def cross(x1: Any, x2: Any, /, *, axis: int = -1) -> ndarray:
    """Return the cross products of vectors with three components."""
    x1, x2 = as_arrays(x1, x2)
    if x1.shape[axis] != 3 or x2.shape[axis] != 3:
        raise ValueError(f"axis {axis} of shapes {x1.shape} and {x2.shape} must have length 3")
    return calculus.cross(x1, x2, axis=axis)


@implements(np.linalg.outer)
def outer(x1: Any, x2: Any, /) -> ndarray:
    """Return the outer product of two vectors."""
    x1, x2 = as_arrays(x1, x2)
    if x1.ndim != 1 or x2.ndim != 1:
        raise ValueError(f"outer takes two vectors, not shapes {x1.shape} and {x2.shape}")
    return linear_algebra.outer(x1, x2)


@implements(np.linalg.matrix_power)
def matrix_power(x: Any, /, n: int) -> ndarray:
    """Raise square matrices to an integer power. A negative one inverts them first."""
    x, n = as_array(x), operator.index(n)
    require_square(x)
    if n == 0:
        return full_like(x, matrices.eye(x.shape[-1], dtype=x.dtype, device=x.device))
    result = x = inv(x) if n < 0 else x
    for bit in f"{abs(n):b}"[1:]:
        result = result @ result @ x if bit == "1" else result @ result
    return result


@implements(np.linalg.multi_dot)
def multi_dot(arrays: Any, *, out: Any = None) -> ndarray:
    """Multiply matrices in the cheapest order. The first and the last may be vectors."""
    chain = as_arrays(*arrays)
    if len(chain) < 2:
        raise ValueError(f"multi_dot needs at least two arrays, not {len(chain)}")
    if len(chain) == 2:
        return linear_algebra.dot(chain[0], chain[1], out)
    first, *middle, last = chain
    if any(x.ndim != 2 for x in middle) or not {first.ndim, last.ndim} <= {1, 2}:
        raise np.linalg.LinAlgError(f"multi_dot takes matrices, not {[x.shape for x in chain]}")
    sizes = [
        first.shape[0] if first.ndim == 2 else 1,
        *(x.shape[0] for x in chain[1:]),
        last.shape[1] if last.ndim == 2 else 1,
    ]

    @cache
    def cheapest(start: int, stop: int) -> tuple[int, int]:
        """Return the multiplications that a run of the chain needs, and where to split it."""
        ends = sizes[start] * sizes[stop]
        splits = range(start + 1, stop)
        costs = (
            (cheapest(start, k)[0] + cheapest(k, stop)[0] + ends * sizes[k], k) for k in splits
        )
        return min(costs, default=(0, 0))

    def product(start: int, stop: int) -> ndarray:
        split = cheapest(start, stop)[1]
        return product(start, split) @ product(split, stop) if split else chain[start]

    return deliver(product(0, len(chain)), out, "no")
