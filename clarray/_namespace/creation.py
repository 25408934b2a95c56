"""Functions that make arrays from data, or fill them with one value."""

from typing import Any

import numpy as np

from .._array.apply import apply
from .._array.convert import as_array, as_mask, common_device, convert, filled, ordered_layout
from .._array.foreign import from_pyopencl
from .._array.libraries import is_instance
from .._array.ndarray import alias, ndarray
from .._array.registry import implements
from .._array.transfer import host_array, to_host
from .._array.values import checked_shape, uninitialised
from .._array.views import reshaped, stretched
from .._array.write import write
from .._engine.dtypes import canonical
from .._engine.layout import Layout
from .._engine.ops import OPS
from .._runtime.device import Device
from .._runtime.discovery import find_device


def viewable(x: Any) -> ndarray:
    """Return an operand as an array that may be written through. A scalar is copied first."""
    x = x if x.__class__ is ndarray else asarray(x)
    if x._is_scalar:
        x = convert(x, x.dtype, copy=True)
        x._is_scalar = False
    return x


@implements(np.asarray, np.asanyarray)
def asarray(
    obj: Any,
    /,
    dtype: Any = None,
    order: Any = None,
    *,
    device: Any = None,
    copy: bool | None = None,
) -> ndarray:
    """Return `obj` as an array. Host data is always copied, and a pyopencl array is shared."""
    if obj.__class__ is ndarray and (device is None or find_device(device) is obj.device):
        x = convert(obj, obj.dtype if dtype is None else dtype, order or "K", bool(copy))
        if copy is False and x is not obj:
            raise ValueError("the dtype or order differs, so a copy cannot be avoided")
        if x._is_scalar:
            return alias(x, x._offset, x._layout) if copy is False else viewable(x)
        return x
    if is_instance(obj, "pyopencl.array", "Array"):
        return asarray(from_pyopencl(obj), dtype, order, device=device, copy=copy)
    if copy is False:
        raise ValueError("data cannot reach the device without a copy")
    device = None if device is None else find_device(device)
    x = as_array(to_host(obj) if obj.__class__ is ndarray else obj, device, dtype)
    return x if order is None else convert(x, x.dtype, order)


asanyarray = asarray


@implements(np.array)
def array(
    object: Any,
    dtype: Any = None,
    *,
    copy: bool | None = True,
    order: Any = "K",
    subok: bool = False,
    ndmin: int = 0,
    device: Any = None,
) -> ndarray:
    """Return a new array with at least `ndmin` axes. There are no subclasses for `subok`."""
    x = asarray(object, dtype, order, device=device, copy=copy)
    return x if x.ndim >= ndmin else reshaped(x, (1,) * (ndmin - x.ndim) + x.shape)


@implements(np.copy)
def copy(x: Any, /, order: Any = "K", subok: bool = False) -> ndarray:
    """Return a copy, by default in the same memory order."""
    return asarray(x, None, order, copy=True)


@implements(np.ascontiguousarray)
def ascontiguousarray(x: Any, /, dtype: Any = None, *, device: Any = None) -> ndarray:
    """Return an array in C order with at least one axis, copying only if needed."""
    return array(x, dtype, copy=None, order="C", ndmin=1, device=device)


@implements(np.asfortranarray)
def asfortranarray(x: Any, /, dtype: Any = None, *, device: Any = None) -> ndarray:
    """Return an array in Fortran order with at least one axis, copying only if needed."""
    return array(x, dtype, copy=None, order="F", ndmin=1, device=device)


@implements(np.copyto)
def copyto(dst: Any, src: Any, casting: Any = "same_kind", where: Any = True) -> None:
    """Copy `src` into `dst`, broadcasting it, wherever `where` is true."""
    if not isinstance(dst, ndarray | np.ndarray):
        raise TypeError(f"copyto writes to an array, not to {type(dst).__name__}")
    device = common_device(dst, src, where)
    if type(src) in (int, float, complex):
        src = np.asarray(src, np.result_type(dst.dtype, src))
    src = as_array(src, device)
    if not np.can_cast(src.dtype, dst.dtype, casting):
        raise TypeError(f"cannot cast {src.dtype} to {dst.dtype} by the rule {casting!r}")
    if where is not True:
        mask = as_mask(where, device)
        src = apply(OPS[np.where], stretched(mask, dst.shape), convert(src, dst.dtype), dst)
    dst[...] = src if isinstance(dst, ndarray) else to_host(src)


