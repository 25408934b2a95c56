"""Memory that another library can read and write too."""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import pyopencl as cl

from .context import lock

Events = list[cl.Event]


class Shared:
    """Stands in for a buffer. The driver refuses it, so that no use can bypass `in_turn`."""

    __slots__ = ("buffer", "events", "is_padded")

    def __init__(self, buffer: Any, is_padded: bool) -> None:
        self.buffer, self.is_padded = buffer, is_padded
        # The `events` of the latest pyopencl arrays over this memory, which their views share.
        self.events: deque[Events] = deque(maxlen=16)

    def follow(self, events: Events) -> None:
        """Wait for what is in this list before each use, and note each use in it."""
        if not any(events is known for known in self.events):
            self.events.append(events)


@contextmanager
def in_turn(queue: cl.CommandQueue, memories: Sequence[Shared]) -> Iterator[None]:
    """Order what a block enqueues with the work that pyopencl does on other queues."""
    with lock:
        lists = [events for memory in memories for events in memory.events]
        seen = [events[:] for events in lists]
        if waits := [event for events in seen for event in events if event.command_queue != queue]:
            for event in waits:
                if event.command_queue is not None:
                    event.command_queue.flush()
            cl.enqueue_barrier(queue, wait_for=waits)
        yield
        done = cl.enqueue_marker(queue)
        queue.flush()
        for events, before in zip(lists, seen):
            # Dropping the event of an unfinished transfer would wait for it.
            busy = [
                e for e in before if e.__class__ is cl.NannyEvent and e.command_execution_status
            ]
            events[: len(before)] = [*busy, done]
