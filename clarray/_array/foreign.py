"""Calling a function on a framework's `pyopencl.array.Array` objects, without copying them."""

import functools
import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
import pyopencl as cl

from .._engine.dtypes import canonical
from .._engine.graph import Node
from .._engine.layout import layout
from .._runtime.context import lock
from .._runtime.guest import Guest, guest
from .ndarray import alias, ndarray, wrap
from .write import write

Function = TypeVar("Function", bound=Callable[..., Any])

_BYTE = np.dtype(np.uint8)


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
        owners: dict[int, ndarray] = {}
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


def _view(device: Guest, x: Any, owners: dict[int, ndarray]) -> ndarray:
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
    if buffer.int_ptr not in owners:
        # An owner of another dtype is always written in place, never given new memory.
        node = Node(device, layout(_BYTE, (buffer.size,)), None, ())
        node.buffer = buffer
        owners[buffer.int_ptr] = wrap(node)
    return alias(owners[buffer.int_ptr], int(start) // size, view)
