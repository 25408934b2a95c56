"""Each family of kernels and each kind of plan, at small sizes; and the cache of plans."""

import numpy as np
import pytest
from fft_support import check, signal
from support import DEVICE, needs_opencl, random, same

import clarray as xp
from clarray._engine import fft as engine
from clarray._engine.fft.roots import unit_roots
from clarray._engine.raw import has_groups
from clarray._runtime.memory import bytes_in_use

pytestmark = needs_opencl
FAMILIES = engine.CpuKernels, engine.GpuKernels, engine.SizedKernels


@pytest.fixture(autouse=True)
def _no_plans():
    engine._caches.clear()
    yield
    engine._caches.clear()


def allow_rows_of(monkeypatch, longest):
    """Make short transforms take the several passes that long ones do."""
    for family in FAMILIES:
        monkeypatch.setattr(family, "longest", lambda *_: longest)
        piece = property(lambda _: longest, lambda *_: None)
        monkeypatch.setattr(family, "longest_piece", piece, raising=False)


@pytest.mark.gpu_kernels
@pytest.mark.parametrize("name", ["ifft", "rfft", "irfft"])
def test_kernels_for_any_length(name):
    for n, axis in (48, 0), (70, 1), (33, 1), (67, 0):
        check(name, signal(name, (n, 3) if axis == 0 else (3, n)), n, axis)


@pytest.mark.gpu_kernels
@pytest.mark.parametrize("name", ["ifft", "rfft", "irfft"])
def test_several_passes(name, monkeypatch):
    allow_rows_of(monkeypatch, 8)
    for n in 45, 67, 240:
        check(name, signal(name, (2, n - 3)), n)


@pytest.mark.parametrize("name", ["fft", "ihfft", "hfft"])
def test_four_passes_and_several_launches(name, monkeypatch):
    allow_rows_of(monkeypatch, 8)
    monkeypatch.setattr(engine, "_POINTS_PER_LAUNCH", 1000)
    for n in 1009, 2400:
        check(name, signal(name, (3, 2, n, 2)), n, 2, view=lambda x: x[::2, ::-1])


@pytest.mark.gpu_kernels
@pytest.mark.parametrize(
    ("name", "shape", "n", "axis", "longest"),
    [
        ("ifft", (3, 256), 256, 1, 256),
        ("fft", (77, 5), 77, 0, 256),
        ("rfft", (3, 117), 120, 1, 256),
        ("irfft", (3, 49), 96, 1, 256),
        ("rfft", (3, 37), 37, 1, 256),
        ("rfft", (2, 120), 120, 1, 16),
        ("irfft", (2, 19), 37, 1, 16),
    ],
)
def test_kernels_for_one_length(name, shape, n, axis, longest, monkeypatch):
    if not has_groups(DEVICE):
        pytest.skip("only GPUs have them")
    allow_rows_of(monkeypatch, longest)
    monkeypatch.setattr(engine, "WORTH_A_KERNEL", 0)
    with xp.profile() as profile:
        check(name, signal(name, shape), n, axis)
    assert "fft/sized" in str(profile) and "fft/gpu" not in str(profile)


@pytest.mark.parametrize(
    ("name", "shape"), [("fft", (1 << 20,)), ("rfft2", (720, 750)), ("irfft", (600, 510))]
)
def test_large_arrays(name, shape):
    check(name, signal(name, shape))


def test_a_call_gives_the_same_bits_with_or_without_a_plan():
    x = xp.asarray(random((5, 10007), "complex64"))
    first = np.asarray(xp.fft.fft(x))
    same(xp.fft.fft(x), first)
    engine._caches.clear()
    same(xp.fft.fft(x), first)


def test_tables_are_bounded(monkeypatch):
    monkeypatch.setattr(engine, "_MOST_TABLE_BYTES", 100_000)
    x = xp.asarray(random(10, "complex64"))
    before = bytes_in_use(DEVICE)
    for n in range(1000, 1060):
        xp.fft.fft(x, n)
        assert bytes_in_use(DEVICE) - before < 150_000


def test_the_tables_of_one_long_transform_are_kept_beyond_that_bound(monkeypatch):
    monkeypatch.setattr(engine, "_MOST_TABLE_BYTES", 1000)
    x = xp.asarray(random(10_007, "complex64"))
    for _ in range(2):
        with xp.profile() as p:
            xp.synchronize(xp.fft.ifft(xp.fft.fft(x)))
    assert p.transfers == 0


def test_roots_are_exact_on_the_axes_and_accurate_between():
    assert unit_roots(np.arange(5) * 25, 100).tolist() == [1, -1j, -1, 1j, 1]
    n, powers = 1_000_003, np.arange(0, 1_000_003, 7)
    exact = np.exp(-8j * np.arctan(np.longdouble(1)) * powers / n)
    tolerance = np.finfo(float).eps + 8 * np.finfo(np.longdouble).eps
    assert np.abs(unit_roots(powers, n) - exact).max() < tolerance
