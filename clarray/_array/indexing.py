"""Indexing with integers, slices, `...` and `None`. Other keys go on to `fancy`."""

import operator
from typing import Any

import numpy as np

from .._engine.layout import layout
from . import fancy
from .convert import convert
from .ndarray import alias, ndarray
from .registry import implements
from .write import write


def basic_view(x: ndarray, key: tuple[Any, ...]) -> ndarray | None:
    """Return the view that a key selects, or None if the key is not a basic one."""
    view, offset = x._layout, x._offset
    rank, consumed, ellipses = len(view.shape), 0, 0
    for item in key:
        if item.__class__ is slice or item.__class__ is int or isinstance(item, np.integer):
            consumed += 1
        elif item is Ellipsis:
            ellipses += 1
        elif item is not None:
            return None
    if ellipses > 1:
        raise IndexError("an index can only have a single ellipsis ('...')")
    if consumed > rank:
        raise IndexError(
            f"too many indices: the array has {rank} axes, but {consumed} were indexed"
        )

    shape: list[int] = []
    strides: list[int] = []
    axis = 0
    for item in key:
        if item is None:
            shape.append(1)
            strides.append(0)
            continue
        if item is Ellipsis:
            end = axis + rank - consumed
            shape += view.shape[axis:end]
            strides += view.strides[axis:end]
            axis = end
            continue
        n, stride = view.shape[axis], view.strides[axis]
        if item.__class__ is slice:
            chosen = range(n)[item]
            shape.append(len(chosen))
            strides.append(stride * chosen.step if chosen else 0)
            offset += stride * chosen.start if chosen else 0
        elif -n <= item < n:
            offset += stride * (int(item) % n)
        else:
            raise IndexError(f"index {item} is out of bounds for axis {axis} with size {n}")
        axis += 1
    selected = layout(view.dtype, (*shape, *view.shape[axis:]), (*strides, *view.strides[axis:]))
    return alias(x, offset, selected)


@implements(operator.getitem)
def getitem(x: ndarray, key: Any) -> ndarray:
    key = key if isinstance(key, tuple) else (key,)
    result = basic_view(x, key)
    if result is None:
        return fancy.read(x, key)
    if not result._layout.shape and not any(item is Ellipsis for item in key):
        result._is_scalar = True
        return convert(result, result._layout.dtype, copy=True)
    return result


@implements(operator.setitem)
def setitem(x: ndarray, key: Any, value: Any) -> None:
    key = key if isinstance(key, tuple) else (key,)
    target = basic_view(x, key)
    if target is None:
        fancy.assign(x, key, value)
    else:
        write(target, value)
