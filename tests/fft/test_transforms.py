"""The public transforms, against NumPy's."""

import numpy as np
import pytest
from fft_support import ONE_AXIS, check, signal
from support import close, needs_fp64, needs_opencl, random, run, same

import clarray as xp

MANY_AXES = ["fftn", "ifftn", "rfftn", "irfftn", "fft2", "ifft2", "rfft2", "irfft2"]
# Every butterfly, primes that are summed, primes that are convolved, and each of those in pieces.
LENGTHS = [1, 2, 3, 8, 14, 60, 61, 67, 134, 143, 1009, 2048, 10007, 19683, 30030, 65536]


@pytest.mark.parametrize("precision", ["float32", "float64"])
@pytest.mark.parametrize("name", ONE_AXIS)
def test_lengths(name, precision):
    for n in LENGTHS:
        given = n // 2 + 1 if name in ("irfft", "hfft") else n
        check(name, signal(name, (9 if n < 4096 else 2, given), precision), n)


@pytest.mark.parametrize("name", ONE_AXIS)
def test_cutting_padding_and_norms(name):
    for n, norm in [(6, "ortho"), (7, None), (46, "forward"), (67, "backward"), (40000, "ortho")]:
        for given in 1, 11, 12:
            check(name, signal(name, (given, 3)), n, 0, norm)


@pytest.mark.parametrize("name", ONE_AXIS)
@pytest.mark.parametrize(
    "view",
    [
        lambda x: x.T,
        lambda x: x[1:, ::-1, 1:],
        lambda x: x[::2, :, ::-3],
        lambda x: np.broadcast_to(x[:, :1], x.shape),
        lambda x: x.reshape(3, 2, 5, 2, 3, 4)[::2, :, ::2, ::-1, ::2, 1:],
    ],
)
def test_strides(name, view):
    for axis in range(3):
        check(name, signal(name, (6, 10, 12)), axis=axis, view=view)


@pytest.mark.parametrize("name", ONE_AXIS)
def test_long_columns(name):
    for n in 20011, 36000:
        check(name, signal(name, (2, n, 5)), n, 1, view=lambda x: x[::-1])


@pytest.mark.parametrize("name", MANY_AXES)
def test_many_axes(name):
    a = signal(name, (4, 5, 6))
    check(name, a)
    check(name, a, (7, 4), (2, 0), "ortho")
    check(name, a, s=(-1, 9, 3), axes=(1, 0, -1), norm="forward", view=lambda x: x.T)
    check(name, a, axes=(1,))
    check(name, a, axes=(1, 1))
    with pytest.warns(DeprecationWarning, match="axes"):
        check(name, a, (3, 8), None)


def test_real_input_to_complex_transforms():
    for name in "fft", "ifft", "irfft", "hfft", "fftn", "irfftn":
        check(name, random((5, 12)))


@needs_opencl
def test_float16_is_scaled_in_float32():
    a = random(10, "float16")
    close(xp.fft.ifft(xp.asarray(a)), np.fft.ifft(a.astype("float32")))


