"""Arrays as vectors: ramps, masks and counts."""

import numpy as np

from .._engine import select
from .._engine.dtypes import BOOL, INT64, canonical
from .._engine.layout import Shape, Strided, layout
from .._runtime.context import lock
from .._runtime.device import Device
from .._runtime.programs import BuildError, report_refusal
from .convert import convert, filled
from .extents import known_below
from .facts import Facts, facts_of, holders
from .fallback import fallback
from .ndarray import ndarray, node_of, wrap
from .registry import IMPLEMENTATIONS
from .transfer import from_host, to_host
from .values import obstacle, positions, stored
from .views import reshaped
from .write import writable

_FEW_POSITIONS = 1 << 17  # which are kept for as long as their mask is


def vector(x: ndarray) -> ndarray:
    """Return the elements in C order along one axis: a view if possible."""
    return x if len(x._layout.shape) == 1 else reshaped(x, (x._layout.size,))


def contiguous(x: ndarray) -> Strided:
    """Compute an array in C order, for a dedicated kernel to read."""
    return stored(x if x._layout.is_c else convert(x, x.dtype, "C"))


def without_gaps(x: ndarray) -> Strided:
    """As `contiguous`, but the axes may lie in any order."""
    return stored(x) if x._layout.is_dense else contiguous(x)


def ramp(device: Device, stop: int, start: int = 0, step: int = 1) -> ndarray:
    """Return a range as int64, on any device."""
    if device.is_host:
        return from_host(device, np.arange(start, stop, step, dtype=INT64))
    return positions(device, (len(range(start, stop, step)),), (step,), start)


def _counted(x: ndarray, first_source: Strided | None) -> tuple[select.Census, Facts]:
    """Count a mask, unless that has been done since it was last written."""
    mask = convert(x, BOOL, "C")
    mask = mask.copy() if mask._offset % select.MASK_ALIGNMENT else mask
    node, place = node_of(mask), stored(mask)
    facts = facts_of(node)
    if (census := facts.census) is None or census.mask[1:] != place[1:]:
        census = select.Census(node.device, place, first_source)
        facts.census, facts.positions = census, None
    return census, facts


def true_positions(x: ndarray, is_private: bool = False) -> ndarray:
    """Return the positions, in C order, of the elements that are not zero.

    If the result `is_private`, the caller only reads it, and so a later call may share it.
    """
    device = node_of(x).device
    if not x.size:
        return filled(device, layout(INT64, (0,)), 0)
    if not (reason := obstacle(device)):
        try:
            with lock:
                census, facts = _counted(x, None)
                if is_private and facts.positions is not None:
                    return facts.positions
                found = known_below(wrap(census.compact(None)), x.size, True)
                if is_private and census.total <= _FEW_POSITIONS:
                    facts.positions = found
                    holders.add(facts)
                return found
        except BuildError as refusal:
            reason = report_refusal(device, refusal)
    return fallback(np.flatnonzero, (x,), {}, reason)


def masked(x: ndarray, mask: ndarray) -> ndarray:
    """Return the elements where a mask of the same size is true."""
    device, x = node_of(x).device, vector(x)
    if not x.size:
        return x.copy()
    if not (reason := obstacle(device, x.dtype)):
        try:
            with lock:
                mask = convert(mask, BOOL, "C")
                stored(mask)  # first, since that may store `x` on the way
                source = stored(x)
                return wrap(_counted(mask, source)[0].compact(source))
        except BuildError as refusal:
            reason = report_refusal(device, refusal)
    return fallback(np.extract, (mask, x), {}, reason)


def repeated(x: ndarray, ends: ndarray, total: int) -> ndarray:
    """On a CPU, repeat a vector's elements, given the running sums of the counts and the last."""
    device = node_of(x).device
    try:
        with lock:
            return wrap(select.repeat(device, stored(x), contiguous(ends), total))
    except BuildError as refusal:
        counts = np.diff(to_host(ends), prepend=0)
        return fallback(np.repeat, (x, counts), {}, report_refusal(device, refusal))


def coordinates(flat: ndarray, shape: Shape) -> list[ndarray]:
    """Take positions in C order apart, into one array for each axis."""
    found = []
    for n in reversed(shape[1:]):
        outer = flat // (n or 1)
        found.append(flat - outer * n)
        flat = outer
    return [flat, *reversed(found)]


def _tally_on_host(values: np.ndarray, bins: int) -> np.ndarray:
    return np.bincount(values[(values >= 0) & (values < bins)].astype(INT64), minlength=bins)


def tally(values: ndarray, bins: int) -> ndarray:
    """Count how often each of `range(bins)` is among some integers. Not for the host device."""
    device, values = node_of(values).device, vector(values)
    total = filled(device, layout(INT64, (bins,)), 0)
    for start in range(0, values.size if bins else 0, select.MOST_TALLIED):
        piece = values[start : start + select.MOST_TALLIED]
        tables = select.tally_tables(device, piece.size, bins)
        counts = filled(device, layout(canonical(np.uint32), (tables, bins)), 0)
        try:
            select.tally(device, contiguous(piece), writable(counts))
        except BuildError as refusal:
            return fallback(_tally_on_host, (values, bins), {}, report_refusal(device, refusal))
        total = total + (IMPLEMENTATIONS[np.sum](counts, 0, INT64) if tables > 1 else counts[0])
    return total
