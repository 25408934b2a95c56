"""Sharing memory with `pyopencl.array.Array` objects: for good, or for one call."""

import functools
import sys
from collections.abc import MutableMapping
from typing import Any, cast
from weakref import WeakValueDictionary

import numpy as np
import pyopencl as cl

from .._engine.dtypes import canonical
from .._engine.graph import SHARED, Node
from .._engine.layout import layout
from .._runtime.context import lock
from .._runtime.device import Device
from .._runtime.guest import device_at, guest
from .._runtime.shared import Shared, in_turn
from .libraries import is_instance
from .ndarray import alias, ndarray, node_of, wrap
from .registry import Function, implements
from .values import obstacle
from .write import writable, write

_BYTE = np.dtype(np.uint8)

# The owner of each shared buffer, so that the engine sees when two views of it overlap.
Owners = MutableMapping[tuple[Device, int], ndarray]
_shared: Owners = WeakValueDictionary()


@implements("from_pyopencl")
def from_pyopencl(x: Any, /) -> ndarray:
    """Return an array over the memory of a `pyopencl.array.Array`, on the device of its queue."""
    if not is_instance(x, "pyopencl.array", "Array"):
        raise TypeError(f"from_pyopencl takes a pyopencl array, not {type(x).__name__}")
    if x.queue is None:
        raise ValueError("the pyopencl array has no queue: give it one with `with_queue`")
    with lock:
        device = device_at(x.queue)
        view = _view(device, x, _shared)
        if view.size:
            _share(node_of(view), is_padded=False).follow(x.events)
            if device.context.queue != x.queue:  # whose earlier work may have left no event
                x.add_event(cl.enqueue_marker(x.queue))
            view._writeable &= not x.base_data.flags & cl.mem_flags.READ_ONLY
        return view


def to_pyopencl(x: ndarray, /) -> Any:
    """Return a `pyopencl.array.Array` over the memory of an array, on its device's queue."""
    from pyopencl.array import Array

    if x.__class__ is not ndarray:
        raise TypeError(f"to_pyopencl takes a clarray array, not {type(x).__name__}")
    device = x.device
    if reason := obstacle(device, x.dtype):
        raise BufferError(f"the array is not in OpenCL memory, because {reason}")
    if not x._writeable:
        raise BufferError("pyopencl's arrays cannot be read-only: export a copy")
    queue = device.context.queue
    if not x.size:
        return Array(queue, x.shape, x.dtype)
    x = x.copy() if x._is_scalar else x  # as with NumPy, a scalar does not change
    with lock:
        if writable(x).buffer.__class__ is np.ndarray:
            raise BufferError(f"the array is not in OpenCL memory, because {device} has no float64")
        memory = _share(node_of(x), is_padded=True)
        _shared[device, memory.buffer.int_ptr] = x if x._base is None else x._base
        events = memory.events[-1] if memory.events else []
        memory.follow(events)
        with in_turn(queue, [memory]):  # which leaves an event for all that has been enqueued
            place = {"data": memory.buffer, "offset": x._offset * x.itemsize, "strides": x.strides}
            return Array(queue, x.shape, x.dtype, events=events, **place)


def _share(node: Node, is_padded: bool) -> Shared:
    """From now on, keep a stored node in its buffer, and leave no reader of it pending."""
    if node.depth != SHARED:
        node.buffer, node.depth = Shared(node.buffer, is_padded), SHARED
    return node.buffer


def accepts_pyopencl(function: Function) -> Function:
    """Let a function take pyopencl's arrays in place of clarray's, and then return one."""

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        if module := sys.modules.get("pyopencl.array"):  # whoever has such an array imported it
            given = kwargs.get("out"), *args, *kwargs.values()
            if arrays := [x for x in given if isinstance(x, module.Array)]:
                if any(x.__class__ is ndarray for x in given):
                    raise TypeError(
                        f"{function.__name__} cannot mix clarray's arrays with pyopencl's, "
                        "which are in another context"
                    )
                return _visit(module, function, args, kwargs, arrays)
        return function(*args, **kwargs)

    return cast(Function, call)


def _visit(module: Any, function: Any, args: Any, kwargs: Any, arrays: list[Any]) -> Any:
    queues = list(dict.fromkeys(x.queue for x in arrays if x.queue is not None))
    if not queues:
        raise ValueError("none of the pyopencl arrays has a queue: give one with `with_queue`")
    queue = queues[0]
    if any(x.context != queue.context for x in arrays):
        raise ValueError("the pyopencl arrays are in different contexts")

    with lock:
        device = guest(queue.context, queue.device)
        owners: Owners = {}
        views = {id(x): _view(device, x, owners) for x in arrays}
        device.enter(queues, [event for x in arrays for event in x.events])
        try:
            result = function(
                *[views.get(id(x), x) for x in args],
                **{name: views.get(id(x), x) for name, x in kwargs.items()},
            )
            if result.__class__ is not ndarray:
                return result
            target = next((x for x in arrays if views[id(x)] is result), None)
            if target is None:  # memory from clarray's pool could not outlive this call safely
                target = module.Array(
                    queue, result.shape, result.dtype, allocator=arrays[0].allocator
                )
                write(_view(device, target, {}), result)
        finally:
            done = device.leave(queues)
    target.add_event(done)
    return target


def _view(device: Device, x: Any, owners: Owners) -> ndarray:
    """Return an array over the same memory. Views of one buffer get one owner."""
    dtype, buffer, start = canonical(x.dtype), x.base_data, x.offset
    size = dtype.itemsize
    if not x.dtype.isnative or any(count % size for count in (start, *x.strides)):
        raise ValueError("a pyopencl array must be aligned, and in the native byte order")
    view = layout(dtype, tuple(map(int, x.shape)), tuple([int(s) // size for s in x.strides]))
    if not view.size:
        return wrap(Node(device, layout(dtype, view.shape), None, ()))
    if not isinstance(buffer, cl.MemoryObjectHolder):
        raise TypeError(f"a pyopencl array must be held in a buffer, not {type(buffer).__name__}")
    if start + view.low * size < 0 or start + (view.high + 1) * size > buffer.size:
        raise ValueError(f"a pyopencl array of shape {x.shape} reaches outside its buffer")
    ask: Any = buffer.get_info
    if parent := ask(cl.mem_info.ASSOCIATED_MEMOBJECT):
        buffer, start = parent, start + ask(cl.mem_info.OFFSET)
    if (owner := owners.get((device, buffer.int_ptr))) is None:
        # An owner of another dtype is always written in place, never given new memory.
        node = Node(device, layout(_BYTE, (buffer.size,)), None, ())
        node.buffer = buffer
        owner = owners[device, buffer.int_ptr] = wrap(node)
    return alias(owner, int(start) // size, view)
