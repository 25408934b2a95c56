"""The parts and the direction of complex numbers."""

from typing import Any

import numpy as np

from .._array.convert import as_array, filled
from .._array.ndarray import ndarray
from .._array.registry import implements
from .._array.views import complex_part
from .._engine.dtypes import BOOL
from .._engine.layout import layout
from .elementwise import arctan2


@implements(np.real)
def real(x: Any, /) -> ndarray:
    """Return a view of the real parts."""
    x = as_array(x)
    return complex_part(x, False) if x.dtype.kind == "c" else x


@implements(np.imag)
def imag(x: Any, /) -> ndarray:
    """Return a view of the imaginary parts; read-only zeros for a real array."""
    x = as_array(x)
    if x.dtype.kind == "c":
        return complex_part(x, True)
    zeros = filled(x.device, layout(x.dtype, x.shape), 0)
    zeros._writeable = False
    return zeros


@implements(np.angle)
def angle(z: Any, deg: bool = False) -> ndarray:
    """Return the angle from the positive real axis, in radians or, with `deg`, in degrees."""
    z = as_array(z)
    radians = arctan2(imag(z) if z.dtype.kind == "c" else 0, real(z))
    return radians * (180 / np.pi) if deg else radians


def _everywhere(x: ndarray, answer: bool) -> ndarray:
    result = filled(x.device, layout(BOOL, x.shape), answer)
    result._is_scalar = not x.ndim
    return result


@implements(np.isreal)
def isreal(x: Any) -> ndarray:
    """Test for an imaginary part of zero."""
    x = as_array(x)
    return imag(x) == 0 if x.dtype.kind == "c" else _everywhere(x, True)


@implements(np.iscomplex)
def iscomplex(x: Any) -> ndarray:
    """Test for an imaginary part other than zero."""
    x = as_array(x)
    return imag(x) != 0 if x.dtype.kind == "c" else _everywhere(x, False)
