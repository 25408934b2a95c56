"""Evenly spaced values, and grids of coordinates. None takes memory until it has to."""

import contextlib
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from .._array.apply import apply
from .._array.convert import as_array, as_arrays, common_device, convert
from .._array.fallback import fallback
from .._array.ndarray import ndarray, wrap
from .._array.registry import implements
from .._array.transfer import host_array
from .._array.values import checked_shape, obstacle, positions
from .._array.views import reshaped
from .._engine.dtypes import BOOL, FLOAT32, INT64, canonical, kind, widened
from .._engine.layout import Shape
from .._engine.ops import OPS
from .._engine.spaced import spaced
from .._runtime.device import Device
from .._runtime.discovery import find_device
from .._runtime.programs import BuildError
from .creation import empty
from .elementwise import floor
from .manipulation import broadcast_arrays, moveaxis

_WHERE = OPS[np.where]


def _index_sums_on_host(shape: Shape, steps: Shape, start: int) -> np.ndarray:
    terms = (axis * step for axis, step in zip(np.indices(shape, sparse=True), steps))
    return np.asarray(sum(terms, start), INT64)


def index_sums(device: Device, shape: Shape, steps: Shape, start: int = 0) -> ndarray:
    """Return the int64 array `start + i * steps[0] + j * steps[1] + ...`, on any device."""
    if reason := obstacle(device):
        return fallback(_index_sums_on_host, (shape, steps, start), {}, reason, device)
    return positions(device, shape, steps, start)


def _along(x: ndarray, axis: int, rank: int) -> ndarray:
    """Return the elements of `x` along one of several axes."""
    return reshaped(x, tuple(x.size if a == axis else 1 for a in range(rank)))


def _length(start: Any, stop: Any, step: Any) -> int:
    if step == 0:
        raise ZeroDivisionError("the step of arange cannot be zero")
    distance = stop - start
    count = distance / step
    if np.iscomplexobj(count):
        count = min(count.real, count.imag)
    if not math.isfinite(count):
        raise ValueError(f"arange cannot count from {start} to {stop} in steps of {step}")
    if count == 0 and distance != 0:  # the quotient underflowed
        return int(math.copysign(1, count) > 0)
    return max(math.ceil(count), 0)


@implements(np.arange)
def arange(
    start: Any = None, stop: Any = None, step: Any = 1, dtype: Any = None, *, device: Any = None
) -> ndarray:
    """Return `start, start + step, ...`, up to but not including `stop`. `start` defaults to 0."""
    device = common_device(start, stop, step) if device is None else find_device(device)
    if stop is None:
        start, stop = None, start
    if stop is None:
        raise TypeError("arange needs a value to stop at")
    if start is None and dtype is None and type(stop) is type(step) is int and step == 1:
        return index_sums(device, checked_shape(max(stop, 0), INT64), (1,))
    given = 0 if start is None else start, stop, 1 if step is None else step
    start, stop, step = (v if type(v) in (int, float) else host_array(v)[()] for v in given)
    if dtype is None:
        dtype = np.result_type(INT64, *(np.asarray(v).dtype for v in (start, stop, step)))
    dtype = canonical(dtype)
    if reason := obstacle(device, dtype):
        return fallback(np.arange, (start, stop, step, dtype), {}, reason, device)

    with np.errstate(all="ignore"):
        (count,) = checked_shape(_length(start, stop, step), dtype)
        if not count:
            return empty(0, dtype, device=device)
        # As in NumPy, the first two elements are rounded to the dtype and set the spacing.
        working = widened(dtype)
        ends = np.empty(2, dtype)
        ends[0], ends[1] = start, start + step if count > 1 else start
        if dtype is BOOL:
            if count > 2:
                raise TypeError(f"a range of booleans has at most 2 elements, not {count}")
            return as_array(ends[:count], device)
        first, second = ends = ends.astype(working)
        spacing = second - first
        computed = np.array([0, 1], working) * spacing + first
    index = positions(device, (count,), (1,))
    values = convert(index, working)
    values = values if spacing == 1 else values * spacing
    values = values if first == 0 and spacing.real > 0 else values + first
    for i in (0, 1):
        if computed[i].tobytes() != ends[i].tobytes():
            values = apply(_WHERE, index == i, ends[i], values)
    return convert(values, dtype)


def _end_points(start: Any, stop: Any, device: Any) -> tuple[Any, Any, Device]:
    """Return both in one inexact dtype. Scalars that are on the host stay there."""
    device = common_device(start, stop) if device is None else find_device(device)
    ends = [
        v if type(v) in (ndarray, int, float, complex) else host_array(v) for v in (start, stop)
    ]
    dtype = np.result_type(*(getattr(v, "dtype", v) for v in ends), 0.0)
    if any(type(v) is ndarray or np.ndim(v) for v in ends):
        start, stop = (as_array(v, device, dtype).to_device(device) for v in ends)
        return start, stop, device
    return dtype.type(start), dtype.type(stop), device


def _needs_emulation(device: Device, step: Any, dtype: Any) -> bool:
    """Say whether narrow floats are wanted from float64 steps, on a device that has no float64."""
    if device.fp64 or device.is_host or dtype is None or type(step) is not np.float64:
        return False
    return widened(canonical(dtype)) is FLOAT32 and 0 < abs(float(step)) < math.inf


