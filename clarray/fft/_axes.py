"""Transforms as a sequence of steps, each along one axis."""

import math
import operator
import warnings
from functools import lru_cache
from typing import Any, NamedTuple

from numpy.lib.array_utils import normalize_axis_index

from .._array.convert import as_array, convert, filled
from .._array.fallback import fallback
from .._array.ndarray import ndarray, node_of, wrap
from .._array.values import obstacle, stored
from .._array.write import deliver
from .._engine import fft as engine
from .._engine.allocation import allocate
from .._engine.dtypes import COMPLEX64, COMPLEX128, FLOAT32, inexact, is_half, kind, part, widened
from .._engine.layout import CACHED, Layout, Shape, Strided, axis_order, dense_strides, layout
from .._runtime.context import lock
from .._runtime.programs import BuildError, report_refusal

_MOST_STRIDED_AXES = 4  # that kernels take as they are
_NORMS = ("backward", "ortho", "forward")


class Kind(NamedTuple):
    """One of the six transforms. Along all axes but the last, a real one is complex."""

    inverse: bool = False
    real_in: bool = False
    real_out: bool = False


def _step(kind: Kind, axis: int, n: int, norm: str) -> engine.Transform:
    if n < 1:
        raise ValueError(f"Invalid number of FFT data points ({n}) specified.")
    scaled = norm == ("backward" if kind.inverse else "forward")
    scale = 1 / math.sqrt(n) if norm == "ortho" else 1 / n if scaled else 1.0
    conjugations = kind.inverse and not kind.real_in, kind.inverse and not kind.real_out
    return engine.Transform(axis, n, kind.real_in, kind.real_out, *conjugations, scale)


@lru_cache(CACHED)
def _steps(
    source: Layout, how: Kind, lengths: tuple[int | None, ...], axes: Shape, norm: str
) -> list[tuple[engine.Transform, Layout]]:
    """Return each step and the layout of its result. A length of None is the step's default."""
    if how.real_in and kind(source.dtype) == "c":
        raise TypeError(f"this transform takes real values, not {source.dtype}")
    real = part(widened(inexact(source.dtype)))
    dtype = COMPLEX64 if real is FLOAT32 else COMPLEX128
    *others, final = zip(axes, lengths)
    sequence = [(Kind(how.inverse), *other) for other in others]
    sequence = [*sequence, (how, *final)] if how.real_out else [(how, *final), *sequence[::-1]]
    shape, order, steps = list(source.shape), axis_order(source.strides), []
    for each, axis, n in sequence:
        axis = normalize_axis_index(axis, len(shape))
        if n is None:
            n = 2 * (shape[axis] - 1) if each.real_out else shape[axis]
        shape[axis] = n // 2 + 1 if each.real_in else n
        strides = dense_strides(tuple(shape), None if source.is_c else order)
        view = layout(real if each.real_out else dtype, tuple(shape), strides)
        steps.append((_step(each, axis, n, norm), view))
    return steps


def _compute(x: ndarray, steps: list[tuple[engine.Transform, Layout]]) -> ndarray:
    device, view = node_of(x).device, x._layout
    if not view.size:
        return filled(device, steps[-1][1], 0)
    tangled = len(view.shape) > _MOST_STRIDED_AXES and not view.is_dense
    x = convert(x, widened(inexact(view.dtype)), copy=tangled)
    with lock:
        source, node = stored(x), None
        for step, view in steps:
            if node is None or view is not node.layout:
                node = allocate(device, view)
            target = Strided(node.buffer, 0, view)
            engine.transform(device, source, target, step)
            source = target
    assert node is not None
    return wrap(node)


def _finish(
    twin: Any, how: Kind, x: ndarray, lengths: Any, axes: Shape, norm: Any, given: tuple[Any, Any]
) -> ndarray:
    """Run a transform. `given` is its lengths and axes as the NumPy `twin` takes them."""
    if norm is None:
        norm = "backward"
    elif not isinstance(norm, str) or norm not in _NORMS:
        raise ValueError(f'Invalid norm value {norm}; should be "backward", "ortho" or "forward".')
    device, dtype = node_of(x).device, x._layout.dtype
    steps = _steps(x._layout, how, lengths, axes, norm)
    reason = obstacle(device, steps[0][1].dtype)
    for step, view in steps:
        if step.n > engine.LONGEST or view.size >= engine.MOST_POINTS:
            reason = reason or "the transform is too large for 32-bit positions"
    if not reason:
        try:
            result = _compute(x, steps)
            keeps_half = how.real_out and len(steps) == 1 and is_half(dtype)
            return convert(result, dtype) if keeps_half else result
        except BuildError as refusal:
            reason = report_refusal(device, refusal)
    return fallback(twin, (x, *given, norm), {}, reason)


def along_one(twin: Any, how: Kind, x: Any, n: Any, axis: Any, norm: Any, out: Any) -> ndarray:
    """Compute one of NumPy's one-dimensional transforms."""
    n, axis = None if n is None else operator.index(n), operator.index(axis)
    return deliver(_finish(twin, how, as_array(x), (n,), (axis,), norm, (n, axis)), out)


def along_many(twin: Any, how: Kind, x: Any, s: Any, axes: Any, norm: Any, out: Any) -> ndarray:
    """Compute one of NumPy's n-dimensional transforms."""
    x = as_array(x)
    shape = x._layout.shape
    if s is not None:
        s = [None if n is None else operator.index(n) for n in s]
        if axes is None or None in s:
            message = "as in NumPy 2, `s` needs `axes`, and should hold -1 in place of None"
            warnings.warn(message, DeprecationWarning, stacklevel=3)
    if axes is None:
        axes = range(-len(shape if s is None else s), 0)
    axes = tuple([normalize_axis_index(operator.index(axis), len(shape)) for axis in axes])
    if s is not None and len(s) != len(axes):
        raise ValueError(f"s and axes have different lengths: {len(s)} and {len(axes)}")
    if not axes:
        if how.real_in or how.real_out:
            raise IndexError("a real transform needs at least one axis")
        return deliver(x, out)
    lengths = [shape[axis] for axis in axes]
    if s is not None:
        lengths = [whole if n == -1 else n for n, whole in zip(s, lengths)]
    elif how.real_out:
        lengths[-1] = 2 * (lengths[-1] - 1)
    return deliver(_finish(twin, how, x, tuple(lengths), axes, norm, (lengths, axes)), out)
