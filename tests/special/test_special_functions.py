"""The special functions against mpmath, SciPy, and the bounds in docs/accuracy.md."""

import itertools
import pickle

import numpy as np
import pytest
from math_support import describe, differing, documented_bounds, fetch, ulps
from support import DEVICE, needs_fp64, needs_opencl, run, same

import clarray as xp

scipy_special = pytest.importorskip("scipy.special")
pytest.importorskip("mpmath")
import special_support as exact  # noqa: E402

pytestmark = pytest.mark.usefixtures("always_fuse")

BOUNDS = documented_bounds("Special")
PRECISIONS = ["float32", pytest.param("float64", marks=needs_fp64)]
EDGES = np.array([-np.inf, -2, -1, -0.0, 0, 0.5, 1, 2, 3, 1000, np.inf, np.nan])


def with_edges(arrays, size=0):
    """Return arrays followed by every combination of special values, repeated up to a size."""
    grids = np.meshgrid(*[EDGES] * len(arrays))
    edges = [np.resize(grid, max(size, grid.size)) for grid in grids]
    return [np.r_[x, edge].astype(x.dtype) for x, edge in zip(arrays, edges)]


def check(name, operands, result, errors):
    """Require errors within the bound, and SciPy's values for the operands that follow theirs."""
    expected = getattr(scipy_special, name)(*(x.astype("d") for x in operands))
    expected = expected.astype(operands[0].dtype)
    near = np.isclose(result, expected, 2000 * np.finfo(result.dtype).eps, 0, equal_nan=True)
    wrong = np.r_[~(errors <= BOUNDS[name]), ~near[errors.size :]]
    assert result.dtype == expected.dtype
    assert not wrong.any(), (errors.max(), describe(name, operands, result, expected, wrong))


@needs_opencl
@pytest.mark.parametrize("dtype", PRECISIONS)
def test_accuracy_and_special_values(dtype):
    points = {name: exact.arguments(name, dtype, 40) for name in exact.TRUTHS}
    hosts = {name: with_edges(arrays, EDGES.size**2) for name, arrays in points.items()}
    results = fetch([getattr(xp.special, name)(*arrays) for name, arrays in hosts.items()])
    for (name, arrays), result in zip(points.items(), results):
        x, truth = arrays[0], exact.truth(exact.TRUTHS[name], *arrays)
        scale = np.where((x < 0) & (name in ("gammaln", "psi")), 1 + np.log1p(abs(x)), 0)
        check(name, hosts[name], result, ulps(result[: x.size], truth, scale, signed_zeros=False))


def student_tails(df, t):
    tail = exact.beta_tails(df / 2, 0.5, df / (df + t * t), t * t / (df + t * t))[0] / 2
    return [tail if t < 0 else 1 - tail]


def student_arguments(count):
    rng = np.random.default_rng(0)
    t = exact.spread(rng, 1e-3, 30, 4 * count) * rng.choice([-1, -1, 1], 4 * count)
    return exact.spread(rng, 0.1, 1e9, t.size), t


def tail_errors(result, truth):
    errors = ulps(result[: truth.size], truth, signed_zeros=False)
    return errors / (1 + np.minimum(abs(np.log(truth)), 745))


@needs_fp64
@pytest.mark.parametrize(
    ("names", "tails", "arguments"),
    [
        (["gammainc", "gammaincc"], exact.gamma_tails, exact.gamma_arguments),
        (["betainc", "betaincc"], exact.beta_tails, exact.beta_arguments),
        (["stdtr"], student_tails, student_arguments),
    ],
    ids=["gamma", "beta", "student"],
)
def test_both_tails_for_tiny_and_huge_parameters(names, tails, arguments):
    points = arguments(30)
    hosts = with_edges(points)
    order = np.random.default_rng(0).permutation(hosts[0].size)
    for side, name in enumerate(names):
        function = getattr(xp.special, name)
        result = np.asarray(function(*hosts))
        truth = exact.truth(lambda *args, side=side: tails(*args)[side], *points)
        check(name, hosts, result, tail_errors(result, truth))
        among_others = np.asarray(function(*(x[order] for x in hosts)))
        assert not differing(among_others, result[order]).any()


