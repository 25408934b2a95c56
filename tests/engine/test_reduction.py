import itertools

import numpy as np
import pytest
from support import DTYPES, close, needs_opencl, random, same

import clarray as xp

LAYOUTS = {
    "plain": lambda a: a,
    "transposed": lambda a: a.transpose(2, 0, 1),
    "strided": lambda a: a[::-1, 1:, ::2],
}
ALL_AXES = [axes for n in range(4) for axes in itertools.combinations(range(3), n)]


@pytest.mark.parametrize("view", LAYOUTS.values(), ids=LAYOUTS)
@pytest.mark.parametrize("shape", [(5, 7, 3), (3, 4, 37), (300, 2, 16)])
def test_every_set_of_axes(shape, view):
    a = random(shape, "int32")
    x = view(xp.asarray(a))
    for axes in ALL_AXES:
        same(x.sum(axes), view(a).sum(axes))
    same(x.sum(1, keepdims=True), view(a).sum(1, keepdims=True))


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_dtype(dtype):
    a = random((5, 37), dtype)
    x = xp.asarray(a)
    for name in ("max", "argmin", "any"):
        same(getattr(xp, name)(x, axis=1), getattr(np, name)(a, axis=1))
    same(x.min(0), a.min(0))
    close(x.sum(1), a.sum(1))


@pytest.mark.parametrize("dtype", ["bool", "int16", "float16", "float32", "complex128"])
def test_statistics(dtype):
    a = random((9, 21), dtype)
    x = xp.asarray(a)
    exact = a.astype(np.result_type(a, np.float64))
    close(x.mean(1), exact.mean(1).astype(a.mean(1).dtype))
    close(xp.var(x, axis=0, correction=1), exact.var(0, ddof=1).astype(a.var(0).dtype))
    close(np.std(x), exact.std().astype(a.std().dtype))
    close(x[:, :4].prod(1), a[:, :4].prod(1))
    same(x.all(0), a.all(0))