@implements(np.linspace)
def linspace(
    start: Any,
    stop: Any,
    num: int = 50,
    endpoint: bool = True,
    retstep: bool = False,
    dtype: Any = None,
    axis: int = 0,
    *,
    device: Any = None,
) -> Any:
    """Return `num` evenly spaced values from `start` to `stop`, and with `retstep` the spacing."""
    num = operator.index(num)
    if num < 0:
        raise ValueError(f"the number of samples cannot be negative, and is {num}")
    start, stop, device = _end_points(start, stop, device)
    intervals = num - 1 if endpoint else num
    with np.errstate(all="ignore"):
        distance = stop - start
        step = distance / intervals if intervals > 0 else math.nan
    index = _along(index_sums(device, (num,), (1,)), 0, distance.ndim + 1)
    if _needs_emulation(device, step, dtype) and num and axis in (0, -1):
        narrow = canonical(dtype)
        with contextlib.suppress(BuildError), np.errstate(over="ignore"):
            values = convert(wrap(spaced(device, start, step, num, narrow)), narrow)
            if endpoint:
                values = apply(_WHERE, index == intervals, narrow.type(stop), values)
            return (values, step) if retstep else values
    counts = convert(index, distance.dtype)
    if intervals <= 0:
        values = counts * distance
    elif type(step) is ndarray:  # a step that underflows is applied in two stages
        values = apply(_WHERE, (step == 0).any(), counts / intervals * distance, counts * step)
    else:
        values = counts / intervals * distance if step == 0 else counts * step
    values = values + start
    if endpoint and num > 1:
        values = apply(_WHERE, index == intervals, stop, values)
    if dtype is not None:
        if kind(canonical(dtype)) in "iu":
            values = floor(values)
        values = convert(values, dtype)
    values = moveaxis(values, 0, axis) if axis else values
    return (values, step) if retstep else values


@implements(np.logspace)
def logspace(
    start: Any,
    stop: Any,
    num: int = 50,
    endpoint: bool = True,
    base: Any = 10.0,
    dtype: Any = None,
    axis: int = 0,
    *,
    device: Any = None,
) -> ndarray:
    """Return `base` to the power of evenly spaced values."""
    device = common_device(start, stop, base) if device is None else device
    exponents = moveaxis(linspace(start, stop, num, endpoint, device=device), 0, -1)
    if np.ndim(base):
        base = as_array(base, exponents.device)[..., None]
    values = moveaxis(base**exponents, -1, axis)
    return values if dtype is None else convert(values, dtype)


@implements(np.geomspace)
def geomspace(
    start: Any,
    stop: Any,
    num: int = 50,
    endpoint: bool = True,
    dtype: Any = None,
    axis: int = 0,
    *,
    device: Any = None,
) -> ndarray:
    """Return values from `start` to `stop` with a constant ratio."""
    start, stop, device = _end_points(start, stop, device)
    if ((start == 0) | (stop == 0)).any():
        raise ValueError("a geometric sequence cannot include zero")
    working = np.result_type(start.dtype, float(num), np.dtype(dtype))
    start, stop = start.astype(working), stop.astype(working)
    sign = np.sign(start)  # turns the start to the positive real axis
    start, stop = start / sign, stop / sign
    values = logspace(np.log10(start), np.log10(stop), num, endpoint, device=device)
    index = _along(index_sums(device, (num,), (1,)), 0, values.ndim)
    if endpoint:
        values = apply(_WHERE, index == num - 1, stop, values)
    values = moveaxis(apply(_WHERE, index == 0, start, values) * sign, 0, axis)
    return values if dtype is None else convert(values, dtype)


@implements(np.meshgrid)
def meshgrid(
    *arrays: Any, copy: bool = True, sparse: bool = False, indexing: str = "xy"
) -> tuple[ndarray, ...]:
    """Return coordinate arrays from coordinate vectors. With "xy", the first two axes swap."""
    if indexing not in ("xy", "ij"):
        raise ValueError(f"indexing must be 'xy' or 'ij', not {indexing!r}")
    axes = list(range(len(arrays)))
    if indexing == "xy":
        axes[:2] = axes[1::-1]
    grids = tuple(_along(x, axis, len(axes)) for x, axis in zip(as_arrays(*arrays), axes))
    grids = grids if sparse else broadcast_arrays(*grids)
    return tuple(grid.copy() for grid in grids) if copy else grids


def indices(dimensions: Any, dtype: Any = int, sparse: bool = False, *, device: Any = None) -> Any:
    """Return each element's index along each axis: stacked, or if `sparse` as a tuple."""
    shape, device = checked_shape(dimensions, INT64), find_device(device)
    axes = [
        _along(convert(index_sums(device, (n,), (1,)), dtype), axis, len(shape))
        for axis, n in enumerate(shape)
    ]
    if sparse:
        return tuple(axes)
    result = empty((len(shape), *shape), dtype, device=device)
    for axis, index in enumerate(axes):
        result[axis] = index
    return result


@implements(np.fromfunction)
def fromfunction(
    function: Callable[..., Any],
    shape: Any,
    *,
    dtype: Any = float,
    device: Any = None,
    **kwargs: Any,
) -> Any:
    """Call a function with one array of indices for each axis."""
    axes = indices(shape, dtype, sparse=True, device=device)
    return function(*meshgrid(*axes, indexing="ij"), **kwargs)


@implements(np.ix_)
def ix_(*args: Any) -> tuple[ndarray, ...]:
    """Return indices that select every combination of some sequences of indices or booleans."""
    vectors = []
    for given, x in zip(args, as_arrays(*args)):
        if x.ndim != 1:
            raise ValueError(f"each index must have one axis, not shape {x.shape}")
        if not x.size and not hasattr(given, "dtype"):
            x = convert(x, INT64)
        vectors.append(x.nonzero()[0] if x.dtype is BOOL else x)
    return meshgrid(*vectors, copy=False, sparse=True, indexing="ij")
