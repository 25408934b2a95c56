"""What the comparison with NumPy is too small to show about making and joining arrays."""

import warnings

import numpy as np
import pytest
from support import DEVICE, close, needs_fp64, needs_opencl, random, same

import clarray as xp


def same_bits(result, expected):
    same(result, expected)
    assert result.tobytes() == expected.tobytes()


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", "int32"])
def test_ranges_match_bit_for_bit(dtype):
    rng = np.random.default_rng(0)
    cases = [(-0.0, 5.0, 5), (0.0, -3.0, 3), (1e-3, 1e3, 1), (0.0, 5e-324, 40), (7, 7.5, 3000)]
    cases += [(*rng.normal(0, 100, 2).tolist(), int(rng.integers(1, 500))) for _ in range(40)]
    for start, stop, count in cases:
        for endpoint in (True, False):
            arguments = start, stop, count, endpoint, False, dtype
            same_bits(xp.linspace(*arguments), np.linspace(*arguments))
        arguments = start, stop, (stop - start) / count or 1, dtype
        same_bits(xp.arange(*arguments), np.arange(*arguments))


@needs_fp64
def test_new_arrays_stay_pending():
    with xp.profile() as profile:
        x = xp.linspace(0, 1, 300)
        made = xp.tril(xp.eye(300) + xp.meshgrid(x, x)[0]), xp.tile(xp.full(3, x[1]), 2)
    assert not profile.events
    same(made[1], np.full(6, 1 / 299))


@pytest.mark.gpu_kernels
@pytest.mark.parametrize("dtype", ["uint8", "float32", "complex128"])
def test_many_small_pieces(dtype):
    hosts = [random((2, i % 5, 3), dtype, seed=i) for i in range(45)]
    pieces = [xp.asarray(np.stack([a, a]))[1] for a in hosts]
    pieces[3], hosts[3] = pieces[3][::-1], hosts[3][::-1]
    same(xp.concatenate(pieces, 1), np.concatenate(hosts, 1))


@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_many_pieces_with_long_rows(dtype):
    hosts = [random((3, 15 + 17 * i), dtype, seed=i) for i in range(12)]
    same(xp.concatenate([xp.asarray(a) for a in hosts], 1), np.concatenate(hosts, 1))


@pytest.mark.parametrize("dtype", ["bool", "int16", "float32", "int64", "complex128"])
def test_repeats_that_are_long_short_and_zero(dtype):
    a, counts = random(600, dtype), abs(random(300, "int64")) % 90
    counts[:5] = counts[100:140] = counts[-3:] = 0
    counts[[7, 200]] = 16_384 - counts[5:7].sum(), 300_000
    same(xp.repeat(xp.asarray(a)[::-2], counts), np.repeat(a[::-2], counts))
    same(xp.repeat(xp.asarray(a), np.zeros(600, int)), a[:0])
    with pytest.raises(ValueError, match="too big"):
        xp.repeat(xp.asarray(a[:3]), [5, 2**63 - 1, 2**63 - 1])


@pytest.mark.parametrize(("k", "order"), [(0, "C"), (-700, "F"), (1100, "C")])
def test_a_large_narrow_eye(k, order):
    x = xp.eye(1000, 1100, k, "int8", order)
    assert x.flags[order]
    same(x, np.eye(1000, 1100, k, "int8"))


def test_a_few_insertions_into_a_long_array():
    a, places, new = random((2, 200_000), "int8"), [70_000, 0, -1, 70_000, 200_000], [1, 2, 3, 4, 5]
    same(xp.insert(xp.asarray(a), places, new, 1), np.insert(a, places, new, 1))


@needs_opencl
def test_many_small_pieces_take_few_launches_and_no_transfers():
    a = random((320, 4))
    x = xp.asarray(a)
    rows, elements = list(x), list(x[:, 1])
    with xp.profile() as profile:
        results = xp.stack(rows, 1), xp.asarray([elements, elements]), xp.stack(elements)
    assert (profile.launches, profile.transfers) == (40, 0)
    same(results[0], a.T)
    same(results[1], np.stack([a[:, 1]] * 2))
    same(results[2], a[:, 1])


