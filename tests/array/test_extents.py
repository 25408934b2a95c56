"""Indices whose range is known are not checked again, and never go unchecked otherwise."""

import numpy as np
import pytest
from support import needs_opencl, random, same

import clarray as xp

pytestmark = needs_opencl


def waits(function):
    with xp.profile() as p:
        result = function()
    return p.transfers, result


@pytest.fixture
def data(monkeypatch):
    monkeypatch.setattr("clarray._array.transfer._FEW_INDICES", 0)
    a, order = random((30, 4)), np.random.default_rng(0).permutation(30)
    x, i = xp.asarray(a), xp.asarray(order)
    for _ in range(3):
        x[i[:10]]
    return a, order, x, i


def test_known_indices_need_no_wait(data):
    a, order, x, i = data
    for ours, theirs in [
        (lambda: x[i[10:]], a[order[10:]]),
        (lambda: x[i[i[::2]], 1], a[order[order[::2]], 1]),
        (lambda: x[xp.arange(30), x.argmax(1)], a.max(1)),
    ]:
        count, result = waits(ours)
        assert count == 0
        same(result, theirs)


def test_known_indices_are_still_refused_by_a_shorter_axis(data):
    *_, x, i = data
    for indices in (i, xp.arange(30), xp.arange(30)[::-1], i[i]):
        with pytest.raises(IndexError, match="index 29 is out of bounds"):
            x[:29][indices]


@pytest.mark.parametrize(
    "spoil",
    [
        lambda i: i.__setitem__(3, 30),
        lambda i: i.__setitem__([3], 30),
        lambda i: i.__iadd__(1),
        lambda i: np.add.at(i, [3], 30),
        lambda i: i.view(np.uint8).__setitem__(1, 1),
    ],
)
def test_a_write_forgets_the_range(data, spoil):
    *_, x, i = data
    spoil(i)
    for _ in range(4):
        with pytest.raises(IndexError):
            x[i]
        with pytest.raises(IndexError):
            x[i, 0] = 0


def test_a_few_indices_from_the_host_are_known_at_once():
    a = random((5, 3))
    x, good, bad = xp.asarray(a), xp.asarray([4, 0]), xp.asarray([0, 5])
    count, result = waits(lambda: x[good])
    assert count == 0
    same(result, a[[4, 0]])
    with pytest.raises(IndexError, match="index 5 is out of bounds"):
        x[bad]


def test_negative_indices_wrap_however_often_they_are_used():
    a, i = random(9), np.array([-1, 4, -9] * 30)
    x, ours = xp.asarray(a), xp.asarray(i)
    for _ in range(5):
        same(x[ours], a[i])
    same(x[xp.arange(-3, 3)], a[np.arange(-3, 3)])
