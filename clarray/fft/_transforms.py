"""Fourier transforms, under NumPy's names."""

from typing import Any

import numpy as np

from .._array.ndarray import ndarray
from .._array.registry import implements
from ._axes import Kind, along_many, along_one

_FFT, _IFFT = Kind(), Kind(inverse=True)
_RFFT, _IRFFT = Kind(real_in=True), Kind(inverse=True, real_out=True)
_HFFT, _IHFFT = Kind(real_out=True), Kind(inverse=True, real_in=True)


@implements(np.fft.fft)
def fft(
    x: Any, /, n: int | None = None, axis: int = -1, norm: Any = "backward", out: Any = None
) -> ndarray:
    """Return the discrete Fourier transform along an axis, cut or padded to `n` points."""
    return along_one(np.fft.fft, _FFT, x, n, axis, norm, out)


@implements(np.fft.ifft)
def ifft(
    x: Any, /, n: int | None = None, axis: int = -1, norm: Any = "backward", out: Any = None
) -> ndarray:
    """Return the inverse of `fft`."""
    return along_one(np.fft.ifft, _IFFT, x, n, axis, norm, out)


@implements(np.fft.rfft)
def rfft(
    x: Any, /, n: int | None = None, axis: int = -1, norm: Any = "backward", out: Any = None
) -> ndarray:
    """Return the non-negative frequencies of the transform of real values."""
    return along_one(np.fft.rfft, _RFFT, x, n, axis, norm, out)


@implements(np.fft.irfft)
def irfft(
    x: Any, /, n: int | None = None, axis: int = -1, norm: Any = "backward", out: Any = None
) -> ndarray:
    """Return the `n` real values whose `rfft` is given."""
    return along_one(np.fft.irfft, _IRFFT, x, n, axis, norm, out)


@implements(np.fft.hfft)
def hfft(
    x: Any, /, n: int | None = None, axis: int = -1, norm: Any = "backward", out: Any = None
) -> ndarray:
    """Return the real transform of a Hermitian signal, given its first half."""
    return along_one(np.fft.hfft, _HFFT, x, n, axis, norm, out)


@implements(np.fft.ihfft)
def ihfft(
    x: Any, /, n: int | None = None, axis: int = -1, norm: Any = "backward", out: Any = None
) -> ndarray:
    """Return the inverse of `hfft`."""
    return along_one(np.fft.ihfft, _IHFFT, x, n, axis, norm, out)


@implements(np.fft.fftn)
def fftn(
    x: Any, /, s: Any = None, axes: Any = None, norm: Any = "backward", out: Any = None
) -> ndarray:
    """Return the transform along several axes, cut or padded to the lengths `s`."""
    return along_many(np.fft.fftn, _FFT, x, s, axes, norm, out)


@implements(np.fft.ifftn)
def ifftn(
    x: Any, /, s: Any = None, axes: Any = None, norm: Any = "backward", out: Any = None
) -> ndarray:
    """Return the inverse of `fftn`."""
    return along_many(np.fft.ifftn, _IFFT, x, s, axes, norm, out)


@implements(np.fft.rfftn)
def rfftn(
    x: Any, /, s: Any = None, axes: Any = None, norm: Any = "backward", out: Any = None
) -> ndarray:
    """Return `fftn` of real values, with only the non-negative frequencies of the last axis."""
    return along_many(np.fft.rfftn, _RFFT, x, s, axes, norm, out)


@implements(np.fft.irfftn)
def irfftn(
    x: Any, /, s: Any = None, axes: Any = None, norm: Any = "backward", out: Any = None
) -> ndarray:
    """Return the inverse of `rfftn`."""
    return along_many(np.fft.irfftn, _IRFFT, x, s, axes, norm, out)


@implements(np.fft.fft2)
def fft2(
    x: Any, /, s: Any = None, axes: Any = (-2, -1), norm: Any = "backward", out: Any = None
) -> ndarray:
    """Return `fftn`, by default along the last two axes."""
    return along_many(np.fft.fft2, _FFT, x, s, axes, norm, out)


@implements(np.fft.ifft2)
def ifft2(
    x: Any, /, s: Any = None, axes: Any = (-2, -1), norm: Any = "backward", out: Any = None
) -> ndarray:
    """Return `ifftn`, by default along the last two axes."""
    return along_many(np.fft.ifft2, _IFFT, x, s, axes, norm, out)


@implements(np.fft.rfft2)
def rfft2(
    x: Any, /, s: Any = None, axes: Any = (-2, -1), norm: Any = "backward", out: Any = None
) -> ndarray:
    """Return `rfftn`, by default along the last two axes."""
    return along_many(np.fft.rfft2, _RFFT, x, s, axes, norm, out)


@implements(np.fft.irfft2)
def irfft2(
    x: Any, /, s: Any = None, axes: Any = (-2, -1), norm: Any = "backward", out: Any = None
) -> ndarray:
    """Return `irfftn`, by default along the last two axes."""
    return along_many(np.fft.irfft2, _IRFFT, x, s, axes, norm, out)
