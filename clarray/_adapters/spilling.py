"""Keeps a Dask worker's chunks within its device's memory, by parking some in host memory.

A parked chunk is the same array object, now on the `host` device. So Dask can send it or write it
to disk without the device, and it returns only when a task reads it.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any
from weakref import WeakValueDictionary, ref

import numpy as np
from distributed import Worker
from distributed.spill import SpillBuffer

from .._array.ndarray import ndarray, node_of
from .._array.transfer import from_host
from .._engine import evaluate
from .._engine.allocation import allocate
from .._runtime import memory
from .._runtime.context import lock
from .._runtime.device import HOST, Device
from .._runtime.discovery import default_device

# Between tasks, chunks may fill this share of the device. The rest is for the next task's work.
TARGET = 0.6

_parked: WeakValueDictionary[int, ndarray] = WeakValueDictionary()
_being_read: Counter[int] = Counter()


def owners(values: Iterable[Any]) -> Iterator[ndarray]:
    """Yield the arrays that own the memory of those in nested lists, tuples and dictionaries."""
    todo, seen = list(values)[::-1], set()
    while todo:
        value = todo.pop()
        if value.__class__ is ndarray:
            yield value if value._base is None else value._base
        elif isinstance(value, list | tuple | dict) and id(value) not in seen:
            seen.add(id(value))
            todo += value.values() if isinstance(value, dict) else value


def workers() -> list[Worker]:
    """Return this process's workers, unless they share their very arrays with the client."""
    return [w for w in Worker._instances if not w.scheduler.address.startswith("inproc:")]


def _chunks() -> Iterator[ndarray]:
    """Yield the chunks that Dask holds in memory, those that it used longest ago first."""
    for worker in workers():
        data: Any = worker.data
        if isinstance(data, SpillBuffer):
            # Dask's thread may hold this cache's lock while it waits for ours. Copies are atomic.
            held, order = dict(data.fast.d), list(data.fast.order._d)
            yield from owners(map(held.get, order))
        elif isinstance(data, dict):
            yield from owners(data.values())


def _move(x: ndarray, device: Device) -> None:
    """Give an array the same bytes on another device. Its views follow."""
    old = node_of(x)
    source = evaluate.stored(old.whole).buffer
    new = allocate(device, old.layout)
    if old.layout.size and device.is_host:
        memory.download(old.device, source, 0, new.buffer)
    elif old.layout.size:
        memory.upload(device, new.buffer, 0, source)
    x._node, new.owner = new, ref(x)


def _fits(device: Device, nbytes: int, share: float) -> bool:
    return device.is_host or memory.bytes_in_use(device) + nbytes <= share * device.memory


def make_room(device: Device, nbytes: int = 0, share: float = 1) -> None:
    """Park chunks until `nbytes` more would fit in a share of a device, or none can be parked."""
    if _fits(device, nbytes, share) or device is not default_device():
        return
    with lock:
        for x in _chunks():
            is_movable = x.device is device and not isinstance(x._node.buffer, np.ndarray | None)
            if is_movable and id(x) not in _being_read:
                _move(x, HOST)
                _parked[id(x)] = x
                if _fits(device, nbytes, share):
                    return


@contextmanager
def on_device(inputs: Iterable[Any]) -> Iterator[None]:
    """Bring back the parked chunks among a task's inputs, and keep them all on the device."""
    arrays = {id(x): x for x in owners(inputs)}
    with lock:
        _being_read.update(iter(arrays))
    try:
        for key, x in arrays.items():
            with lock:
                if key in _parked:
                    _move(x, default_device())
                    del _parked[key]
        yield
    finally:
        with lock:
            for key in arrays:
                _being_read[key] -= 1
                if not _being_read[key]:
                    del _being_read[key]


def parked(host: np.ndarray) -> ndarray:
    """Return an array that will go to the device when a task reads it."""
    x = from_host(HOST, host)
    _parked[id(x)] = x
    return x


def land(host: np.ndarray) -> ndarray:
    """Return an array that came from the network or the disk: parked, if the device is busy."""
    device = default_device()
    fits = not host.size or _fits(device, host.nbytes, TARGET)
    return from_host(device, host) if fits or not workers() else parked(host)
