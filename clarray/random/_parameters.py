"""Checks of a draw's parameters. Host data is checked on the host, so that nothing waits."""

from typing import Any

import numpy as np

from .._array.convert import convert
from .._array.ndarray import ndarray
from .._array.values import checked_shape
from .._engine.dtypes import BOOL, FLOAT32, FLOAT64, INT64, UINT64, canonical, kind
from .._engine.layout import Shape, broadcast_shapes
from ._stream import WORDS


def anywhere(condition: Any) -> bool:
    return condition if condition.__class__ is bool else bool(condition.any())


def shape_for(size: Any, *parameters: Any) -> Shape:
    """Return the shape of a draw: `size`, to which the parameters must broadcast, or theirs."""
    shapes = [x.shape for x in parameters if getattr(x, "ndim", 0)]
    if size is None:
        return broadcast_shapes(*shapes) if shapes else ()
    shape = checked_shape(size, FLOAT64)
    if shapes and broadcast_shapes(shape, *shapes) != shape:
        raise ValueError(f"size {shape} is not compatible with parameters of shapes {shapes}")
    return shape


def real(value: Any, name: str) -> Any:
    """Return a parameter as a Python float, or as a float64 array where it already is."""
    if value.__class__ in (int, float):
        return float(value)
    x = value if value.__class__ is ndarray else np.asarray(value)
    if not np.can_cast(x.dtype, FLOAT64, "same_kind"):
        raise TypeError(f"{name} must be real, not {x.dtype}")
    return x.astype(FLOAT64, copy=False)


def non_negative(value: Any, name: str) -> Any:
    value = real(value, name)
    if anywhere(value < 0):
        raise ValueError(f"{name} < 0")
    return value


def float_dtype(dtype: Any) -> np.dtype:
    dtype = canonical(dtype)
    if dtype is not FLOAT32 and dtype is not FLOAT64:
        raise TypeError(f"random floats are float32 or float64, not {dtype}")
    return dtype


def whole(value: Any) -> Any:
    """Return a bound as a Python integer or an array of integers. Fractions are cut off."""
    if value.__class__ is int:
        return value
    x = value if value.__class__ is ndarray else np.asarray(value)
    if x.dtype.kind in "cSU":
        raise TypeError(f"the bounds of integers must be real numbers, not {x.dtype}")
    if x.__class__ is ndarray:
        return x if kind(x.dtype) in "iu" else convert(x, INT64)
    if not x.ndim:
        return int(x)
    return x if x.dtype.kind in "iu" else np.frompyfunc(int, 1, 1)(np.asarray(value, object))


def _wrapped(x: Any) -> Any:
    if x.__class__ is int:
        return np.uint64(x % WORDS)
    return (x % WORDS if x.dtype == object else x).astype(UINT64)


def integer_range(low: Any, high: Any, dtype: np.dtype, endpoint: bool) -> tuple[Any, Any]:
    """Return the lowest value and the distance to the highest, both modulo 2**64."""
    least, most = (0, 1) if dtype is BOOL else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    excluded = int(not endpoint)
    if anywhere(low < least):
        raise ValueError(f"low is out of bounds for {dtype}")
    if anywhere(high > most + excluded):
        raise ValueError(f"high is out of bounds for {dtype}")
    if anywhere(low > high if endpoint else low >= high):
        raise ValueError("low > high" if endpoint else "low >= high")
    if low.__class__ is int and high.__class__ is int:
        return low % WORDS, high - low - excluded
    with np.errstate(over="ignore"):
        return _wrapped(low), _wrapped(high) - _wrapped(low) - excluded
