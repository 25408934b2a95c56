"""Replaces, for clarray's arrays only, the parts of xarray that fail or leave the device."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from xarray import Variable
from xarray.computation import computation
from xarray.core import duck_array_ops, indexing, nputils

import clarray as xp


def _adapter(cls: type, array: Any = None) -> Any:
    """Index as NumPy does.

    xarray's adapter for the Array API refuses pointwise indexing, and in an assignment pairs up
    the index lists that it should cross.
    """
    if isinstance(array, xp.ndarray):
        return indexing.NdArrayLikeIndexingAdapter(array)
    return object.__new__(cls)


indexing.ArrayApiIndexingAdapter.__new__ = staticmethod(_adapter)  # type: ignore[method-assign]


def _replaces(owner: Any, name: str) -> Callable[[Callable[..., Any]], Any]:
    """Put a function in front of one of xarray's. It returns None to pass the call on."""
    original = getattr(owner, name)

    def install(function: Callable[..., Any]) -> Any:
        @functools.wraps(original)
        def either(*args: Any, **kwargs: Any) -> Any:
            result = function(*args, **kwargs)
            return original(*args, **kwargs) if result is None else result

        setattr(owner, name, either)
        return either

    return install


def _is_position(key: Any) -> bool:
    data = key._data if isinstance(key, Variable) else key
    return isinstance(data, xp.ndarray) and not data.ndim and data.dtype.kind in "iu"


@_replaces(Variable, "_broadcast_indexes")
def _broadcast_indexes(self: Variable, key: Any) -> Any:
    """Read a 0-d index, such as the result of `argmax`, as the integer that NumPy's would be."""
    keys = self._item_key_to_tuple(key)
    keys = keys if isinstance(keys, tuple) else (keys,)
    if not any(map(_is_position, keys)):
        return None
    return self._broadcast_indexes(tuple(int(k) if _is_position(k) else k for k in keys))


@_replaces(indexing, "create_mask")
def _create_mask(indexer: Any, shape: Any, data: Any = None) -> Any:
    """Mark the labels that alignment did not find, without a full-sized mask on the host."""
    if not isinstance(data, xp.ndarray) or not isinstance(indexer, indexing.OuterIndexer):
        return None
    mask, later_axes = xp.asarray(False, device=data.device), data.ndim
    for key in indexer.tuple:
        later_axes -= isinstance(key, slice) or np.ndim(key)
        if not isinstance(key, slice):
            missing = xp.asarray(key == -1, device=data.device)
            mask = mask | missing.reshape(missing.shape + (1,) * later_axes)
    return xp.broadcast_to(mask, data.shape)


def _first_valid(values: Any, axis: Any, keepdims: bool, backwards: bool) -> Any:
    if not isinstance(values, xp.ndarray):
        return None
    (axis,) = axis if isinstance(axis, tuple) else (axis,)
    values = xp.flip(values, axis) if backwards else values
    found = xp.take_along_axis(values, xp.argmax(values == values, axis, keepdims=True), axis)
    return found if keepdims else xp.squeeze(found, axis)


@_replaces(nputils, "nanfirst")
def _nanfirst(values: Any, axis: Any, keepdims: bool = False) -> Any:
    return _first_valid(values, axis, keepdims, backwards=False)


@_replaces(nputils, "nanlast")
def _nanlast(values: Any, axis: Any, keepdims: bool = False) -> Any:
    return _first_valid(values, axis, keepdims, backwards=True)


@_replaces(duck_array_ops, "_push")
def _push(array: Any, n: int | None = None, axis: int = -1) -> Any:
    """Fill each NaN with the last valid value, if that is at most `n` places before it."""
    if not isinstance(array, xp.ndarray):
        return None
    shape = [1] * array.ndim
    shape[axis] = array.shape[axis]
    places = xp.arange(shape[axis], device=array.device).reshape(shape)
    sources = xp.maximum.accumulate(xp.where(array == array, places, 0), axis)
    filled = xp.take_along_axis(array, sources, axis)
    return filled if n is None else xp.where(places - sources <= n, filled, array)


@_replaces(computation, "_calc_idxminmax")
def _label_of_extreme(*, array: Any, dim: Any = None, **options: Any) -> Any:
    """Find positions on the device, and look up labels that it cannot hold on the host."""
    dim = array.dims[0] if dim is None and array.ndim == 1 else dim
    on_device = isinstance(array.variable._data, xp.ndarray)
    if not on_device or dim not in array.coords or array[dim].dtype.kind in "biufc":
        return None
    numbered = array.drop_vars(dim).assign_coords({dim: np.arange(array.sizes[dim])})
    found = _label_of_extreme(array=numbered, dim=dim, **options | {"fill_value": -1}).as_numpy()
    labels = found.copy(data=array[dim].values[found.values])
    skipna = options["skipna"]
    if skipna or (skipna is None and array.dtype.kind in "fc"):
        labels = labels.where(found >= 0, options["fill_value"])
    return labels.assign_attrs(found.attrs)
