"""Levels 2 and 3. Leading axes of the operands are batch axes, and broadcast."""

from typing import Any

import numpy as np

from .._array.apply import apply
from .._array.convert import as_array, convert, filled
from .._array.foreign import accepts_pyopencl
from .._array.ndarray import ndarray, node_of
from .._array.products import conjugated, matrix_product, product_shape
from .._array.triangular import solve_triangular
from .._array.values import positions
from .._array.views import stretched
from .._array.write import deliver
from .._engine.dtypes import canonical, kind, widened
from .._engine.layout import Shape, broadcast_shapes, layout
from ._scaling import (
    MULTIPLY,
    WHERE,
    check_out,
    combination,
    equals,
    factor,
    operands,
    store,
    with_factors,
)

# syrk skips the other triangle in bands of at least this many rows.
_BAND = {"cpu": 192, "gpu": 2048, "host": 1 << 30}


def _need_axes(name: str, x: ndarray, rank: int) -> None:
    if x.ndim < rank:
        raise ValueError(
            f"{name} needs a {'matrix' if rank > 1 else 'vector'}, not shape {x.shape}"
        )


def _oriented(name: str, a: ndarray, trans: Any) -> ndarray:
    """Return a matrix as it is ("N", False), transposed ("T", True), or conjugated too ("C")."""
    _need_axes(name, a, 2)
    if trans not in ("N", "T", "C", False, True):
        raise ValueError(f"{name} takes 'N', 'T' or 'C' for a transposition, not {trans!r}")
    return a if trans in ("N", False) else conjugated(a.mT) if trans == "C" else a.mT


def _factors(name: str, alpha: Any, beta: Any, out: Any) -> tuple[Any, Any]:
    alpha, beta = factor("alpha", alpha), factor("beta", beta)
    if out is None and not equals(beta, 0):
        raise ValueError(f"{name} needs `out` for beta to scale")
    return alpha, beta


def _update(
    name: str,
    a: ndarray,
    b: ndarray,
    dtype: np.dtype,
    alpha: Any,
    beta: Any,
    out: Any,
    wanted: Any = None,
    column: bool = False,
) -> Any:
    """Do `out = alpha * a @ b + beta * out`. With `column`, the product loses its last axis."""
    alpha, beta = _factors(name, alpha, beta, out)
    shape, natural = product_shape(a.shape, b.shape), with_factors(dtype, alpha, beta)
    result = check_out(name, out, shape[:-1] if column else shape, natural)
    if wanted is not None:
        wanted = canonical(wanted)
        if kind(wanted) not in ("c", kind(natural)) or (out is not None and wanted is not result):
            raise TypeError(f"{name} cannot give dtype {wanted} for a result of {result}")
        result = wanted
    plain = equals(alpha, 1) and equals(beta, 0)

    def make() -> ndarray:
        if equals(alpha, 0):
            product = filled(a.device, layout(result, shape), 0)
        else:
            unrounded = not plain or result is not dtype
            product = matrix_product(a, b, dtype, unrounded, out if plain and not column else None)
        product = product[..., 0] if column else product
        return product if plain else combination(alpha, product, beta, out)

    return store(make, out, result)


@accepts_pyopencl
def gemm(
    a: Any,
    b: Any,
    *,
    alpha: Any = 1,
    beta: Any = 0,
    out: Any = None,
    trans_a: Any = "N",
    trans_b: Any = "N",
    dtype: Any = None,
) -> Any:
    """Return `alpha * a @ b + beta * out`, in `out` if it is given.

    If `out` or `dtype` asks for float32 from 16-bit operands, the sums are never rounded.
    """
    (a, b), common = operands("gemm", out, a, b)
    a, b = _oriented("gemm", a, trans_a), _oriented("gemm", b, trans_b)
    return _update("gemm", a, b, common, alpha, beta, out, dtype)


@accepts_pyopencl
def gemv(
    a: Any, x: Any, *, alpha: Any = 1, beta: Any = 0, out: Any = None, trans: Any = "N"
) -> Any:
    """Return `alpha * a @ x + beta * out` for a vector `x`, in `out` if it is given."""
    (a, x), dtype = operands("gemv", out, a, x)
    _need_axes("gemv", x, 1)
    a, stacked = _oriented("gemv", a, trans), x.ndim > 1
    return _update(
        "gemv", a, x[..., None] if stacked else x, dtype, alpha, beta, out, None, stacked
    )


@accepts_pyopencl
def ger(alpha: Any, x: Any, y: Any, a: Any, *, conjugate: bool = False, out: Any = None) -> Any:
    """Add `alpha * outer(x, y)` to `a` and return `a`, or write that sum to `out` instead.

    With `conjugate`, `conj(y)` takes the place of `y`.
    """
    out, alpha = a if out is None else out, factor("alpha", alpha)
    (x, y, a), dtype = operands("ger", out, x, y, a)
    _need_axes("ger", x, 1)
    _need_axes("ger", y, 1)
    shape = broadcast_shapes(x.shape[:-1], y.shape[:-1], a.shape[:-2]) + x.shape[-1:] + y.shape[-1:]
    if a.shape != shape:
        raise ValueError(
            f"ger: vectors of shapes {x.shape} and {y.shape} don't fit shape {a.shape}"
        )
    result, working = check_out("ger", out, shape, with_factors(dtype, alpha)), widened(dtype)

    def make() -> ndarray:
        row = convert(conjugated(y) if conjugate else y, working)[..., None, :]
        outer = apply(MULTIPLY, convert(x, working)[..., None], row)
        return combination(alpha, outer if outer.shape == shape else stretched(outer, shape), 1, a)

    return store(make, out, result)


