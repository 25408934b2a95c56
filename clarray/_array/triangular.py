"""Solving triangular systems: matrix products, and substitution in the diagonal blocks."""

from typing import Any

import numpy as np

from .._engine.dtypes import widened
from .._engine.gemm.substitute import block_rows, substitute
from .._engine.ops import OPS
from .._engine.rounding import ceil_div
from .._runtime.context import lock
from .._runtime.programs import BuildError, report_refusal
from .apply import apply_into, broadcast_shapes
from .convert import convert
from .fallback import fallback
from .ndarray import ndarray
from .products import matrix_product
from .values import obstacle, stored
from .views import reshaped, stretched
from .write import writable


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
    x = reshaped(solution, (-1, *shape[-2:]))
    a = reshaped(stretched(convert(a, dtype), shape[:-2] + a.shape[-2:]), (-1, *a.shape[-2:]))

    most = block_rows(device, dtype, shape[-1])

    def solve(start: int, end: int) -> None:
        if end - start <= most:
            with lock:
                block = stored(a[:, start:end, start:end])
                substitute(device, block, writable(x[:, start:end]), lower, unit_diagonal)
            return
        middle = start + ceil_div(end - start, 2 * most) * most
        halves = slice(start, middle), slice(middle, end)
        first, second = halves if lower else halves[::-1]
        solve(first.start, first.stop)
        rest, known = x[:, second], matrix_product(a[:, second, first], x[:, first], dtype)
        apply_into(rest, OPS[np.subtract], rest, known)
        solve(second.start, second.stop)

    try:
        solve(0, shape[-2])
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
