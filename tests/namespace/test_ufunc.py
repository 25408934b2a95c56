"""The keywords, attributes and methods of ufuncs."""

import inspect
import pickle

import numpy as np
import pytest
from support import DEVICE, close, needs_opencl, random, same

import clarray as xp

A, B = random((3, 5)), random((3, 5), seed=1)
WHOLE = random((3, 5), "int32") % 20 + 1


def test_attributes_are_numpys():
    functions = {name: f for name, f in vars(xp).items() if isinstance(f, xp.ufunc)}
    assert len(functions) > 100
    for name, function in functions.items():
        twin = getattr(np, name)
        for attribute in ("__name__", "nin", "nout", "nargs", "identity"):
            assert getattr(function, attribute) == getattr(twin, attribute)
        assert function.__doc__ and "where" in inspect.signature(function).parameters
        assert pickle.loads(pickle.dumps(function)) is function


@pytest.mark.parametrize("module", [np, xp])
def test_keywords(module):
    a, b, out = xp.asarray(A), xp.asarray(B), xp.zeros((3, 5), "float32")
    assert module.add(a, b, out=(out,), where=a > 0, subok=True) is out
    same(out, np.where(A > 0, A + B, 0))
    same(module.add(a, b, dtype="float16"), np.add(A, B, dtype="float16"))
    assert module.add(a, b, order="F").flags.f_contiguous
    assert module.add(a.T, b.T, order="A").flags.f_contiguous
    assert module.add(a.T, b.T.copy(), order="A").flags.c_contiguous
    same(module.negative(a[0], out=None, where=np.ones((3, 5), bool)), -A[[0, 0, 0]])
    for keywords in ({"dtype": "int32"}, {"dtype": "float16", "casting": "safe"}, {"where": a}):
        with pytest.raises(TypeError):
            module.add(a, b, **{"out": None, **keywords})
    for keywords in ({"order": "Q"}, {"casting": "some"}, {"out": out, "order": "Q"}):
        with pytest.raises(ValueError):
            module.add(a, b, **keywords)


@pytest.mark.parametrize("module", [np, xp])
def test_two_results_may_overwrite_their_operands(module):
    a, b = xp.asarray(A), xp.asarray(B)
    results = module.divmod(a, b, out=(a, b))
    assert results[0] is a and results[1] is b
    for result, expected in zip(results, divmod(A, B)):
        same(result, expected)
    a = xp.asarray(A * 9)
    for result, expected in zip(module.modf(a, a), np.modf(A * 9)):
        same(result, expected)
    for result, expected in zip(divmod(7, xp.asarray(WHOLE)), divmod(7, WHOLE)):
        same(result, expected)


def test_operands_of_different_dtypes():
    signed = np.array([-1, 0, 2**63 - 1, -(2**63), 5])
    unsigned = np.array([2**64 - 1, 0, 2**63, 2**63, 4], "uint64")
    for compare in (np.equal, np.not_equal, np.less, np.less_equal, np.greater, np.greater_equal):
        same(compare(xp.asarray(signed), unsigned), compare(signed, unsigned))
        same(compare(xp.asarray(unsigned), signed), compare(unsigned, signed))
    same(xp.ldexp(xp.asarray(A[0]), signed), np.ldexp(A[0], signed))
    same(xp.ldexp(xp.asarray(A), 3), np.ldexp(A, 3))
    same(xp.sqrt(WHOLE.astype("int8")), np.sqrt(WHOLE.astype("int8")))
    for result, expected in zip(xp.frexp(WHOLE.astype("int16")), np.frexp(WHOLE.astype("int16"))):
        same(result, expected)


@pytest.mark.parametrize(
    ("name", "x", "keywords"),
    [
        ("add", WHOLE, {}),
        ("add", A > 0, {"axis": None}),
        ("maximum", A, {"axis": (0, 1), "keepdims": True, "initial": 0.5, "where": B > 0}),
        ("fmin", np.where(B > 0, A, np.nan), {"axis": 1}),
        ("logaddexp", A, {"axis": 1}),
        ("hypot", WHOLE.astype("int16"), {"axis": 1}),
        ("gcd", WHOLE * -6, {}),
        ("lcm", WHOLE, {}),
        ("subtract", A, {"axis": -1, "keepdims": True}),
        ("subtract", A[0], {"initial": 3}),
        ("equal", A > 0, {}),
    ],
)
def test_reduce(name, x, keywords):
    twin = getattr(np, name)
    close(twin.reduce(xp.asarray(x), **keywords), twin.reduce(x, **keywords))


def test_accumulate():
    same(np.maximum.accumulate(xp.asarray(A), axis=1), np.maximum.accumulate(A, axis=1))
    same(xp.subtract.accumulate(A), np.subtract.accumulate(A))
    out = xp.empty(5, "int64")
    assert np.add.accumulate(xp.asarray(WHOLE[0]), axis=None, out=out) is out
    same(out, np.add.accumulate(WHOLE[0], dtype="int64"))


