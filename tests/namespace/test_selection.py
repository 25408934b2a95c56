"""Functions that pick, place, count and deduplicate elements, each called as NumPy's is."""

import numpy as np
import pytest
from support import close, random, same

import clarray as xp

GRID = random((4, 6), "int64") % 7
LINE, MASK = GRID.ravel(), GRID > 3
REALS = np.array([2, np.nan, 0, -1, 2, np.nan, 5.5], "float32")
SAMPLES = random(5000)


def call(name, *args, **keywords):
    return pytest.param(getattr(np, name), args, keywords, id=name)


def on_device(value):
    if isinstance(value, list):
        return [on_device(item) for item in value]
    return xp.asarray(value) if isinstance(value, np.ndarray) else value


@pytest.mark.parametrize(
    ("function", "args", "keywords"),
    [
        call("take", GRID, [[5, -1]], axis=1),
        call("take", GRID.T, 7),
        call("take", GRID, LINE * 9 - 20, mode="wrap"),
        call("take", GRID, LINE * 9 - 20, 0, mode="clip"),
        call("take", GRID, [], 1),
        call("take_along_axis", GRID, GRID % 4 - 2, 0),
        call("take_along_axis", GRID, GRID[:1] % 6, -1),
        call("take_along_axis", GRID, LINE, None),
        call("compress", MASK[0, :3], GRID, axis=0),
        call("compress", LINE, GRID),
        call("extract", MASK, GRID),
        call("choose", GRID % 3, [GRID, -1, GRID[0]]),
        call("choose", GRID, [GRID, -1], mode="wrap"),
        call("select", [MASK, GRID > 1], [GRID, 9], -1),
        call("repeat", GRID, 2),
        call("repeat", GRID, np.array([2, 0, 1, 3]), 0),
        call("repeat", GRID[:0], [], 0),
        call("delete", GRID, -2, 1),
        call("delete", GRID, [0, 0, 3], 0),
        call("delete", GRID, slice(None, None, 3)),
        call("delete", GRID, MASK[0], 1),
        call("unravel_index", LINE, (2, 2, 3)),
        call("unravel_index", LINE, (2, 5), order="F"),
        call("nonzero", GRID.reshape(2, 3, 4)),
        call("nonzero", GRID[:, :0]),
        call("flatnonzero", REALS),
        call("argwhere", MASK.T),
        call("argwhere", np.array(1)),
        call("count_nonzero", GRID, axis=0, keepdims=True),
        call("digitize", GRID, np.array([1, 3, 3, 6])),
        call("digitize", GRID, np.array([5, 3, 0]), right=True),
        call("unique", GRID, True, True, True),
        call("unique", GRID[:0], True, True, True),
        call("unique", GRID % 2, True, True, True, axis=1),
        call("unique", REALS, True, True, True),
        call("unique", REALS, equal_nan=False),
        call("unique", np.array(3), return_inverse=True),
        call("unique_all", REALS),
        call("unique_counts", GRID),
        call("unique_inverse", MASK),
        call("isin", GRID, [1, 5]),
        call("isin", GRID, LINE[:5] + 2, invert=True),
        call("isin", LINE * 2**40, LINE[:5] * 2**40),
        call("isin", REALS, REALS[:3]),
        call("isin", LINE + 2**62, (LINE[:3] + 2**62).astype("uint64")),
        call("intersect1d", GRID, LINE[:5] + 2),
        call("intersect1d", GRID, LINE[:5] + 2, return_indices=True),
        call("intersect1d", REALS, REALS[:5].astype("float16")),
        call("intersect1d", LINE[:4] * 1j, GRID * np.complex64(1j)),
        call("intersect1d", LINE, LINE[:0]),
        call("intersect1d", np.arange(9), np.arange(3, 20, 2), assume_unique=True),
        call("union1d", GRID, LINE + 3),
        call("setdiff1d", GRID, LINE + 3),
        call("setxor1d", GRID, LINE + 3),
        call("bincount", LINE, minlength=9),
        call("bincount", LINE[:0]),
        call("bincount", random(300_000, "uint16")),
        call("bincount", LINE, LINE / 4),
        call("histogram", SAMPLES),
        call("histogram", SAMPLES, 7, (-1, 1), density=True),
        call("histogram", REALS, np.array([0, 2, 5.5], "float32")),
        call("histogram", GRID, [0, 2, 6], weights=GRID),
        call("histogram", GRID[:0], 3),
        call("histogram_bin_edges", GRID, 4),
    ],
)
def test_results(function, args, keywords):
    expected, result = function(*args, **keywords), function(*map(on_device, args), **keywords)
    if not isinstance(expected, tuple):
        expected, result = (expected,), (result,)
    for got, wanted in zip(result, expected, strict=True):
        same(got, wanted)