@needs_fp64
@pytest.mark.parametrize("name", ["chdtr", "chdtrc", "fdtr", "fdtrc"])
def test_distributions_in_float32(name):
    function = getattr(xp.special, name)
    points = exact.spread(np.random.default_rng(0), 0.1, 300, (function.nin, 200)).astype("f")
    hosts = with_edges(points)
    result = np.asarray(function(*hosts))
    errors = ulps(result[:200], getattr(scipy_special, name)(*points.astype("d")))
    assert errors.max() <= 1
    check(name, hosts, result, errors)


@needs_fp64
def test_parameters_whose_sum_overflows():
    huge = np.full(3, 1e308)
    same(xp.special.betainc(huge, huge, np.array([0.4, 0.5, 0.6])), [0, 0.5, 1])


@needs_fp64
def test_factorials_are_exact():
    same(xp.special.gamma(xp.arange(1.0, 24.0)), np.cumprod(np.r_[1.0, 1:23]))


@pytest.mark.parametrize("name", xp.special.__all__)
def test_dtypes_are_scipys(name):
    ours, theirs = getattr(xp.special, name), getattr(scipy_special, name)
    values = [1, 1.0, *(np.ones(0, dtype) for dtype in "?bHiefd")]
    if scipy_special.erf(True).dtype == np.float32:
        # Versions after 1.17 give float32 for narrow types and Python numbers. We keep float64.
        values = values[-2:]
    for operands in itertools.product(values, repeat=ours.nin):
        if any(isinstance(x, np.ndarray) for x in operands):
            assert ours(*operands).dtype == theirs(*operands).dtype, operands
    assert pickle.loads(pickle.dumps(ours)) is ours


def test_keywords():
    host = np.linspace(-2, 2, 6, dtype="f")
    x, erf = xp.asarray(host), xp.special.erf
    expected, out = np.asarray(erf(x)), xp.zeros(6, dtype="f")
    assert erf(x, out=out, where=x > 0) is out
    same(out, np.where(host > 0, expected, 0))
    assert erf(x, out) is out
    same(out, expected)
    same(erf(host.astype("d"), dtype="f"), expected)
    assert erf(xp.ones((2, 3), dtype="f"), order="F").flags.f_contiguous
    for keywords in ({"dtype": "i"}, {"dtype": "d", "casting": "no"}, {"out": x.astype("i")}):
        with pytest.raises(TypeError):
            erf(x, **keywords)
    with pytest.raises(TypeError, match="takes 1 operand"):
        erf()


def test_complex_arguments_go_to_scipy():
    host = np.complex64([1 + 2j, -0.5j])
    with xp.options(fallback="allow"), xp.profile() as profile:
        same(xp.special.erf(xp.asarray(host)), scipy_special.erf(host))
    assert profile.fallbacks == 1
    with pytest.raises(TypeError, match="gammaln does not support complex64"):
        xp.special.gammaln(host)


@pytest.mark.gpu_kernels
def test_scipys_ufuncs_lead_here_and_fuse():
    host = np.linspace(0.1, 3, 20, dtype="f")
    x = xp.asarray(host)
    with xp.profile() as profile:
        result = np.asarray(x * scipy_special.ndtr(x) + scipy_special.digamma(x + 2))
    assert DEVICE.is_host or (profile.launches, profile.fallbacks) == (1, 0)
    expected = host * scipy_special.ndtr(host) + scipy_special.digamma(host + 2)
    np.testing.assert_allclose(result, expected, 1e-6)


def test_scipy_is_imported_only_for_the_host():
    code = """import sys
assert "scipy" not in sys.modules
sys.modules["scipy"] = None
xp.special.erf(xp.ones(2, device="host"))"""
    assert "erf needs SciPy to run on the host" in run(code)
