"""Solving triangular systems, and handing matrices to the linear algebra kernels."""

from typing import Any

import numpy as np

from .._engine.dtypes import widened
from .._engine.layout import Shape, broadcast_shapes
from .._engine.linalg import substitute
from .._engine.linalg.blocks import Block
from .._runtime.context import lock
from .._runtime.programs import BuildError, report_refusal
from .convert import convert
from .fallback import fallback
from .ndarray import ndarray, node_of
from .replay import replayed
from .values import obstacle, stored
from .views import reshaped, stretched


def block_of(x: ndarray, batch: Shape | None = None) -> Block:
    """Compute a stack of matrices, broadcast to a batch. A C-contiguous one is not copied."""
    shape = x._layout.shape
    if batch is not None and batch != shape[:-2]:
        x = stretched(x, shape := batch + shape[-2:])
    if len(shape) > 3:
        x = reshaped(x, (-1, *shape[-2:]))
    buffer, start, view = stored(x)
    sizes, strides = (1, *view.shape)[-3:], (0, *view.strides)[-3:]
    return Block(node_of(x).device, view.dtype, buffer, start, sizes, strides)


@replayed
def solve_triangular(
    a: ndarray, b: ndarray, dtype: np.dtype, lower: bool, unit_diagonal: bool = False
) -> ndarray:
    """Return the solution of `a @ x = b`, in a float or complex dtype, or float32 for a narrower.

    The operands are stacks of matrices that broadcast. Only one triangle of `a` is used.
    """
    device, dtype = a.device, widened(dtype)
    shape = broadcast_shapes(a.shape[:-2], b.shape[:-2]) + b.shape[-2:]
    b = stretched(b, shape)
    given = a, b, dtype, lower, unit_diagonal
    if b.size and (reason := obstacle(device, a.dtype, b.dtype, dtype)):
        return fallback(substitution, given, {}, reason)
    solution = convert(b, dtype, "C", copy=True)
    if not solution.size:
        return solution
    try:
        with lock:
            triangles = block_of(convert(a, dtype), shape[:-2])
            substitute.solve(triangles, block_of(solution), lower, unit_diagonal)
    except BuildError as refusal:
        return fallback(substitution, given, {}, report_refusal(device, refusal))
    return solution


def substitution(a: Any, b: Any, dtype: np.dtype, lower: bool, unit_diagonal: bool) -> np.ndarray:
    """The same for the host fallback."""
    a, x, n = a.astype(dtype, copy=False), b.astype(dtype, "C"), b.shape[-2]
    for i in range(n) if lower else reversed(range(n)):
        row, known = slice(i, i + 1), slice(0, i) if lower else slice(i + 1, n)
        x[..., row, :] -= a[..., row, known] @ x[..., known, :]
        if not unit_diagonal:
            x[..., row, :] /= a[..., row, row]
    return x
