"""Reusing device memory: asking the driver for it is slow, and so is filling fresh memory."""

import ctypes
import math
import mmap
import sys
import threading
from bisect import bisect_left, insort
from typing import Any

import numpy as np
import pyopencl as cl
from pyopencl.tools import ImmediateAllocator, MemoryPool, PooledBuffer

_LARGE = 1 << 20
_SLACK = 1.25  # a buffer may be this much larger than was asked for
_GROWTH = 16  # an array that keeps growing gets this fraction more
_STALE = 32  # allocations since a size was last asked for, after which a program has moved on
_HUGE = 1 << 22  # which surely spans a huge page


def _ask_for_huge_pages(queue: cl.CommandQueue, buffer: PooledBuffer, size: int) -> None:
    """Do for a CPU's new buffer what NumPy does for its arrays. Linux is free to ignore it.

    With small pages, filling a buffer for the first time takes about four times as long.
    """
    access: Any = cl.map_flags.READ
    first: Any = cl.enqueue_map_buffer(
        queue, buffer, access, 0, (1,), np.dtype(np.uint8), is_blocking=False
    )[0]
    start = first.ctypes.data
    first.base.release(queue)
    page = ctypes.c_void_p(start - start % mmap.PAGESIZE)
    ctypes.CDLL(None).madvise(page, ctypes.c_size_t(size), mmap.MADV_HUGEPAGE)


class Pool:
    """pyopencl's pool for small buffers. Large ones have exact sizes, and serve for nearby sizes.

    Each large size has a pool of its own, which tells how many of its buffers are idle.
    """

    def __init__(self, queue: cl.CommandQueue, largest: int) -> None:
        """A buffer is not made larger than was asked for beyond `largest` bytes."""
        self._queue, self._largest = queue, largest
        self._has_pages = sys.platform == "linux" and queue.device.type == cl.device_type.CPU
        self._allocator = ImmediateAllocator(queue)
        self._small = MemoryPool(self._allocator)
        self._large: dict[int, MemoryPool] = {}
        self._sizes: list[int] = []  # the keys of that, in order
        self._large_bytes = 0
        self._clock = 0  # counts allocations
        self._last_used: dict[int, int] = {}  # for each of those sizes
        self._once_stale: set[int] = set()  # classes of sizes
        self.peak_bytes = 0  # the most that was managed after a large allocation
        self._lock = threading.RLock()

    @property
    def managed_bytes(self) -> int:
        """The size of all buffers, idle ones included."""
        return self._small.managed_bytes + self._large_bytes

    @property
    def active_bytes(self) -> int:
        """The size of the buffers that are in use."""
        return self._small.active_bytes + sum([p.active_bytes for p in [*self._large.values()]])

    def allocate(self, size: int) -> PooledBuffer:
        """Return a buffer, which comes back when it is dropped."""
        self._clock += 1
        if size < _LARGE:
            return self._small.allocate(size)
        with self._lock:
            first = bisect_left(self._sizes, size)
            for own in self._sizes[first : bisect_left(self._sizes, size * _SLACK)]:
                if self._large[own].held_blocks:
                    self._last_used[own] = self._clock
                    return self._large[own].allocate(own)
            # The new buffer can stand in for idle ones that are a little smaller.
            smaller = self._sizes[bisect_left(self._sizes, size / _SLACK) : first]
            self._free(smaller)
            self._free_stale()
            if smaller and size not in self._large and size - smaller[-1] < size // _GROWTH:
                size = max(size, min(size + size // _GROWTH, self._largest))
            if size not in self._large:
                self._large[size] = MemoryPool(self._allocator, leading_bits_in_bin_id=20)
                insort(self._sizes, size)
            self._last_used[size] = self._clock
            buffer = self._large[size].allocate(size)
            self._count()
            self.peak_bytes = max(self.peak_bytes, self.managed_bytes)
            if self._has_pages and size >= _HUGE:
                _ask_for_huge_pages(self._queue, buffer, size)
            return buffer

    def free_held(self) -> None:
        """Give all idle buffers back to the driver."""
        with self._lock:
            self._small.free_held()
            self._free(self._sizes[:])
            self._once_stale.clear()
            self.peak_bytes = 0

    def _free_stale(self) -> None:
        """Free what an earlier stage of a program left. Only once: a loop would want it back."""
        stale = {
            size: kind
            for size, used in self._last_used.items()
            if self._clock - used > _STALE and self._large[size].held_blocks
            if (kind := round(math.log(size, _SLACK))) not in self._once_stale
        }
        self._once_stale.update(stale.values())
        self._free([*stale])

    def _free(self, sizes: list[int]) -> None:
        for size in sizes:
            self._large[size].free_held()
            if not self._large[size].active_blocks:
                del self._large[size], self._last_used[size]
                self._sizes.remove(size)
        self._count()

    def _count(self) -> None:
        self._large_bytes = sum([pool.managed_bytes for pool in self._large.values()])
