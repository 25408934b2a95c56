"""Comparisons of whole arrays, and within tolerances."""

from typing import Any

import numpy as np

from .._array.convert import as_array, common_device, convert
from .._array.ndarray import ndarray
from .._array.registry import implements
from .._array.replay import replayed
from .._engine.dtypes import FLOAT64, kind
from .elementwise import absolute, equal, isfinite, isnan, less_equal, subtract


@implements(np.isclose)
def isclose(
    a: Any, b: Any, rtol: Any = 1e-05, atol: Any = 1e-08, equal_nan: bool = False
) -> ndarray:
    """Test `abs(a - b) <= atol + rtol * abs(b)`. An infinity is close only to itself."""
    device = common_device(a, b, rtol, atol)
    a, b, rtol, atol = (
        x if type(x) in (bool, int, float, complex) else as_array(x, device)
        for x in (a, b, rtol, atol)
    )
    if isinstance(b, ndarray):
        b = b if kind(b.dtype) in "fc" else convert(b, FLOAT64)
        size, finite = absolute(b), isfinite(b)
    else:  # a Python number takes the precision of `a`
        b = float(b) if isinstance(b, int) else b
        size, finite = abs(b), np.isfinite(b)
    close = (less_equal(absolute(subtract(a, b)), atol + rtol * size) & finite) | equal(a, b)
    if equal_nan:
        close = close | ((a != a) & (b != b))
    return close


@replayed
def _all_close(*args: Any) -> ndarray:
    return isclose(*args).all()


@replayed
def _all_equal(a: ndarray, b: ndarray, equal_nan: bool) -> ndarray:
    return ((a == b) | (isnan(a) & isnan(b)) if equal_nan else a == b).all()


@implements(np.allclose)
def allclose(a: Any, b: Any, rtol: Any = 1e-05, atol: Any = 1e-08, equal_nan: bool = False) -> bool:
    """Test whether `isclose` holds everywhere."""
    return bool(_all_close(a, b, rtol, atol, equal_nan))


def _comparable(a1: Any, a2: Any) -> list[ndarray] | None:
    """Return two operands as arrays, or None if one is ragged or holds no numbers."""
    device = common_device(a1, a2)
    try:
        return [as_array(x, device) for x in (a1, a2)]
    except (TypeError, ValueError):
        if any(isinstance(x, np.ndarray) and x.dtype.kind not in "SU" for x in (a1, a2)):
            raise  # objects and masked elements might be equal to numbers
        return None


@implements(np.array_equal)
def array_equal(a1: Any, a2: Any, equal_nan: bool = False) -> bool:
    """Test for the same shape and the same elements."""
    arrays = _comparable(a1, a2)
    if arrays is None or arrays[0].shape != arrays[1].shape:
        return False
    a1, a2 = arrays
    return bool(_all_equal(a1, a2, equal_nan))


@implements(np.array_equiv)
def array_equiv(a1: Any, a2: Any) -> bool:
    """Test for shapes that broadcast together, and then for the same elements."""
    arrays = _comparable(a1, a2)
    if arrays is None:
        return False
    a1, a2 = arrays
    fit = all(m == n or 1 in (m, n) for m, n in zip(a1.shape[::-1], a2.shape[::-1]))
    return fit and bool(_all_equal(a1, a2, False))
