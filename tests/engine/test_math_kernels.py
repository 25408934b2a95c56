"""What the op table's kernels promise beyond their error bounds."""

import numpy as np
import pytest
from math_support import differing, fetch, precise, samples, scattered, ulps
from support import DEVICE, INTEGERS, needs_fp64, needs_opencl, same

import clarray as xp
from clarray._array.apply import apply
from clarray._engine.ops import Op

pytestmark = [needs_opencl, pytest.mark.usefixtures("always_fuse")]
FLOAT32 = np.dtype("float32")
PRECISIONS = [FLOAT32, pytest.param(np.dtype("float64"), marks=needs_fp64)]


def test_float32_roots_and_reciprocals_are_exact_for_every_mantissa():
    host = np.arange(0x3F000000, 0x40000000, dtype="uint32").view(FLOAT32)
    x = xp.asarray(host)
    results = fetch([xp.sqrt(x), 1 / x, x / 3, x / x[12345], x[::-1] / x, 1 / xp.sqrt(x)])
    root = np.sqrt(host)
    expected = root, 1 / host, host / 3, host / host[12345], host[::-1] / host, 1 / root
    assert [np.array_equal(*pair) for pair in zip(results, expected)] == [True] * 6


def test_inexact_division_and_roots_are_corrected():
    """No driver here is inexact, so `c` spoils the estimates by up to four ulps."""
    signature = lambda *dtypes: (*dtypes, FLOAT32)  # noqa: E731
    spoil = "IS_FINITE({0}) & ({0} != 0) ? AS(float, AS(int, {0}) + c) : {0}".format
    quotient = spoil("F(divide)(F(mantissa)(a), F(mantissa)(b))")
    root = spoil("F(sqrt)(F(radicand)(a))")
    codes = f"F(corrected_quotient)(a, b, {quotient})", f"F(corrected_root)(a, {root})"
    a, b = samples(FLOAT32, 1 << 18)
    ties = np.arange(1, 4096, dtype="uint32").view(FLOAT32)  # subnormals, to be halved
    a, b = np.r_[a, ties, ties], np.r_[b, ties * 0 + 2, ties * 0 + 6]
    error = np.random.default_rng(0).integers(-4, 5, a.size, "int32")
    twins = np.divide, np.sqrt
    rows = [Op(twin, {"f": code}, signature=signature) for twin, code in zip(twins, codes)]
    results = fetch([apply(row, xp.asarray(a), b, error) for row in rows])
    assert not differing(results[0], a / b).any()
    assert not differing(results[1], np.sqrt(a)).any()


@pytest.mark.parametrize("dtype", PRECISIONS)
def test_a_result_does_not_depend_on_its_neighbours(dtype):
    def functions(a, b):
        x, y = xp.asarray(a), xp.asarray(b)
        return fetch([xp.sin(x), xp.cos(x), xp.tan(x), xp.cbrt(x), x**y, xp.fmod(x, y)])

    a, b = samples(dtype, 1 << 14)
    order = np.argsort(abs(a))  # so that small values lose their huge neighbours
    for mixed, ordered in zip(functions(a, b), functions(a[order], b[order])):
        assert not differing(mixed[order], ordered).any()


def test_a_result_does_not_depend_on_the_width():
    """On a GPU, the widest dtype in a kernel sets the number of lanes."""
    x, y = (xp.asarray(host) for host in samples(np.dtype("float16"), 1 << 12))

    def functions():
        a, b = x.astype(FLOAT32), y.astype(FLOAT32)
        return [xp.sin(a), xp.exp(a), xp.cbrt(a), a**b]

    for narrow, wide in zip(fetch(functions()), fetch([*functions(), x.astype("int64")])):
        assert not differing(narrow, wide).any()


@pytest.mark.parametrize("dtype", PRECISIONS)
def test_whole_powers(dtype):
    host = samples(dtype, 1 << 14)[0]
    x = xp.asarray(host)
    for n in (1, 3, 4, 5.0, 15, 16, -2, -3, -16):
        truth = precise(host) ** n
        tiny = np.finfo(dtype).smallest_normal / np.finfo(dtype).eps
        assert ulps(np.asarray(x**n), truth, tiny).max() <= 1, n
    same(xp.asarray([10, -3], dtype) ** -2, np.array([0.01, 1 / 9], dtype))


@pytest.mark.skipif(DEVICE.kind != "cpu", reason="other drivers' functions promise less")
@pytest.mark.parametrize("dtype", PRECISIONS)
def test_results_that_a_float_can_hold_are_exact(dtype):
    top = 2 ** (np.finfo(dtype).nmant + 1)
    powers = [(b, e, b**e) for b in range(2, 300) for e in range(1, 54) if b**e < top]
    base, exponent, power = np.array(powers, dtype).T
    same(xp.power(base, exponent), power)
    same(xp.cbrt(power[exponent == 3]), base[exponent == 3])
    same(xp.log10(power[base == 10]), exponent[base == 10])
    same(xp.log2(power[base == 2]), exponent[base == 2])
    same(xp.exp2(exponent[base == 2]), power[base == 2])


@pytest.mark.parametrize("dtype", ["int64", "uint64"])
def test_long_division_on_both_sides_of_what_a_double_can_hold(dtype):
    rng = np.random.default_rng(0)
    bits = np.repeat(np.arange(40, 60), 256)
    a, b = (
        rng.integers(0, 2**bits).astype(dtype),
        rng.integers(0, 2 ** (bits % 7 * 8)).astype(dtype),
    )
    a[::2] -= a[::2] % b[::2] + 1 - (a[::2] < b[::2])  # just short of a multiple
    if dtype == "int64":
        a[::3] *= -1
        b[::5] *= -1
    for result, expected in zip(divmod(xp.asarray(a), xp.asarray(b)), divmod(a, b)):
        same(result, expected)


@needs_fp64
@pytest.mark.parametrize("dtype", ["int64", "uint64"])
def test_long_integers_round_once_to_float64(dtype):
    host = np.concatenate(samples(np.dtype(dtype), 1 << 12))
    same(xp.asarray(host).astype("float64"), host.astype("float64"))


def test_tanh_at_infinity_has_the_standards_zero():
    result = np.asarray(xp.tanh(np.complex64([complex(np.inf, 2), complex(-np.inf, -2)])))
    assert not differing(result, np.complex64([complex(1, 0), complex(-1, -0.0)])).any()


@pytest.mark.gpu_kernels
def test_a_few_of_each_kind():
    host = scattered(FLOAT32, 40, 0)
    x = xp.asarray(host)
    sine, quotient, rest = fetch([xp.sin(x), x / x[::-1], x % 3])
    assert ulps(sine, np.sin(precise(host))).max() <= 4
    assert not (differing(quotient, host / host[::-1]) | differing(rest, host % 3)).any()


@pytest.mark.parametrize("dtype", INTEGERS)
def test_integer_division_beside_multiples_of_the_divisor(dtype):
    """A quotient from a rounded inverse goes wrong there first."""
    a, b = samples(np.dtype(dtype), 1 << 14)
    near = (a // b * b)[:, None] + np.arange(-1, 2).astype(dtype)
    a, b = np.r_[a, near.ravel()], np.r_[b, b.repeat(3)]
    x, y = xp.asarray(a), xp.asarray(b)
    results = fetch([x // y, x % y, xp.fmod(x, y), x // 7])
    for result, expected in zip(results, (a // b, a % b, np.fmod(a, b), a // 7)):
        np.testing.assert_array_equal(result, expected, strict=True)
