"""Counting and summing elements by bin."""

import math
import operator
from typing import Any

import numpy as np

from .._array.apply import apply
from .._array.convert import as_array, common_device, convert, filled
from .._array.extents import surely_within
from .._array.fallback import fallback
from .._array.fancy import apply_at, assign, pick, sorted_by
from .._array.ndarray import ndarray
from .._array.registry import implements
from .._array.selection import Valid, measured
from .._array.sort import search
from .._array.transfer import host_array
from .._array.values import checked_shape, obstacle
from .._array.vectors import ramp, tally, vector
from .._engine.dtypes import BOOL, FLOAT64, INT64, canonical, kind, widened
from .._engine.layout import layout
from .._engine.ops import OPS
from .._engine.raw import has_groups
from .._runtime.programs import BuildError, report_refusal

_ADD, _WHERE = OPS[np.add], OPS[np.where]
_MOST_EQUAL_BINS = 1 << 20  # with more, float32 cannot be trusted to find a bin
_PIECE_BITS = 9
_PIECE = 1 << _PIECE_BITS  # weights that one work-item of a GPU sums


def _added_at(which: Valid, weights: ndarray, bins: int, dtype: np.dtype) -> ndarray:
    sums = filled(weights.device, layout(dtype, (bins,)), 0)
    apply_at(_ADD, sums, (which,), convert(weights, dtype))
    return sums


def _sum_by_bin(which: ndarray, weights: ndarray, bins: int, dtype: np.dtype) -> ndarray:
    """Sum a vector of weights by their bins, which lie in `range(bins)`."""
    device = which.device
    if not has_groups(device) or which.size <= 4 * _PIECE * bins:
        return _added_at(Valid(convert(which, INT64)), weights, bins, dtype)
    # One work-item sums each bin, so first sum pieces of these full bins. In sorted order, a bin
    # plus the number of the piece is different for each pair of the two.
    which, weights = sorted_by(which, weights, bins)
    pieces, count = which + (ramp(device, which.size) >> _PIECE_BITS), bins + which.size // _PIECE
    sums = _added_at(Valid(pieces, ascending=True), weights, count, dtype)
    owners = filled(device, layout(INT64, (count,)), 0)
    assign(owners, (Valid(pieces, distinct=True),), convert(which, INT64))
    return _added_at(Valid(owners), sums, bins, dtype)


@implements(np.bincount)
def bincount(x: Any, /, weights: Any = None, minlength: int = 0) -> ndarray:
    """Count how often each of 0, 1, 2, ... occurs in a vector, or sum the weights that it has."""
    device, minlength = common_device(x, weights), operator.index(minlength)
    x = as_array(x, device, INT64 if isinstance(x, list | tuple) and not x else None)
    if x.ndim != 1:
        raise ValueError(f"bincount takes a vector, not shape {x.shape}")
    if kind(x.dtype) not in "biu":
        raise TypeError(f"bincount takes integers, not {x.dtype}")
    if minlength < 0:
        raise ValueError(f"minlength must not be negative, but is {minlength}")
    if reason := obstacle(device, INT64 if weights is None else FLOAT64):
        return fallback(np.bincount, (x, weights, minlength), {}, reason)
    x = convert(x, np.uint8) if x.dtype is BOOL else x
    try:
        fits = not x.size or (minlength and surely_within(x, minlength))
        low, largest = (0, -1) if fits else measured(x)
    except BuildError as refusal:
        return fallback(np.bincount, (x, weights, minlength), {}, report_refusal(device, refusal))
    if low < 0:
        raise ValueError("bincount takes no negative elements")
    (bins,) = checked_shape(max(largest + 1, minlength), INT64)
    if weights is None:
        return tally(x, bins)
    weights = as_array(weights, device)
    if kind(weights.dtype) == "c":
        raise TypeError(f"cannot safely cast weights from {weights.dtype} to float64")
    if weights.shape != x.shape:
        raise ValueError(f"the weights have shape {weights.shape}, but the values {x.shape}")
    return _sum_by_bin(x, weights, bins, FLOAT64) if x.size else tally(x, bins)


