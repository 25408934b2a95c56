"""What the factorisations share: checks, dtypes, working copies, and the choice of LAPACK."""

import math
from collections.abc import Callable
from contextlib import ExitStack
from functools import cache
from typing import Any

import numpy as np
from numpy.linalg import LinAlgError, _linalg

from .._array.convert import filled
from .._array.fallback import fallback
from .._array.ndarray import alias, ndarray, node_of
from .._array.values import obstacle, stored, uninitialised
from .._array.write import writable, write
from .._engine.dtypes import FLOAT64, canonical, inexact, is_half
from .._engine.layout import Shape, layout, overlay
from .._engine.linalg.blocks import SMALLEST_GROUP, Block
from .._engine.rounding import round_up
from .._runtime.device import Device
from .._runtime.memory import mapped
from .._runtime.options import current
from .._runtime.programs import BuildError, report_refusal
from .._runtime.shared import Shared

LAPACK_IS_FASTER = "LAPACK is faster at this size"

# NumPy's own named tuples, so that results have one type wherever they were computed.
EighResult: Any = _linalg.EighResult
QRResult: Any = _linalg.QRResult
SlogdetResult: Any = _linalg.SlogdetResult
SVDResult: Any = _linalg.SVDResult


def require_matrices(x: ndarray) -> None:
    if x.ndim < 2:
        raise LinAlgError(f"matrices have at least two axes, and the shape is {x.shape}")


def require_square(x: ndarray) -> None:
    if x.ndim < 2 or x.shape[-1] != x.shape[-2]:
        raise LinAlgError(f"the last two axes must be square, and the shape is {x.shape}")


@cache
def result_dtype(*dtypes: np.dtype) -> np.dtype:
    """Return the dtype of a factorisation's results: integers count as float64."""
    for dtype in dtypes:
        if is_half(dtype):
            raise TypeError(f"array type {dtype} is unsupported in linalg: convert it to float32")
    return canonical(np.result_type(*map(inexact, dtypes)))


def in_double(dtype: np.dtype) -> np.dtype:
    return canonical(np.result_type(dtype, FLOAT64))


def may_choose_lapack() -> bool:
    """Say whether LAPACK may be used just because it is faster."""
    return current().fallback == "allow"


def host_reason(x: ndarray, dtype: np.dtype, slower_on_cpu: bool, groups: bool) -> str | None:
    """Return why LAPACK should compute, or None. `groups` is whether work-items must cooperate."""
    device = node_of(x).device
    if reason := obstacle(device, dtype):
        return reason
    if groups and device.max_group_size < SMALLEST_GROUP:
        return f"the work-groups of {device} are too small"
    if slower_on_cpu and device.style == "cpu" and may_choose_lapack():
        return LAPACK_IS_FASTER
    return None


def lapack(twin: Callable[..., Any], reason: str, *args: Any, **kwargs: Any) -> Any:
    """Call NumPy through the fallback. It reads a CPU device's arrays where they lie."""
    device = node_of(args[0]).device
    with ExitStack() as maps:

        def in_place(x: Any) -> Any:
            if x.__class__ is not ndarray or x.nbytes < 1 << 16 or obstacle(device, x.dtype):
                return x
            buffer, offset, view = stored(x)
            if buffer.__class__ is Shared:  # which is read in turn with the other library's work
                return x
            return overlay(maps.enter_context(mapped(device, buffer)), offset, view)

        given = tuple(map(in_place, args)) if device.kind == "cpu" else args
        return fallback(twin, given, kwargs, reason, device)


def computed(
    reason: str | None, kernels: Callable[[], Any], twin: Any, *args: Any, **kwargs: Any
) -> Any:
    """Return what `kernels` does, unless there is a reason, or the driver gives one, for LAPACK."""
    if not reason:
        try:
            return kernels()
        except BuildError as refusal:
            reason = report_refusal(node_of(args[0]).device, refusal)
    return lapack(twin, reason, *args, **kwargs)


def new_array(device: Device, dtype: np.dtype, shape: Shape, zeroed: bool = False) -> ndarray:
    """Return a result for a kernel to fill. Without axes it is a scalar, as in NumPy."""
    view = layout(dtype, shape)
    result = filled(device, view, 0) if zeroed else uninitialised(device, view)
    result._is_scalar = not shape
    return result


class Workspace:
    """Matrices for a factorisation to overwrite, with rows padded to a multiple of `unit`."""

    def __init__(
        self, device: Device, dtype: np.dtype, shape: Shape, unit: int, zeroed: bool = False
    ) -> None:
        pitch = round_up(shape[-1], unit)
        if pitch * dtype.itemsize % 4096 == 0:  # a column would fall in one set of the cache
            pitch += unit
        self._shape = math.prod(shape[:-2]), *shape[-2:]
        self._whole = new_array(device, dtype, (*shape[:-1], pitch), zeroed)

    def columns(self, left: int, right: int) -> ndarray:
        view = self._whole._layout
        shape = (*view.shape[:-1], right - left)
        return alias(self._whole, left, layout(view.dtype, shape, view.strides))

    def put(self, x: ndarray, left: int = 0) -> "Workspace":
        write(self.columns(left, left + x.shape[-1]), x)
        return self

    def block(self) -> Block:
        whole = self._whole
        rows, pitch = whole.shape[-2:]
        strides = rows * pitch, pitch, 1
        return Block(whole.device, whole.dtype, writable(whole).buffer, 0, self._shape, strides)
