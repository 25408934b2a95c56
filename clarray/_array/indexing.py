"""Indexing with integers, slices, `...` and `None`. Other keys go on to `fancy`."""

import operator
from functools import lru_cache
from typing import Any

import numpy as np

from .._engine.layout import CACHED, Layout, layout
from . import fancy
from .convert import convert
from .ndarray import alias, ndarray
from .registry import implements
from .write import write

_BOUNDS = int, type(None)


def basic_view(x: ndarray, key: tuple[Any, ...]) -> ndarray | None:
    """Return the view that a key selects, or None if the key is not a basic one."""
    items = []
    for item in key:
        if item.__class__ is slice:
            item = start, stop, step = item.start, item.stop, item.step
            if not (start.__class__ in _BOUNDS and stop.__class__ in _BOUNDS and step is None):
                item = tuple([None if n is None else _bound(n) for n in item])
        elif item.__class__ is not int and item is not None and item is not Ellipsis:
            if not isinstance(item, np.integer):
                return None
            item = int(item)
        items.append(item)
    offset, view = _selected(x._layout, *items)
    return alias(x, x._offset + offset, view)


def _bound(n: Any) -> int:
    if not hasattr(n, "__index__"):
        raise TypeError(f"slice indices must be integers or None, not {type(n).__name__}")
    return operator.index(n)


@lru_cache(CACHED)
def _selected(view: Layout, *key: Any) -> tuple[int, Layout]:
    """Return the offset and layout for a basic key, in which slices are tuples."""
    rank, offset, ellipses = len(view.shape), 0, key.count(Ellipsis)
    consumed = len(key) - ellipses - key.count(None)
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
        if item.__class__ is tuple:
            chosen = range(n)[slice(*item)]
            shape.append(len(chosen))
            strides.append(stride * chosen.step if chosen else 0)
            offset += stride * chosen.start if chosen else 0
        elif -n <= item < n:
            offset += stride * (item % n)
        else:
            raise IndexError(f"index {item} is out of bounds for axis {axis} with size {n}")
        axis += 1
    selected = layout(view.dtype, (*shape, *view.shape[axis:]), (*strides, *view.strides[axis:]))
    return offset, selected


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
