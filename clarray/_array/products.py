"""The matrix product of two arrays, and contractions, which are made of it."""

import math
from collections.abc import Hashable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from .._engine import gemm
from .._engine.allocation import allocate
from .._engine.dtypes import canonical, widened
from .._engine.evaluate import evaluate
from .._engine.gemm import ALIGNMENT
from .._engine.layout import CACHED, Layout, Shape, broadcast_shapes, layout
from .._engine.ops import OPS
from .._runtime.context import lock
from .._runtime.device import Device
from .._runtime.programs import BuildError, report_refusal
from .apply import apply
from .convert import convert, filled
from .fallback import fallback
from .ndarray import alias, ndarray, node_of, wrap
from .reduce import reduce
from .values import obstacle, stored
from .views import permuted, reshaped
from .write import writable

_ADD, _MULTIPLY = OPS[np.add], OPS[np.multiply]

# Matrices with fewer rows than this are copied into one tall matrix if they share a wider operand.
_FEW_ROWS = 48

Labels = Sequence[Hashable]


@lru_cache(CACHED)
def product_dtype(a: np.dtype, b: np.dtype) -> np.dtype:
    """Return the dtype of a product of two arrays."""
    return canonical(np.multiply.resolve_dtypes((a, b, None))[2])


def conjugated(x: ndarray) -> ndarray:
    """Return the complex conjugate, or a real array itself."""
    return apply(OPS[np.conjugate], x) if x._layout.dtype.kind == "c" else x


class _Plan(NamedTuple):
    result: Layout
    obstacle: str | None = None
    matrices: gemm.Arrangement | None = None  # for a matrix kernel
    factors: tuple[Layout, Layout] | None = None  # to multiply, and sum over the last axis
    gathers_a: bool = False
    launch: gemm.Launcher | None = None  # the kernel for `matrices`, into new memory


def _with_axes(x: Layout, axes: Sequence[int | None]) -> Layout:
    """Return a view of some axes. None stands for a new one."""
    shape = tuple(1 if axis is None else x.shape[axis] for axis in axes)
    return layout(x.dtype, shape, tuple(0 if axis is None else x.strides[axis] for axis in axes))


@lru_cache(CACHED)
def product_shape(a: Shape, b: Shape) -> Shape:
    """Return the shape of `a @ b`, or raise ValueError."""
    if not a or not b:
        raise ValueError(f"matmul needs operands with at least one axis, not shapes {a} and {b}")
    if a[-1] != b[-2:][0]:
        raise ValueError(
            f"matmul: shapes {a} and {b} don't match: {a[-1]} columns, but {b[-2:][0]} rows"
        )
    return broadcast_shapes(a[:-2], b[:-2]) + a[-2:-1] + (b[-1:] if len(b) > 1 else ())


@lru_cache(CACHED)
def _plan(
    device: Device, a: Layout, b: Layout, result_dtype: np.dtype, a_at: int, b_at: int
) -> _Plan:
    """Decide all that layouts, and offsets modulo the alignment, can decide."""
    result = layout(result_dtype, product_shape(a.shape, b.shape))
    if not a.size or not b.size:
        return _Plan(result)
    if reason := obstacle(device, a.dtype):
        return _Plan(result, reason)
    a_rank, b_rank = len(a.shape), len(b.shape)
    matrices = gemm.arrange(
        a if a_rank > 1 else _with_axes(a, (None, 0)),
        b if b_rank > 1 else _with_axes(b, (0, None)),
        result_dtype,
    )
    if a.shape[-1] == 1 or gemm.is_a_reduction(device, matrices):
        # Both get the axes of the result, and then the one that is summed.
        row, column = [None] * (a_rank > 1), [None] * (b_rank > 1)
        left = [*range(a_rank - 1), *column, -1]
        right = [*range(b_rank - 2), *row, -1, -2] if column else [0]
        return _Plan(result, factors=(_with_axes(a, left), _with_axes(b, right)))
    *batch, rows, columns = matrices.c.shape
    shared = not any(b.strides[:-2]) and math.prod(batch) > 1
    if shared and rows < _FEW_ROWS < columns and not a.is_c:
        return _Plan(result, gathers_a=True)
    return _Plan(result, matrices=matrices, launch=gemm.launcher(device, matrices, a_at, b_at, 0))


def _on_host(a: ndarray, b: ndarray, dtype: np.dtype, result: np.dtype, reason: str) -> ndarray:
    def matmul(*operands: np.ndarray) -> Any:
        x, y = (z.astype(dtype, copy=False).astype(widened(dtype), copy=False) for z in operands)
        return np.matmul(x, y, order="C").astype(result, copy=False)

    return fallback(matmul, (a, b), {}, reason)


