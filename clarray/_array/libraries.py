"""Other libraries' arrays, brought to the host. None of the libraries is imported here."""

import sys
from contextlib import suppress
from typing import Any

import numpy as np

from .._engine.dtypes import optional_dtype
from .registry import IMPLEMENTATIONS


def is_instance(x: Any, module: str, name: str) -> bool:
    """Say whether something is of a library's class. Whoever has one has imported the library."""
    return isinstance(x, getattr(sys.modules.get(module), name, ()))


def _from_torch(tensor: Any) -> np.ndarray:
    torch = sys.modules["torch"]
    if tensor.dtype is not torch.bfloat16:
        return tensor.numpy(force=True)
    return tensor.resolve_neg().view(torch.int16).numpy(force=True).view(optional_dtype("bfloat16"))


def for_numpy(data: Any) -> Any:
    """Return another library's array as NumPy's, which may share its memory. Leave other data."""
    if is_instance(data, "torch", "Tensor"):
        return _from_torch(data)
    if is_instance(data, "cupy", "ndarray"):
        return data.get(order="A")
    if is_instance(data, "pyopencl.array", "Array"):
        return IMPLEMENTATIONS["to_host"](IMPLEMENTATIONS["from_pyopencl"](data))
    if not hasattr(data, "__dlpack__"):
        return data
    if hasattr(data, "__array__"):  # which can give more dtypes than DLPack
        with suppress(RuntimeError, TypeError):  # raised by libraries that allow no implicit copy
            return np.asarray(data)
    elsewhere = data.__dlpack_device__()[0] != 1  # then its library must bring it to the CPU
    return np.from_dlpack(data, device="cpu") if elsewhere else np.from_dlpack(data)
