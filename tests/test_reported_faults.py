"""Faults that users report against libraries of this kind, each as a small case."""

import copy
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import support

import clarray as xp

F16, F32, I32 = np.float16, np.float32, np.int32


def dev(values, dtype=None):
    """Move a private copy to the device, keeping its memory order."""
    return xp.asarray(np.array(values, dtype=dtype, order="K"))


def same(result, expected, dtype=None):
    support.same(result, np.asarray(expected, dtype))


def small_ints(seed, *shape):
    """Whole numbers in float32, so sums of products are exact in any order."""
    return np.random.default_rng(seed).integers(-8, 9, shape).astype(F32)


def test_float16_add_rounds_to_nearest_even():
    # Each exact sum lies halfway between two float16 values.
    left = [7.0390625, -7.0390625, 2048.0, 2050.0]
    right = dev([7.20703125, -7.20703125, 1.0, 1.0], F16)
    expected = [14.25, -14.25, 2048.0, 2052.0]
    same(dev(left, F16) + right, expected, F16)
    total = dev(left, F16)
    alias = total
    total += right
    same(alias, expected, F16)


def test_float16_reductions_accumulate_in_float32():
    # A float16 running total stops growing at 2048 and overflows past 65504.
    ones = dev(np.ones(5000, F16))
    same(ones.sum(), 5000, F16)
    same(xp.dot(ones, ones), 5000, F16)
    same(dev(np.full(300, 1000, F16)).mean(), 1000, F16)
    row = np.array([60000, 60000, -60000, -60000, 3], F16)
    product = dev([row, row]) @ dev(np.ones((5, 3), F16))
    same(product, np.full((2, 3), 3, F16))


def test_operands_with_different_memory_orders():
    a, b = small_ints(1, 5, 7), small_ints(2, 5, 7)
    same(dev(a) - dev(np.asfortranarray(b)), a - b)
    same(dev(a) - dev(b.T.copy()).T, a - b)
    same(dev(a).T.reshape(-1), a.T.reshape(-1))


def test_reversed_offset_and_broadcast_views():
    a = np.arange(9 * 13, dtype=F32).reshape(9, 13)
    x = dev(a)
    same(x[::-2, 1:8] * x[3, 11:4:-1], a[::-2, 1:8] * a[3, 11:4:-1])
    # A write through a view changes those elements of the base and no others.
    x[7:0:-3, 1::5] = -1
    a[7:0:-3, 1::5] = -1
    same(x, a)


def test_inplace_update_reads_old_values_when_operands_overlap():
    a = small_ints(3, 150, 150)
    x = dev(a)
    x -= x.T
    same(x, a - a.T)
    b = small_ints(4, 30011)
    y = dev(b)
    y[1:] -= y[:-1]
    same(y, np.concatenate([b[:1], b[1:] - b[:-1]]))


def test_result_is_unchanged_by_later_writes_to_its_input():
    a = np.arange(12, dtype=F32)
    x = dev(a)
    window = x[2:6]
    first = x * 2
    window[...] = 50
    second = x * 2
    x += 1
    b = a.copy()
    b[2:6] = 50
    same(x, b + 1)
    same(second, b * 2)
    same(first, a * 2)


def test_thousands_of_steps_without_reading_a_result():
    a = np.arange(33, dtype=np.uint32)
    x = dev(a)
    for _ in range(2000):
        x = x * 5 + 3
        a = a * 5 + 3
    same(x, a)


def test_one_expression_over_many_arrays():
    # The expression is only eight levels deep but reads 256 separate arrays.
    rows = small_ints(5, 256, 6)
    terms = [dev(row) for row in rows]
    while len(terms) > 1:
        terms = [terms[i] + terms[i + 1] for i in range(0, len(terms), 2)]
    same(terms[0], rows.sum(axis=0))


def test_new_scalars_and_lengths_compile_nothing():
    def step(n):
        a = np.arange(n, dtype=F32)
        same(dev(a) * (n + 0.5), a * (n + 0.5))

    for n in (100, 101, 400):
        step(n)
    with xp.profile() as profile:
        for n in range(102, 302):
            step(n)
    assert profile.compiles == 0


def test_products_are_rounded_before_they_are_subtracted():
    # Neither product fits float32 exactly; both round to the same value.
    a = np.array([4097, 0.1, 1e15, 1 + 2**-12], F32)
    b = np.array([4099, 0.7, 3e14, 1 + 2**-12], F32)
    same(dev(a) * dev(b) - dev(b) * dev(a), np.zeros(4, F32))


def test_float32_subnormals_are_kept():
    a = np.array([2.0**-126, 2.0**-140, -(2.0**-148)], F32)
    same(dev(a) * 0.5, [2.0**-127, 2.0**-141, -(2.0**-149)], F32)


def test_nan_wins_in_max_min_and_argmax():
    for position in (0, 517, 1030):
        a = np.arange(1031, dtype=F32)
        a[[position, -1]] = np.nan
        x = dev(a)
        same(x.max(), np.nan, F32)
        same(x.min(), np.nan, F32)
        assert int(x.argmax()) == position
    left, right = dev([np.nan, 1, -2], F32), dev([1, np.nan, -3], F32)
    same(xp.maximum(left, right), [np.nan, np.nan, -2], F32)


