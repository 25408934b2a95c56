"""Differences, gradients, integrals and polynomials of sampled values."""

import math
import operator
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from .._array.convert import as_array, as_arrays, convert
from .._array.ndarray import ndarray
from .._array.registry import implements
from .._array.transfer import host_array
from .._array.views import stretched
from .._engine.dtypes import BOOL, FLOAT64, kind
from .creation import empty_like, zeros_like
from .cumulative import cumsum
from .joining import concatenate
from .manipulation import moveaxis, ravel, section
from .searching import where
from .statistics import sum


@implements(np.diff)
def diff(x: Any, /, n: int = 1, axis: int = -1, prepend: Any = None, append: Any = None) -> ndarray:
    """Return the differences of neighbours along an axis, taken `n` times."""
    x = as_array(x)
    if operator.index(n) < 0:
        raise ValueError(f"the order of a difference cannot be negative, and is {n}")
    if n == 0:
        return x
    if not x.ndim:
        raise ValueError("diff needs at least one axis")
    axis = normalize_axis_index(axis, x.ndim)
    if prepend is not None or append is not None:
        end = (*x.shape[:axis], 1, *x.shape[axis + 1 :])
        pieces = [as_array(p, x.device) for p in (prepend, x, append) if p is not None]
        x = concatenate([p if p.ndim else stretched(p, end) for p in pieces], axis)
    for _ in range(n):
        later, earlier = section(x, axis, 1), section(x, axis, 0, -1)
        x = later != earlier if x.dtype is BOOL else later - earlier
    return x


@implements(np.ediff1d)
def ediff1d(x: Any, /, to_end: Any = None, to_begin: Any = None) -> ndarray:
    """Return the differences of neighbours in the flattened array, between two optional ends."""
    x = ravel(x)
    pieces = [p for p in (to_begin, x[1:] - x[:-1], to_end) if p is not None]
    return concatenate(pieces, None, dtype=x.dtype) if len(pieces) > 1 else pieces[0]


@implements(np.unwrap)
def unwrap(p: Any, discont: Any = None, axis: int = -1, *, period: Any = math.tau) -> ndarray:
    """Add multiples of `period` so that no step is over half of it, unless under `discont`."""
    p = as_array(p)
    steps = diff(p, axis=axis)
    dtype = np.result_type(steps.dtype, period.dtype if isinstance(period, ndarray) else period)
    is_whole = kind(dtype) in "iu"
    half = period // 2 if is_whole else period / 2
    lowest = -half
    wanted = (steps - lowest) % period + lowest
    if not is_whole or period % 2 == 0:  # a step of exactly half the period keeps its sign
        wanted = where((wanted == lowest) & (steps > 0), half, wanted)
    is_small = abs(steps) < (period / 2 if discont is None else discont)
    result, axis = convert(p, dtype, copy=True), normalize_axis_index(axis, p.ndim)
    shifts = cumsum(where(is_small, 0, wanted - steps), axis)
    section(result, axis, 1)[...] = section(p, axis, 1) + shifts
    return result


def _spacing(given: Any, f: ndarray) -> Any:
    """Return a scalar step, or the steps between coordinates along the last axis of `f`."""
    if not np.ndim(given):
        return given
    coordinates = as_array(given, f.device)
    if coordinates.shape != f.shape[-1:]:
        raise ValueError(f"{f.shape[-1]} coordinates are needed, not shape {coordinates.shape}")
    steps = diff(convert(coordinates, FLOAT64) if kind(coordinates.dtype) in "iu" else coordinates)
    return steps[0] if (steps == steps[0]).all() else steps


def _end_slope(f: ndarray, near: Any, far: Any) -> ndarray:
    """Return the slope at the start of the parabola through three samples, given their steps."""
    both = near + far
    weights = -(2.0 * near + far) / (near * both), both / (near * far), -near / (far * both)
    return weights[0] * f[..., 0] + weights[1] * f[..., 1] + weights[2] * f[..., 2]


