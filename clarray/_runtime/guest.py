"""Working in another library's OpenCL context, on its queues."""

from collections.abc import Sequence
from functools import cache

import pyopencl as cl

from .context import Context
from .device import Device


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
        if queue.properties & cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE:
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
