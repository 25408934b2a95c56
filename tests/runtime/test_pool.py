import gc
import re
from pathlib import Path

import numpy as np
import pyopencl as cl
import pytest
from support import DEVICE, needs_opencl

from clarray._runtime.pool import Pool

pytestmark = needs_opencl
MB = 1 << 20


@pytest.fixture
def pool():
    return Pool(DEVICE.context.queue, 64 * MB, 128 * MB)


def test_a_large_buffer_has_its_own_size_and_serves_for_nearby_ones(pool):
    pool.allocate(10 * MB + 1000)
    kept = pool.allocate(9 * MB)
    assert 10 * MB < pool.managed_bytes < 10.1 * MB
    other = pool.allocate(9 * MB)
    assert other.int_ptr != kept.int_ptr
    del kept, other
    assert pool.active_bytes == 0
    small = pool.allocate(2 * MB)
    assert pool.active_bytes == 2 * MB <= small.size
    del small
    pool.free_held()
    assert pool.managed_bytes == 0


def test_parts_of_an_idle_block_serve_smaller_requests_and_join_again(pool):
    pool.allocate(24 * MB + 256)
    total = pool.managed_bytes
    for first in range(3):
        parts = [pool.allocate(8 * MB + 256) for _ in range(3)]
        del parts[first], parts
        pool.allocate(24 * MB + 256)
    assert pool.managed_bytes == total


def test_a_small_buffer_does_not_keep_a_huge_block_alive(pool):
    pool.allocate(40 * MB)
    small = pool.allocate(2 * MB)
    pool.free_held()
    assert small.size <= pool.managed_bytes < 2.1 * MB


def test_a_loop_settles_near_the_most_that_it_uses(pool):
    def handles():
        seen = set()
        for sizes in [2, 2, 3, 3], [6, 6, 5], [20, 4], [9, 9]:
            buffers = [pool.allocate(size * MB) for size in sizes]
            seen |= {buffer.int_ptr for buffer in buffers}
            assert pool.managed_bytes < 30 * MB
            del buffers
        return seen

    handles(), handles()
    pool._allocator = None  # the driver
    assert handles() == handles()


def test_a_pool_that_is_short_of_memory_cuts_no_blocks_and_counts_their_gaps():
    pool = Pool(DEVICE.context.queue, 64 * MB, 10 * MB)
    pool.allocate(8 * MB)
    part = pool.allocate(2 * MB)
    pool.allocate(20 * MB)
    assert pool.active_bytes >= 8 * MB
    whole = pool.allocate(10 * MB)
    del part
    pool.free_held()
    assert whole.size == pool.active_bytes == pool.managed_bytes < 10.1 * MB


def test_buffers_never_overlap(pool):
    rng, queue, held = np.random.default_rng(0), DEVICE.context.queue, {}
    for step in range(300):
        mark, size = np.uint8(step % 251), int(MB * 12 ** rng.random())
        buffer = pool.allocate(size)
        cl.enqueue_fill_buffer(queue, buffer, mark, 0, size)
        place = rng.integers(6)
        if place in held:
            found = np.empty(held[place][2], np.uint8)
            cl.enqueue_copy(queue, found, held[place][0])
            assert (found == held[place][1]).all()
        held[place] = buffer, mark, size
    del held, buffer
    pool.free_held()
    assert pool.managed_bytes == 0


def test_a_buffer_stays_lent_while_a_finalizer_has_it(pool):
    class Cycle:
        def __del__(self):
            seen.append(pool.active_bytes)

    seen, cycle = [], Cycle()
    cycle.held = cycle, pool.allocate(2 * MB)
    del cycle
    gc.collect()
    assert seen == [2 * MB]
    assert pool.active_bytes == 0


def test_a_growing_array_leaves_nothing_behind_and_seldom_needs_new_memory(pool):
    totals = []
    for size in range(4 * MB, 8 * MB, MB // 64):
        assert pool.allocate(size).size >= size
        totals.append(pool.managed_bytes)
    assert max(totals) < 9 * MB
    assert len(set(totals)) < 16


@pytest.mark.skipif(
    DEVICE.kind != "cpu" or not Path("/sys/kernel/mm/transparent_hugepage").exists(),
    reason="needs a CPU device, and Linux with huge pages",
)
def test_large_buffers_of_a_cpu_ask_for_huge_pages(pool):
    buffer = pool.allocate(300 * MB)
    maps = Path("/proc/self/smaps").read_text()
    regions = re.findall(r"(?ms)^Size: +(\d+) kB.*?^VmFlags:(.*?)$", maps)
    assert max(int(size) << 10 for size, flags in regions if " hg" in flags) > buffer.size - MB
