"""What a key with integer arrays or masks selects. Every index error is raised here."""

import math
import operator
from typing import Any, NamedTuple

import numpy as np

from .._engine.dtypes import BOOL, INT64
from .._engine.layout import Shape, broadcast_shapes, collapse
from .._engine.ops import OPS, step
from .._engine.select import BoundsCheck
from .apply import apply
from .convert import as_array, convert
from .extents import note_extent, surely_distinct, surely_within
from .ndarray import ndarray, node_of
from .registry import IMPLEMENTATIONS
from .transfer import to_host
from .vectors import coordinates, true_positions, without_gaps

_ALL = slice(None)
_SMALL_MASK = 1 << 16  # a host mask up to this size is quicker to search where it is


class Valid(NamedTuple):
    """An item of a key: int64 indices that are known to lie in `range(n)`, and need no check."""

    values: ndarray
    distinct: bool = False  # none repeats, or those that do are assigned the same value
    ascending: bool = False


class Index(NamedTuple):
    """Checked int64 indices into an axis."""

    values: ndarray
    size: int
    stride: int
    wraps: bool = False  # some may be negative
    distinct: bool = False
    ascending: bool = False

    def wrapped(self) -> ndarray:
        i = self.values
        return apply(OPS[step], i, i, 0, self.size, 0) if self.wraps else i


def _is_integer(item: Any) -> bool:
    """A tensor has `__index__` whatever its size."""
    return hasattr(item, "__index__") and math.prod(getattr(item, "shape", ())) == 1


def _plain(item: Any) -> Any:
    """Return an item of a key as a basic one, or as an array of integers or booleans."""
    if item is None or item is Ellipsis or item.__class__ in (slice, int, Valid):
        return item
    if item.__class__ is ndarray:
        array: Any = item if item.ndim else to_host(item)
    elif isinstance(item, np.ndarray | bool | np.bool) or not _is_integer(item):
        array = np.asarray(item)
        if not array.size and not isinstance(item, np.ndarray):
            array = array.astype(INT64)
    else:
        return operator.index(item)
    if array.dtype.kind not in "biu":
        raise IndexError(
            "only integers, slices, `...`, None, and integer or boolean arrays are valid indices, "
            f"not {array.dtype if array.ndim else type(item).__name__}"
        )
    return array if array.ndim or array.dtype.kind == "b" else int(array)


def _is_array(item: Any) -> bool:
    return isinstance(item, ndarray | np.ndarray | Valid)


def _is_mask(item: Any) -> bool:
    return isinstance(item, ndarray | np.ndarray) and item.dtype == BOOL


def out_of_bounds(indices: Any, axis: int, size: int) -> IndexError:
    host = np.asarray(indices).astype(INT64)
    bad = host[(host < -size) | (host >= size)][0]
    return IndexError(f"index {bad} is out of bounds for axis {axis} with size {size}")


def measured(indices: ndarray) -> tuple[int, int]:
    """Wait for the lowest and the highest of some integers, as int64."""
    found = BoundsCheck(node_of(indices).device, without_gaps(indices), 0).extent()
    note_extent(indices, found)
    return found


def confirmed(check: BoundsCheck, indices: ndarray, axis: int, size: int, notes: bool) -> bool:
    """Wait for a check, and return whether an index is negative, or raise IndexError.

    If it `notes` what was found, nothing may have been written since the check began.
    """
    low, high = extent = check.extent()
    if low < -size or high >= size:
        raise out_of_bounds(indices, axis, size)
    if notes:
        note_extent(indices, extent)
    return low < 0