def set_flat(x, key, values):
    x.flat[key] = values


@pytest.mark.parametrize(
    ("function", "args", "keywords"),
    [
        call("put", [0, 5, 5, -1], [10, 20, 30]),
        call("put", LINE * 9, 50, mode="clip"),
        call("put_along_axis", GRID.T % 4, GRID.T, 1),
        call("putmask", MASK, [10, 20, 30, 40, 50]),
        call("place", MASK, [10, 20, 30]),
        (set_flat, (slice(None, None, 5), [10, 20]), {}),
        (set_flat, (7, 10), {}),
        (set_flat, (MASK.ravel(), 10), {}),
    ],
)
def test_changes(function, args, keywords):
    x, expected = xp.asarray(GRID), GRID.copy()
    function(x.T, *map(on_device, args), **keywords)
    function(expected.T, *args, **keywords)
    same(x, expected)


@pytest.mark.parametrize(
    ("function", "args", "keywords"),
    [
        call("take", GRID, [24]),
        call("take", GRID, REALS),
        call("take", GRID, 0, mode="skip"),
        call("take_along_axis", GRID, GRID, 0),
        call("take_along_axis", GRID, LINE, 0),
        call("put", GRID, [0, 24], 1),
        call("putmask", GRID, MASK[0], 1),
        call("place", GRID, MASK, []),
        call("compress", np.ones(5, bool), GRID, 0),
        call("choose", GRID, [1, 2]),
        call("select", [GRID], [GRID]),
        call("repeat", GRID, [1, 2], 0),
        call("repeat", LINE, LINE - 1),
        call("delete", GRID, 4, 0),
        call("unravel_index", LINE, (2, 2)),
        call("nonzero", np.array(1)),
        call("digitize", GRID, np.array([1, 3, 2])),
        call("bincount", LINE - 1),
        call("bincount", REALS),
        call("bincount", LINE, REALS),
        call("histogram", REALS),
        call("histogram", GRID, np.array([2, 1])),
    ],
)
def test_errors(function, args, keywords):
    with pytest.raises((ValueError, TypeError, IndexError)) as expected:
        function(*(a.copy() if isinstance(a, np.ndarray) else a for a in args), **keywords)
    with pytest.raises(expected.type):
        function(*map(on_device, args), **keywords)


def test_flat_reads():
    x = xp.asarray(GRID).T
    for key in (5, -1, slice(2, 9), [[1, 2]]):
        same(x.flat[key], GRID.T.flat[key])
    assert [int(v) for v in x[:2, :2].flat] == list(GRID.T[:2, :2].flat)


@pytest.mark.gpu_kernels
@pytest.mark.parametrize("bins", [5, 5000])
def test_tally_kernels(bins):
    values = random(700, "int32") % bins
    same(xp.bincount(values), np.bincount(values))


def test_weights_in_few_bins():
    values, weights = random(20_000, "uint8") % 3, np.abs(random(20_000))
    close(xp.bincount(values, weights), np.bincount(values, weights), 64)
