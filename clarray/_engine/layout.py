"""The one addressing scheme: a buffer, an offset, a shape and signed strides, all in elements."""

import math
from collections.abc import Iterable, Sequence
from functools import lru_cache
from types import SimpleNamespace
from typing import NamedTuple
from weakref import WeakValueDictionary

import numpy as np

from .._runtime.context import lock
from .._runtime.memory import Buffer

Shape = tuple[int, ...]

# How many geometries each look-up table remembers. A miss costs a few microseconds.
CACHED = 4096

_OVERLAP_WORK = 100  # steps of NumPy's search for a shared element, before it assumes one


class Layout:
    """A dtype, shape and strides. Make one with `layout`: equal layouts are the same object."""

    __slots__ = (
        "__weakref__",
        "dtype",
        "high",
        "is_c",
        "is_dense",
        "low",
        "nbytes",
        "shape",
        "size",
        "strides",
    )

    def __init__(self, dtype: np.dtype, shape: Shape, strides: Shape) -> None:
        self.dtype, self.shape, self.strides = dtype, shape, strides
        self.size = math.prod(shape)
        self.nbytes = self.size * dtype.itemsize
        # The lowest and highest element reached, counted from the first.
        self.low = sum((n - 1) * s for n, s in zip(shape, strides) if s < 0)
        self.high = sum((n - 1) * s for n, s in zip(shape, strides) if s > 0)
        self.is_c = self.size == 0 or strides == dense_strides(shape)
        # Dense: C-contiguous once the axes are reordered.
        self.is_dense = self.is_c or strides == dense_strides(shape, axis_order(strides))

    def __repr__(self) -> str:
        return f"Layout({self.dtype}, {self.shape}, {self.strides})"


class Table(Layout):
    """The layout of an operand that is read at computed offsets, not element by element."""

    __slots__ = ()


_interned: WeakValueDictionary[tuple[np.dtype, Shape, Shape], Layout] = WeakValueDictionary()


@lru_cache(CACHED)
def layout(dtype: np.dtype, shape: Shape, strides: Shape | None = None) -> Layout:
    """Return a layout, C-contiguous by default. Axes of length 1 always get stride 0."""
    if strides is None:
        strides = dense_strides(shape)
    elif 1 in shape:
        strides = tuple(0 if n == 1 else s for n, s in zip(shape, strides))
    with lock:
        found = _interned.get((dtype, shape, strides))
        if found is None:
            found = _interned[dtype, shape, strides] = Layout(dtype, shape, strides)
    return found


@lru_cache(CACHED)
def as_table(view: Layout) -> Table:
    return Table(view.dtype, view.shape, view.strides)


def overlay(data: np.ndarray, offset: int, view: Layout) -> np.ndarray:
    """Return a NumPy view of some host memory."""
    size = view.dtype.itemsize
    return np.ndarray(view.shape, view.dtype, data, offset * size, [s * size for s in view.strides])


class Strided(NamedTuple):
    """Computed data, as dedicated kernels take it."""

    buffer: Buffer
    offset: int
    layout: Layout


def dense_strides(shape: Shape, order: Sequence[int] | None = None) -> Shape:
    """Return strides that leave no gaps. `order` lists the axes from outermost to innermost."""
    strides, step = [0] * len(shape), 1
    for axis in reversed(range(len(shape)) if order is None else order):
        if shape[axis] != 1:
            strides[axis] = step
            step *= shape[axis] or 1
    return tuple(strides)


def axis_order(*operands: Shape) -> list[int]:
    """Return the axes from outermost to innermost, given the strides of some operands.

    This is NumPy's "K" order: an axis moves outwards only if no operand that has a say objects.
    """
    order: list[int] = []
    for axis in reversed(range(len(operands[0]))):
        place = 0
        for position, other in enumerate(order):
            inner = [abs(s[axis]) < abs(s[other]) for s in operands if s[axis] and s[other]]
            if inner and not all(inner):
                break
            if inner:
                place = position + 1
        order.insert(place, axis)
    return order


def collapse(
    shape: Shape, operands: Sequence[Shape], axes: Iterable[int]
) -> tuple[Shape, list[Shape]]:
    """Merge neighbouring `axes` that every operand walks evenly, and drop those of length 1.

    Return the new shape and each operand's strides. At least one axis is left.
    """
    sizes: list[int] = []
    columns: list[list[int]] = []
    for axis in axes:
        n = shape[axis]
        if n == 1:
            continue
        column = [strides[axis] for strides in operands]
        if sizes and all(outer == inner * n for outer, inner in zip(columns[-1], column)):
            sizes[-1] *= n
            columns[-1] = column
        else:
            sizes.append(n)
            columns.append(column)
    if not sizes:
        return (1,), [(0,)] * len(operands)
    return tuple(sizes), list(zip(*columns))


