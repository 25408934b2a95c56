"""`pad`: copy an array into a larger one, then fill the borders one axis at a time."""

from typing import Any

import numpy as np

from .._array.convert import as_array
from .._array.fallback import fallback
from .._array.ndarray import is_fortran, ndarray
from .._array.registry import implements
from .._array.replay import replayed
from .._array.views import permuted
from .._engine.dtypes import kind
from .creation import empty
from .quantiles import median
from .ranges import linspace
from .statistics import max as largest
from .statistics import mean
from .statistics import min as smallest

_STATISTICS: dict[str, Any] = {
    "maximum": largest,
    "minimum": smallest,
    "mean": mean,
    "median": median,
}

# Filling so many bytes twice is quicker than a launch for each border.
_QUICK_FILL = {"cpu": 1 << 20, "gpu": 1 << 27}
_COPYING = ("edge", "reflect", "symmetric", "wrap")

# The one keyword that each mode takes, if any, and its default.
_KEYWORDS: dict[str, dict[str, Any]] = {
    "constant": {"constant_values": 0},
    "linear_ramp": {"end_values": 0},
    **{mode: {"reflect_type": "even"} for mode in ("reflect", "symmetric")},
    **{mode: {"stat_length": None} for mode in _STATISTICS},
    **{mode: {} for mode in ("edge", "wrap", "empty")},
}


def _pairs(values: Any, rank: int) -> np.ndarray:
    """Return a value for before and after each axis."""
    values = np.asarray(values)
    pairs = np.empty((rank, 2), values.dtype)
    pairs[...] = values
    return pairs


def _axis_first(x: ndarray, axis: int) -> ndarray:
    return permuted(x, (axis, *range(axis), *range(axis + 1, x.ndim))) if axis else x


def _widths(pad_width: Any, rank: int) -> list[list[int]]:
    if isinstance(pad_width, dict):
        by_axis, pad_width = pad_width, [(0, 0)] * rank
        for axis, width in by_axis.items():
            pad_width[axis] = _pairs(width, 1)[0]
    widths = _pairs(pad_width, rank)
    if widths.dtype.kind not in "iu":
        raise TypeError(f"pad_width must hold integers, not {widths.dtype}")
    if (widths < 0).any():
        raise ValueError(f"pad_width cannot be negative, and is {pad_width}")
    return widths.tolist()


def _repeat(lines: ndarray, inside: ndarray, mode: str) -> None:
    """Continue what the first axis starts with periodically, or in mirror image."""
    done = period = n = len(inside)
    if mode != "wrap":
        mirrored = inside[n - 1 - (mode == "reflect" and n > 1) :: -1][: len(lines) - n]
        done += len(mirrored)
        lines[n:done] = mirrored
        period = 2 * len(mirrored)
    while done < len(lines):
        back = done // period * period
        count = min(back, len(lines) - done)
        source = inside if done - back + count <= n else lines
        lines[done : done + count] = source[done - back : done - back + count]
        done += count


def _as_element(value: Any, dtype: np.dtype) -> np.generic:
    cell = np.empty(1, dtype)
    cell[0] = value  # which refuses NaN as an integer
    return cell[0]


def _extend(lines: ndarray, inside: ndarray, mode: str, setting: Any) -> None:
    """Fill the rest of the first axis, which starts with the values of `inside`."""
    n = len(inside)
    border = lines[n:]
    if mode == "constant":
        border[...] = _as_element(setting, lines.dtype)
    elif mode == "edge":
        border[...] = inside[-1:]
    elif mode == "linear_ramp":
        border[::-1] = linspace(setting, inside[-1], len(border), False, dtype=lines.dtype)
    elif mode in _STATISTICS:
        length = n if setting is None else min(round(float(setting)), n)
        if length < 0:
            raise ValueError(f"stat_length cannot be negative, and is {setting}")
        nearest = inside[n - length :]
        forwards = nearest[::-1] if nearest._layout.strides[0] < 0 else nearest  # which is quicker
        value = _STATISTICS[mode](forwards, 0)
        border[...] = value.round() if kind(lines.dtype) in "iu" else value
    else:
        _repeat(lines, inside, mode)


@implements(np.pad)
@replayed
def pad(array: Any, pad_width: Any, mode: Any = "constant", **kwargs: Any) -> ndarray:
    """Return a copy with borders. The modes and their keywords are those of `numpy.pad`."""
    x = as_array(array)
    if callable(mode) or kwargs.get("reflect_type") == "odd":
        return fallback(np.pad, (x, pad_width, mode), kwargs, "this mode has no kernel")
    if mode not in _KEYWORDS:
        raise ValueError(f"mode must be one of {sorted(_KEYWORDS)}, not {mode!r}")
    if unknown := kwargs.keys() - _KEYWORDS[mode].keys():
        raise ValueError(f"mode {mode!r} does not take the keywords {sorted(unknown)}")
    widths = _widths(pad_width, x.ndim)
    settings = _pairs(next(iter((_KEYWORDS[mode] | kwargs).values()), None), x.ndim)

    shape = [before + n + after for n, (before, after) in zip(x.shape, widths)]
    result = empty(shape, x.dtype, "F" if is_fortran(x) else "C", device=x.device)
    middle = [slice(before, before + n) for n, (before, _) in zip(x.shape, widths)]
    fills = mode == "constant" and len(set(map(repr, settings.flat))) == 1 and x.size < result.size
    if fills := fills and not x.device.is_host and result.nbytes <= _QUICK_FILL[x.device.style]:
        result[...] = _as_element(settings[0, 0], x.dtype)
    result[tuple(middle)] = x
    # Axes that are padded already fill the corners. Where their order makes no difference the last
    # comes first, and reads from `x`: a copy between interleaved columns would need a temporary.
    axes = range(0 if fills or mode == "empty" else x.ndim)
    for axis in reversed(axes) if mode in _COPYING else axes:
        n, (before, after) = x.shape[axis], widths[axis]
        if not n and mode != "constant" and (before or after):
            raise ValueError(f"mode {mode!r} cannot extend axis {axis}, which is empty")
        ready = result[tuple(middle[:axis]) if mode in _COPYING else (..., *middle[axis + 1 :])]
        lines = _axis_first(ready, axis)
        if not lines.size:
            continue
        from_x = mode in _COPYING and axis == x.ndim - 1
        inside = _axis_first(x, axis) if from_x else lines[before : before + n]
        if before:
            _extend(lines[before + n - 1 :: -1], inside[::-1], mode, settings[axis][0])
        if after and before and mode in _STATISTICS and all(s is None for s in settings[axis]):
            lines[before + n :] = lines[:1]
        elif after:
            _extend(lines[before:], inside, mode, settings[axis][1])
    return result
