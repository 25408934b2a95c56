"""Pickles and DLPack capsules."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from .._engine.dtypes import canonical, count_parts
from .._runtime.discovery import default_device, devices
from .ndarray import is_fortran, ndarray
from .registry import implements
from .transfer import from_host, to_host

_PICKLE_FORMAT = 1
_DLPACK_CPU, _DLPACK_OPENCL = 1, 4


def _words(dtype: np.dtype) -> np.dtype:
    """Return the native unsigned dtype whose bytes swap as those of a dtype do."""
    return np.dtype(f"u{dtype.itemsize // count_parts(dtype)}")


def describe(x: ndarray) -> tuple[tuple[Any, ...], np.ndarray]:
    """Return plain values that describe an array but not its device, and its little-endian data."""
    order: Any = "F" if is_fortran(x) else "C"
    words = _words(x.dtype)
    data = to_host(x).ravel(order).view(words).astype(words.newbyteorder("<"), copy=False)
    return (_PICKLE_FORMAT, x.dtype.name, x.shape, order, x._is_scalar), data


def rebuild(place: Callable[[np.ndarray], ndarray], version: int, *fields: Any) -> ndarray:
    """Undo `describe`. The last field is the data, and `place` copies it to a device."""
    if version != _PICKLE_FORMAT:
        raise ValueError(f"this pickle has array format {version}, which needs a newer clarray")
    name, shape, order, is_scalar, data = fields
    if name == "bfloat16":
        import ml_dtypes  # noqa: F401  (gives NumPy the name)
    dtype = canonical(name)
    words = _words(dtype)
    host = np.frombuffer(data, words.newbyteorder("<")).astype(words, copy=False).view(dtype)
    x = place(host.reshape(shape, order=order))
    x._is_scalar = is_scalar
    return x


@implements("pickle")
def pickled(x: ndarray) -> tuple[Any, ...]:
    fields, data = describe(x)
    return _unpickle, (*fields, data.tobytes())


def _unpickle(*fields: Any) -> ndarray:
    """Return a pickled array on the default device. Pickles name this as `clarray._unpickle`."""
    return rebuild(partial(from_host, default_device()), *fields)


_unpickle.__module__ = "clarray"


@implements("dlpack_device")
def dlpack_device(x: ndarray) -> tuple[int, int]:
    if x.device.is_host:
        return _DLPACK_CPU, 0
    return _DLPACK_OPENCL, next((i for i, d in enumerate(devices()[:-1]) if d.cl == x.device.cl), 0)


@implements("dlpack")
def dlpack(x: ndarray, stream: Any, max_version: Any, dl_device: Any, copy: bool | None) -> Any:
    if stream is not None:
        raise ValueError("clarray has no streams: stream must be None")
    if dl_device is not None and tuple(dl_device) != (_DLPACK_CPU, 0):
        raise BufferError(f"clarray exports only to the CPU, not to DLPack device {dl_device}")
    if copy is False:
        raise BufferError("a clarray array cannot be exported without a copy")
    host = to_host(x)
    # A write to a copy that nobody asked for would be lost. Only DLPack 1 can forbid it.
    host.flags.writeable = bool(copy) or max_version is None or max_version[0] < 1
    return host.__dlpack__(max_version=max_version)
