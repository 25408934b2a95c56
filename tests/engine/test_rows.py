"""Reductions that share a kernel with each other and with elementwise work."""

import numpy as np
import pytest
from support import DEVICE, close, needs_opencl, random, same

import clarray as xp
from clarray._engine import evaluate
from clarray._engine.schedule import schedule_for
from clarray._runtime.memory import bytes_in_use

pytestmark = [needs_opencl, pytest.mark.usefixtures("always_fuse")]


def softmax(x):
    e = np.exp(x - x.max(-1, keepdims=True))
    return (e / e.sum(-1, keepdims=True),)


def layer_norm(x):
    centred = x - x.mean(-1, keepdims=True)
    return (centred / np.sqrt((centred * centred).mean(-1, keepdims=True) + 1e-3) * x[0],)


def moments(x):
    return x.mean(-1), x.std(-1), np.ptp(x, -1)


def marks(x):
    return (np.where(x == x.max(-1, keepdims=True), x.argmin(-1, keepdims=True), -1),)


def in_place(x):
    x = x.copy()
    if isinstance(x, xp.ndarray):
        xp.synchronize(x)
    x -= x.max(-1, keepdims=True)
    x /= x.sum(-1, keepdims=True)
    return (x,)


def counted(function, x):
    with xp.profile() as p:
        results = function(x)
        xp.synchronize(results)
    return p.launches, results


@pytest.mark.gpu_kernels
@pytest.mark.parametrize("function", [softmax, layer_norm, moments, marks, in_place])
def test_a_row_is_finished_in_one_kernel_with_the_same_bits(function):
    # In place, Oclgrind would report the lanes that are read past a row's end, and ignored.
    a = random((7, 160 if function is in_place else 150))
    x = xp.asarray(a)
    launches, fused = counted(function, x)
    assert launches == 1 + (function is in_place)
    with xp.options(fusion=False):
        unfused = function(x)
    for ours, stepwise, theirs in zip(fused, unfused, function(a)):
        same(ours, np.asarray(stepwise))
        close(ours, theirs, 16)


@pytest.mark.parametrize(
    "dtype, shape", [("float16", (3, 5, 64)), ("float64", (40, 17)), ("float32", (2, 70_000))]
)
def test_other_dtypes_and_lengths_keep_their_bits(dtype, shape):
    x = xp.asarray(random(shape, dtype))
    for function in (softmax, moments):
        with xp.options(fusion=False):
            unfused = function(x)
        for ours, stepwise in zip(function(x), unfused):
            same(ours, np.asarray(stepwise))


def test_siblings_are_computed_when_the_first_is_read(monkeypatch):
    monkeypatch.undo()
    a = random(1 << 21)
    x = xp.asarray(a)
    with xp.profile() as p:
        low, high = x.min(), x.max()
        same(low, a.min())
    assert any("minimum" in event.name and "maximum" in event.name for event in p.events)
    same(high, a.max())


def test_a_named_reduction_is_stored_by_the_kernel_that_uses_it():
    a = random((9, 40))
    x = xp.asarray(a)
    top = x.max(1, keepdims=True)
    xp.synchronize(x - top)
    assert counted(lambda top: top, top)[0] == 0
    same(top, a.max(1, keepdims=True))


def test_a_reduction_does_not_see_later_writes():
    a = random((6, 50), "int32")
    x = xp.asarray(a)
    before = x.sum(1)
    x[2] = 0
    between = x.sum(1)
    x += 1
    xp.synchronize(x)
    same(before, a.sum(1))
    a[2] = 0
    same(between, a.sum(1))


def test_a_result_that_is_used_across_rows():
    a = random((32, 32), "int32")
    x = xp.asarray(a)
    same(x - x.max(1), a - a.max(1))
    same(x.T - x.max(1, keepdims=True), a.T - a.max(1, keepdims=True))
    same(x.max(1)[::-1] + x.min(1), a.max(1)[::-1] + a.min(1))


def test_more_reductions_than_a_kernel_can_take():
    a = random((4, 40), "int32")
    x = xp.asarray(a)
    same(sum((x * i).sum(1) for i in range(11)), sum((a * i).sum(1) for i in range(11)))
    for _ in range(9):
        x, a = x - x.max(1, keepdims=True) // 2, a - a.max(1, keepdims=True) // 2
    same(x, a)


def test_results_that_are_kept_do_not_keep_their_inputs():
    term = np.ones(1 << 20, np.float32)
    totals, before = [], bytes_in_use(DEVICE)
    for _ in range(12):
        totals.append(xp.asarray(term).sum())
        assert bytes_in_use(DEVICE) - before < 1.5 * term.nbytes
    assert [float(total) for total in totals] == [term.size] * 12


def test_partial_results_do_not_replace_an_operand_of_every_segment():
    x = xp.asarray(np.ones((3, 1 << 16), np.int64))
    segments = schedule_for(DEVICE, x._layout, (1,), False).segments
    weights = xp.asarray(np.full((3, segments), 2, np.int64))
    totals = (x * weights[:, :1]).sum(1)
    weights[...] = 0
    same(totals, np.full(3, 2 << 16))


@pytest.mark.parametrize("finish", [xp.synchronize, lambda x: int(x.max())])
@pytest.mark.parametrize("probe", [lambda x: x[:8].sum(), lambda x: x[3] * 8])
def test_probes_that_are_kept_do_not_keep_the_states_of_a_loop(probe, finish):
    x, probes = xp.asarray(np.zeros(1 << 20, np.int32)), []
    before = bytes_in_use(DEVICE)
    for _ in range(120):
        x = x * 1 + 2 - 1
        finish(x)
        probes.append(probe(x))
        assert bytes_in_use(DEVICE) - before < before // 2 + 30 * x.nbytes
    assert list(map(int, probes)) == list(range(8, 968, 8))


def test_an_old_buffer_is_handed_on_only_once(monkeypatch):
    """Waiting reductions may be computed after a search for old inputs has made them needless."""
    a, b = random((6, 40), "int64"), random((6, 1), "int64", seed=1)
    x, y = xp.asarray(a), xp.asarray(b)
    y[...] = (y * (x - x.min(1, keepdims=True))).max(1, keepdims=True)
    del x
    monkeypatch.setattr(evaluate, "WATCHED", 0)
    monkeypatch.setitem(evaluate._watermarks, DEVICE, 0)
    xp.asarray(a)
    same(y, (b * (a - a.min(1, keepdims=True))).max(1, keepdims=True))