@pytest.mark.parametrize("n", [8, 9, 67, 40000])
def test_real_frequencies_have_no_imaginary_part(n):
    ends = [0, n // 2] if n % 2 == 0 else [0]
    spectrum = np.array(xp.fft.rfft(xp.asarray(random((3, n)))))
    assert not spectrum[:, ends].imag.any()
    expected = xp.fft.irfft(xp.asarray(spectrum), n)
    spectrum.imag[:, ends] = np.nan
    same(xp.fft.irfft(xp.asarray(spectrum), n), expected)


@pytest.mark.parametrize("name", ["fft", "rfft", "irfft"])
@pytest.mark.parametrize("n", [15, 16, 67, 20000])
def test_rows_do_not_affect_each_other(name, n):
    a, transform = signal(name, (11, n)), getattr(xp.fft, name)
    clean = np.asarray(transform(xp.asarray(a), n))
    a[3, 1], a[10, 2] = np.nan, np.inf
    spoilt = np.asarray(transform(xp.asarray(a), n))
    np.testing.assert_array_equal(np.delete(spoilt, [3, 10], 0), np.delete(clean, [3, 10], 0))
    assert np.isnan(spoilt[3]).any()


def test_the_input_is_kept_and_the_result_is_its_own():
    a = random((4, 6), "complex64")
    x = xp.asarray(a)
    for name in "fftn", "irfftn":
        getattr(xp.fft, name)(x)[...] = 0
    xp.fft.fft(x[:, :1])[...] = 0
    same(x, a)


def test_out_by_position_or_name():
    a = random(8, "complex64")
    x, out = xp.asarray(a), xp.zeros(16, dtype=xp.complex64)
    view = out[::2]
    assert np.fft.fft(x, out=view) is view
    close(out[::2], np.fft.fft(a))
    assert xp.fft.fft(x, None, -1, None, x) is x
    close(x, np.fft.fft(a))
    real = xp.zeros(14, dtype=xp.float32)
    assert xp.fft.hfft(xp.asarray(a), out=real) is real
    close(real, np.fft.hfft(a))


def test_empty_arrays():
    same(xp.fft.rfft(xp.zeros((0, 6), dtype=xp.float32)), np.zeros((0, 4), "complex64"))
    same(xp.fft.fft(xp.zeros((2, 0), dtype=xp.float32), 3), np.zeros((2, 3), "complex64"))
    same(xp.fft.fftn(xp.ones(2, dtype=xp.float32), axes=()), np.ones(2, "float32"))


@pytest.mark.parametrize(
    ("error", "call"),
    [
        (ValueError, lambda fft, x: fft.fft(x, 0)),
        (ValueError, lambda fft, x: fft.fft(x[:, :0])),
        (ValueError, lambda fft, x: fft.irfft(x[:, :1])),
        (ValueError, lambda fft, x: fft.ifft(x, norm="both")),
        (ValueError, lambda fft, x: fft.fftn(x, (2, 2), (0,))),
        (ValueError, lambda fft, x: fft.fftn(x, (2, -2), (0, 1))),
        (ValueError, lambda fft, x: fft.rfft(x, out=x + 0j)),
        (TypeError, lambda fft, x: fft.fft(x, out=x)),
        (TypeError, lambda fft, x: fft.fft(x, 4.0)),
        (TypeError, lambda fft, x: fft.rfft(x + 0j)),
        (IndexError, lambda fft, x: fft.fft(x, axis=2)),
        (IndexError, lambda fft, x: fft.fft(x[0, 0])),
        (IndexError, lambda fft, x: fft.fft2(x[0])),
        (IndexError, lambda fft, x: fft.rfftn(x, axes=())),
    ],
)
def test_errors_are_numpys(error, call):
    for module in np, xp:
        with pytest.raises(error):
            call(module.fft, module.ones((3, 4), dtype="float32"))


@needs_opencl
def test_new_small_lengths_compile_nothing():
    x = xp.asarray(random((3, 300), "complex64"))
    xp.fft.fft(x)
    with xp.profile() as profile:
        for n in range(90, 110):
            xp.fft.irfft(xp.fft.rfft(x.real, n), n)
    assert (profile.compiles, profile.fallbacks) == (0, 0)


@needs_fp64
def test_scipy_keeps_its_arrays_on_the_device():
    pytest.importorskip("scipy")
    code = """
from scipy import fft, signal
a, b = np.random.default_rng(0).random((2, 60, 50))
x, y = xp.asarray(a), xp.asarray(b)
with xp.profile() as p:
    results = fft.rfftn(x), signal.fftconvolve(x, y, "same")
    xp.synchronize(*results)
expected = fft.rfftn(a), signal.fftconvolve(a, b, "same")
print("to the host" in str(p), all(map(np.allclose, map(np.asarray, results), expected)))
"""
    assert run(code, SCIPY_ARRAY_API="1", CLARRAY_FALLBACK="raise") == "False True\n"
