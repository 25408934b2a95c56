"""The one host fallback: NumPy computes, and the call is counted."""

import time
import warnings
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from .._engine.dtypes import canonical
from .._engine.layout import layout, see_through
from .._runtime import profiling
from .._runtime.device import Device
from .._runtime.options import FallbackError as FallbackError
from .._runtime.options import FallbackWarning, current, permit_fallback
from .convert import common_device
from .ndarray import alias, ndarray
from .registry import implements
from .transfer import from_host, host_array, to_host
from .write import write


@cache
def _explain_missing_float64(device: Device) -> None:
    message = f"{device} has no float64, so such work runs on the host. Use float32 for speed"
    warnings.warn(message, FallbackWarning, stacklevel=2)


def _mapped(function: Callable[[Any], Any], value: Any) -> Any:
    """Apply a function to everything inside nested lists, tuples and dictionaries."""
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return type(value)(*(_mapped(function, item) for item in value))
    if type(value) in (list, tuple):
        return type(value)(_mapped(function, item) for item in value)
    if type(value) is dict:
        return {key: _mapped(function, item) for key, item in value.items()}
    return function(value)


class _Visit:
    """The host copies of one call's arrays, and the way back for its results."""

    def __init__(self) -> None:
        self.copies: dict[int, tuple[ndarray, np.ndarray]] = {}
        self.before: dict[int, bytes] = {}  # of the copies that the call might change
        self.host_arrays: list[np.ndarray] = []

    def send(self, value: Any) -> Any:
        if isinstance(value, np.ndarray):
            self.host_arrays.append(value)
            if hasattr(value, "mask"):
                host_array(value)  # for its error
        if not isinstance(value, ndarray):
            return value
        if id(value) not in self.copies:
            host = to_host(value)
            host.flags.writeable = value._writeable
            self.copies[id(value)] = value, host
        return self.copies[id(value)][1]

    def watch(self, value: Any) -> None:
        if isinstance(value, ndarray) and value._writeable:
            self.before[id(value)] = self.copies[id(value)][1].tobytes("A")

    def write_back(self) -> None:
        for key, before in self.before.items():
            x, host = self.copies[key]
            if host.tobytes("A") != before:
                write(x, host)

    def receive(self, device: Device, value: Any) -> Any:
        if type(value) is not np.ndarray and not isinstance(value, np.generic):
            return value
        if any(value is given for given in self.host_arrays):
            return value
        try:
            dtype = canonical(value.dtype)
        except TypeError:
            return value  # strings, say, stay NumPy's
        is_view = False
        if isinstance(value, np.ndarray):
            is_view = any(np.may_share_memory(value, given) for given in self.host_arrays)
            for x, host in self.copies.values():
                if value is host:
                    return x
                if np.may_share_memory(value, host):
                    is_view = True
                    if (view := _same_view(x, host, value)) is not None:
                        return view
        result = from_host(device, np.asarray(value, dtype))
        result._is_scalar = isinstance(value, np.generic)
        result._writeable = not is_view  # NumPy's would alias, so a write here would be lost
        return result


def _changeable(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Return the arguments that a function might write to: all, unless it is known not to."""
    if isinstance(function, np.ufunc):
        return args[function.nin :], kwargs
    if isinstance(getattr(function, "__self__", None), np.ufunc) and function.__name__ != "at":
        return args[1:], kwargs
    if getattr(function, "__module__", None) in ("numpy.fft", "numpy.linalg"):
        return args[2:], kwargs
    return args, kwargs


def _same_view(x: ndarray, host: np.ndarray, view: np.ndarray) -> ndarray | None:
    """Return the view of `x` that matches a view of its host copy, if strides can describe it."""
    if view.dtype != host.dtype:
        return None
    size = host.itemsize
    dense, wanted = (
        layout(x.dtype, a.shape, tuple(s // size for s in a.strides)) for a in (host, view)
    )
    seen = see_through(dense, (view.ctypes.data - host.ctypes.data) // size, wanted, x._layout)
    return seen and alias(x, x._offset + seen[0], seen[1], view.flags.writeable)


@implements("fallback")
def fallback(
    function: Callable[..., Any],
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
    reason: str,
    device: Device | None = None,
) -> Any:
    """Call a NumPy function on host copies. Changed arguments are written back.

    Results are arrays on the arguments' device, and views of an argument are views of the original.
    """
    arguments: list[Any] = []
    _mapped(arguments.append, (args, kwargs))
    device = device or common_device(*arguments)
    name = getattr(function, "__name__", repr(function))
    if isinstance(owner := getattr(function, "__self__", None), np.ufunc):
        name = f"{owner.__name__}.{name}"
    permit_fallback(name, reason)
    if reason.endswith("no float64") and current().fallback == "allow":
        _explain_missing_float64(device)

    start, visit = time.perf_counter(), _Visit()
    host_args, host_kwargs = _mapped(visit.send, (args, kwargs))
    _mapped(visit.watch, _changeable(function, args, kwargs))
    # Without NumPy's dispatch, which would come back here for arrays in other kinds of container.
    implementation = getattr(function, "_implementation", function)
    with np.errstate(all="ignore"):  # kernels raise no floating-point warnings either
        result = implementation(*host_args, **host_kwargs)
    visit.write_back()
    result = _mapped(lambda value: visit.receive(device, value), result)
    profiling.record("fallback", f"{name}: {reason}", time.perf_counter() - start)
    return result
