import numpy as np
import pytest
from support import DTYPES, random, same

import clarray as xp

ALL_HALVES = np.arange(1 << 16, dtype=np.uint16).view(np.float16)


def same_bits(result, expected, nan_signs=False):
    same(result, expected)
    numbers = ~np.isnan(expected) | nan_signs
    np.testing.assert_array_equal(
        np.signbit(np.asarray(result))[numbers], np.signbit(expected)[numbers]
    )


@pytest.mark.parametrize("wide", ["float32", "float64"])
def test_all_float16_values_cast_both_ways(wide):
    same_bits(xp.asarray(ALL_HALVES).astype(wide), ALL_HALVES.astype(wide), wide == "float32")
    # Each value, each tie between neighbours, and the numbers on either side of those.
    exact = np.sort(ALL_HALVES[np.isfinite(ALL_HALVES)]).astype(wide)
    ties = np.concatenate([(exact[1:] + exact[:-1]) / 2, [65520, -65520]], dtype=wide)
    beside = [np.nextafter(ties, np.array(way, wide)) for way in (np.inf, -np.inf)]
    extremes = np.array([np.finfo(wide).max, np.finfo(wide).tiny], wide)
    a = np.concatenate([ALL_HALVES.astype(wide), ties, *beside, extremes])
    same_bits(xp.asarray(a).astype(np.float16), a.astype(np.float16), wide == "float32")


def test_float16_is_rounded_after_every_operation():
    a, b = ALL_HALVES, np.random.default_rng(0).permutation(ALL_HALVES)
    x, y = xp.asarray(a), xp.asarray(b)
    same_bits((x * y + x) / y - x, (a * b + a) / b - a)


@pytest.mark.filterwarnings("ignore::numpy.exceptions.ComplexWarning")
@pytest.mark.parametrize("source", DTYPES)
def test_every_pair_of_dtypes(source, always_fuse):
    a = random(40, source)
    if a.dtype.kind in "fc":  # out of range, a cast to an integer is undefined
        a = (a * 20 + 64).astype(source)
        a[:3] = 0, 0.5, 1
    x = xp.asarray(a)
    results = [x.astype(target) for target in DTYPES]
    xp.synchronize(results)
    for result, target in zip(results, DTYPES):
        same(result, a.astype(target))


def test_large_floats_to_integers():
    a = np.array([2.0**63, 2.0**64 - 2.0**40, 3e9, 0.9], np.float32)
    same(xp.asarray(a).astype(np.uint64), a.astype(np.uint64))
    same(xp.asarray(a[2:]).astype(np.uint32), a[2:].astype(np.uint32))


def test_a_copy_keeps_every_bit():
    bits = ALL_HALVES.view(np.uint16)
    same(xp.asarray(ALL_HALVES)[::-1].copy().view(np.uint16), bits[::-1])


def test_discarding_an_imaginary_part_warns():
    with pytest.warns(np.exceptions.ComplexWarning):
        xp.asarray(np.ones(2, np.complex64)).astype(np.float32)


def test_bytes_viewed_as_another_dtype_stay_shared():
    a = random((4, 6))
    x = xp.asarray(a) * 2
    a = a * 2
    for v in (x, a):
        v.view(np.uint8)[1, 4:8] = 0
        v.view(np.complex64).imag[2] = 5
        v.view(np.int32)[...] ^= 1
    same(x, a)
    same(x[:, 2:].view(np.int64), a[:, 2:].view(np.int64))


@pytest.mark.gpu_kernels
@pytest.mark.parametrize("dtype", ["int8", "uint32", "int64", "float16", "float32"])
def test_true_becomes_one(dtype):
    same(xp.asarray([True, False]).astype(dtype), np.array([1, 0], dtype))