def matrix_product(
    a: ndarray, b: ndarray, dtype: np.dtype, unrounded: bool = False, spare: Any = None
) -> ndarray:
    """Return `a @ b` for arrays on one device, which are first cast to a canonical dtype.

    16-bit floats are summed in float32, and with `unrounded` the result stays so. If `spare` is an
    array that a kernel can fill with the result, that is done and it is returned.
    """
    device, result_dtype = node_of(a).device, widened(dtype) if unrounded else dtype
    if a._layout.dtype is not dtype or b._layout.dtype is not dtype:
        product_shape(a.shape, b.shape)  # for its errors
        if reason := obstacle(device, a.dtype, b.dtype, dtype):
            return _on_host(a, b, dtype, result_dtype, reason)
        return matrix_product(convert(a, dtype), convert(b, dtype), dtype, unrounded, spare)
    a_at, b_at = a._offset, b._offset
    try:
        view, reason, matrices, factors, gathers_a, launch = _plan(
            device, a._layout, b._layout, result_dtype, a_at % ALIGNMENT, b_at % ALIGNMENT
        )
        if launch:
            with lock:
                left, right = node_of(a), node_of(b)
                if left.loop:
                    evaluate([left])
                if right.loop:
                    evaluate([right])
                if spare is not None and matrices and _can_hold(spare, view, a, b):
                    gemm.multiply(device, matrices, stored(a), stored(b), writable(spare))
                    return spare
                node = allocate(device, view)
                launch(left.buffer, a_at, right.buffer, b_at, node.buffer, 0)
            return wrap(node)
    except BuildError as refusal:
        reason = report_refusal(device, refusal)
    if reason:
        return _on_host(a, b, dtype, result_dtype, reason)
    if gathers_a:
        return matrix_product(convert(a, dtype, "C"), b, dtype, unrounded, spare)
    if factors:
        if factors[0] is not a._layout or factors[1] is not b._layout:
            a, b = alias(a, a_at, factors[0]), alias(b, b_at, factors[1])
        result = _sum_of_products(a, b)
        if result._layout is not view:
            result = convert(result, result_dtype, "C")
    else:
        result = filled(device, view, 0)
    result._is_scalar = not view.shape
    return result


def _can_hold(spare: Any, view: Layout, a: ndarray, b: ndarray) -> bool:
    if spare.__class__ is not ndarray or spare._layout is not view:
        return False
    node, inputs = node_of(spare), (node_of(a), node_of(b))
    return node.device is inputs[0].device and not node.loop and node not in inputs


def _sum_of_products(x: ndarray, y: ndarray) -> ndarray:
    dtype = widened(x._layout.dtype)
    if dtype is not x._layout.dtype:
        x, y = convert(x, dtype), convert(y, dtype)
    terms = apply(_MULTIPLY, x, y)
    shape = terms._layout.shape
    if shape[-1] == 1:
        return convert(reshaped(terms, shape[:-1]), dtype, "C", copy=True)
    return reduce(_ADD, terms, (len(shape) - 1,), dtype)


def contract(
    a: ndarray, a_labels: Labels, b: ndarray, b_labels: Labels, kept: Labels, dtype: np.dtype
) -> tuple[ndarray, list[Hashable]]:
    """Multiply two arrays and sum over the labelled axes that they share, except those `kept`.

    Return the result and its labels: the shared ones, those of `a`, and those of `b`. Neither array
    may repeat a label. Shared axes have equal lengths, except that kept ones may broadcast.
    """
    shared = [label for label in a_labels if label in b_labels]
    batch = [label for label in shared if label in kept]
    summed = [label for label in shared if label not in kept]
    rows = [label for label in a_labels if label not in shared]
    columns = [label for label in b_labels if label not in shared]
    # Summing in the larger operand's own order often saves it from being copied.
    larger, labels = (a, a_labels) if a.size >= b.size else (b, b_labels)
    summed.sort(key=lambda label: -abs(larger._layout.strides[labels.index(label)]))

    def as_matrices(x: ndarray, labels: Labels, down: Labels, across: Labels) -> ndarray:
        x = permuted(x, tuple(map(labels.index, [*batch, *down, *across])))
        shape, split = x.shape, len(batch) + len(down)
        sizes = math.prod(shape[len(batch) : split]), math.prod(shape[split:])
        return reshaped(x, shape[: len(batch)] + sizes)

    left, right = as_matrices(a, a_labels, rows, summed), as_matrices(b, b_labels, summed, columns)
    result = matrix_product(left, right, dtype)
    shape = [*result.shape[:-2], *(a.shape[a_labels.index(label)] for label in rows)]
    shape += [b.shape[b_labels.index(label)] for label in columns]
    return reshaped(result, shape), [*batch, *rows, *columns]
