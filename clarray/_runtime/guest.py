"""Working in another library's OpenCL context, on its queues."""

from collections.abc import Sequence
from functools import cache

import pyopencl as cl

from .context import Context, Fork, lock
from .device import Device, opened


def is_in_order(queue: cl.CommandQueue) -> bool:
    return not queue.properties & cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE


class Lodger(Device):
    """A device that does all its work on one in-order queue of another library's context."""

    def __init__(self, queue: cl.CommandQueue) -> None:
        super().__init__(queue.device)
        self._context = Context(self, queue.context)
        self._context.queue = queue
        Fork.drivers_loaded = True
        opened.append(self)

    def __str__(self) -> str:
        queue = f" on queue {self._context.queue.int_ptr:#x}" if self._context else ""
        return super().__str__() + queue


def device_at(place: cl.CommandQueue | cl.Context) -> Device:
    """Return the one device that works on a queue, or else the first one in its context."""
    if isinstance(place, cl.CommandQueue):
        queue, context, device = place if is_in_order(place) else None, place.context, place.device
    elif len(place.devices) == 1:
        queue, context, device = None, place, place.devices[0]
    else:
        raise ValueError(f"the context has {len(place.devices)} devices: give a queue on one")
    with lock:
        for known in opened:
            is_here = known.context.cl == context and known.cl == device
            if is_here and (queue is None or known.context.queue == queue):
                return known
        return Lodger(queue or cl.CommandQueue(context, device))


class Guest(Device):
    """A device seen through a context that clarray did not create. Hold the lock from `enter` to
    `leave`."""

    is_padded = False

    def __init__(self, context: cl.Context, device: cl.Device) -> None:
        super().__init__(device)
        self._context = Context(self, context)
        self._own_queue = self._context.queue
        self._last: tuple[cl.CommandQueue, cl.Event] | None = None

    def enter(self, queues: Sequence[cl.CommandQueue], events: Sequence[cl.Event]) -> None:
        """Send launches to the first queue, behind `events` and all that the queues hold now."""
        queue = queues[0]
        if not is_in_order(queue):
            queue = self._own_queue  # clarray's launches rely on their order
        waits = list(events)
        if self._last and self._last[0] != queue:  # that call's scratch memory will be used again
            self._last[0].flush()
            waits.append(self._last[1])
        for other in queues:
            if other != queue:
                waits.append(cl.enqueue_marker(other))
                other.flush()
        if waits:
            cl.enqueue_barrier(queue, wait_for=waits)
        self.context.queue = queue

    def leave(self, queues: Sequence[cl.CommandQueue]) -> cl.Event:
        """Return an event for what was launched. Later work on the queues waits for it."""
        queue, self.context.queue = self.context.queue, self._own_queue
        done = cl.enqueue_marker(queue)
        self._last = queue, done
        for other in queues:
            if other != queue:
                queue.flush()
                cl.enqueue_barrier(other, wait_for=[done])
        return done


@cache
def guest(context: cl.Context, device: cl.Device) -> Guest:
    """Return the one guest of a context, which keeps its kernels and the context alive."""
    return Guest(context, device)