def test_nested_arrays_keep_or_change_their_device():
    x = xp.asarray([0, 1], device="host")
    assert xp.asarray([x, x]).device is x.device
    moved = xp.asarray([x, xp.arange(2)], device=DEVICE)
    assert moved.device is DEVICE
    same(moved, np.array([[0, 1], [0, 1]]))


@pytest.mark.gpu_kernels
@pytest.mark.parametrize("mode", ["full", "same", "valid"])
def test_convolution_in_blocks(mode):
    a, v = random(150, "int8"), random(9, "int8", seed=1)
    same(xp.convolve(xp.asarray(a)[3:], v, mode), np.convolve(a[3:], v, mode))


def test_long_convolutions(monkeypatch):
    monkeypatch.setattr("clarray._engine.correlate._TERMS_PER_LAUNCH", 1)
    a, v = abs(random(5000)), abs(random(3001, seed=1))
    expected = np.correlate(a.astype(float), v.astype(float), "full").astype(np.float32)
    close(xp.correlate(a, v, "full"), expected)


def test_as_strided_stays_inside_the_memory():
    x = xp.arange(6, dtype=xp.int32)[2:]
    as_strided = xp.lib.stride_tricks.as_strided
    same(as_strided(x, (3,), (-4,)), np.array([2, 1, 0], np.int32))
    for shape, strides in [((4,), (-4,)), ((5,), (4,)), ((2,), (6,)), ((2, 2), (4,)), ((5,), None)]:
        with pytest.raises(ValueError):
            as_strided(x, shape, strides)


def test_a_scalar_is_not_changed_through_a_view():
    total = xp.arange(4).sum()
    for view in (total.reshape(1), xp.atleast_1d(total), xp.asarray(total), total.ravel()):
        view[...] = 0
    assert total == 6


def test_writing_can_be_forbidden():
    x = xp.zeros(3, dtype=xp.int32)
    x.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        x[1:] += 1
    with pytest.raises(ValueError, match="read-only"):
        x[1:].setflags(write=True)
    x.setflags(write=True)
    x += 1
    assert x.flags["WRITEABLE"] and x.tolist() == [1, 1, 1]


@pytest.mark.parametrize("dtype", ["int16", "float32", "int64", "complex64"])
def test_float64_is_written_to_other_dtypes_on_a_device_without_it(dtype, monkeypatch):
    monkeypatch.setattr(DEVICE, "fp64", False)
    a = np.array([1.5, -2.5, 3])
    x = xp.zeros(4, dtype=dtype)
    with xp.options(fallback="allow"), warnings.catch_warnings(action="ignore"):
        x[1:] = xp.asarray(a)
    same(x, np.array([0, *a]).astype(dtype))


@pytest.mark.gpu_kernels
@pytest.mark.parametrize("points", [1, 9])
def test_interp_has_numpys_bits_at_every_kind_of_point(points):
    knots, values = np.sort(random(points + 1, "uint8") % 8.0), random(points + 1, "float64")
    values[3:5] = np.inf
    x = np.r_[np.nan, np.inf, -np.inf, 0, np.arange(-1, 9, 0.25)].reshape(4, -1).T
    result = xp.interp(xp.asarray(x), xp.asarray(knots)[1:], xp.asarray(values)[1:], right=3)
    same(result, np.interp(x, knots[1:], values[1:], right=3))


def test_nanargmax_looks_past_a_first_nan():
    data = np.array([[np.nan, 1, 4], [np.nan, 2, 3]], "float32")
    same(xp.nanargmax(xp.asarray(data)), np.nanargmax(data))
    with pytest.raises(ValueError, match="All-NaN"):
        xp.nanargmax(xp.asarray(data)[:, 0])
