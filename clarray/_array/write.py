"""The one write gate: every change to an existing array goes through this file."""

from functools import lru_cache
from typing import Any
from weakref import ref

import numpy as np

from .._engine import evaluate
from .._engine.allocation import allocate
from .._engine.assign import assign, assign_despite, in_the_way
from .._engine.defer import defer
from .._engine.dtypes import UINT64, canonical
from .._engine.graph import SHARED, Edge, Node, named_above, nobody, superseded
from .._engine.layout import CACHED, Layout, Strided, axis_order, broadcast, layout, overlay
from .._engine.loops import COPY
from .._runtime.context import lock
from .convert import as_array, cast_edge, common_device, convert, warn_if_discarding
from .ndarray import alias, ndarray, node_of
from .transfer import host_array, to_host
from .values import constant, edge_of, obstacle

_WORTH_MOVING = 1 << 18  # elements; below this the launches for a border cost more than they save


def check_writeable(target: ndarray) -> None:
    if not target._writeable:
        raise ValueError("assignment destination is read-only")


def writable(target: ndarray) -> Strided:
    """Return an array's memory for a dedicated kernel to change, after all that reads it."""
    check_writeable(target)
    with lock:
        node = node_of(target)
        evaluate.evaluate([node])
        evaluate.evaluate(named_above(node.pending_readers()))
        node.facts = None
        return Strided(node.buffer, target._offset, target._layout)


def write(target: ndarray, value: Any) -> None:
    """Do `target[...] = value`, broadcasting and casting as NumPy's assignment does."""
    check_writeable(target)
    view, device = target._layout, node_of(target).device
    if value.__class__ is ndarray:
        if node_of(value).device is not device:
            common_device(target, value)  # for its error
    else:
        host = host_array(value, view.dtype)
        if not host.ndim and not obstacle(device, view.dtype):
            write_edge(target, constant(device, host[()], view.dtype, view.shape))
            return
        value = as_array(host, device)
    source = value._layout
    if source is view and value._offset == target._offset and node_of(value) is node_of(target):
        return  # the second half of `x[i] += y`
    extra = len(source.shape) - len(view.shape)
    if extra > 0 and set(source.shape[:extra]) == {1}:
        source = layout(source.dtype, source.shape[extra:], source.strides[extra:])
        value = alias(value, value._offset, source)
    broadcast(source, view.shape)  # for its error
    if not view.size:
        return
    if obstacle(device, source.dtype, view.dtype):
        move = _move_bytes if obstacle(device, view.dtype) else write
        move(target, convert(value, view.dtype))
        return
    if source.dtype is not view.dtype:
        warn_if_discarding(device, source.dtype, view.dtype)
    node, offset, source = cast_edge(device, edge_of(value), view.dtype)
    write_edge(target, (node, offset, broadcast(source, view.shape)))


def _move_bytes(target: ndarray, value: ndarray) -> None:
    """Write values of the target's dtype where no kernel can compute with that dtype."""
    if node_of(target).buffer.__class__ is np.ndarray:
        with lock:
            overlay(*writable(target))[...] = to_host(value)
        return
    words = target.itemsize // 8

    def as_words(x: ndarray) -> ndarray:
        strides = (*(stride * words for stride in x._layout.strides), 1)
        return alias(x, x._offset * words, layout(UINT64, (*x.shape, words), strides))

    write(as_words(target), as_words(value))


def write_edge(target: ndarray, value: Edge) -> None:
    """Write an edge that has the target's shape and dtype."""
    view = target._layout
    if not view.size:
        return
    owner = target if target._base is None else target._base
    with lock:
        node = owner._node
        is_whole = view.is_dense and view.size == node.layout.size
        if is_whole and view.dtype is owner._layout.dtype and node.depth != SHARED:
            # All of it changes, so the array gets a new pending value and readers keep the old.
            new = value[0]
            if not (new and new.owner is nobody and value[2] is new.layout is view):
                new = defer(node.device, view, COPY, (value,))
            _supersede(owner, new)
            return
        if node.loop:
            evaluate.evaluate([node])
        offset, node.facts = target._offset, None
        waiting, in_step = in_the_way(node, offset, view)
        if waiting:
            is_simple = in_step and len(waiting) == 1
            moves = view.size >= _WORTH_MOVING and not (is_simple and waiting[0] is value[0])
            if moves and (border := _border(owner._layout, offset, view)):
                _write_elsewhere(owner, value, offset, view, border)
                return
            if is_simple and assign_despite(waiting[0], value, node, offset, view):
                return
            evaluate.evaluate(waiting)
        assign(value, node, offset, view)


def _supersede(owner: ndarray, node: Node) -> None:
    owner._node.owner, node.owner = superseded, ref(owner)
    owner._node = node


@lru_cache(CACHED)
def _border(whole: Layout, offset: int, box: Layout) -> list[tuple[int, Layout]]:
    """Return the slabs around a box that fills most of an array, or else nothing."""
    if (
        box.size < whole.size * 3 // 4
        or box.strides != whole.strides
        or box.dtype is not whole.dtype
    ):
        return []
    slabs, shape, corner = [], list(whole.shape), 0
    for axis in axis_order(whole.strides):
        stride = whole.strides[axis]
        before = (offset - corner) // stride if stride else 0
        end = before + box.shape[axis]
        if end > whole.shape[axis]:
            return []
        after = whole.shape[axis] - end
        if before == after:  # one launch takes both, along a new axis
            shape[axis] = before
            both = layout(box.dtype, (2, *shape), (end * stride, *box.strides))
            slabs += [(corner, both)] if before else []
        else:
            for start, length in ((0, before), (end, after)):
                shape[axis] = length
                slab = layout(box.dtype, tuple(shape), box.strides)
                slabs += [(corner + start * stride, slab)] if length else []
        shape[axis], corner = box.shape[axis], corner + before * stride
    return slabs


def _write_elsewhere(
    owner: ndarray, value: Edge, offset: int, view: Layout, border: list[tuple[int, Layout]]
) -> None:
    """Write into new memory and copy the border across, as suits a stencil update.

    The old memory's readers, `value` among them, then need not be stored first.
    """
    old = owner._node
    new = allocate(old.device, old.layout)
    assign(value, new, offset, view)
    for start, slab in border:
        assign((old, start, slab), new, start, slab)
    _supersede(owner, new)


def single_out(out: Any) -> Any:
    """Return the array of a ufunc's `out` argument, which may be a tuple of one."""
    if isinstance(out, tuple):
        (out,) = out
    return out


def deliver(result: ndarray, out: Any, casting: Any = "same_kind") -> Any:
    """Return a function's result, through its `out` argument if one was given."""
    if out is None:
        return result
    if not isinstance(out, ndarray | np.ndarray):
        raise TypeError(f"out must be an array, not {type(out).__name__}")
    if out.shape != result.shape:
        raise ValueError(f"out has shape {out.shape}, but the result has shape {result.shape}")
    if not np.can_cast(result.dtype, canonical(out.dtype), casting):
        raise TypeError(
            f"cannot cast the result from {result.dtype} to {out.dtype} by the rule {casting!r}"
        )
    if isinstance(out, np.ndarray):
        out[...] = to_host(result)
    else:
        write(out, result)
    return out
