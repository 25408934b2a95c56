"""The operations that `clarray bench` times, and how their results are checked."""

from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

import clarray

from . import clblast
from .timing import to_numpy

_ALPHA = 0.75
_SAMPLE = np.s_[::97]  # the rows or elements that are compared with a float64 result


class Case(NamedTuple):
    name: str
    dtype: str
    shapes: list[tuple[int, ...]]
    work: float  # operations or bytes
    unit: str
    call: Callable[..., Any]  # takes the namespace, then the operands
    in_clblast: Callable[..., Any] | None
    error: Callable[..., float]  # takes a result and the host operands; right results give below 1


def _elementwise(formula: Callable[..., Any]) -> Callable[..., float]:
    def error(result: Any, *operands: np.ndarray) -> float:
        wide = [x[_SAMPLE].astype(float) for x in operands]
        bound = 2 * float(np.finfo(operands[0].dtype).eps) * formula(*map(abs, wide)).max()
        return float(abs(to_numpy(result[_SAMPLE]) - formula(*wide)).max() / bound)

    return error


def _summation_error(
    got: np.ndarray, exact: np.ndarray, magnitude: np.ndarray, terms: int
) -> float:
    """Allow one rounding of the result, and a random walk of roundings in float32 or better."""
    last = float(np.finfo(got.dtype).eps)
    each = min(last, float(np.finfo(np.float32).eps))
    bound = last * abs(exact) + each * magnitude * min(terms, 256) ** 0.5 + 1e-7 * last
    return float(np.max(abs(got - exact) / bound))


def _product_error(result: Any, a: np.ndarray, b: np.ndarray) -> float:
    rows, wide = a[_SAMPLE].astype(float), b.astype(float)
    return _summation_error(to_numpy(result[_SAMPLE]), rows @ wide, abs(rows) @ abs(wide), len(b))


def _total_error(result: Any, x: np.ndarray, y: Any = 1) -> float:
    terms = np.multiply(x, y, dtype=float)
    return _summation_error(to_numpy(result), terms.sum(), abs(terms).sum() / 64, x.size)


def _axpy(xp: ModuleType, x: Any, y: Any) -> Any:
    if xp is clarray:
        return clarray.blas.axpy(_ALPHA, x, y)
    y += _ALPHA * x
    return y


def cases(sizes: list[int], length: int, has_float64: bool) -> Iterator[Case]:
    """Yield products of square matrices of these sizes, then work on vectors of this length."""
    for dtype in ["float16", "float32"] + ["float64"] * has_float64:
        for n in sizes:
            yield Case(
                f"a @ b, {n}", dtype, [(n, n)] * 2, 2e-9 * n**3, "GFLOP/s",
                lambda xp, a, b: a @ b, clblast.matmul, _product_error,
            )  # fmt: skip

    def vectors(name: str, dtype: str, operands: int, passes: int, *rest: Any) -> Case:
        nbytes = passes * length * np.dtype(dtype).itemsize
        return Case(name, dtype, [(length,)] * operands, nbytes / 1e9, "GB/s", *rest)

    affine = _elementwise(lambda x, y: _ALPHA * x + y)
    yield vectors(
        "x.copy()", "float32", 1, 2, lambda xp, x: x.copy(), None, _elementwise(lambda x: x)
    )
    yield vectors("axpy", "float32", 2, 3, _axpy, lambda x, y: clblast.axpy(_ALPHA, x, y), affine)
    yield vectors("dot", "float32", 2, 2, lambda xp, x, y: xp.dot(x, y), clblast.dot, _total_error)
    yield vectors("sum", "float32", 1, 1, lambda xp, x: xp.sum(x), None, _total_error)
    yield vectors("a * x + y", "float16", 2, 3, lambda xp, x, y: _ALPHA * x + y, None, affine)
