"""Functions whose launches are repeated without their Python."""

import warnings
from unittest.mock import Mock

import numpy as np
import pytest
from support import DEVICE, close, needs_fp64, needs_opencl, random, same

import clarray as xp
from clarray._array import replay
from clarray._namespace import joining
from clarray._runtime import memory, recording

pytestmark = needs_opencl
SHAPE = 300, 260


@pytest.fixture(autouse=True)
def replays(monkeypatch):
    """Count replays, from a clean slate."""
    xp.synchronize()
    replay.known_call.cache_clear()
    monkeypatch.setitem(joining._FEW_TO_GATHER, DEVICE.style, 0)
    monkeypatch.setattr(replay, "_replay", spy := Mock(wraps=replay._replay))
    return spy


def with_gaps(seed):
    a = random(SHAPE, seed=seed)
    a[a > 2] = np.nan
    return a


CALLS = [
    lambda x: np.nansum(x),
    lambda x: np.nanmean(x, axis=0, keepdims=True),
    pytest.param(lambda x: np.nanstd(x[5:, ::2], 0, ddof=1.0), marks=needs_fp64),
    lambda x: np.nanargmax(x, axis=0),
    lambda x: np.nanargmin(x),
    lambda x: np.argmax(x.T),
    lambda x: np.ptp(x, axis=(0, 1)),
    lambda x: np.nancumsum(x, 1),
    lambda x: np.pad(x, [(1, 2), (3, 0)], "reflect"),
    lambda x: np.diag(x[3], -1),
    lambda x: np.linalg.norm(x, axis=0),
    lambda x: np.roll(x.view(np.int16), (2, -3), (0, 1)),
]


@pytest.mark.parametrize("call", CALLS)
def test_a_replay_works_on_the_new_elements(call, replays):
    results = [call(xp.asarray(with_gaps(seed))) for seed in (0, 1, 2, 0)]
    assert replays.call_count == 2
    for seed, result in enumerate(results[:3]):
        close(result, call(with_gaps(seed)), 64)
    same(results[3], results[0])
    assert results[3].strides == results[0].strides
    assert results[3]._is_scalar == results[0]._is_scalar


def test_several_results_keep_their_tuple(replays):
    for seed in range(3):
        a = random((50, 6, 4), seed=seed)
        result = xp.linalg.qr(xp.asarray(a))
        close(result.Q @ result.R, a, 16)
    assert replays.call_count == 1


def test_settings_that_compare_equal_are_told_apart():
    x = xp.asarray(random((4, 5)))
    for value in [0.0] * 3 + [-0.0]:
        padded = xp.pad(x, 1, constant_values=(value, value))
        assert bool(xp.signbit(padded[0, 0])) == np.signbit(value)
    for _ in range(3):
        xp.pad(x, (1, 1))
    with pytest.raises(TypeError, match="integers"):
        xp.pad(x, (1.0, 1))


def test_offsets_and_shared_memory_are_told_apart():
    a = random((2, 70_000))
    x, other = xp.asarray(a), xp.asarray(a + 1)
    for _ in range(3):
        assert xp.array_equal(x[0], x[0])
    assert not xp.array_equal(x[0], x[1])
    assert not xp.array_equal(x[0], other[0])


def test_errors_that_depend_on_elements_are_still_raised():
    a = with_gaps(0)
    a[0, 7] = np.nan
    for _ in range(3):
        same(xp.nanargmax(xp.asarray(a), axis=0), np.nanargmax(a, axis=0))
    a[1:, 7] = -np.inf
    same(xp.nanargmax(xp.asarray(a), axis=0), np.nanargmax(a, axis=0))
    a[:, 7] = np.nan
    with pytest.raises(ValueError, match="All-NaN"):
        xp.nanargmax(xp.asarray(a), axis=0)


def test_out_is_written_every_time():
    for seed in range(4):
        a, out = random(SHAPE, seed=seed), xp.asarray(np.zeros(SHAPE[1], np.float32))
        assert xp.std(xp.asarray(a), 0, out=out) is out
        close(out, a.std(0), 16)


def test_a_warning_is_given_every_time():
    x = xp.asarray(random(SHAPE, "complex64"))
    with warnings.catch_warnings(record=True, action="always") as caught:
        for _ in range(4):
            xp.cumsum(x, 0, xp.float32)
    assert len(caught) == 4


def test_work_that_can_fuse_stays_pending():
    x = xp.asarray(random(SHAPE))
    for _ in range(3):
        with xp.profile() as p:
            xp.synchronize(x / xp.std(x, axis=1, keepdims=True))
        assert p.launches == 1


def test_other_work_is_not_recorded(replays):
    a = random(SHAPE)
    x = xp.asarray(a)
    for _ in range(3):
        largest, _ = x.max(), xp.nanmean(x, axis=0)
        same(largest, a.max())
    assert not replays.called


def test_a_replay_keeps_no_memory_and_survives_a_shortage(monkeypatch):
    a = with_gaps(0)
    x = xp.asarray(a)
    before = memory.bytes_in_use(DEVICE)
    for _ in range(3):
        xp.nanvar(x, axis=0)
    assert memory.bytes_in_use(DEVICE) <= before
    monkeypatch.setattr(recording, "allocate", Mock(side_effect=MemoryError))
    close(xp.nanvar(x, axis=0), np.nanvar(a, axis=0), 16)
