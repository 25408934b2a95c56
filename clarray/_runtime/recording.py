"""Noting the launches that some work makes, so that they can be made again on other buffers."""

from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
import pyopencl as cl

from .context import lock
from .device import Device
from .kernel import Kernel
from .memory import Buffer, allocate

_Sizes = tuple[int, ...]


class _Step(NamedTuple):
    """A launch. Its arguments are picked from a list of buffers and constants."""

    kernel: Kernel
    size: _Sizes
    group: _Sizes
    pick: Callable[[list[Any]], Sequence[Any]]
    new: list[tuple[int, int]]  # the places and sizes of the buffers that it is the first to use
    done: list[int]  # the places of those that it is the last to use


class Replay(NamedTuple):
    """Launches that hold no buffer of an array."""

    device: Device
    values: list[Any]  # the inputs come first
    steps: list[_Step]
    results: list[int]

    def run(self, inputs: list[Buffer]) -> list[Buffer]:
        """Enqueue the launches for some inputs, and return the buffers of the results."""
        device, values, steps, results = self
        values = inputs + values[len(inputs) :]
        for kernel, size, group, pick, new, done in steps:
            for place, nbytes in new:
                values[place] = allocate(device, nbytes)
            kernel.launch(size, group, *pick(values))
            for place in done:
                values[place] = None
        return [values[place] for place in results]


def _is_constant(arg: Any) -> bool:
    """Memory that is not the pool's belongs to a kernel, such as its counters."""
    is_value = arg is None or isinstance(arg, bytes | np.generic | cl.LocalMemory)
    return is_value or arg.__class__ is cl.Buffer


class Recording:
    """While this is a context's `recording`, it is told of allocations and launches.

    It is spoiled by anything that a replay would leave out, such as a transfer, and by a launch on
    a buffer that is neither an input nor new.
    """

    def __init__(self, inputs: list[Buffer]) -> None:
        self._places = {id(buffer): place for place, buffer in enumerate(inputs)}
        self._values: list[Any] = [None] * len(inputs)
        self._sizes: dict[int, int] = {}
        self._launches: list[tuple[Kernel, _Sizes, _Sizes, list[int]]] = []
        self.is_spoiled = False

    def _add(self, value: Any) -> int:
        self._values.append(value)
        return len(self._values) - 1

    def note_buffer(self, buffer: Buffer, nbytes: int) -> None:
        with lock:
            place = self._places[id(buffer)] = self._add(None)  # an id may be a dropped buffer's
            self._sizes[place] = nbytes

    def note_launch(self, kernel: Kernel, size: _Sizes, group: _Sizes, args: Sequence[Any]) -> None:
        places = [self._add(x) if _is_constant(x) else self._places.get(id(x), -1) for x in args]
        self.is_spoiled |= -1 in places or len(places) < 2  # itemgetter gives one item bare
        self._launches.append((kernel, size, group, places))

    def is_new(self, buffer: Buffer) -> bool:
        """Say whether a buffer was allocated during the recording."""
        return buffer.__class__ is not np.ndarray and self._places.get(id(buffer)) in self._sizes

    def finish(self, device: Device, results: list[Buffer]) -> Replay | None:
        """Return the replay that fills some new buffers, if there can be one."""
        if self.is_spoiled:
            return None
        kept = [self._places[id(buffer)] for buffer in results]
        steps: list[_Step] = []
        last_use: dict[int, _Step] = {}
        for kernel, size, group, places in self._launches:
            own = self._sizes.keys() & places
            new = [(place, self._sizes[place]) for place in sorted(own) if place not in last_use]
            steps.append(_Step(kernel, size, group, itemgetter(*places), new, []))
            last_use.update(dict.fromkeys(own, steps[-1]))
        for place in last_use.keys() - kept:
            last_use[place].done.append(place)
        return Replay(device, self._values, steps, kept) if last_use.keys() >= {*kept} else None