def _derivative(f: ndarray, axis: int, given: Any, edge_order: int) -> ndarray:
    if f.shape[axis] <= edge_order:
        raise ValueError(f"a gradient needs {edge_order + 1} or more elements along axis {axis}")
    result = empty_like(f)
    f, out = moveaxis(f, axis, -1), moveaxis(result, axis, -1)
    step = _spacing(given, f)
    if np.ndim(step):
        left, right = step[:-1], step[1:]
        out[..., 1:-1] = (
            -right / (left * (left + right)) * f[..., :-2]
            + (right - left) / (left * right) * f[..., 1:-1]
            + left / (right * (left + right)) * f[..., 2:]
        )
        first, second, last_but_one, last = step[0], step[1], step[-2], step[-1]
    else:
        out[..., 1:-1] = (f[..., 2:] - f[..., :-2]) / (2.0 * step)
        first = second = last_but_one = last = step
    if edge_order == 1:
        out[..., 0] = (f[..., 1] - f[..., 0]) / first
        out[..., -1] = (f[..., -1] - f[..., -2]) / last
    else:
        out[..., 0] = _end_slope(f, first, second)
        out[..., -1] = -_end_slope(f[..., ::-1], last, last_but_one)
    return result


@implements(np.gradient)
def gradient(f: Any, *varargs: Any, axis: Any = None, edge_order: int = 1) -> Any:
    """Return central differences along each axis, given a step or coordinates for each."""
    f = as_array(f)
    axes = tuple(range(f.ndim)) if axis is None else normalize_axis_tuple(axis, f.ndim)
    spacings = varargs or (1.0,)
    if len(spacings) == 1 and not np.ndim(spacings[0]):
        spacings *= len(axes)
    if len(spacings) != len(axes):
        raise TypeError(f"{len(varargs)} spacings were given for {len(axes)} axes")
    if edge_order not in (1, 2):
        raise ValueError(f"edge_order must be 1 or 2, not {edge_order!r}")
    f = convert(f, FLOAT64) if kind(f.dtype) in "iu" else f
    slopes = tuple(_derivative(f, a, given, edge_order) for a, given in zip(axes, spacings))
    return slopes[0] if len(slopes) == 1 else slopes


@implements(np.trapezoid)
def trapezoid(y: Any, x: Any = None, dx: Any = 1.0, axis: int = -1) -> ndarray:
    """Integrate along an axis by the trapezoidal rule, at coordinates `x` or with the step `dx`."""
    y, x = (as_array(y), None) if x is None else as_arrays(y, x)
    along = normalize_axis_index(axis, y.ndim)
    if x is not None:
        dx = diff(x)[(..., *[None] * (y.ndim - 1 - along))] if x.ndim == 1 else diff(x, axis=axis)
    return sum(dx * (section(y, along, 1) + section(y, along, 0, -1)) / 2.0, axis)


@implements(np.polyval)
def polyval(p: Any, x: Any) -> ndarray:
    """Evaluate a polynomial, given its coefficients from the highest power down."""
    p = p if isinstance(p, ndarray) else host_array(p)
    x = as_array(x, p.device if isinstance(p, ndarray) else None)
    y = zeros_like(x)
    for coefficient in p:
        y = y * x + coefficient
    return y


def _cross(a: ndarray, b: ndarray) -> ndarray:
    """Return cross products along the last axis. A missing third component is zero."""
    if not {a.shape[-1], b.shape[-1]} <= {2, 3}:
        raise ValueError(f"cross needs 2 or 3 components, not {a.shape[-1]} and {b.shape[-1]}")

    def component(i: int, j: int) -> ndarray:
        if i >= a.shape[-1] or j >= b.shape[-1]:
            return -(a[..., j] * b[..., i])
        if j >= a.shape[-1] or i >= b.shape[-1]:
            return a[..., i] * b[..., j]
        return a[..., i] * b[..., j] - a[..., j] * b[..., i]

    if a.shape[-1] == b.shape[-1] == 2:
        return component(0, 1)
    return concatenate([component(i, (i + 1) % 3)[..., None] for i in (1, 2, 0)], -1)


@implements(np.cross)
def cross(
    a: Any, b: Any, axisa: int = -1, axisb: int = -1, axisc: int = -1, axis: int | None = None
) -> ndarray:
    """Return the cross products of vectors that lie along an axis of each array."""
    if axis is not None:
        axisa = axisb = axisc = axis
    a, b = as_arrays(a, b)
    a, b = moveaxis(a, axisa, -1), moveaxis(b, axisb, -1)
    result = _cross(a, b)
    return result if a.shape[-1] == b.shape[-1] == 2 else moveaxis(result, -1, axisc)
