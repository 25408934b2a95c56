"""Makers of the array's operators and methods, each of which calls a registered function."""

import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from .._engine.ops import OPS
from .registry import IMPLEMENTATIONS, dispatch

if TYPE_CHECKING:
    from .ndarray import ndarray

PRIORITY = 5.0  # above NumPy's arrays, and below wrappers such as Dask's

# Types that never ask for the first go at an operator. The array type adds itself.
PLAIN_OPERANDS: set[type] = {bool, int, float, complex, np.ndarray, np.float32, np.float64}

Binary = Callable[["ndarray", Any], "ndarray"]


def _yields_to(other: Any) -> bool:
    """Say whether another library's object should handle an operator, by NumPy's rules."""
    if isinstance(other, np.ndarray | np.generic | list | tuple | range | int | float | complex):
        return False
    if isinstance(other, str | bytes) or other is None:  # to be refused with the reason
        return False
    if getattr(other, "__array_ufunc__", True) is None:
        return True
    return getattr(other, "__array_priority__", 0) > PRIORITY or not hasattr(other, "__array__")


def binary(twin: np.ufunc, reflected: bool = False) -> Binary:
    op = OPS.get(twin)
    is_equality = twin in (np.equal, np.not_equal)

    def method(self: "ndarray", other: Any, /) -> "ndarray":
        if other.__class__ in PLAIN_OPERANDS and op:
            return IMPLEMENTATIONS["operate"](op, self, other, reflected)
        first, second = (other, self) if reflected else (self, other)
        if other.__class__ not in PLAIN_OPERANDS:
            if is_equality and (other is None or isinstance(other, str | bytes)):
                return IMPLEMENTATIONS[np.full_like](self, twin is np.not_equal, bool)
            if twin is np.multiply and self._is_scalar and isinstance(other, list | tuple | str):
                return other * operator.index(self)  # type: ignore[return-value]  # `[0] * count`
            if _yields_to(other):
                return NotImplemented
            if hasattr(other, "__array_ufunc__"):
                return twin(first, second)
        if op is None:
            return IMPLEMENTATIONS[twin](first, second)
        return IMPLEMENTATIONS["apply"](op, first, second)

    return method


def _in_place(twin: np.ufunc) -> Binary:
    op, rebinding = OPS.get(twin), binary(twin)

    def method(self: "ndarray", other: Any, /) -> "ndarray":
        if self._is_scalar:
            return rebinding(self, other)
        if op and other.__class__ in PLAIN_OPERANDS:
            return IMPLEMENTATIONS["apply_into"](self, op, self, other)
        if other.__class__ not in PLAIN_OPERANDS and _yields_to(other):
            return NotImplemented
        return dispatch(twin, (self, other), {"out": self})

    return method


def arithmetic(twin: np.ufunc) -> tuple[Binary, Binary, Binary]:
    """Return an operator, its reflected form and its in-place form."""
    return binary(twin), binary(twin, reflected=True), _in_place(twin)


def unary(twin: np.ufunc) -> Callable[["ndarray"], "ndarray"]:
    op = OPS[twin]
    return lambda self: IMPLEMENTATIONS["apply"](op, self)


def method(twin: Callable[..., Any]) -> Callable[..., Any]:
    """Return a method that takes the same arguments as a NumPy function."""

    def call(self: "ndarray", /, *args: Any, **kwargs: Any) -> Any:
        return dispatch(twin, (self, *args), kwargs)

    call.__name__ = twin.__name__
    call.__doc__ = f"The same as `clarray.{twin.__name__}`, with this array as the first argument."
    return call
