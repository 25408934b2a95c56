"""Random positions within a population. All steps are exact, so every device picks the same."""

import math
from typing import Any

import numpy as np

from .._array.convert import as_array, convert
from .._array.ndarray import ndarray
from .._array.sort import order_random
from .._engine import random_ops
from .._engine.dtypes import FLOAT64, INT64, UINT64, float_limits, kind
from .._engine.layout import Shape
from .._namespace.cumulative import cumsum
from .._namespace.searching import searchsorted
from .._namespace.sets import unique
from .._namespace.sorting import argsort, sort
from .._runtime.device import Device
from ._stream import Stream

_SPARSE = 8  # a population this many times a sample's size is not worth permuting


def orders(stream: Stream, device: Device, shape: Shape, axis: int = -1) -> ndarray:
    """Return permutations along an axis."""
    return order_random(stream.draw(random_ops.BITS, device, shape), axis % len(shape))


def any_of(stream: Stream, device: Device, population: int, shape: Shape) -> ndarray:
    return convert(stream.draw(random_ops.UP_TO, device, shape, max(population - 1, 0)), INT64)


def distinct(stream: Stream, device: Device, population: int, count: int) -> ndarray:
    """Return `count` different positions, in a random order."""
    if population < _SPARSE * count + 1024:
        return orders(stream, device, (population,))[:count].copy()
    while True:  # the first different ones among a few more draws, which nearly always suffice
        draws = any_of(stream, device, population, (count + count * count // population + 32,))
        firsts = unique(draws, return_index=True)[1]
        if firsts.size >= count:
            return draws[sort(firsts)[:count]]


def probabilities(p: Any, device: Device, population: int) -> ndarray:
    """Return `p` as an array of floats, or raise what NumPy would."""
    p = as_array(p, device)
    if kind(p.dtype) == "c":
        raise TypeError(f"probabilities must be real, not {p.dtype}")
    if p.ndim != 1:
        raise ValueError("p must be 1-dimensional")
    if p.size != population:
        raise ValueError("a and p must have same size")
    tolerance = math.sqrt(float_limits(p.dtype if kind(p.dtype) == "f" else FLOAT64).eps)
    p = convert(p, np.float32 if p.dtype.itemsize <= 4 else FLOAT64)
    total = float(p.sum())
    if math.isnan(total):
        raise ValueError("Probabilities contain NaN")
    if (p < 0).any():
        raise ValueError("Probabilities are not non-negative")
    if abs(total - 1) > tolerance:
        raise ValueError(f"Probabilities do not sum to 1, but to {total}")
    return p


def weighted(stream: Stream, p: ndarray, shape: Shape) -> ndarray:
    """Return positions with replacement. Sums of whole weights don't depend on their order."""
    ends = cumsum(convert(p * 2.0**62, UINT64))
    return searchsorted(ends, stream.draw(random_ops.UP_TO, p.device, shape, ends[-1] - 1), "right")


def weighted_distinct(stream: Stream, p: ndarray, count: int) -> ndarray:
    """Return the first `count` to finish, in a race of exponential times at the rates `p`."""
    if (p > 0).sum() < count:
        raise ValueError("Fewer non-zero entries in p than size")
    times = stream.draw(random_ops.EXPONENTIAL[p.dtype], p.device, p.shape)
    # The factor keeps the least likely from underflowing to a tie with the impossible.
    speeds = p * 2.0**64 / (times + 2.0**-60)
    return argsort(speeds, descending=True)[:count].copy()
