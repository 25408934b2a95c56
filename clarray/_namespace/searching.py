"""Functions that find elements."""

import operator
from typing import Any

import numpy as np

from .._array.apply import apply
from .._array.convert import as_array
from .._array.ndarray import ndarray
from .._array.reduce import axes_of, reduce
from .._array.registry import dispatch, implements
from .._array.write import deliver
from .._engine.ops import ARGMAX, ARGMIN, OPS, Op


def _best(op: Op, x: Any, axis: Any, out: Any, keepdims: bool) -> ndarray:
    x = as_array(x)
    axes = axes_of(x, None if axis is None else operator.index(axis))
    return deliver(reduce(op, x, axes, x.dtype, keepdims), out, "safe")


@implements(np.argmax)
def argmax(
    x: Any, /, axis: int | None = None, out: Any = None, *, keepdims: bool = False
) -> ndarray:
    """Return the position of the first largest element. NaN counts as largest."""
    return _best(ARGMAX, x, axis, out, keepdims)


@implements(np.argmin)
def argmin(
    x: Any, /, axis: int | None = None, out: Any = None, *, keepdims: bool = False
) -> ndarray:
    """Return the position of the first smallest element. NaN counts as smallest."""
    return _best(ARGMIN, x, axis, out, keepdims)


@implements(np.where)
def where(condition: Any, x1: Any = None, x2: Any = None, /) -> Any:
    """Take `x1` where the condition holds, and `x2` elsewhere. With neither, this is `nonzero`."""
    if x1 is None and x2 is None:
        return dispatch(np.nonzero, (as_array(condition),), {})
    if x1 is None or x2 is None:
        raise ValueError("either both or neither of x1 and x2 should be given")
    return apply(OPS[np.where], condition, x1, x2)
