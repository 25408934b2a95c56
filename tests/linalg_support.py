"""Measures of backward error, in units of the dtype's epsilon."""

import numpy as np
from support import random

import clarray as xp


def wide(x):
    """Return an array on the host, in double precision."""
    x = np.asarray(x)
    return x.astype(np.result_type(x.dtype, np.float64))


def adjoint(x):
    return x.conj().swapaxes(-1, -2)


def size(x):
    return np.linalg.norm(wide(x), axis=(-2, -1))


def small(error, scale, dtype, epsilons):
    """Require each matrix of errors to be within some epsilons of a scale."""
    assert np.all(size(error) <= epsilons * np.finfo(dtype).eps * scale), size(error) / scale


def orthonormal(q, epsilons):
    gram = adjoint(wide(q)) @ wide(q)
    assert abs(gram - np.eye(q.shape[-1])).max(initial=0) <= epsilons * np.finfo(q.dtype).eps


def positive_definite(shape, dtype):
    root = random(shape, dtype)
    return root @ adjoint(root) + np.eye(shape[-1], dtype=dtype)


def on_device(function, *arrays, **keywords):
    """Call a function of NumPy's on clarray arrays, and require that it leaves them unchanged."""
    copies = [xp.asarray(a) for a in arrays]
    result = function(*copies, **keywords)
    for copy, a in zip(copies, arrays):
        np.testing.assert_array_equal(np.asarray(copy), a)
    return result
