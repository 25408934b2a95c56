"""Arrays to and from other libraries and files."""

from typing import Any

import numpy as np

from .._array.libraries import for_numpy
from .._array.ndarray import ndarray
from .._array.registry import implements
from .._array.transfer import to_host
from .._runtime.discovery import find_device
from .creation import asarray


def from_dlpack(x: Any, /, *, device: Any = None, copy: bool | None = None) -> ndarray:
    """Return another library's array as a clarray array. Only clarray's own are not copied."""
    if not hasattr(x, "__dlpack__"):
        raise AttributeError(f"{type(x).__name__} objects have no __dlpack__ method")
    ours = isinstance(x, ndarray)
    if copy is False and not (ours and (device is None or find_device(device) is x.device)):
        raise BufferError("data cannot reach the device without a copy")
    return asarray(x, device=device, copy=copy)


def asnumpy(x: Any, /) -> np.ndarray:
    """Return a new, writable NumPy array."""
    return to_host(x) if isinstance(x, ndarray) else np.array(for_numpy(x))


def _on_host(value: Any) -> Any:
    return to_host(value) if isinstance(value, ndarray) else value


@implements(np.save)
def save(file: Any, arr: Any, allow_pickle: bool = True) -> None:
    """Write an array in NumPy's .npy format."""
    np.save(file, _on_host(arr), allow_pickle)


@implements(np.savez)
def savez(file: Any, *args: Any, **kwds: Any) -> None:
    """Write several arrays in NumPy's .npz format."""
    np.savez(file, *map(_on_host, args), **{name: _on_host(x) for name, x in kwds.items()})


@implements(np.savez_compressed)
def savez_compressed(file: Any, *args: Any, **kwds: Any) -> None:
    """Write several arrays in NumPy's compressed .npz format."""
    named = {name: _on_host(x) for name, x in kwds.items()}
    np.savez_compressed(file, *map(_on_host, args), **named)


@implements(np.savetxt)
def savetxt(fname: Any, X: Any, *args: Any, **kwargs: Any) -> None:
    """Write an array as text. The other arguments are those of `numpy.savetxt`."""
    np.savetxt(fname, _on_host(X), *args, **kwargs)


class _Archive(np.lib.npyio.NpzFile):
    """An open .npz file whose members are copied to a device as they are asked for."""

    def __init__(self, opened: np.lib.npyio.NpzFile, device: Any) -> None:
        vars(self).update(vars(opened), _device=device)
        opened.zip = opened.fid = None  # this object closes them now

    def __getitem__(self, key: str) -> Any:
        return asarray(super().__getitem__(key), device=vars(self)["_device"])


def load(file: Any, *, allow_pickle: bool = False, device: Any = None) -> Any:
    """Read an array from a .npy file, or open a .npz file as a mapping from names to arrays."""
    found = np.load(file, allow_pickle=allow_pickle)
    if isinstance(found, np.lib.npyio.NpzFile):
        return _Archive(found, device)
    return asarray(found, device=device)


@implements(np.loadtxt)
def loadtxt(fname: Any, *args: Any, device: Any = None, **kwargs: Any) -> ndarray:
    """Read an array from text. The other arguments are those of `numpy.loadtxt`."""
    return asarray(np.loadtxt(fname, *args, **kwargs), device=device)


@implements(np.fromiter)
def fromiter(iter: Any, dtype: Any, count: int = -1, *, device: Any = None) -> ndarray:
    """Return a vector of the numbers that an iterable yields."""
    return asarray(np.fromiter(iter, dtype, count), device=device)