def _samples(a: Any, bins: Any, weights: Any) -> tuple[ndarray, ndarray | None]:
    x = as_array(a, common_device(a, bins, weights))
    if weights is not None:
        weights = as_array(weights, x.device)
        if weights.shape != x.shape:
            raise ValueError(f"the weights have shape {weights.shape}, but the values {x.shape}")
    if kind(x.dtype) == "c":
        raise TypeError("a histogram takes real values")
    if x.dtype is BOOL or x.dtype.name == "bfloat16":  # NumPy finds no edges in these
        x = convert(x, np.uint8 if x.dtype is BOOL else np.float32)
    return vector(x), None if weights is None else vector(weights)


def _extremes(x: ndarray, bins: Any, limits: Any) -> tuple[np.ndarray, Any]:
    """Return on the host all of the data that the edges depend on, and the limits."""
    extremes = []
    if limits is not None:
        limits = [np.asarray(end)[()] if end.__class__ is ndarray else end for end in limits]
    elif x.size and not np.ndim(bins):
        extremes = [x.min(), x.max()]
    return np.array([np.asarray(end) for end in extremes], x.dtype), limits


@implements(np.histogram_bin_edges)
def histogram_bin_edges(a: Any, bins: Any = 10, range: Any = None, weights: Any = None) -> ndarray:
    """Return the edges of the bins that `histogram` uses."""
    x, weights = _samples(a, bins, weights)
    if isinstance(bins, str):
        reason = "rules that choose the number of bins have no device implementation"
        return fallback(np.histogram_bin_edges, (x, bins, range, weights), {}, reason)
    if bins.__class__ is not ndarray or bins.ndim != 1:
        ends, limits = _extremes(x, bins, range)
        return as_array(np.histogram_bin_edges(ends, host_array(bins), limits), x.device)
    if (bins[:-1] > bins[1:]).any():
        raise ValueError("`bins` must increase monotonically, when an array")
    return bins


def _equal_bins(x: ndarray, edges: ndarray) -> ndarray | None:
    """Return bin numbers by arithmetic, unless that could be out by more than one.

    Elements outside the edges get the number of some bin.
    """
    count, real = edges.size - 1, widened(edges.dtype)
    first, last = (real.type(edge) for edge in np.asarray(edges[::count]))
    with np.errstate(all="ignore"):
        scale = count / (last - first)
    if count > _MOST_EQUAL_BINS or not np.finfo(real).tiny < scale < np.inf:
        return None
    x = convert(x, real)
    guess = convert((x - first) * scale, np.int32)
    guess = convert(apply(OPS[np.minimum], apply(OPS[np.maximum], guess, 0), count - 1), INT64)
    too_low = (x >= pick(edges[1:], guess)) & (guess < count - 1)
    return guess + too_low - (x < pick(edges, guess))


@implements(np.histogram)
def histogram(
    a: Any, bins: Any = 10, range: Any = None, density: bool | None = None, weights: Any = None
) -> tuple[ndarray, ndarray]:
    """Count the elements in each bin, or sum their weights. Return that, and the bins' edges.

    `bins` is a number of equal bins, or their edges. Only the last bin includes its upper edge.
    """
    x, weights = _samples(a, bins, weights)
    if reason := obstacle(x.device):
        return fallback(np.histogram, (x, bins, range, density, weights), {}, reason)
    edges = histogram_bin_edges(x, bins, range, weights)
    count = max(edges.size - 1, 0)
    which = _equal_bins(x, edges) if isinstance(bins, str) or not np.ndim(bins) else None
    if which is None:
        which = search(edges[1:-1], x, True)
    # One more bin takes NaN, and what lies outside the edges.
    inside = (x >= edges[0]) & (x <= edges[-1]) if count else False
    which = apply(_WHERE, inside, convert(which, np.min_scalar_type(count)), count)
    if weights is None:
        totals = tally(which, count)
    else:
        exact = kind(weights.dtype) in "biu"
        wide = canonical(INT64 if exact else np.result_type(weights.dtype, FLOAT64))
        totals = _sum_by_bin(which, weights, count + 1, wide)[:-1].astype(weights.dtype)
    if density:
        totals = totals / convert(edges[1:] - edges[:-1], FLOAT64) / totals.sum()
    return totals, edges


