"""Weighted means, covariances and correlations."""

import math
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from .._array.convert import as_array, as_arrays, convert
from .._array.ndarray import ndarray
from .._array.reduce import axes_of
from .._array.registry import implements
from .._engine.dtypes import FLOAT64, kind, widened
from .creation import full_like
from .elementwise import maximum, sqrt
from .joining import concatenate
from .manipulation import atleast_2d, expand_dims, moveaxis
from .matrices import diagonal
from .numeric import clip
from .statistics import mean, sum


def _aligned(weights: ndarray, x: ndarray, axis: Any) -> ndarray:
    """Return weights, given for all of `x` or along some axes, with the axes of `x`."""
    if weights.shape == x.shape:
        return weights
    if axis is None:
        raise TypeError(f"axis is needed for weights of shape {weights.shape} on shape {x.shape}")
    axes = normalize_axis_tuple(axis, x.ndim)
    if weights.shape != tuple(x.shape[a] for a in axes):
        raise ValueError(f"weights of shape {weights.shape} don't fit axis {axis} of {x.shape}")
    padded = expand_dims(weights, tuple(range(len(axes), x.ndim)))
    return moveaxis(padded, tuple(range(len(axes))), axes)


@implements(np.average)
def average(
    x: Any,
    /,
    axis: Any = None,
    weights: Any = None,
    returned: bool = False,
    *,
    keepdims: bool = False,
) -> Any:
    """Return the weighted mean, and with `returned` the sum of the weights too."""
    total: Any
    if weights is None:
        x = as_array(x)
        result = mean(x, axis, keepdims=keepdims)
        total = math.prod(x.shape[a] for a in axes_of(x, axis))
    else:
        x, weights = as_arrays(x, weights)
        dtype = np.result_type(x.dtype, weights.dtype, x.dtype if kind(x.dtype) in "fc" else float)
        weights = convert(_aligned(weights, x, axis), widened(dtype))
        total = sum(weights, axis, keepdims=keepdims)
        if (total == 0).any():
            raise ZeroDivisionError("the weights sum to zero, so they cannot be normalised")
        result = convert(sum(x * weights, axis, keepdims=keepdims) / total, dtype)
    return (result, full_like(result, total)[()]) if returned else result


def _sample_weights(name: str, given: Any, samples: ndarray) -> ndarray:
    weights = as_array(given, samples.device, FLOAT64)
    if name == "fweights" and (weights != weights.round()).any():
        raise TypeError("fweights must be whole numbers")
    if weights.shape != samples.shape[1:]:
        raise RuntimeError(f"{name} of shape {weights.shape} don't fit {samples.shape[1]} samples")
    if (weights < 0).any():
        raise ValueError(f"{name} cannot be negative")
    return weights


@implements(np.cov)
def cov(
    m: Any,
    y: Any = None,
    rowvar: bool = True,
    bias: bool = False,
    ddof: int | None = None,
    fweights: Any = None,
    aweights: Any = None,
    *,
    dtype: Any = None,
) -> ndarray:
    """Return the covariances of variables, which are rows unless `rowvar` is false."""
    if ddof is not None and ddof != int(ddof):
        raise ValueError(f"ddof must be a whole number, not {ddof}")
    ddof = int(not bias) if ddof is None else int(ddof)
    given = as_arrays(m) if y is None else as_arrays(m, y)
    if any(x.ndim > 2 for x in given):
        raise ValueError(f"cov takes at most 2 axes, not shapes {[x.shape for x in given]}")
    dtype = np.result_type(*(x.dtype for x in given), FLOAT64) if dtype is None else dtype
    parts = [convert(atleast_2d(x), dtype) for x in given]
    if not rowvar:
        turned = given[0].ndim != 1, parts[-1].shape[0] != 1
        parts = [x.T if turn else x for x, turn in zip(parts, turned)]
    samples = parts[0] if y is None else concatenate(parts)

    weights = None if fweights is None else _sample_weights("fweights", fweights, samples)
    if aweights is not None:
        aweights = _sample_weights("aweights", aweights, samples)
        weights = aweights if weights is None else weights * aweights
    gaps = convert(samples - average(samples, 1, weights, keepdims=True), dtype)
    if weights is None:
        freedom = samples.shape[1] - ddof
        return ((gaps @ gaps.T.conj()) * (1 / freedom if freedom > 0 else math.inf)).squeeze()
    total = sum(weights)
    lost = ddof if aweights is None else ddof * sum(weights * aweights) / total
    return ((gaps @ (gaps * weights).T.conj()) * (1 / maximum(total - lost, 0))).squeeze()


@implements(np.corrcoef)
def corrcoef(x: Any, y: Any = None, rowvar: bool = True, *, dtype: Any = None) -> ndarray:
    """Return Pearson's correlations of variables, which are rows unless `rowvar` is false."""
    c = cov(x, y, rowvar, dtype=dtype)
    if not c.ndim:
        return c / c
    deviations = sqrt(diagonal(c).real)
    c = c / deviations[:, None] / deviations
    for part in (c.real, c.imag) if kind(c.dtype) == "c" else (c,):
        clip(part, -1, 1, out=part)
    return c