def test_integer_division_floors_and_gives_zero_for_a_zero_divisor():
    x = dev([11, -11, 11, -11, -12, 9, -9, 0], I32)
    y = dev([4, 4, -4, -4, 4, 0, 0, 0], I32)
    same(x // y, [2, -3, -3, 2, -3, 0, 0, 0], I32)
    same(x % y, [3, 1, -1, -3, 0, 0, 0, 0], I32)


def test_shift_by_the_full_width_or_more():
    x = dev([5, 5, 5, 5, -5, -5, -5], I32)
    count = dev([1, 32, 33, 64, 1, 32, 65], I32)
    same(x << count, [10, 0, 0, 0, -10, 0, 0], I32)
    same(x >> count, [2, 0, 0, 0, -3, -1, -1], I32)


def test_casts_truncate_and_any_nonzero_is_true():
    x = dev([2.9, -2.9, 0.5, -0.5, 2147483520.0, -2147483648.0], F32)
    same(x.astype(I32), [2, -2, 0, 0, 2147483520, -2147483648], I32)
    y = dev([0.25, 256.0, np.nan, -np.inf, 0.0, -0.0], F32)
    same(y.astype(np.bool_), [True, True, True, True, False, False])


def test_mixed_types_promote_before_the_operation():
    wide, narrow = dev([10, -3], np.int64), dev([4, 4000000000], np.uint32)
    same(wide - narrow, [6, -4000000003], np.int64)
    same(dev([-1, 7], I32) < narrow, [True, True])
    same(dev([1, 7], np.uint16) / 4, [0.25, 1.75], np.float64)
    same(dev([200, 200, 200], np.uint8).sum(), 600, np.uint64)


def test_empty_arrays():
    x = dev(np.zeros((0, 3), F32))
    same(x * 2, np.zeros((0, 3), F32))
    same(x.sum(axis=0), [0, 0, 0], F32)
    same(dev([1, 2, 3], F32)[2:2].prod(), 1, F32)
    with pytest.raises(ValueError):
        x.max()


def test_zero_dimensional_arrays():
    scale = dev(1.5, F32)
    same(dev([2, 4], F32) * scale, [3, 6], F32)
    same(scale * scale, 2.25, F32)
    scale[...] = 4
    assert scale.shape == ()
    assert float(scale) == 4.0
    with pytest.raises(TypeError):
        len(scale)


def test_matmul_of_odd_sizes_ignores_old_contents_of_out():
    for m, k, n in ((3, 1, 5), (17, 33, 9), (65, 67, 129)):
        a, b = small_ints(m, m, k), small_ints(n, k, n)
        out = dev(np.full((m, n), np.nan, F32))
        assert xp.matmul(dev(a), dev(b), out=out) is out
        same(out, a @ b)


def test_out_of_range_indices_raise_and_change_nothing():
    a = np.arange(6, dtype=F32)
    x = dev(a)
    with pytest.raises(IndexError):
        x[6]
    for bad in (6, -7, 2**32 + 1):
        index = dev([0, bad], np.int64)
        with pytest.raises(IndexError):
            x[index]
        with pytest.raises(IndexError):
            x[index] = 99
    same(x, a)
    same(x[dev([-6, 5], np.int64)], [0, 5], F32)


def test_complex_abs_and_divide_at_extreme_magnitudes():
    # The squares of these parts overflow or underflow float32.
    z = dev([3e25 + 4e25j, 3e-25 - 4e-25j], np.complex64)
    w = dev([4e25 - 3e25j, 4e-25 + 3e-25j], np.complex64)
    size, ratio = np.asarray(abs(z)), np.asarray(z / w)
    assert (size.dtype, ratio.dtype) == (F32, np.complex64)
    np.testing.assert_allclose(size, [5e25, 5e-25], rtol=2e-6)
    np.testing.assert_allclose(ratio, [1j, -1j], rtol=2e-6)


def test_pickle_and_deepcopy_give_independent_arrays():
    a = small_ints(6, 4, 6)
    x = (dev(a) * 2)[::-1, 1::2]
    clones = [pickle.loads(pickle.dumps(x)), copy.deepcopy(x)]
    x[...] = 99
    for clone in clones:
        assert type(clone) is type(x)
        same(clone, (a * 2)[::-1, 1::2])


def test_threads_running_the_same_operation_get_their_own_results():
    gate = threading.Barrier(4)

    def work(worker):
        a = np.arange(500 + worker, dtype=I32) + 1000 * worker
        gate.wait(timeout=30)
        x = dev(a)
        for step in range(2, 42):
            same(x * step, a * step)
        return worker

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(4))) == [0, 1, 2, 3]


def test_both_kinds_of_power_in_one_kernel():
    x = xp.asarray(np.full(3, 2, np.float32))
    for _ in range(2):  # the second time, it is certainly fused
        assert (x**3 + x**x).tolist() == [12] * 3
