"""The QR factorisation."""

import warnings
from typing import Any

import numpy as np

from .._array.convert import as_array, convert
from .._array.ndarray import ndarray
from .._array.registry import implements
from .._array.replay import replayed
from .._array.triangular import block_of
from .._array.views import reshaped, stretched
from .._engine.dtypes import part
from .._engine.linalg import qr as kernels
from .._namespace import statistics
from .._namespace.elementwise import maximum
from .._namespace.joining import concat
from .._namespace.matrices import eye, tri, triu
from .._namespace.numeric import clip
from .._namespace.searching import where
from ._stacks import (
    QRResult,
    Workspace,
    computed,
    host_reason,
    new_array,
    require_matrices,
    result_dtype,
)

_OLD_MODES = {"f": "reduced", "full": "reduced", "e": "economic", "economic": "economic"}

_BLOCK_ROWS, _NARROW = 2048, 64  # the largest block that is factored on its own
_PART_BYTES = 1 << 22  # of the blocks that are taken together, so that their workspace is reused


@implements(np.linalg.qr)
def qr(x: Any, /, mode: str = "reduced") -> Any:
    """Return `(Q, R)`: orthonormal columns and an upper triangle whose product is `x`.

    The mode "complete" makes Q square, "r" returns only R, and "raw" LAPACK's `(h, tau)`.
    """
    if mode in _OLD_MODES:
        warnings.warn(f"the mode {mode!r} of qr is deprecated", DeprecationWarning, stacklevel=2)
        mode = _OLD_MODES[mode]
    elif mode not in ("reduced", "complete", "r", "raw"):
        raise ValueError(f"mode must be 'reduced', 'complete', 'r' or 'raw', not {mode!r}")
    x = as_array(x)
    require_matrices(x)
    if mode == "economic":
        return qr(x, "raw")[0].mT
    dtype = result_dtype(x.dtype)
    short, long = sorted(x.shape[-2:])
    is_middling = 8 < short < 256 and short * long < 1 << 19 and x.size * short > 1 << 15
    reason = host_reason(x, dtype, is_middling, False)
    return computed(reason, lambda: factors(convert(x, dtype), mode), np.linalg.qr, x, mode)


def scales(x: ndarray, axes: Any) -> ndarray:
    """Return powers of two near the largest magnitudes along some axes, with normal inverses."""
    real = part(x.dtype)
    limits = np.finfo(real)
    sizes = abs(x) if x.dtype is real else maximum(abs(x.real), abs(x.imag))
    largest = statistics.max(sizes, axes, keepdims=True)
    exponents = largest.view(f"u{real.itemsize}") & ((1 << limits.nexp) - 1 << limits.nmant)
    return clip(exponents.view(real), limits.tiny, 1 / limits.tiny)


@replayed
def factors(x: ndarray, mode: str) -> Any:
    """Do the work of `qr` in kernels, for a float or complex array."""
    device, dtype, batch, (m, n) = x.device, x.dtype, x.shape[:-2], x.shape[-2:]
    k, width = min(m, n), kernels.panel_width(device, dtype, n)
    block, panels = kernels.block_width(width, k), []
    t = new_array(device, dtype, (*batch, k, block), zeroed=block > width)
    columns = m if mode in ("complete", "raw") else k
    packed, scaled = x, x[..., :columns, :]
    if x.size:
        # Scaling a column changes no reflection, and keeps its squares in range.
        sizes = scales(x, -2)
        work = Workspace(device, dtype, x.shape, width).put(x * (1 / sizes))
        v = Workspace(device, dtype, x.shape, width, zeroed=block > width)
        panels = kernels.factor(work.block(), v.block(), block_of(t), width)
        packed = work.columns(0, n)
        scaled = packed[..., :columns, :] * sizes
    if mode == "raw":
        h = where(tri(m, n, -1, bool, device=device), packed, scaled)
        steps = np.arange(k)
        tau = reshaped(t, (*batch, k * block))[..., as_array(steps * block + steps % block, device)]
        return convert(h, dtype, "C").mT, convert(tau, dtype, "C")
    r = convert(triu(scaled), dtype, "C")
    if mode == "r":
        return r
    identity = stretched(eye(m, columns, dtype=dtype, device=device), (*batch, m, columns))
    q = convert(identity, dtype, "C", copy=True)
    if panels:
        kernels.form_q(panels, block_of(q))
    return QRResult(q, r)


def triangle(x: ndarray) -> ndarray:
    """Return the R of tall matrices, whose rows may have other signs than LAPACK's.

    A CPU factors blocks of rows that stay in its cache, and then their stacked triangles.
    """
    *batch, m, n = x.shape
    if x.device.style != "cpu" or m < 8 * _BLOCK_ROWS or not 0 < n <= _NARROW:
        return factors(x, "r")
    together = max(_PART_BYTES // (_BLOCK_ROWS * n * x.itemsize), x.device.compute_units)
    whole, step = m - m % _BLOCK_ROWS, together * _BLOCK_ROWS
    pieces = [x[..., whole:, :]]
    for start in range(0, whole, step):
        rows = x[..., start : min(start + step, whole), :]
        count = rows.shape[-2] // _BLOCK_ROWS
        blocks = reshaped(rows, (*batch, count, _BLOCK_ROWS, n))
        pieces.append(reshaped(factors(blocks, "r"), (*batch, count * n, n)))
    return triangle(concat(pieces, axis=-2))
