"""Elementwise functions that are composed from ufuncs."""

import operator
from typing import Any

import numpy as np

from .._array.apply import apply
from .._array.convert import as_array, common_device, convert
from .._array.ndarray import ndarray
from .._array.registry import implements
from .._array.write import deliver
from .._engine.dtypes import FLOAT64, float_limits, kind
from .._engine.ops import OPS, make_complex
from .elementwise import isnan, maximum, minimum, positive, rint, sin, trunc

_WHERE, _COMPLEX = OPS[np.where], OPS[make_complex]


@implements(np.clip)
def clip(
    x: Any,
    /,
    min: Any = None,
    max: Any = None,
    out: Any = None,
    *,
    a_min: Any = None,
    a_max: Any = None,
    **keywords: Any,
) -> ndarray:
    """Hold values between `min` and `max`; None is no bound. Other keywords are a ufunc's."""
    if (min is not None and a_min is not None) or (max is not None and a_max is not None):
        raise ValueError("min and max mean the same as a_min and a_max; give only one of each")
    low, high = a_min if min is None else min, a_max if max is None else max
    x = as_array(x, common_device(x, low, high))
    if kind(x.dtype) in "iu":  # a Python integer may lie beyond the dtype's range
        limits = np.iinfo(x.dtype)
        low = None if type(low) is int and low <= limits.min else low
        high = None if type(high) is int and high >= limits.max else high
    if low is None:
        return positive(x, out, **keywords) if high is None else minimum(x, high, out, **keywords)
    if high is None:
        return maximum(x, low, out, **keywords)
    typing = {key: keywords[key] for key in ("dtype", "casting") if key in keywords}
    if "dtype" not in typing and not all(type(bound) is int for bound in (low, high)):
        low, high = (b if np.isscalar(b) else as_array(b, x.device) for b in (low, high))
        x = convert(x, np.result_type(x.dtype, *(getattr(b, "dtype", b) for b in (low, high))))
    return minimum(maximum(x, low, **typing), high, out, **keywords)


def _rounded(x: ndarray, decimals: int) -> ndarray:
    """Round real floats as NumPy does: scale, round, and scale back."""
    scale = 1.0
    for _ in range(min(abs(decimals), 309)):
        scale *= 10
    if decimals < 0:
        return rint(x / scale) * scale
    return rint(x * scale) / scale if decimals else rint(x)


@implements(np.round, np.around)
def round(x: Any, /, decimals: int = 0, out: Any = None) -> ndarray:
    """Round to a number of decimal places, which may be negative. Ties go to even."""
    x, decimals = as_array(x), operator.index(decimals)
    if kind(x.dtype) in "iu":
        whole = x if decimals >= 0 else _rounded(convert(x, FLOAT64), decimals)
        result = convert(whole, x.dtype, copy=True)
    elif not decimals:
        result = rint(x)
    elif kind(x.dtype) == "b":
        raise TypeError("booleans cannot be rounded to decimal places")
    elif kind(x.dtype) == "c":
        result = apply(_COMPLEX, _rounded(x.real, decimals), _rounded(x.imag, decimals))
    else:
        result = _rounded(x, decimals)
    return deliver(result, out)


around = round


@implements(np.fix)
def fix(x: Any, out: Any = None) -> ndarray:
    """Round towards zero."""
    return trunc(x, out)


def _is_infinity(x: Any, infinity: float, out: Any) -> ndarray:
    x = as_array(x)
    if kind(x.dtype) == "c":
        raise TypeError(f"an infinity of dtype {x.dtype} has no single sign")
    return deliver(x == infinity if kind(x.dtype) == "f" else isnan(x), out)


@implements(np.isposinf)
def isposinf(x: Any, out: Any = None) -> ndarray:
    """Test for positive infinity."""
    return _is_infinity(x, np.inf, out)


@implements(np.isneginf)
def isneginf(x: Any, out: Any = None) -> ndarray:
    """Test for negative infinity."""
    return _is_infinity(x, -np.inf, out)


@implements(np.nan_to_num)
def nan_to_num(
    x: Any, copy: bool | None = True, nan: Any = 0.0, posinf: Any = None, neginf: Any = None
) -> ndarray:
    """Replace NaN, and infinities, by default with the extreme finite numbers.

    Without `copy`, the array itself is changed.
    """
    original, x = x, as_array(x)
    if kind(x.dtype) not in "fc":
        return x.copy("K") if copy else x

    def replaced(values: ndarray) -> ndarray:
        largest, result = float_limits(values.dtype).max, values
        for found, new, default in (
            (isnan(values), nan, 0),
            (values == np.inf, posinf, largest),
            (values == -np.inf, neginf, -largest),
        ):
            new = as_array(default if new is None else new, x.device, values.dtype)
            result = apply(_WHERE, found, new, result)
        return result

    is_complex = kind(x.dtype) == "c"
    result = apply(_COMPLEX, replaced(x.real), replaced(x.imag)) if is_complex else replaced(x)
    if copy or not isinstance(original, ndarray | np.ndarray) or x._is_scalar:
        return result if result.shape else result[()]
    return deliver(result, original)


@implements(np.sinc)
def sinc(x: Any) -> ndarray:
    """Compute `sin(pi * x) / (pi * x)`, which is 1 at zero."""
    angle = np.pi * as_array(x)
    angle = apply(_WHERE, angle, angle, float(float_limits(angle.dtype).eps))
    return sin(angle) / angle
