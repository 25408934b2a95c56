import numpy as np
import pytest
from support import DEVICE, DTYPES, needs_fp64, needs_opencl, random, same

import clarray as xp
from clarray._array import sort
from clarray._array.fancy import sorted_by
from clarray._engine.sort import gpu, search
from clarray._namespace import sorting


def awkward(shape, dtype):
    """Return data with many ties, and every special value."""
    data, rng = random(shape, dtype), np.random.default_rng(1)
    if data.dtype.kind in "iu":
        special = [0, 1, np.iinfo(dtype).min, np.iinfo(dtype).max]
    else:
        special = [0.0, -0.0, np.nan, -np.nan, np.inf, -np.inf, 1.0]
    for part in (data.real, data.imag) if data.dtype.kind == "c" else (data,):
        chosen = rng.random(shape) < 0.5
        part[chosen] = rng.choice(np.array(special, part.dtype), chosen.sum())
    return data


def check(data, axis=-1, descending=False):
    keys = data if not descending else -data if data.dtype.kind in "fc" else ~data
    order, x = np.argsort(keys, axis, stable=True), xp.asarray(data)
    same(xp.argsort(x, axis=axis, descending=descending), order)
    result = xp.sort(x, axis=axis, descending=descending)
    assert result.dtype == data.dtype
    assert result.tobytes() == np.take_along_axis(data, order, axis).tobytes()


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("descending", [False, True])
def test_dtypes(dtype, descending):
    check(awkward((3, 50), dtype), descending=descending)


