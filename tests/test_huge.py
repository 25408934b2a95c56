"""Arrays of more than 2^31 elements, checked on the device and by samples."""

import os

import numpy as np
import pytest
from support import DEVICE, same

import clarray as xp

N = 2**31 + 100_003
PERIOD = 101
PLACES = np.array([0, 1, 2**31 - 1, 2**31, 2**31 + 1, N - 2, N - 1])

pytestmark = pytest.mark.skipif(
    not os.environ.get("CLARRAY_TEST_HUGE")
    and not (DEVICE.kind == "gpu" and DEVICE.memory > 7 * N and DEVICE.max_buffer > N + 1000),
    reason="needs a GPU with 16 GB, or CLARRAY_TEST_HUGE=1",
)


def at(places):
    return (places % PERIOD).astype(np.int8)


def check(result, expected):
    """Compare some elements, through plain reads that share no arithmetic with the kernels."""
    xp.synchronize(result)
    assert [result[int(i)].item() for i in PLACES] == list(expected)


@pytest.fixture
def x():
    x = (xp.arange(N) % PERIOD).astype(np.int8)
    xp.synchronize(x)
    yield x
    del x
    DEVICE.finish()
    DEVICE.context.pool.free_held()


def test_elementwise(x):
    check(x, at(PLACES))
    check(x - x[::-1], at(PLACES) - at(N - 1 - PLACES))
    x[1:] += 1
    check(x, at(PLACES) + (PLACES > 0))


def test_broadcasting(x):
    rows = N // PERIOD
    table = x[: rows * PERIOD].reshape(rows, PERIOD)
    difference = table - x[:PERIOD]
    xp.synchronize(difference)
    assert not difference.any()
    same(table.sum(0), rows * np.arange(PERIOD))
    assert (table.max(1) == PERIOD - 1).all()


def test_reductions(x):
    whole, rest = divmod(N, PERIOD)
    assert x.sum() == whole * sum(range(PERIOD)) + sum(range(rest))
    assert xp.count_nonzero(x >= 0) == N
    x[N - 5], x[2**31 + 7] = 127, -1
    assert (x.argmax(), x.argmin(), x.max()) == (N - 5, 2**31 + 7, 127)


def test_scans(x):
    whole, rest = np.divmod(PLACES, PERIOD)
    totals = whole * sum(range(PERIOD)) + rest * (rest + 1) // 2
    check(xp.cumsum(x, dtype=np.int8), totals.astype(np.int8))


def test_indexing(x):
    same(x[xp.asarray(PLACES)], at(PLACES))
    same(x[2**31 - 5 :: 9973], at(np.arange(2**31 - 5, N, 9973)))
    marks = -np.arange(1, len(PLACES) + 1, dtype=np.int8)
    x[xp.asarray(PLACES)] = marks
    check(x, marks)
    mask = x < 0
    same(xp.nonzero(mask)[0], PLACES)
    same(x[mask], marks)
    x[mask] = 7
    check(x, [7] * len(PLACES))