class Selection:
    """A key, taken apart.

    `view` is what its basic items select. `arrays` holds each other item, with the first axis that
    it indexes in that view and in the whole array. The axes that those make together come at
    `place` among the view's other axes.
    """

    def __init__(self, x: ndarray, key: tuple[Any, ...]) -> None:
        self.device = node_of(x).device
        items = [_plain(item) for item in key]
        widths = [i.ndim if _is_mask(i) else i is not None and i is not Ellipsis for i in items]
        self.arrays: list[tuple[Any, int, int]] = []
        self._checks: dict[int, tuple[BoundsCheck, ndarray, int, int]] = {}
        basic: list[Any] = []
        advanced: list[tuple[int, int]] = []  # positions in the key and in the view
        axis = source = 0
        for number, (item, width) in enumerate(zip(items, widths)):
            if item is Ellipsis:
                width = max(x.ndim - sum(widths), 0)
            if item.__class__ is int or _is_array(item):
                advanced.append((number, axis))
            if _is_array(item):
                if item.__class__ is ndarray and item.device is not self.device:
                    raise ValueError(f"the array is on {self.device}, its index on {item.device}")
                self.arrays.append((item if width else item.reshape(1), axis, source))
                basic += [_ALL] * width or [None]
            else:
                basic.append(item)
            if item.__class__ is not int:
                axis += width if item is Ellipsis else width or 1
            source += width
        self.basic = tuple(basic)
        whole = () if any(item is Ellipsis for item in basic) else (Ellipsis,)
        self.view: ndarray = IMPLEMENTATIONS[operator.getitem](x, self.basic + whole)
        adjacent = advanced and advanced[-1][0] - advanced[0][0] < len(advanced)
        self.place = advanced[0][1] if adjacent else 0

        indexed: set[int] = set()
        for item, axis, source in self.arrays:
            indexed.update(range(axis, axis + (item.ndim if _is_mask(item) else 1)))
            for k, n in enumerate(item.shape if _is_mask(item) else ()):
                if n and n != self.view.shape[axis + k]:
                    raise IndexError(
                        f"boolean index did not match indexed array along axis {source + k}; size "
                        f"of axis is {self.view.shape[axis + k]} but that of the mask is {n}"
                    )
        view, others = self.view._layout, [a for a in range(self.view.ndim) if a not in indexed]
        self.other_shape = tuple([view.shape[axis] for axis in others])
        self.other_strides = tuple([view.strides[axis] for axis in others])

    @property
    def only_mask(self) -> tuple[ndarray, int] | None:
        """If the one array is a mask that is not empty: that, and its first axis in the view."""
        item, axis, _ = self.arrays[0]
        if len(self.arrays) == 1 and _is_mask(item) and item.size:
            return as_array(item, self.device), axis
        return None

    def result_shape(self, block: Shape) -> Shape:
        return self.other_shape[: self.place] + block + self.other_shape[self.place :]

    def indices(self, confirm_later: bool = False) -> tuple[list[Index], Shape]:
        """Return checked indices, and the shape to which they broadcast.

        With `confirm_later` the checks may still be running, and the caller must `confirm` them.
        """
        view = self.view._layout
        found: list[Index] = []
        unchecked = []
        for item, axis, source in self.arrays:
            size, stride = view.shape[axis], view.strides[axis]
            if _is_mask(item):
                found += self._mask_indices(item, axis)
            elif item.__class__ is Valid:
                found.append(Index(item.values, size, stride, False, *item[1:]))
            else:
                unchecked.append((len(found), item, source))
                found.append(Index(as_array(item, self.device), size, stride))
        try:
            block = broadcast_shapes(*(index.values.shape for index in found))
        except ValueError:
            shapes = " ".join(str(index.values.shape) for index in found)
            raise IndexError(
                f"shape mismatch: indexing arrays could not be broadcast together: {shapes}"
            ) from None
        for number, item, source in unchecked if 0 not in block else ():
            values, size, stride, *_ = found[number]
            distinct = False
            if item.__class__ is ndarray and surely_within(item, size):
                wraps, distinct = False, surely_distinct(item)
            elif item.__class__ is ndarray:
                check = BoundsCheck(self.device, without_gaps(item), size)
                self._checks[number], wraps = (check, item, source, size), True
            else:
                host = item.astype(INT64, copy=False)
                low = int(host.min())
                if low < -size or host.max() >= size:
                    raise out_of_bounds(item, source, size)
                wraps = low < 0
            found[number] = Index(convert(values, INT64), size, stride, wraps, distinct)
        for number in () if confirm_later else list(self._checks):
            found[number] = found[number]._replace(wraps=confirmed(*self._checks.pop(number), True))
        return found, block

    def confirm(self) -> None:
        """Wait for the checks that are running."""
        while self._checks:
            confirmed(*self._checks.popitem()[1], False)

    def _mask_indices(self, mask: Any, axis: int) -> list[Index]:
        if mask.__class__ is not ndarray and mask.size <= _SMALL_MASK:
            flat = as_array(np.flatnonzero(mask), self.device)
        else:
            flat = true_positions(as_array(mask, self.device), is_private=True)
        view = self.view._layout
        sizes, (strides,) = collapse(view.shape, [view.strides], range(axis, axis + mask.ndim))
        return [Index(*own, False, True) for own in zip(coordinates(flat, sizes), sizes, strides)]


def weighted_sum(indices: list[Index], unit: int = 1) -> ndarray:
    """Return the offsets that some indices reach, in units of so many elements."""
    terms = [i.wrapped() * (i.stride // unit) if i.stride != unit else i.wrapped() for i in indices]
    return sum(terms[1:], terms[0])
