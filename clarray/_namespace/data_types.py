"""Functions about dtypes. None but `astype` touches an array's elements."""

from typing import Any

import numpy as np

from .._array.convert import as_array, convert
from .._array.ndarray import ndarray
from .._array.registry import implements
from .._engine.dtypes import FLOAT16, float_limits


def _dtype_of(value: Any) -> Any:
    return value.dtype if isinstance(value, ndarray | np.ndarray) else value


def _is_bfloat16(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype | type) and np.dtype(dtype).name == "bfloat16"


def _stand_in(value: Any) -> Any:
    """Return, for a clarray array, an empty NumPy array of its dtype."""
    return np.empty(0, value.dtype) if isinstance(value, ndarray) else value


@implements(np.astype)
def astype(x: Any, dtype: Any, /, *, copy: bool = True, device: Any = None) -> ndarray:
    """Return the elements converted to a dtype."""
    result = convert(as_array(x), dtype, "K", copy)
    return result if device is None else result.to_device(device)


@implements(np.can_cast)
def can_cast(from_: Any, to: Any, casting: Any = "safe") -> bool:
    """Say whether a dtype, or an array's, can be cast to another by a rule."""
    return np.can_cast(_dtype_of(from_), _dtype_of(to), casting)


@implements(np.result_type)
def result_type(*arrays_and_dtypes: Any) -> np.dtype:
    """Return the dtype to which arrays, dtypes and scalars promote."""
    return np.result_type(*map(_dtype_of, arrays_and_dtypes))


@implements(np.common_type)
def common_type(*arrays: Any) -> Any:
    """Return the inexact scalar type that can hold the elements of all these arrays."""
    return np.common_type(*map(_stand_in, arrays))


@implements(np.min_scalar_type)
def min_scalar_type(x: Any, /) -> np.dtype:
    """Return the smallest dtype that holds a scalar's value, or the dtype of a larger array."""
    if isinstance(x, ndarray):
        return x.dtype if x.ndim else np.min_scalar_type(np.asarray(x))
    return np.min_scalar_type(x)


def isdtype(dtype: Any, kind: Any) -> bool:
    """Say whether a dtype is of a kind: a dtype, a name such as "integral", or a tuple of them."""
    if isinstance(kind, tuple):
        return any([isdtype(dtype, option) for option in kind])
    if _is_bfloat16(dtype) or _is_bfloat16(kind):
        return np.isdtype(FLOAT16, kind) if isinstance(kind, str) else np.dtype(dtype) == kind
    return np.isdtype(dtype, kind)


@implements(np.iscomplexobj)
def iscomplexobj(x: Any, /) -> bool:
    """Say whether the dtype is complex."""
    return np.iscomplexobj(_stand_in(x))


@implements(np.isrealobj)
def isrealobj(x: Any, /) -> bool:
    """Say whether the dtype is not complex."""
    return not iscomplexobj(x)


class finfo:
    """The limits of a floating-point dtype, or an array's. A complex dtype has those of its parts.

    The Array API's attributes are Python numbers. NumPy's others, such as `tiny`, are here too.
    """

    def __init__(self, type: Any, /) -> None:
        dtype = _dtype_of(type)
        self._limits = float_limits(np.dtype(dtype)) if _is_bfloat16(dtype) else np.finfo(dtype)
        self.dtype: np.dtype = self._limits.dtype
        self.bits: int = self._limits.bits
        self.eps = float(self._limits.eps)
        self.max = float(self._limits.max)
        self.min = float(self._limits.min)
        self.smallest_normal = float(self._limits.smallest_normal)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._limits, name)

    def __repr__(self) -> str:
        return repr(self._limits)


def iinfo(type: Any, /) -> np.iinfo:
    """Return the limits of an integer dtype, or an array's."""
    return np.iinfo(_dtype_of(type))