@pytest.mark.parametrize("n", [2, 3, 16, 17, 33, 128, 129, 1000, 4096, 4097, 20_000, 300_001])
def test_lengths(n):
    check(awkward((40_000 // n + 1, n), "float32"))


@pytest.mark.parametrize("dtype", ["uint8", "float64"])
def test_long_rows_of_other_sizes(dtype):
    check(awkward(70_000, dtype), descending=True)


@pytest.mark.parametrize(
    ("dtype", "shape"),
    [("bool", (70_001,)), ("int8", (37, 1030)), ("uint8", (2, 50_001)), ("int16", (600_001,))],
)
def test_long_rows_of_small_integers(dtype, shape):
    data = random(shape, dtype) if dtype == "bool" else awkward(shape, dtype)
    check(data), check(data, descending=True)
    x, flat = xp.asarray(data).reshape(-1)[3:], data.reshape(-1)[3:]
    for result, expected in zip(xp.unique_all(x), np.unique_all(flat)):
        same(result, expected)


@pytest.mark.gpu_kernels
def test_network_kernel():
    check(awkward((3, 40), "float32"))


@pytest.mark.gpu_kernels
def test_radix_kernels():
    data = awkward(4200, "int8")
    same(xp.argsort(xp.asarray(data)), np.argsort(data, stable=True))


@pytest.mark.parametrize("dtype", ["int8", pytest.param("float16", marks=pytest.mark.gpu_kernels)])
def test_a_radix_sort_may_overwrite_its_own_copy_only(dtype):
    """These dtypes take an odd and an even number of passes."""
    data = awkward((4200, 2), dtype)
    x = xp.asarray(data)
    same(xp.sort(x, axis=0), np.sort(data, 0, stable=True))
    same(xp.sort(x.reshape(-1)[:4200]), np.sort(data.ravel()[:4200], stable=True))
    same(x, data)


@pytest.mark.parametrize("dtype", ["int64", pytest.param("int8", marks=pytest.mark.gpu_kernels)])
def test_a_long_lexsort_overwrites_none_of_its_keys(dtype, monkeypatch):
    monkeypatch.setattr(sort, "_LARGE", 0)
    keys = (random((3, 8200 if dtype == "int64" else 4200), "int8") // 8).astype(dtype)
    x = xp.asarray(keys)
    same(xp.lexsort(x), np.lexsort(keys))
    same(x, keys)


@needs_opencl
def test_a_lexsort_needs_few_copies_of_a_key():
    keys = random((2, 1 << 19), "int64")
    x, pool = xp.asarray(keys), DEVICE.context.pool
    xp.synchronize()
    pool.free_held()
    before = pool.managed_bytes
    same(xp.lexsort(x), np.lexsort(keys))
    copies = 3.5 if DEVICE.style == "gpu" else 5.5
    assert pool.managed_bytes - before < copies * keys[0].nbytes


@pytest.mark.gpu_kernels
@pytest.mark.parametrize("make", [lambda x: x[1:], lambda x: x[1:] * 2, lambda x: x[:0:-1]])
def test_a_sort_leaves_what_it_carries_unchanged(make):
    keys, data = random(4200, "uint16"), random(4201)
    cargo = make(xp.asarray(data))
    same(sorted_by(xp.asarray(keys), cargo)[1], make(data)[np.argsort(keys, stable=True)])
    same(cargo, make(data))


@pytest.mark.parametrize(
    ("dtype", "low", "spread"),
    [("int64", -(2**63), 2**32 - 1), ("int64", -9, 2**32), ("uint64", 2**64 - 300, 299)],
)
def test_wide_integers_in_a_narrow_range(dtype, low, spread, monkeypatch):
    monkeypatch.setattr(sort, "_LARGE", 0)
    data = np.random.default_rng(0).integers(low, low + spread, 9000, dtype)
    data[:2] = low + spread, low
    check(data, descending=True)
    for result, expected in zip(xp.unique_all(xp.asarray(data)), np.unique_all(data)):
        same(result, expected)


@needs_fp64
@pytest.mark.gpu_kernels
def test_radix_sort_skips_the_bits_that_all_keys_share(monkeypatch):
    monkeypatch.setattr(gpu, "_WORTH_A_LOOK", 0)
    monkeypatch.setattr(gpu, "_FEW_TILES", 1)
    data = 1024 + (random(4200, "uint8") | 1) * 2.0
    same(xp.sort(xp.asarray(data)[1:]), np.sort(data[1:]))


@pytest.mark.gpu_kernels
@pytest.mark.parametrize("dtype", ["float32", "int64"])
def test_searching_a_small_table(dtype, monkeypatch):
    monkeypatch.setattr(search, "_WORTH_A_COPY", 0)
    data = awkward(301, dtype)
    x, table = xp.asarray(data), np.sort(data[:40])
    same(xp.searchsorted(xp.asarray(table), x, "right"), np.searchsorted(table, data, "right"))
    same(xp.isin(x, xp.asarray(table)), np.isin(data, table))


@pytest.mark.parametrize("nan", [False, True])
def test_a_long_complex_vector(nan, monkeypatch):
    monkeypatch.setattr(sorting, "_WORTH_A_LOOK", 0)
    check(awkward(4200, "complex64") if nan else random(4200, "complex64").round())


def test_bfloat16():
    bfloat16 = pytest.importorskip("ml_dtypes").bfloat16
    data = awkward(60, "float32").astype(bfloat16)
    same(xp.argsort(xp.asarray(data)), np.argsort(data.astype("float32"), stable=True))


def test_axes_views_and_edges():
    data = awkward((4, 5, 6), "float32")
    for axis in (0, -2):
        check(data, axis)
    x = xp.asarray(data)
    same(np.sort(x[1:, ::-2], axis=None, kind="stable"), np.sort(data[1:, ::-2], axis=None))
    x[1].sort(axis=0)
    data[1].sort(axis=0)
    same(x, data)
    check(data[:, :0])
    check(data[..., :1])
    same(xp.argsort(xp.asarray(3)), np.argsort(3))
    for keywords in ({"kind": "bubble"}, {"order": "a"}, {"axis": 3}):
        with pytest.raises(ValueError):
            xp.sort(x, **keywords)


@pytest.mark.parametrize("flaw", [None, "nan", "ties", "misleading sample"])
def test_selecting_without_a_full_sort(flaw, monkeypatch):
    monkeypatch.setattr(sorting, "_WORTH_SPLITTING", {"cpu": 0, "gpu": 0})
    monkeypatch.setattr(sorting, "_SAMPLE", 1000)
    data = random((2, 3000))
    if flaw == "nan":
        data[0, 1::7] = np.nan
    elif flaw == "ties":
        data = data.round()
    elif flaw:
        data[:, ::3] += 9
    x, ordered = xp.asarray(data), np.sort(data)
    for k in (0, 1700, 2999):
        order = np.asarray(xp.argpartition(x.T, k - 3000, axis=0)).T
        assert (np.sort(order) == np.arange(3000)).all()
        for result in (np.asarray(xp.partition(x, k)), np.take_along_axis(data, order, 1)):
            parts = np.sort(result[:, :k]), result[:, k : k + 1], np.sort(result[:, k + 1 :])
            np.testing.assert_array_equal(np.hstack(parts), ordered)
    same(xp.median(x, axis=1), np.median(data, axis=1))
    same(xp.nanmedian(x, axis=1), np.nanmedian(data, axis=1))
    same(xp.quantile(x, [0.9, 1], method="lower"), np.quantile(data, [0.9, 1], method="lower"))


@pytest.mark.parametrize("flaw", [None, "ties", complex(0, np.nan), complex(np.nan, 0)])
def test_selecting_complex_numbers_without_a_full_sort(flaw, monkeypatch):
    monkeypatch.setattr(sorting, "_WORTH_SPLITTING", {"cpu": 0, "gpu": 0})
    monkeypatch.setattr(sorting, "_SAMPLE", 1000)
    data = random(3001, "complex64")
    if flaw == "ties":
        data.real = data.real.round()
    elif flaw:
        data[1::7] += flaw
    x, ordered = xp.asarray(data), np.sort(data)
    for result in (np.asarray(xp.partition(x, 1700)), data[np.asarray(xp.argpartition(x, 1700))]):
        parts = np.sort(result[:1700]), result[1700], np.sort(result[1701:])
        assert np.hstack(parts).tobytes() == ordered.tobytes()
    same(xp.median(x), np.median(data))


@pytest.mark.parametrize("dtype", ["float32", "complex64"])
@pytest.mark.parametrize("shape", [(1, 5, 6), (4, 1, 6), (1, 5, 1), (1, 1, 1)])
def test_broadcast_arrays(dtype, shape):
    once = awkward(shape, dtype)
    data, x = np.broadcast_to(once, (4, 5, 6)), xp.broadcast_to(xp.asarray(once), (4, 5, 6))
    for axis in range(3):
        order = np.argsort(data, axis, stable=True)
        ordered = np.take_along_axis(data, order, axis)
        for result, expected in [
            (xp.sort(x, axis), ordered),
            (xp.argsort(x, axis), order),
            (xp.partition(x, range(4), axis)[:4, :4, :4], ordered[:4, :4, :4]),
            (xp.argpartition(x, range(4), axis)[:4, :4, :4], order[:4, :4, :4]),
        ]:
            same(result, expected)
            assert result.flags.writeable and all(result.strides)


@pytest.mark.parametrize(
    ("shape", "axis"),
    [pytest.param((4200,), 0, marks=pytest.mark.gpu_kernels), ((3, 200), 1), ((20_000, 2), 0)],
)
def test_random_words_that_share_their_top_bits_or_all(shape, axis, monkeypatch):
    monkeypatch.setattr(sort, "_MANY_WORDS", 0)
    rng = np.random.default_rng(0)
    words = rng.integers(2**64, size=shape, dtype="uint64")
    flat = words.reshape(-1)
    for bits in (1, 6, 20, 50):
        noise = rng.integers(2**bits, size=90, dtype="uint64")
        flat[rng.integers(flat.size, size=90)] = (
            flat[rng.integers(flat.size, size=9)].repeat(10) ^ noise
        )
    x = xp.asarray(words)
    same(sort.order_random(x, axis), np.argsort(words, axis, stable=True))
    same(x, words)


@pytest.mark.parametrize(
    "dtype", ["bool", "int8", "float16", "float32", "uint64", "float64", "complex64", "complex128"]
)
@pytest.mark.parametrize(("shape", "axis"), [((3, 1100), 1), ((2070, 2), 0), ((300_001,), 0)])
def test_partitions_near_an_end(dtype, shape, axis):
    plain, n = random(shape, dtype), shape[axis]
    for data in plain, np.sort(plain, axis), plain if dtype == "bool" else awkward(shape, dtype):
        order, x = np.argsort(data, axis, stable=True), xp.asarray(data)
        for rank in 0, 2, n // 300, -1, -(n // 300):
            found, end = np.array(xp.argpartition(x, rank, axis)), rank + (rank >= 0)
            parts = [np.split(z, [end], axis) for z in (found, order)]
            for ours, wanted in zip(*parts):  # both sides hold what a stable sort puts there
                assert np.array_equal(np.sort(ours, axis), np.sort(wanted, axis))
            assert np.array_equal(found.take(rank, axis), order.take(rank, axis))
            moved = np.array(xp.partition(x, rank, axis))
            for ours, wanted in zip(np.split(moved, [end], axis), parts[1]):
                both = ours, np.take_along_axis(data, wanted, axis)
                np.testing.assert_array_equal(*(np.sort(z, axis, stable=True) for z in both))
            ranked = np.take_along_axis(data, order, axis)
            np.testing.assert_array_equal(moved.take(rank, axis), ranked.take(rank, axis))


def test_lexsort_and_partition():
    keys = random((3, 2, 50), "int32") % 3
    same(xp.lexsort(xp.asarray(keys)), np.lexsort(keys))
    same(np.lexsort((xp.asarray(keys[0]), keys[1]), 0), np.lexsort(keys[:2], 0))
    data = random(50)
    middle = np.partition(data, 7)[7]
    same(xp.partition(data, 7)[7], middle)
    assert (data[np.asarray(xp.argpartition(data, [7, -1]))[:7]] < middle).all()
    with pytest.raises(ValueError, match="kth"):
        xp.partition(data, 50)


@pytest.mark.parametrize(
    "dtype", ["int8", pytest.param("float32", marks=pytest.mark.gpu_kernels), "uint64", "complex64"]
)
@pytest.mark.parametrize("side", ["left", "right"])
def test_searchsorted(dtype, side):
    table, wanted = np.sort(awkward(99, dtype)), awkward((3, 70), dtype)
    same(xp.searchsorted(table, wanted, side), np.searchsorted(table, wanted, side))


@pytest.mark.parametrize("dtype", ["int8", "float32", "uint64", "complex64"])
@pytest.mark.parametrize("side", ["left", "right"])
def test_searching_for_nearly_sorted_elements(dtype, side):
    table = np.sort(np.concatenate([random(9000, dtype), awkward(1000, dtype)]))
    for wanted in table[::3].copy(), np.repeat(table, 2), np.sort(awkward(5001, dtype)):
        wanted[::97] = wanted[::97][::-1].copy()
        same(xp.searchsorted(table, wanted, side), np.searchsorted(table, wanted, side))


def test_searchsorted_arguments():
    data = np.array([5, 1, 3], "int8")
    x, order = xp.asarray(data), np.argsort(data)
    for wanted in (3, 1000, np.float32(2.5), []):
        same(x.searchsorted(wanted, sorter=order), data.searchsorted(wanted, sorter=order))
    same(xp.searchsorted(x[:0], x), np.zeros(3, int))
    for keywords in ({"side": "up"}, {"sorter": [0, 1, 3]}, {"sorter": [0]}):
        with pytest.raises(ValueError):
            xp.searchsorted(x, 1, **keywords)
