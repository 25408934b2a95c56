"""CLBlast, for comparison only, on clarray's own queue and buffers."""

import ctypes
import ctypes.util
from functools import cache
from typing import Any

import numpy as np

import clarray

from .._array.values import stored

_ROW_MAJOR, _AS_IS, _TRANSPOSED = 101, 111, 112
_PREFIXES = {"float16": "H", "float32": "S", "float64": "D"}


class Refused(Exception):
    """CLBlast is not installed, or does not run this call on this device."""


@cache
def _library() -> ctypes.CDLL | None:
    try:
        return ctypes.CDLL(ctypes.util.find_library("clblast") or "libclblast.so.1")
    except OSError:
        return None


def is_installed() -> bool:
    return _library() is not None


def _call(name: str, like: clarray.ndarray, *args: Any) -> None:
    library = _library()
    if library is None or like.device.is_host or like.dtype.name not in _PREFIXES:
        raise Refused(name)
    routine = getattr(library, f"CLBlast{_PREFIXES[like.dtype.name]}{name}")
    queue = ctypes.c_void_p(like.device.context.queue.int_ptr)
    sized = [ctypes.c_size_t(arg) if isinstance(arg, int) else arg for arg in args]
    if status := routine(*sized, ctypes.byref(queue), None):
        raise Refused(f"{name} returned {status}")


def _scalar(value: float, dtype: np.dtype) -> Any:
    if dtype == np.float16:
        return ctypes.c_uint16(np.float16(value).view(np.uint16).item())
    return (ctypes.c_float if dtype == np.float32 else ctypes.c_double)(value)


def _memory(x: clarray.ndarray) -> tuple[ctypes.c_void_p, int]:
    buffer, offset, _ = stored(x)
    return ctypes.c_void_p(buffer.int_ptr), offset


def matmul(a: clarray.ndarray, b: clarray.ndarray) -> clarray.ndarray:
    """Multiply two matrices, or two equal stacks of them, each contiguous or transposed."""
    (m, k), n = a.shape[-2:], b.shape[-1]
    c = clarray.empty((*a.shape[:-1], n), a.dtype, device=a.device)
    flipped = [not x.flags.c_contiguous for x in (a, b, c)]
    flags = [
        ctypes.c_int(_ROW_MAJOR),
        *(ctypes.c_int(_TRANSPOSED if f else _AS_IS) for f in flipped[:2]),
    ]
    operands = []
    for x, flip in zip((a, b, c), flipped):
        rows, columns = x.shape[-2:]
        operands.append([*_memory(x), rows if flip else columns] + [rows * columns] * (a.ndim > 2))
    one, zero = _scalar(1, a.dtype), _scalar(0, a.dtype)
    name, count = ("gemm", []) if a.ndim == 2 else ("gemmStridedBatched", [c.size // (m * n)])
    _call(name, a, *flags, m, n, k, one, *operands[0], *operands[1], zero, *operands[2], *count)
    return c


def axpy(alpha: float, x: clarray.ndarray, y: clarray.ndarray) -> clarray.ndarray:
    _call("axpy", x, x.size, _scalar(alpha, x.dtype), *_memory(x), 1, *_memory(y), 1)
    return y


def dot(x: clarray.ndarray, y: clarray.ndarray) -> clarray.ndarray:
    result = clarray.empty((), x.dtype, device=x.device)
    _call("dot", x, x.size, *_memory(result), *_memory(x), 1, *_memory(y), 1)
    return result
