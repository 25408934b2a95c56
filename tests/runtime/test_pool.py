import re
from pathlib import Path

import pytest
from support import DEVICE, needs_opencl

from clarray._runtime.pool import Pool

pytestmark = needs_opencl
MB = 1 << 20


@pytest.fixture
def pool():
    return Pool(DEVICE.context.queue, 64 * MB)


def test_a_large_buffer_has_its_own_size_and_serves_for_nearby_ones(pool):
    pool.allocate(10 * MB + 1000)
    kept = pool.allocate(9 * MB)
    assert 10 * MB < pool.managed_bytes < 10.01 * MB
    other = pool.allocate(9 * MB)
    assert other.int_ptr != kept.int_ptr
    del kept, other
    assert pool.active_bytes == 0
    small = pool.allocate(2 * MB)
    assert pool.active_bytes == 2 * MB <= small.size
    pool.free_held()
    assert pool.managed_bytes < 2.01 * MB


def test_a_growing_array_leaves_nothing_behind_and_seldom_needs_new_memory(pool):
    totals = []
    for size in range(4 * MB, 8 * MB, MB // 64):
        assert pool.allocate(size).size >= size
        totals.append(pool.managed_bytes)
    assert max(totals) < 9 * MB
    assert len(set(totals)) < 16


def test_what_an_earlier_stage_left_is_freed_unless_a_loop_comes_back_to_it(pool):
    totals = []
    for _ in range(3):
        for size in (30 * MB, 10 * MB):
            pool.allocate(size)
            totals.append(pool.managed_bytes // MB)
            for _ in range(300):
                pool.allocate(100)
    assert totals == [30, 10, 30, 40, 40, 40]
    assert pool.peak_bytes // MB == 40


@pytest.mark.skipif(
    DEVICE.kind != "cpu" or not Path("/sys/kernel/mm/transparent_hugepage").exists(),
    reason="needs a CPU device, and Linux with huge pages",
)
def test_large_buffers_of_a_cpu_ask_for_huge_pages(pool):
    buffer = pool.allocate(300 * MB)
    maps = Path("/proc/self/smaps").read_text()
    regions = re.findall(r"(?ms)^Size: +(\d+) kB.*?^VmFlags:(.*?)$", maps)
    assert max(int(size) << 10 for size, flags in regions if " hg" in flags) > buffer.size - MB
