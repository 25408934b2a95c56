"""Comparing a transform with NumPy's, which computes the reference in a higher precision."""

import numpy as np
from support import random

import clarray as xp

ONE_AXIS = ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"]


def signal(name, shape, precision="float32"):
    real = name.startswith(("rfft", "ihfft"))
    return random(shape, precision if real else np.result_type(precision, 1j))


def check(name, a, *args, view=lambda x: x, **kwargs):
    """Require NumPy's dtype and shape, and an error of a few roundings in the root mean square."""
    result = getattr(xp.fft, name)(view(xp.asarray(a)), *args, **kwargs)
    twin = getattr(np.fft, name)
    wider = np.result_type(a, np.float64 if np.finfo(a.dtype).bits < 64 else np.longdouble)
    exact = twin(view(a).astype(wider), *args, **kwargs)
    assert (result.dtype, result.shape) == (twin(view(a), *args, **kwargs).dtype, exact.shape)
    error = np.linalg.norm((np.asarray(result) - exact).ravel())
    assert error <= 4 * np.finfo(a.dtype).eps * np.linalg.norm(exact.ravel()), (name, args, kwargs)
