"""Reusing device memory: asking the driver for it is slow, and so is filling fresh memory."""

import contextlib
import ctypes
import mmap
import sys
import threading
from bisect import bisect_left, insort
from collections import Counter, deque
from typing import Any
from weakref import ref

import numpy as np
import pyopencl as cl
from pyopencl.tools import ImmediateAllocator, MemoryPool

_LARGE = 1 << 20
_SLACK = 1.25  # a block that is at most this much larger than was asked for is lent whole
_PARTS = 16  # a buffer is cut from a block of at most so many times its size, which it keeps alive
_KEPT_PARTS = 64  # sub-buffers that a block keeps for use again
_GROWTH = 16  # an array that keeps growing gets this fraction more, and so does the pool
_HUGE = 1 << 22  # which surely spans a huge page
_NOTHING = np.empty(0)


def _ask_for_huge_pages(queue: cl.CommandQueue, buffer: cl.Buffer, size: int) -> None:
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


class _Block:
    """A buffer from the driver, which is lent whole or in parts."""

    __slots__ = ("buffer", "edges", "parts", "size")

    def __init__(self, buffer: cl.Buffer, size: int) -> None:
        self.buffer, self.size = buffer, size
        self.parts: dict[tuple[int, int], cl.Buffer] = {}
        self.edges: dict[int, _Gap] = {}  # the gaps between parts in use, under both their ends

    def part(self, start: int, length: int) -> cl.Buffer:
        if (start, length) not in self.parts:
            if not self.parts:  # so that nothing but `release_parts` can let it go, even at exit
                ctypes.pythonapi.Py_IncRef(ctypes.py_object(self.buffer))
            elif len(self.parts) == _KEPT_PARTS:
                del self.parts[next(iter(self.parts))]
            self.parts[start, length] = self.buffer.get_sub_region(start, length)
        return self.parts[start, length]

    def release_parts(self, queue: cl.CommandQueue) -> None:
        """NVIDIA's driver crashes if a sub-buffer outlives its buffer."""
        if self.parts:
            with contextlib.suppress(cl.Error):  # a lost device is reported by the next wait
                queue.finish()
            self.parts.clear()
            ctypes.pythonapi.Py_DecRef(ctypes.py_object(self.buffer))


# Idle memory: its length, a number that puts the latest first, its start, and its block.
_Gap = tuple[int, int, int, _Block]


def is_lent(buffer: Any) -> bool:
    """Say whether a buffer may be cut from a pool's block, whose other parts belong to others."""
    return hasattr(buffer, "clarray_token")