def broadcast_shapes(*shapes: Shape) -> Shape:
    """Return the shape to which these broadcast."""
    rank = max(map(len, shapes), default=0)
    sizes = [set(axis) - {1} for axis in zip(*((1,) * (rank - len(s)) + s for s in shapes))]
    if any(len(options) > 1 for options in sizes):
        listing = " ".join(map(str, shapes))
        raise ValueError(f"operands could not be broadcast together with shapes {listing}")
    return tuple(options.pop() if options else 1 for options in sizes)


@lru_cache(CACHED)
def broadcast(source: Layout, shape: Shape) -> Layout:
    """Return `source` stretched to `shape`."""
    extra = len(shape) - len(source.shape)
    if extra < 0 or any(n not in (1, m) for n, m in zip(source.shape, shape[extra:])):
        raise ValueError(
            f"could not broadcast input array from shape {source.shape} into shape {shape}"
        )
    return layout(source.dtype, shape, (0,) * extra + source.strides)


@lru_cache(CACHED)
def dense_like(source: Layout, dtype: np.dtype) -> Layout:
    """Return a dense layout that keeps the order of `source`'s axes in memory."""
    return layout(dtype, source.shape, dense_strides(source.shape, axis_order(source.strides)))


@lru_cache(CACHED)
def see_through(
    dense: Layout, offset: int, view: Layout, operand: Layout
) -> tuple[int, Layout] | None:
    """Return the view of `operand` that lines up with a view of `dense`, which has its shape.

    Return None if no strides describe it, as when a reshape merges axes that a broadcast split.
    """
    sizes, (units, steps) = collapse(
        dense.shape, (dense.strides, operand.strides), axis_order(dense.strides)
    )

    def coordinates(position: int) -> list[int]:
        return [position // (unit or 1) % size for size, unit in zip(sizes, units)]

    start = coordinates(offset)
    low, high, strides = start[:], start[:], []
    for n, stride in zip(view.shape, view.strides):
        moves = [b - a for a, b in zip(start, coordinates(offset + stride))]
        for axis, move in enumerate(moves):
            (high if move > 0 else low)[axis] += move * (n - 1)
        strides.append(sum(move * step for move, step in zip(moves, steps)))
    if min(low) < 0 or any(last >= size for last, size in zip(high, sizes)):
        return None
    shift = sum(i * step for i, step in zip(start, steps))
    return shift, layout(operand.dtype, view.shape, tuple(strides))


def footprint(offset: int, view: Layout) -> np.ndarray:
    """Return a NumPy array with the same addresses relative to its memory. It must not be read."""
    size = view.dtype.itemsize
    interface = {
        "version": 3,
        "data": (4096 + offset * size, True),  # any start but the null pointer
        "shape": view.shape,
        "strides": tuple([stride * size for stride in view.strides]),
        "typestr": f"|V{size}",
    }
    return np.asarray(SimpleNamespace(__array_interface__=interface))


@lru_cache(CACHED)
def _may_meet(a_offset: int, a: Layout, b_offset: int, b: Layout) -> bool:
    return np.may_share_memory(footprint(a_offset, a), footprint(b_offset, b), _OVERLAP_WORK)  # type: ignore[arg-type]


def may_overlap(a_offset: int, a: Layout, b_offset: int, b: Layout) -> bool:
    """Say whether two views of one buffer could share an element."""
    a_size, b_size = a.dtype.itemsize, b.dtype.itemsize
    if (a_offset + a.high + 1) * a_size <= (b_offset + b.low) * b_size:
        return False
    if (b_offset + b.high + 1) * b_size <= (a_offset + a.low) * a_size:
        return False
    if a_size != b_size:
        return True
    # Interleaved views, such as two columns, never meet. Only their distance matters.
    start = min(a_offset + a.low, b_offset + b.low)
    return _may_meet(a_offset - start, a, b_offset - start, b)


@lru_cache(CACHED)
def may_repeat(view: Layout) -> bool:
    """Say whether two places in a view could be one element."""
    span = 0
    for stride, n in sorted(zip(map(abs, view.strides), view.shape)):
        if n > 1 and stride <= span:
            return True
        span += (n - 1) * stride
    return False