def _new(shape: Any, dtype: Any, order: Any, device: Any) -> tuple[Device, Layout]:
    if order not in ("C", "F", "c", "f", None):
        raise ValueError(f"order must be 'C' or 'F', not {order!r}")
    dtype = canonical(float if dtype is None else dtype)
    return find_device(device), ordered_layout(dtype, checked_shape(shape, dtype), order)


def _like(x: Any, dtype: Any, order: Any, shape: Any, device: Any) -> tuple[Device, Layout]:
    x = as_array(x)
    dtype = x.dtype if dtype is None else canonical(dtype)
    sizes = x.shape if shape is None else checked_shape(shape, dtype)
    device = x.device if device is None else find_device(device)
    return device, ordered_layout(dtype, sizes, order, x)


def _full(device: Device, view: Layout, value: Any) -> ndarray:
    if value.__class__ is ndarray:
        value = value.to_device(device)
    elif host_array(value, view.dtype if type(value) is int else None).ndim == 0:
        return filled(device, view, np.full((), value, view.dtype)[()])
    result = filled(device, view, 0)
    write(result, as_array(value, device))
    return result


@implements(np.empty)
def empty(shape: Any, dtype: Any = None, order: str = "C", *, device: Any = None) -> ndarray:
    """Return an array whose elements are undefined."""
    return uninitialised(*_new(shape, dtype, order, device))


@implements(np.zeros)
def zeros(shape: Any, dtype: Any = None, order: str = "C", *, device: Any = None) -> ndarray:
    """Return an array of zeros."""
    return filled(*_new(shape, dtype, order, device), 0)


@implements(np.ones)
def ones(shape: Any, dtype: Any = None, order: str = "C", *, device: Any = None) -> ndarray:
    """Return an array of ones."""
    return filled(*_new(shape, dtype, order, device), 1)


@implements(np.full)
def full(
    shape: Any, fill_value: Any, dtype: Any = None, order: str = "C", *, device: Any = None
) -> ndarray:
    """Return an array filled with a value, which may be an array that broadcasts to the shape."""
    if fill_value.__class__ is ndarray:
        device = fill_value.device if device is None else device
        dtype = fill_value.dtype if dtype is None else dtype
    elif dtype is None:
        dtype = host_array(fill_value).dtype
    return _full(*_new(shape, dtype, order, device), fill_value)


@implements(np.empty_like)
def empty_like(
    x: Any,
    /,
    dtype: Any = None,
    order: str = "K",
    subok: bool = True,
    shape: Any = None,
    *,
    device: Any = None,
) -> ndarray:
    """Return undefined elements with the shape, dtype and device of `x`."""
    return uninitialised(*_like(x, dtype, order, shape, device))


@implements(np.zeros_like)
def zeros_like(
    x: Any,
    /,
    dtype: Any = None,
    order: str = "K",
    subok: bool = True,
    shape: Any = None,
    *,
    device: Any = None,
) -> ndarray:
    """Return zeros with the shape, dtype and device of `x`."""
    return filled(*_like(x, dtype, order, shape, device), 0)


@implements(np.ones_like)
def ones_like(
    x: Any,
    /,
    dtype: Any = None,
    order: str = "K",
    subok: bool = True,
    shape: Any = None,
    *,
    device: Any = None,
) -> ndarray:
    """Return ones with the shape, dtype and device of `x`."""
    return filled(*_like(x, dtype, order, shape, device), 1)


@implements(np.full_like)
def full_like(
    x: Any,
    /,
    fill_value: Any,
    dtype: Any = None,
    order: str = "K",
    subok: bool = True,
    shape: Any = None,
    *,
    device: Any = None,
) -> ndarray:
    """Return a value everywhere, with the shape, dtype and device of `x`."""
    return _full(*_like(x, dtype, order, shape, device), fill_value)