class Pool:
    """pyopencl's pool for small buffers. A large one takes the smallest gap in a block that fits.

    If there is none, a new block replaces idle ones that it can stand in for, as far as the pool
    would outgrow the most that was in use. Blocks give way only to larger ones, so loops settle.
    """

    def __init__(self, queue: cl.CommandQueue, largest: int, roomy: int) -> None:
        """A buffer is not made larger than was asked for beyond `largest` bytes.

        A pool of over `roomy` bytes cuts no more blocks, since their gaps cannot be given back.
        """
        self._queue, self._largest, self._roomy = queue, largest, roomy
        self._has_pages = sys.platform == "linux" and queue.device.type == cl.device_type.CPU
        self._alignment = max(queue.device.mem_base_addr_align // 8, 512)
        self._allocator = ImmediateAllocator(queue)
        self._small = MemoryPool(self._allocator)
        self._sizes: Counter[int] = Counter()  # of the blocks
        self._gaps: list[_Gap] = []  # in order
        self._loans: dict[int, tuple[object, _Block, int, int, int]] = {}
        self._dropped: deque[object] = deque()  # which any thread adds to, at any time
        self._large_bytes = self._lent = self._most_lent = self._age = 0
        self._lock = threading.RLock()

    @property
    def managed_bytes(self) -> int:
        """The size of all buffers, idle ones included."""
        return self._small.managed_bytes + self._large_bytes

    @property
    def active_bytes(self) -> int:
        """The size of the buffers in use. Once memory is short, of all that they keep alive."""
        with self._lock:
            self._take_back()
            if self._large_bytes <= self._roomy:
                return self._small.active_bytes + self._lent
            idle = sum([length for length, _, _, block in self._gaps if length == block.size])
            return self._small.active_bytes + self._large_bytes - idle

    def allocate(self, size: int) -> Any:
        """Return a buffer, which comes back when it is dropped."""
        if size < _LARGE:
            return self._small.allocate(size)
        with self._lock:
            self._take_back()
            gaps = self._gaps
            for i in range(bisect_left(gaps, (size,)), len(gaps)):
                length, _, start, block = gap = gaps[i]
                if length == block.size <= size * _SLACK:
                    del gaps[i]
                    return self._lend(block, 0, length, size)
                if length > size * _PARTS:
                    break
                is_open = length < block.size or self._large_bytes <= self._roomy
                if is_open and block.size <= size * _PARTS:
                    self._remove(gap)
                    taken = min(size + -size % self._alignment, length)
                    if taken < length:
                        self._add(block, start + taken, start + length)
                    return self._lend(block, start, taken, size)
            block = self._new_block(size)
            return self._lend(block, 0, block.size, size)

    def free_held(self) -> None:
        """Give all idle buffers back to the driver."""
        with self._lock:
            self._small.free_held()
            self._take_back()
            for gap in self._gaps[:]:
                self._free(gap)
            self._most_lent = self._lent

    def _lend(self, block: _Block, start: int, length: int, size: int) -> Any:
        # Buffers take no weak references, so each holds a token that does. The collector ignores
        # NumPy's arrays: it would report another object dead while finalizers could still use it.
        memory = block.buffer if length == block.size else block.part(start, length)
        buffer: Any = cl.Buffer.from_int_ptr(memory.int_ptr)
        token = buffer.clarray_token = _NOTHING.view()
        loan = ref(token, self._dropped.append)
        self._loans[id(loan)] = loan, block, start, start + length, size
        self._lent += size
        if self._lent > self._most_lent:
            self._most_lent = self._lent
        return buffer

    def _take_back(self) -> None:
        while self._dropped:
            _, block, start, end, size = self._loans.pop(id(self._dropped.popleft()))
            self._lent -= size
            if before := block.edges.get(start):
                self._remove(before)
                start -= before[0]
            if after := block.edges.get(end):
                self._remove(after)
                end += after[0]
            self._add(block, start, end)

    def _add(self, block: _Block, start: int, end: int) -> None:
        self._age -= 1
        gap = end - start, self._age, start, block
        insort(self._gaps, gap)
        if end - start < block.size:
            block.edges[start] = block.edges[end] = gap

    def _remove(self, gap: _Gap) -> None:
        length, _, start, block = gap
        block.edges.pop(start, None)
        block.edges.pop(start + length, None)
        del self._gaps[bisect_left(self._gaps, gap)]

    def _free(self, gap: _Gap) -> None:
        """Give a gap to the driver, if it is a whole block."""
        if gap[0] == gap[3].size:
            self._remove(gap)
            gap[3].release_parts(self._queue)
            self._large_bytes -= gap[0]
            self._sizes -= Counter(gap[:1])

    def _new_block(self, size: int) -> _Block:
        wanted = size + 2 * _PARTS * self._alignment  # room for the padding of equal parts
        if wanted not in self._sizes and any(0 < size - n < size // _GROWTH for n in self._sizes):
            wanted += size // _GROWTH
        wanted = max(size, min(wanted, self._largest))
        most = max(self._most_lent, self._lent + size)
        for gap in self._gaps[: bisect_left(self._gaps, (size,))][::-1]:
            is_over = most + most // _GROWTH < self._large_bytes + wanted
            will_cut = self._large_bytes + wanted - gap[0] <= self._roomy
            if wanted <= gap[0] * (_PARTS if is_over and will_cut else _SLACK):
                self._free(gap)
        block = _Block(self._allocator(wanted), wanted)
        self._large_bytes += wanted
        self._sizes[wanted] += 1
        if self._has_pages and wanted >= _HUGE:
            _ask_for_huge_pages(self._queue, block.buffer, wanted)
        return block
