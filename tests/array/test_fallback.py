"""NumPy's protocols, and what happens to a call that clarray does not implement."""

import collections
import io

import numpy as np
import pytest
from support import DEVICE, close, needs_fp64, random, same

import clarray as xp
from clarray._array.fallback import fallback


@pytest.fixture(autouse=True)
def _allowed(_no_silent_fallback):
    with xp.options(fallback="allow"):
        yield


def on_host(function, *args, **kwargs):
    return fallback(function, args, kwargs, "of this test")


@pytest.mark.parametrize(
    "call",
    [
        lambda x: np.subtract.reduceat(x, [0, 4], 1),
        lambda x: np.polyder(x[0], 2),
        lambda x: np.apply_along_axis(lambda row: row[::2] * 2, 1, x),
        lambda x: np.polydiv(x[0], x[1, :2])[0],
        lambda x: np.sort_complex(x[0]),
        lambda x: np.emath.sqrt(x),
        lambda x: np.linalg.eigvals(x[:, :4]),
    ],
)
def test_other_functions_return_clarray_arrays(call):
    a = random((4, 6))
    with xp.profile() as profile:
        same(call(xp.asarray(a)), call(a))
    assert profile.fallbacks


def test_results_keep_their_containers_and_kinds():
    a = random((3, 3))
    result = np.linalg.eig(xp.asarray(a + a.T))
    same(result.eigenvalues, np.linalg.eig(a + a.T).eigenvalues)
    assert xp.isscalar(np.linalg.det(xp.asarray(a)))
    assert np.array2string(xp.asarray(a), precision=2) == np.array2string(a, precision=2)


def test_foreign_ufuncs():
    special = pytest.importorskip("scipy.special")
    a = random((4, 6))
    x, host = xp.asarray(a), np.zeros((4, 6), np.float32)
    same(special.j0(x[::-1]), special.j0(a[::-1]))
    for got, expected in zip(special.sici(x), special.sici(a), strict=True):
        same(got, expected)
    assert special.j0(x, out=host) is host
    np.testing.assert_array_equal(host, special.j0(a))

    before, row = x * 2, x[1, ::-2]
    assert special.j0(x[0, :3], out=row, where=[True, False, True]) is row
    special.j1(x[2:], x[2:])
    special.sici(a[0], out=(x[0], None))
    b = a.copy()
    special.j0(b[0, :3], out=b[1, ::-2], where=[True, False, True])
    special.j1(b[2:], b[2:])
    special.sici(a[0], out=(b[0], None))
    same(x, b)
    same(before, a * 2)


def test_changed_arguments_are_written_back():
    a = random((4, 6))
    x, earlier = xp.asarray(a), xp.asarray(a) + 0
    for call in (np.ndarray.sort, lambda y: y.fill(-0.0), lambda y: y.fill(0.0)):
        on_host(call, x[1:, ::-2].T)
        call(a[1:, ::-2].T)
        assert x.tobytes() == a.tobytes()
    on_host(lambda rows, named: np.add(rows[0], 1, out=named["to"]), [earlier[0]], {"to": x[0]})
    same(x[0], a[0] + 1)


def test_an_unchanged_argument_does_not_undo_a_changed_one():
    x = xp.zeros(4, dtype=xp.int32)
    on_host(lambda part, whole: part.fill(5), x[:2], x)
    same(x, np.array([5, 5, 0, 0], np.int32))


def test_read_only_arguments_stay_so():
    x = xp.broadcast_to(xp.zeros(3, dtype=xp.float32), (2, 3))
    with pytest.raises(ValueError, match="read-only"):
        on_host(np.ndarray.fill, x, 1)


def test_views_of_an_argument_are_views_or_read_only():
    x, host = xp.asarray([0, 0, 1, 2, 0]), np.arange(3)
    on_host(np.trim_zeros, x)[0] = 7
    same(x, np.array([0, 0, 7, 2, 0]))
    assert on_host(lambda y: y, x) is x
    for lost in (on_host(lambda y: y.view(np.uint8), x), on_host(lambda y, z: z[1:], x, host)):
        with pytest.raises(ValueError, match="read-only"):
            lost[0] = 1


def test_arrays_in_other_containers():
    rows = collections.deque([xp.ones(2), xp.zeros(2)])
    same(np.stack(rows), np.array([[1.0, 1], [0, 0]]))
    same(np.histogramdd(rows, 1)[0], np.array([[2.0]]))


@needs_fp64
def test_policies_name_the_function_and_the_reason():
    x = xp.ones(3)
    with xp.options(fallback="raise"), pytest.raises(xp.FallbackError, match=r"roots.*no device"):
        np.roots(x)
    with xp.options(fallback="warn"), pytest.warns(xp.FallbackWarning, match="roots"):
        np.roots(x)


