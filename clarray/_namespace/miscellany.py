"""Smaller conveniences from NumPy, composed from the other functions."""

import math
import operator
from functools import reduce
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from .._array.convert import as_array, as_arrays, common_device, convert
from .._array.ndarray import ndarray
from .._array.registry import implements
from .._array.values import checked_shape
from .._engine.dtypes import BOOL, FLOAT64, INT64, kind
from .._runtime.discovery import find_device
from .creation import asarray, ones, zeros_like
from .data_types import finfo
from .elementwise import cos, isfinite
from .numeric import clip
from .ranges import arange, index_sums


def asarray_chkfinite(x: Any, /, dtype: Any = None, order: Any = None) -> ndarray:
    """Return `asarray(x)`, or raise ValueError if it holds NaN or an infinity."""
    x = asarray(x, dtype, order)
    if kind(x.dtype) in "fc" and not isfinite(x).all():
        raise ValueError("array must not contain infs or NaNs")
    return x


@implements(np.real_if_close)
def real_if_close(x: Any, /, tol: float = 100) -> ndarray:
    """Return the real parts if all imaginary ones are below `tol`, in epsilons if above 1."""
    x = as_array(x)
    if kind(x.dtype) != "c":
        return x
    return x.real if (abs(x.imag) < (tol * finfo(x).eps if tol > 1 else tol)).all() else x


@implements(np.trim_zeros)
def trim_zeros(filt: Any, trim: str = "fb", axis: Any = None) -> ndarray:
    """Return a view without the slices of zeros at the front ("f") or back ("b") of some axes."""
    x, trim = as_array(filt), trim.lower()
    if trim not in ("f", "b", "fb", "bf"):
        raise ValueError(f"trim must be 'f', 'b' or 'fb', not {trim!r}")
    key = [slice(None)] * x.ndim
    for a in range(x.ndim) if axis is None else normalize_axis_tuple(axis, x.ndim):
        used = (x != 0).any(tuple(other for other in range(x.ndim) if other != a))
        if not used.any():
            key[a] = slice(0)
            continue
        start = int(used.argmax()) if "f" in trim else 0
        key[a] = slice(start, used.size - int(used[::-1].argmax()) if "b" in trim else None)
    return x[tuple(key)] if x.ndim else x


@implements(np.ravel_multi_index)
def ravel_multi_index(
    multi_index: Any, dims: Any, mode: Any = "raise", order: str = "C"
) -> ndarray:
    """Return flat indices, given one array of indices for each axis of a shape."""
    shape, indices = checked_shape(dims, np.dtype(bool)), as_arrays(*multi_index)
    modes = [mode] * len(shape) if isinstance(mode, str) else list(mode)
    if not 0 < len(shape) == len(indices) == len(modes):
        raise ValueError(f"shape {shape} needs {len(shape)} arrays of indices, and as many modes")
    if order not in ("C", "F") or not set(modes) <= {"raise", "wrap", "clip"}:
        raise ValueError(f"order {order!r} or mode {mode!r} is not one of NumPy's")
    flat: Any = 0
    for index, n, rule in list(zip(indices, shape, modes))[:: 1 if order == "C" else -1]:
        if kind(index.dtype) not in "biu":
            raise TypeError(f"indices must be integers, not {index.dtype}")
        index = convert(index, INT64)
        if (rule == "raise" or not n) and ((index < 0) | (index >= n)).any():
            raise ValueError(f"an index is out of bounds for shape {shape}")
        flat = flat * n + (index % n if rule == "wrap" else clip(index, 0, n - 1))
    return flat


@implements(np.piecewise)
def piecewise(x: Any, condlist: Any, funclist: Any, *args: Any, **kw: Any) -> ndarray:
    """Apply each function, or constant, where its condition holds. One more serves for the rest.

    A function is given a clarray vector of the elements that it is to map.
    """
    has_parts = isinstance(condlist, list | tuple)
    x = as_array(x, common_device(x, *(condlist if has_parts else [condlist])))
    shapes = {c.shape if c.__class__ is ndarray else None for c in condlist} if has_parts else {}
    if x.ndim and shapes == {x.shape}:  # which need not be joined
        conditions = [convert(c, BOOL) for c in condlist]
    else:
        masks = as_array(condlist, x.device, BOOL)
        conditions = [masks] if not masks.ndim or (masks.ndim == 1 and x.ndim) else [*masks]
    if len(funclist) == len(conditions) + 1:
        conditions.append(~reduce(operator.or_, conditions or [zeros_like(x, BOOL)]))
    elif len(funclist) != (n := len(conditions)):
        raise ValueError(f"with {n} condition(s), either {n} or {n + 1} functions are expected")
    result = zeros_like(x)
    for condition, function in zip(conditions, funclist):
        if not callable(function):
            result[condition] = function
        elif (chosen := x[condition]).size:
            result[condition] = function(chosen, *args, **kw)
    return result


def _window(length: int, device: Any, height: Any) -> ndarray:
    """Return a window, given its height for whole steps from `-end` to `end`."""
    if length <= 1:
        return ones(max(length, 0), device=device)
    if type(length) is not int:
        return height(arange(1.0 - length, length, 2, device=device), float(length - 1))
    steps = index_sums(find_device(device), checked_shape(length, INT64), (2,), 1 - length)
    return height(convert(steps, FLOAT64), length - 1)


def bartlett(M: int, *, device: Any = None) -> ndarray:
    """Return the triangular window of `M` points."""
    return _window(M, device, lambda t, end: 1 - abs(t) / end)


def hanning(M: int, *, device: Any = None) -> ndarray:
    """Return the Hann window of `M` points."""
    return _window(M, device, lambda t, end: 0.5 + 0.5 * cos(math.pi / end * t))


def hamming(M: int, *, device: Any = None) -> ndarray:
    """Return the Hamming window of `M` points."""
    return _window(M, device, lambda t, end: 0.54 + 0.46 * cos(math.pi / end * t))


def blackman(M: int, *, device: Any = None) -> ndarray:
    """Return the Blackman window of `M` points."""

    def height(t: ndarray, end: float) -> ndarray:
        c = cos(math.pi / end * t)  # the cosine of twice the angle is 2 c^2 - 1
        return 0.34 + c * (0.5 + 0.16 * c)

    return _window(M, device, height)