def _edges_of(x: ndarray, bins: Any, limits: Any) -> ndarray:
    """Return the edges that `histogramdd` uses for one coordinate."""
    if bins.__class__ is ndarray and bins.ndim:
        return histogram_bin_edges(x, bins)
    bins = bins.item() if bins.__class__ is ndarray else bins
    ends, limits = _extremes(x, bins, limits)
    return as_array(np.histogramdd(ends[:, None], [bins], [limits])[1][0], x.device)


@implements(np.histogramdd)
def histogramdd(
    sample: Any, bins: Any = 10, range: Any = None, density: bool | None = None, weights: Any = None
) -> tuple[ndarray, list[ndarray]]:
    """Do what `histogram` does for points: the rows of a matrix, or a sequence of coordinates.

    `bins` and `range` may have an entry for each coordinate. The totals are float64.
    """
    is_matrix = len(getattr(sample, "shape", ())) == 2
    given = [sample] if hasattr(sample, "shape") or not np.ndim(sample[0]) else sample
    device = common_device(*given, weights)
    arrays = [as_array(x, device) for x in given]
    dtype = canonical(np.result_type(*(x.dtype for x in arrays)))
    if reason := obstacle(device, FLOAT64):
        return fallback(np.histogramdd, (sample, bins, range, density, weights), {}, reason)
    columns = [convert(x, dtype) for x in (arrays[0].T if is_matrix else arrays)]
    if len({x.shape for x in columns}) != 1 or columns[0].ndim != 1:
        raise ValueError(f"coordinates must be vectors of one length: {[x.shape for x in arrays]}")
    if kind(dtype) == "c":
        raise TypeError("a histogram takes real values")
    bins = bins if isinstance(bins, list | tuple) or np.ndim(bins) else [bins] * len(columns)
    limits = [None] * len(columns) if range is None else range
    if not len(columns) == len(bins) == len(limits):
        raise ValueError(f"bins and range need an entry for each of {len(columns)} coordinates")

    edges = [*map(_edges_of, columns, bins, limits)]
    shape = checked_shape([own.size - 1 for own in edges], FLOAT64)
    count = math.prod(shape)
    which: Any = 0
    inside: Any = count > 0
    for x, own in zip(columns, edges):
        which = which * (own.size - 1) + search(own[1:-1], x, True)
        inside = inside & (x >= own[0]) & (x <= own[-1])
    which = apply(_WHERE, inside, which, count)
    totals = convert(bincount(which, weights, count + 1)[:-1], FLOAT64).reshape(shape)
    if density:
        whole = totals.sum()
        for axis, own in enumerate(edges):
            totals = totals / (own[1:] - own[:-1]).reshape(-1, *[1] * (len(edges) - 1 - axis))
        totals = totals / whole
    return totals, edges


@implements(np.histogram2d)
def histogram2d(
    x: Any,
    y: Any,
    bins: Any = 10,
    range: Any = None,
    density: bool | None = None,
    weights: Any = None,
) -> tuple[ndarray, ndarray, ndarray]:
    """Return `histogramdd` of two coordinates, and the edges of each. `bins` may serve for both."""
    if (isinstance(bins, list | tuple) or np.ndim(bins)) and len(bins) not in (1, 2):
        bins = [bins, bins]
    totals, (across, down) = histogramdd([x, y], bins, range, density, weights)
    return totals, across, down