@pytest.mark.parametrize(
    ("name", "dtype"),
    [
        *(("add", dtype) for dtype in ("bool", "float32", "complex64")),
        *((name, "int32") for name in ("bitwise_and", "gcd")),
        *((name, "float32") for name in ("maximum", "logaddexp")),
    ],
)
def test_reduceat(name, dtype):
    a, ours, theirs = random((300, 3), dtype), getattr(xp, name), getattr(np, name)
    if a.dtype.kind in "fc":
        a = (a * 8).round()  # so that sums are exact
        a[7, 1], a[40] = np.nan, -0.0
    skewed = [0, 1, 1, 3, 4, 9, 8, 11, 40, 41, 42, 44, 45, 50, 299, 60]
    for starts in (skewed, [20, 90, 160, 230], [299]):
        for x, axis in [(a.T, -1)] + [(a, 0)] * (dtype == "float32"):
            with xp.options(fallback="allow" if DEVICE.is_host else "raise"):
                result = ours.reduceat(xp.asarray(x), starts, axis)
            if name == "logaddexp":  # whose errors pile up in NumPy's float32
                close(result, theirs.reduceat(x, starts, axis, float).astype(dtype))
            else:
                same(result, theirs.reduceat(x, starts, axis))


@pytest.mark.gpu_kernels
def test_reduceat_of_a_vector():
    a, starts = random(500, "int32"), np.array([3, 4, 6, 6, 9, 400, 20, 490], "uint16")
    same(np.add.reduceat(xp.asarray(a), xp.asarray(starts)), np.add.reduceat(a, starts))


def test_reduceat_arguments():
    x, out = xp.asarray(WHOLE), xp.zeros((3, 2), "float32")
    assert np.add.reduceat(x, [0, 2], 1, out=out) is out
    same(out, np.add.reduceat(WHOLE, [0, 2], 1, "float32"))
    same(xp.add.reduceat(x, [0, 2], dtype="int8"), np.add.reduceat(WHOLE, [0, 2], dtype="int8"))
    same(xp.add.reduceat(WHOLE, xp.asarray([1])), np.add.reduceat(WHOLE, [1]))
    same(xp.add.reduceat(x, []), np.add.reduceat(WHOLE, []))
    same(xp.maximum.reduceat(x[:, :0], [0, 2]), np.maximum.reduceat(WHOLE[:, :0], [0, 2]))
    for starts in ([0, 3], [-1], [2**62, 0, -(2**62) - 5]):
        with pytest.raises(IndexError, match="out-of-bounds"):
            xp.add.reduceat(x, starts)
    with pytest.raises(TypeError, match="float32"):
        xp.add.reduceat(x, xp.zeros(2, "float32"))
    with pytest.raises(ValueError, match="vector"):
        xp.add.reduceat(x, [[0]])


@needs_opencl
@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_reduceat_keeps_long_sums_accurate(dtype):
    x = xp.full(1 << 18, 0.1, dtype)
    close(xp.add.reduceat(x, [0, 10]), (float(x[0]) * np.array([10, x.size - 10])).astype(dtype))


def test_reduceat_of_random_slices():
    rng, a = np.random.default_rng(0), random(200_000, "int64")
    for count in (1, 2, 5, 40, 300, 9000):
        starts = (rng.random(count) ** 3 * a.size).astype(int)
        for order in (starts[:40], np.sort(starts), np.unique(starts // 32 * 32)):
            same(xp.add.reduceat(xp.asarray(a), order), np.add.reduceat(a, order))


def test_outer():
    same(np.subtract.outer(xp.asarray(A), B[0]), np.subtract.outer(A, B[0]))
    same(xp.add.outer(A[0], B[0], dtype="float16"), np.add.outer(A[0], B[0], dtype="float16"))


def test_at_repeats_for_repeated_indices():
    x, expected = xp.asarray(WHOLE), WHOLE.copy()
    for target in (x, expected):
        np.add.at(target, ([0, 0, 2], [1, 1, 4]), np.int32(7))
        np.negative.at(target, [1, 1, 2])
    same(x, expected)


@pytest.mark.parametrize(
    "call",
    [
        lambda x: np.sin.reduce(x),
        lambda x: np.sin.outer(x, x),
        lambda x: np.add.reduce(x, axis=2),
        lambda x: np.add.accumulate(x, axis=(0, 1)),
        lambda x: np.add.accumulate(x[0, 0]),
        lambda x: np.subtract.reduce(x, axis=None),
        lambda x: np.bitwise_or.reduce(x),
        lambda x: np.maximum.reduce(x[:0]),
        lambda x: np.add.at(x, [0]),
    ],
)
def test_errors_are_numpys(call):
    with pytest.raises((TypeError, ValueError)) as expected:
        call(A.copy())
    error = TypeError if isinstance(expected.value, TypeError) else ValueError
    with xp.options(fallback="allow"), pytest.raises(error):
        call(xp.asarray(A))