@pytest.mark.gpu_kernels
@pytest.mark.parametrize(
    "shape, axis", [((40_000,), 0), ((1100, 9), 0), ((70, 50), 1), ((9, 3), 1)]
)
def test_first_of_equal_extremes_across_segments(shape, axis):
    a = np.round(random(shape) * 0.7)
    x = xp.asarray(a)
    same(x.argmax(axis), a.argmax(axis))
    same(x.sum(axis), a.sum(axis))
    a.flat[a.size // 2 :: 5] = np.nan
    same(xp.asarray(a).argmax(axis), a.argmax(axis))


@pytest.mark.parametrize("length", [1000, 9001])
def test_booleans_whose_first_hit_may_end_the_search(length):
    firsts = np.array([0, 15, 255, 256, 700, length - 1, length])[:, None]
    a = (np.arange(length) == firsts) | (random((7, length), bool) & (np.arange(length) > firsts))
    x = xp.asarray(a)
    for name in ("any", "max", "argmax", "count_nonzero"):
        same(getattr(xp, name)(x, axis=1), getattr(np, name)(a, axis=1))
    for name in ("all", "argmin"):
        same(getattr(xp, name)(~x, axis=1), getattr(np, name)(~a, axis=1))
    same(xp.logical_xor.reduce(x, 1), np.logical_xor.reduce(a, 1))
    # Other work in the same pass must go on to the end.
    flipped, some, every = ~x, x.any(1), (~x[:, ::-1]).all(1)
    xp.synchronize(flipped, some, every, rest := flipped.argmax(1))
    same(flipped, ~a)
    same(xp.stack([some, ~every]), [a.any(1)] * 2)
    same(rest, (~a).argmax(1))
    same(x ^ x.any(1, keepdims=True), a ^ a.any(1, keepdims=True))


def test_positions_are_counted_in_c_order():
    a = np.round(random((30, 41)))
    same(xp.asarray(a).T.argmax(), a.T.argmax())
    same(xp.asarray(a)[::-1].argmin(keepdims=True), a[::-1].argmin(keepdims=True))


@pytest.mark.parametrize("shape, axis", [((19,), 0), ((50_000,), 0), ((900, 5), 0), ((4, 700), 1)])
def test_positions_among_the_worst_possible_values(shape, axis):
    lowest = np.full(shape, -np.inf, np.float32)
    same(xp.asarray(lowest).argmax(axis), lowest.argmax(axis))
    lowest.flat[-2] = 0
    same(xp.asarray(lowest).argmax(axis), lowest.argmax(axis))


@pytest.mark.parametrize(
    "shape, axis", [((3_000_017,), 0), ((1_000_003, 3), 0), ((3, 1_000_003), 1)]
)
@needs_opencl
def test_sums_are_as_accurate_as_pairwise_ones(shape, axis):
    for a in (np.full(shape, 0.1, np.float32), abs(random(shape))):
        exact = a.sum(axis, dtype=np.float64)
        error = abs(np.asarray(xp.asarray(a).sum(axis)) - exact) / exact
        assert error.max() < 4 * np.finfo(np.float32).eps


@needs_opencl
@pytest.mark.parametrize("shape", [(700, 100), (9000, 3, 3), (33, 2048)])
def test_fusion_does_not_change_the_order_of_a_sum(shape):
    x, y = xp.asarray(random(shape)), xp.asarray(random(shape[-1], "float16", 1))
    held = x * y
    xp.synchronize(held)
    for axis in (None, 0, -1):
        same((x * y).sum(axis), held.sum(axis))


def test_keywords():
    a, mask = random((6, 5), "int8"), random((6, 5), "bool", 1)
    x = xp.asarray(a)
    same(x.sum(0, dtype=np.int8), a.sum(0, dtype=np.int8))
    same(np.sum(x, 1, initial=7, where=mask), np.sum(a, 1, initial=7, where=mask))
    same(x.max(0, initial=50, where=mask[0]), a.max(0, initial=50, where=mask[0]))
    close(x.mean(where=mask), a.mean(where=mask))
    out = xp.zeros(5, np.float32)
    assert x.sum(0, out=out) is out
    same(out, a.sum(0, dtype=np.float32))


@pytest.mark.filterwarnings("ignore::numpy.exceptions.ComplexWarning")
@pytest.mark.parametrize(
    "source, dtype", [("float32", "int32"), ("complex64", "float32"), ("complex64", "complex64")]
)
def test_variance_in_an_unusual_dtype(source, dtype):
    a = random((4, 9), source) * 5 + 3
    close(xp.asarray(a).var(1, dtype), a.var(1, dtype))


def test_empty_axes_and_errors():
    a = np.zeros((0, 3), np.float32)
    x = xp.asarray(a)
    same(x.prod(0), a.prod(0))
    same(x.all(), a.all())
    same(x.max(1), a.max(1))
    same(x.max(0, initial=2), a.max(0, initial=2))
    same(x.mean(0), np.full(3, np.nan, np.float32))
    with pytest.raises(ValueError, match="empty axis"):
        x.argmax(0)
    with pytest.raises(np.exceptions.AxisError):
        x.sum(2)
    with pytest.raises(ValueError, match="repeated axis"):
        x.sum((0, -2))


@pytest.mark.parametrize("dtype", ["bool", "int8", "float16", "float32", "complex64"])
@pytest.mark.parametrize("shape", [(70, 90), (3, 130), (5, 9, 70), (2, 1, 200)])
def test_the_first_extreme_of_an_array_whose_rows_lie_across_memory(dtype, shape, monkeypatch):
    monkeypatch.setattr("clarray._namespace.searching._WORTH_TWO_STEPS", 0)
    for seed in range(4):  # which ends in replays
        a = np.random.default_rng(seed).integers(-9, 9, shape).astype(dtype)
        if seed % 2 and a.dtype.kind in "fc":
            a.flat[[seed * 20, -seed]] = np.nan
        x = xp.asarray(a)
        same(x.T.argmax(), a.T.argmax())
        same(np.argmin(x.T[::-1], keepdims=True), np.argmin(a.T[::-1], keepdims=True))
        same(np.nanargmax(x.T), np.nanargmax(a.T))