@needs_fp64
def test_numpys_keywords_stay_on_the_device():
    a = random((2, 3))
    x = xp.asarray(a)
    with xp.options(fallback="raise"):
        close(np.sum(a=x, axis=0, keepdims=np._NoValue), a.sum(0))
        same(np.tile(A=x, reps=2), np.tile(a, 2))
        same(np.moveaxis(a=x, destination=0, source=1), a.T)


def test_unknown_keywords_are_refused():
    x = xp.ones(3)
    for call in (np.sum, xp.sum, np.add.reduce, np.roots, lambda x, **k: x.sum(**k)):
        with pytest.raises(TypeError, match="colour"):
            call(x, colour=1)


@pytest.mark.parametrize("device", dict.fromkeys([DEVICE, xp.devices()[-1]]), ids=str)
def test_like(device):
    like = xp.empty(0, device=device)
    for call in (
        lambda **k: np.array([1, 2], ndmin=2, **k),
        lambda **k: np.asarray([1, 2], "int8", **k),
        lambda **k: np.ones(2, **k),
        lambda **k: np.full(2, 7, **k),
        lambda **k: np.arange(1, 7, 2, **k),
        lambda **k: np.eye(2, **k),
        lambda **k: np.tri(2, **k),
        lambda **k: np.identity(2, **k),
        lambda **k: np.fromfunction(np.add, (2, 2), **k),
        lambda **k: np.frombuffer(b"ab", "uint8", **k),
        lambda **k: np.fromiter([1, 2], "uint8", **k),
        lambda **k: np.loadtxt(io.StringIO("1 2"), **k),
    ):
        result = call(like=like)
        same(result, call())
        assert result.device is device


def test_numpy_out_arrays():
    a = random((3, 4))
    x = xp.asarray(a)
    for call in (np.max, np.median, np.nanmin, np.ptp):
        out = np.zeros(8, ">f4")[::2]
        assert call(x, 0, out=out) is out
        np.testing.assert_array_equal(out, call(a, 0))
    host = a.copy()
    host += x
    np.copyto(host[0], x[1], where=x[2] > 0)
    np.fill_diagonal(host, x[0, 0])
    expected = 2 * a
    np.copyto(expected[0], a[1], where=a[2] > 0)
    np.fill_diagonal(expected, a[0, 0])
    np.testing.assert_array_equal(host, expected, strict=True)


def test_host_operands_of_any_kind():
    a = random((3, 4))
    x, swapped = xp.asarray(a), a.astype(">f4")[::-1, ::-1]
    for other in (swapped, swapped[0].tolist(), np.float16(2), np.array(2), range(4), (True,)):
        same(x - other, a - other)
        same(other - x, other - a)
        same(xp.append(x, other), np.append(a, other))


@pytest.mark.parametrize(
    ("other", "reason"),
    [
        ("text", "numbers"),
        (None, "numbers"),
        (["a", "b"], "numbers"),
        (np.array([1, 2], object), "numbers"),
        (np.ma.array([1, 2], mask=[0, 1]), "mask"),
    ],
)
def test_operands_that_cannot_be_held(other, reason):
    x = xp.ones(2, dtype=xp.float32)
    for call in (
        lambda: x + other,
        lambda: np.maximum(x, other),
        lambda: xp.asarray(other),
        lambda: xp.asarray([x, other]),
        lambda: np.concatenate([x, other]),
        lambda: xp.full(2, other),
        lambda: xp.polyval(other, x),
    ):
        with pytest.raises(TypeError, match=reason):
            call()


def test_equality_with_none_or_a_string_is_elementwise():
    x = xp.ones(2, dtype=xp.float32)
    same(x == "auto", [False, False])
    same(x != None, [True, True])  # noqa: E711


def test_numpy_testing():
    x = xp.asarray([1.0, 2.0])
    for check in (np.testing.assert_allclose, np.testing.assert_array_equal):
        check(x, x + 0)
        check(x.sum(), 3)
        with pytest.raises(AssertionError):
            check(x, [1, 3])
    np.testing.assert_array_almost_equal(x, x + 1e-9)
    np.testing.assert_array_less(x, x + 1)
    np.testing.assert_equal(x, np.array([1.0, 2.0]))


def test_a_scalar_repeats_a_sequence_as_numpys_does():
    count = xp.asarray([1, 2])[1]
    assert ([0] * count, count * (1,), "ab" * count) == ([0, 0], (1, 1), "abab")
    same([0, 1] * xp.asarray(2), np.array([0, 2]))
    with pytest.raises(TypeError):
        [0] * xp.ones(2, dtype=xp.float32)[0]
