"""The CPU's matrix product, on raw buffers."""

import math

import numpy as np
import pytest
from gemm_support import TRANSPOSITIONS, check, cpu_runner, dtype_named, multiply, operands, random
from support import same

import clarray as xp
from clarray._engine.gemm import packed
from clarray._engine.gemm.cpu import Processor
from clarray._engine.gemm.tasks import Task, divide
from clarray._runtime.discovery import default_device

run = cpu_runner(packed.launcher)

DTYPES = ["float16", "bfloat16", "float32", "float64", "complex64", "complex128"]
DTYPES += ["bool", "int8", "uint32", "int64"]


@pytest.fixture(autouse=True)
def device():
    device = default_device()
    if device.style != "cpu":
        pytest.skip("these kernels are for CPUs")
    return device


def usable(name, device):
    if name in ("float64", "complex128") and not device.fp64:
        pytest.skip("the device has no float64")
    return dtype_named(name)


def check_random_layouts(dtype, count, largest):
    rng = np.random.default_rng(0)

    def view(shape, seed):
        steps = rng.choice([1, 1, 1, 1, 2, -1], len(shape))
        order = rng.permutation(len(shape))
        base = random([shape[i] * abs(steps[i]) + 1 for i in order], dtype, seed)
        whole = base.transpose(np.argsort(order))
        return whole[tuple(slice(None, None, s) for s in steps)][tuple(map(slice, shape))]

    for _ in range(count):
        m, n, k = np.exp(rng.uniform(0, math.log(largest), 3)).astype(int).tolist()
        batch = rng.integers(1, 4, rng.integers(0, 4)).tolist()
        shared = [rng.choice([1, size]) for size in batch]
        check(run, view([*batch, m, k], 1), view([*shared, k, n], 2), c_offset=m % 3)


@pytest.mark.parametrize("name", DTYPES)
def test_any_strides_and_sizes(name, device):
    check_random_layouts(usable(name, device), 40, 150)


@pytest.mark.parametrize("name", ["float16", "float32", "complex128"])
@pytest.mark.parametrize("shape", [(131, 300, 1100), (5, 1500, 70), (7, 9, 40_000), (700, 3, 20)])
def test_several_blocks(name, shape, device):
    for order in TRANSPOSITIONS:
        check(run, *operands(*shape, usable(name, device), order))


@pytest.mark.parametrize(
    ("name", "cpu"),
    [
        ("float16", Processor(32, 6, 2, 128, 2048, False)),
        ("float32", Processor(16, 6, 4, 128, 2048, False)),
        ("complex128", Processor(16, 5, 3, 128, 2048, False)),
    ],
)
def test_other_processors_with_many_cores(name, cpu, device, monkeypatch):
    monkeypatch.setattr(packed, "processor", lambda device, dtype: cpu)
    monkeypatch.setattr(device, "compute_units", 24)
    check_random_layouts(usable(name, device), 25, 200)
    check(run, *operands(3, 5, 60_000, name))


def test_float16_operands_with_a_float32_result():
    check(run, *operands(20, 70, 900, "float16"), "float32")


@pytest.mark.parametrize("name", ["float16", "bfloat16"])
@pytest.mark.parametrize("k", [1500, 200_000])
def test_narrow_floats_are_rounded_once(name, k):
    rng = np.random.default_rng(1)
    a, b = rng.integers(-9, 10, (8, k)), rng.integers(-9, 10, (k, 19))
    dtype = dtype_named(name)
    got = multiply(run, a.astype(dtype), b.astype(dtype))
    np.testing.assert_array_equal(got, (a @ b).astype(np.float32).astype(dtype))


@pytest.mark.parametrize("name", ["float16", "bfloat16", "float32"])
@pytest.mark.parametrize("order", TRANSPOSITIONS)
def test_nan_and_infinity_stay_in_their_row_and_column(name, order):
    a, b = operands(13, 21, 35, dtype_named(name), order)
    a[3, 0], a[12, 34], b[0, 20] = np.nan, np.inf, -np.inf
    got = multiply(run, a, b).astype(np.float32)
    with np.errstate(invalid="ignore"):
        want = a.astype(np.float32) @ b.astype(np.float32)
    np.testing.assert_array_equal(np.isfinite(got), np.isfinite(want))
    np.testing.assert_array_equal(got[~np.isfinite(want)], want[~np.isfinite(want)])


def test_a_split_sum_repeats_bit_for_bit(device, monkeypatch):
    monkeypatch.setattr(device, "compute_units", 8)
    a, b = operands(6, 10, 100_000, "float32")
    assert len({multiply(run, a, b).tobytes() for _ in range(5)}) == 1


@pytest.mark.parametrize("workers", [2, 12, 64])
@pytest.mark.parametrize(
    "whole", [(1, 2048, 2048, 2048), (1, 8, 8, 10**7), (10**5, 4, 4, 4), (1, 10**6, 8, 8)]
)
def test_large_products_keep_every_thread_busy(whole, workers):
    whole = Task(*whole)
    task = divide(whole, whole._replace(n=256), Task(1, 6, 64, 512), 16, workers)
    tasks = math.prod(-(-size // piece) for size, piece in zip(whole, task))
    assert tasks / (workers * math.ceil(tasks / workers)) > 0.85
    assert task.k >= whole.k or tasks <= 16 * workers


@pytest.mark.parametrize("name", ["float16", "float32", "complex64", "int8"])
@pytest.mark.parametrize("shape", [(1, 100), (7, 300), (65, 96), (403, 700), (2, 3, 150, 97)])
def test_a_matrix_times_its_own_transpose_is_mirrored(name, shape):
    """Small whole numbers, so that every sum is exact."""
    rng = np.random.default_rng(0)
    a = rng.integers(-1, 2, shape) + (name == "complex64" and 1j * rng.integers(-1, 2, shape))
    expected = (a @ a.mT).astype(name)
    for x in xp.asarray(a.astype(name)), xp.asarray(a.mT.astype(name, "C")).mT:
        same(x @ x.mT, expected)
        same(x[..., ::-1, :] @ x[..., ::-1, :].mT, expected[..., ::-1, ::-1])
        same(x[..., 1:, :] @ x[..., :-1, :].mT, expected[..., 1:, :-1])  # which is not symmetric