def _triangle(like: ndarray, shape: Shape, shift: int, lower: bool) -> ndarray:
    """Return a mask of the elements on and to one side of the diagonal `column - row == shift`."""
    if like.device.is_host:
        gap = as_array(np.arange(shape[1]) - np.arange(shape[0])[:, None], like.device)
    else:
        gap = positions(like.device, shape, (-1, 1))
    return gap <= shift if lower else gap >= shift


@accepts_pyopencl
def syrk(
    a: Any, *, alpha: Any = 1, beta: Any = 0, out: Any = None, lower: bool = False, trans: Any = "N"
) -> Any:
    """Compute one triangle of `alpha * a @ a.T + beta * out`, or with `trans` of `a.T @ a`.

    The other triangle of `out` is left as it is. Without `out` it is zero.
    """
    (a,), dtype = operands("syrk", out, a)
    if trans == "C" and kind(dtype) == "c":
        raise ValueError("syrk does not conjugate: it takes 'N' or 'T' for a transposition")
    a, (alpha, beta) = _oriented("syrk", a, trans), _factors("syrk", alpha, beta, out)
    n = a.shape[-2]
    shape = (*a.shape[:-1], n)
    result = check_out("syrk", out, shape, with_factors(dtype, alpha, beta))
    c = filled(a.device, layout(result, shape), 0) if out is None else as_array(out, a.device)
    if node_of(a) is node_of(c):
        a = a.copy()
    band = max(_BAND[a.device.style], n // 8)

    def update(start: int) -> None:
        rows = slice(start, start + band)
        columns = slice(0, start + band) if lower else slice(start, n)
        old = c[..., rows, columns]

        def make() -> ndarray:
            product = matrix_product(a[..., rows, :], a[..., columns, :].mT, dtype, True)
            inside = _triangle(a, old.shape[-2:], start - columns.start, lower)
            return apply(
                WHERE, inside, convert(combination(alpha, product, beta, old), result), old
            )

        store(make, old, result)

    for start in range(0, n, band):
        update(start)
    return c if c is out else deliver(c, out)


def _solve(
    name: str,
    a: Any,
    b: Any,
    alpha: Any,
    side: str,
    lower: bool,
    trans: Any,
    unit_diagonal: bool,
    out: Any,
) -> Any:
    """Do the work of trsm, or with the side "vector" of trsv."""
    (a, b), dtype = operands(name, out, a, b)
    _need_axes(name, b, 1 if side == "vector" else 2)
    a, lower = _oriented(name, a, trans), bool(lower) == (trans in ("N", False))
    n = b.shape[-2 if side == "left" else -1]
    if a.shape[-2:] != (n, n):
        raise ValueError(f"{name} needs a {n} x {n} matrix for shape {b.shape}, not {a.shape}")
    core = b.shape[-1:] if side == "vector" else b.shape[-2:]
    shape = broadcast_shapes(a.shape[:-2], b.shape[: -len(core)]) + core
    result = check_out(name, out, shape, with_factors(dtype, alpha))

    def make() -> ndarray:
        if side == "right":
            x = solve_triangular(a.mT, b.mT, dtype, not lower, unit_diagonal).mT
        elif side == "left":
            x = solve_triangular(a, b, dtype, lower, unit_diagonal)
        else:
            x = solve_triangular(a, b[..., None], dtype, lower, unit_diagonal)[..., 0]
        return combination(alpha, x, 0, None)

    return store(make, out, result)


@accepts_pyopencl
def trsv(
    a: Any,
    b: Any,
    *,
    lower: bool = False,
    trans: Any = "N",
    unit_diagonal: bool = False,
    out: Any = None,
) -> Any:
    """Return the vector `x` for which `a @ x == b`. Only one triangle of `a` is used."""
    return _solve("trsv", a, b, 1, "vector", lower, trans, bool(unit_diagonal), out)


@accepts_pyopencl
def trsm(
    a: Any,
    b: Any,
    *,
    alpha: Any = 1,
    side: str = "left",
    lower: bool = False,
    trans: Any = "N",
    unit_diagonal: bool = False,
    out: Any = None,
) -> Any:
    """Return the `x` for which `a @ x`, or on the "right" side `x @ a`, is `alpha * b`.

    Only one triangle of `a` is used; `lower` names it as it is before `trans` applies.
    """
    if side not in ("left", "right"):
        raise ValueError(f"trsm's side must be 'left' or 'right', not {side!r}")
    return _solve(
        "trsm", a, b, factor("alpha", alpha), side, lower, trans, bool(unit_diagonal), out
    )
