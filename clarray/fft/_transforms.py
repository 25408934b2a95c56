"""Fourier transforms, which NumPy computes through the fallback."""

from typing import Any

import numpy as np

from .._array.fallback import fallback
from .._array.ndarray import ndarray
from .._array.registry import implements


def _transform(twin: Any, *args: Any) -> ndarray:
    return fallback(twin, args, {}, "it has no device implementation")


@implements(np.fft.fft)
def fft(
    x: Any, /, n: int | None = None, axis: int = -1, norm: Any = "backward", out: Any = None
) -> ndarray:
    """Return the discrete Fourier transform along an axis, cut or padded to `n` points."""
    return _transform(np.fft.fft, x, n, axis, norm, out)


@implements(np.fft.ifft)
def ifft(
    x: Any, /, n: int | None = None, axis: int = -1, norm: Any = "backward", out: Any = None
) -> ndarray:
    """Return the inverse of `fft`."""
    return _transform(np.fft.ifft, x, n, axis, norm, out)


@implements(np.fft.rfft)
def rfft(
    x: Any, /, n: int | None = None, axis: int = -1, norm: Any = "backward", out: Any = None
) -> ndarray:
    """Return the non-negative frequencies of the transform of real values."""
    return _transform(np.fft.rfft, x, n, axis, norm, out)


@implements(np.fft.irfft)
def irfft(
    x: Any, /, n: int | None = None, axis: int = -1, norm: Any = "backward", out: Any = None
) -> ndarray:
    """Return the `n` real values whose `rfft` is given."""
    return _transform(np.fft.irfft, x, n, axis, norm, out)


@implements(np.fft.hfft)
def hfft(
    x: Any, /, n: int | None = None, axis: int = -1, norm: Any = "backward", out: Any = None
) -> ndarray:
    """Return the real transform of a Hermitian signal, given its first half."""
    return _transform(np.fft.hfft, x, n, axis, norm, out)


@implements(np.fft.ihfft)
def ihfft(
    x: Any, /, n: int | None = None, axis: int = -1, norm: Any = "backward", out: Any = None
) -> ndarray:
    """Return the inverse of `hfft`."""
    return _transform(np.fft.ihfft, x, n, axis, norm, out)


@implements(np.fft.fftn)
def fftn(
    x: Any, /, s: Any = None, axes: Any = None, norm: Any = "backward", out: Any = None
) -> ndarray:
    """Return the transform along several axes, cut or padded to the lengths `s`."""
    return _transform(np.fft.fftn, x, s, axes, norm, out)


@implements(np.fft.ifftn)
def ifftn(
    x: Any, /, s: Any = None, axes: Any = None, norm: Any = "backward", out: Any = None
) -> ndarray:
    """Return the inverse of `fftn`."""
    return _transform(np.fft.ifftn, x, s, axes, norm, out)


@implements(np.fft.rfftn)
def rfftn(
    x: Any, /, s: Any = None, axes: Any = None, norm: Any = "backward", out: Any = None
) -> ndarray:
    """Return `fftn` of real values, with only the non-negative frequencies of the last axis."""
    return _transform(np.fft.rfftn, x, s, axes, norm, out)


@implements(np.fft.irfftn)
def irfftn(
    x: Any, /, s: Any = None, axes: Any = None, norm: Any = "backward", out: Any = None
) -> ndarray:
    """Return the inverse of `rfftn`."""
    return _transform(np.fft.irfftn, x, s, axes, norm, out)


@implements(np.fft.fft2)
def fft2(
    x: Any, /, s: Any = None, axes: Any = (-2, -1), norm: Any = "backward", out: Any = None
) -> ndarray:
    """Return `fftn`, by default along the last two axes."""
    return _transform(np.fft.fft2, x, s, axes, norm, out)


@implements(np.fft.ifft2)
def ifft2(
    x: Any, /, s: Any = None, axes: Any = (-2, -1), norm: Any = "backward", out: Any = None
) -> ndarray:
    """Return `ifftn`, by default along the last two axes."""
    return _transform(np.fft.ifft2, x, s, axes, norm, out)


@implements(np.fft.rfft2)
def rfft2(
    x: Any, /, s: Any = None, axes: Any = (-2, -1), norm: Any = "backward", out: Any = None
) -> ndarray:
    """Return `rfftn`, by default along the last two axes."""
    return _transform(np.fft.rfft2, x, s, axes, norm, out)


@implements(np.fft.irfft2)
def irfft2(
    x: Any, /, s: Any = None, axes: Any = (-2, -1), norm: Any = "backward", out: Any = None
) -> ndarray:
    """Return `irfftn`, by default along the last two axes."""
    return _transform(np.fft.irfft2, x, s, axes, norm, out)
