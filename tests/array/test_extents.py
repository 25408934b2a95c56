"""Indices whose range is known are not checked again, and never go unchecked otherwise."""

import numpy as np
import pytest
from support import needs_opencl, random, same

import clarray as xp
from clarray._array import extents
from clarray._array.values import edge_of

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


@pytest.mark.parametrize(
    "code",
    [
        "(u + 1) % 30",
        "xp.clip(u, 0, 29)",
        "u & 15",
        "xp.minimum(i + 1, 29)",
        "29 - i",
        "(i // 2 * 2).astype('int8')",
        "xp.where(u > 0, i, 0)",
        "(u > 0).astype('int32')",
        "xp.argsort(u)",
        "xp.searchsorted(xp.sort(u)[:29], u)",
        "xp.stack([u] * 5).argmax(0)",
    ],
)
def test_ranges_follow_from_how_indices_were_made(data, code):
    a, order, x, i = data
    wild = random(30, "int64")
    names = {"xp": xp, "i": i, "u": xp.asarray(wild)}
    count, result = waits(lambda: x[eval(code, names)])
    assert count == 0
    same(result, a[eval(code, {"xp": np, "i": order, "u": wild})])


@pytest.mark.parametrize("seed", range(4))
def test_no_arithmetic_hides_a_bad_index(seed):
    rng, a = np.random.default_rng(seed), random(100)
    x = xp.asarray(a)
    functions = [np.add, np.subtract, np.multiply, np.floor_divide, np.remainder, np.minimum]
    functions += [np.maximum, np.bitwise_and, lambda p, q: np.where(p > 3, p, q)]
    for _ in range(60):
        dtype = rng.choice(["int8", "uint8", "int64"])
        ramps = [np.arange(n, n + 9).astype(dtype) for n in rng.integers(-9, 99, 2)]
        pool = [(host, xp.asarray(host)) for host in ramps]
        for _ in range(3):
            f, number = functions[rng.integers(len(functions))], int(rng.integers(0, 120))
            other = pool[rng.integers(len(pool))] if rng.random() < 0.5 else (number, number)
            pool.append(tuple(map(f, pool[-1], other)))
        host, ours = pool[-1]
        low, high = extents._extent(edge_of(ours), 0, 6)
        assert low <= host.min() <= host.max() <= high
        if host.max() >= 100 or int(host.min()) < -100:
            with pytest.raises(IndexError):
                x[ours]


def test_a_check_is_remembered_unless_it_guards_a_write_to_the_indices():
    x, i = xp.asarray(random(200)), xp.asarray(np.arange(100)[::-1].copy())
    assert [waits(lambda: x[i])[0] for _ in range(2)] == [1, 0]
    j = xp.asarray(np.arange(100))
    j[j] = 200
    with pytest.raises(IndexError):
        x[j]


def test_a_mask_is_counted_once_until_it_is_written(data):
    a, _, x, _ = data
    host = a[:, 0] > 0
    mask = xp.asarray(host)
    assert waits(lambda: x[mask])[0] == 1
    xp.nonzero(mask)[0][:] = 0  # which is the caller's own
    count, (rows, column) = waits(lambda: (x[mask], x[:, 1][mask]))
    assert count == 0
    same(rows, a[host])
    same(column, a[host, 1])
    same(x[:16][mask[:16]], a[:16][host[:16]])
    for m in (mask, host):
        m[3] = ~m[3]
    same(x[mask], a[host])
    for m in (mask, host):
        m[m] = m[::-1][m]
    same(x[mask], a[host])


@pytest.mark.parametrize("dtype", ["int64", "uint8"])
@pytest.mark.parametrize("count", [50, 5000])
def test_sums_by_the_same_indices_follow_later_writes(dtype, count):
    host = np.random.default_rng(0).integers(0, 40, count).astype(dtype)
    i, w, launches = xp.asarray(host), random((count, 2)), []
    ours = xp.asarray(w)
    for turn in range(10):
        if turn == 5:
            i[3:9], host[3:9] = 39, 39
        expected, total = np.zeros((40, 2), np.float32), xp.zeros((40, 2), np.float32)
        np.add.at(expected, host, w)
        with xp.profile() as p:
            xp.add.at(total, i, ours)
        same(total, expected)
        launches.append(p.launches)
    assert launches[4] == launches[9] <= 3


def test_the_slices_of_reduceat_are_measured_once_until_they_are_written():
    a, starts = random(600, "int64"), np.arange(0, 600, 6)
    x, ours = xp.asarray(a), xp.asarray(starts)
    assert [waits(lambda: xp.add.reduceat(x, ours))[0] for _ in range(2)] == [1, 0]
    with pytest.raises(IndexError):
        xp.add.reduceat(x[:500], ours)
    ours[4], starts[4] = 19, 19
    for _ in range(2):
        same(xp.add.reduceat(x, ours), np.add.reduceat(a, starts))


def test_a_permutation_is_scattered_in_one_launch_until_it_is_written():
    a = random(500)
    x, order = xp.asarray(a), xp.argsort(xp.asarray(a))
    host = np.array(order)

    def launches(ours, theirs):
        total, expected = xp.asarray(a), a.copy()
        with xp.profile() as p:
            xp.add.at(total, ours, x)
        np.add.at(expected, theirs, a)
        same(total, expected)
        return p.launches

    assert launches(order, host) == 1
    launches(xp.broadcast_to(order[:1], (500,)), host[:1].repeat(500))
    order[::7], host[::7] = 3, 3
    launches(order, host)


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
