"""Questions about the library, and about arrays, that need no elements."""

import math
from typing import Any

import numpy as np

from .._array.ndarray import ndarray, node_of
from .._array.reduce import axes_of
from .._array.registry import implements
from .._array.values import MAX_AXES
from .._engine.dtypes import COMPLEX128, CTYPES, FLOAT64, INT64, is_half
from .._engine.layout import footprint
from .._runtime import discovery
from .._runtime.device import Device
from .data_types import isdtype


class __array_namespace_info__:
    """The Array API's inspection namespace. Every device has every dtype."""

    def capabilities(self) -> dict[str, Any]:
        """Return which of the standard's optional features are present."""
        return {"boolean indexing": True, "data-dependent shapes": True, "max dimensions": MAX_AXES}

    def default_device(self) -> Device:
        """Return the device on which arrays are made when none is named."""
        return discovery.default_device()

    def devices(self) -> tuple[Device, ...]:
        """Return every device, best first."""
        return discovery.devices()

    def default_dtypes(self, *, device: Any = None) -> dict[str, np.dtype]:
        """Return the dtypes that are used when none is named."""
        discovery.find_device(device)  # for its error
        return {
            "real floating": FLOAT64,
            "complex floating": COMPLEX128,
            "integral": INT64,
            "indexing": INT64,
        }

    def dtypes(self, *, device: Any = None, kind: Any = None) -> dict[str, np.dtype]:
        """Return the standard's dtypes by name, or those of one kind. 16-bit floats are extra."""
        discovery.find_device(device)  # for its error
        standard = [dtype for dtype in CTYPES if not is_half(dtype)]
        return {dtype.name: dtype for dtype in standard if kind is None or isdtype(dtype, kind)}


@implements(np.shape)
def shape(x: Any, /) -> tuple[int, ...]:
    """Return the length of each axis."""
    return x.shape if isinstance(x, ndarray) else np.shape(x)


@implements(np.ndim)
def ndim(x: Any, /) -> int:
    """Return the number of axes."""
    return len(shape(x))


@implements(np.size)
def size(x: Any, /, axis: Any = None) -> int:
    """Return the number of elements, in all or along some axes."""
    if not isinstance(x, ndarray):
        return np.size(x, axis)
    return math.prod(x.shape[a] for a in axes_of(x, axis))


def isscalar(element: Any) -> bool:
    """Say whether something is a scalar, or a 0-d array that stands for one of NumPy's."""
    return element._is_scalar if isinstance(element, ndarray) else np.isscalar(element)


def _overlap(test: Any, a: Any, b: Any, max_work: int | None) -> bool:
    ours = isinstance(a, ndarray), isinstance(b, ndarray)
    if any(ours):
        if not all(ours) or node_of(a) is not node_of(b):
            return False
        a, b = footprint(a._offset, a._layout), footprint(b._offset, b._layout)
    return test(a, b) if max_work is None else test(a, b, max_work)


@implements(np.shares_memory)
def shares_memory(a: Any, b: Any, /, max_work: int | None = None) -> bool:
    """Say whether two arrays have an element in common, so that writing one changes the other."""
    return _overlap(np.shares_memory, a, b, max_work)


@implements(np.may_share_memory)
def may_share_memory(a: Any, b: Any, /, max_work: int | None = None) -> bool:
    """Say whether the spans of memory that two arrays cover overlap."""
    return _overlap(np.may_share_memory, a, b, max_work)
