"""The BLAS routines, against NumPy in double precision."""

import numpy as np
import pytest
from support import COMPLEXES, FLOATS, close, random, same

import clarray as xp
from clarray import blas

PRECISIONS = FLOATS + COMPLEXES
ORIENT = {"N": lambda a: a, "T": lambda a: a.mT, "C": lambda a: a.mT.conj()}


def data(dtype, *shapes):
    """Return random arrays on the device, followed by their exact values in double precision."""
    hosts = [random(shape, dtype, seed) for seed, shape in enumerate(shapes)]
    return [*map(xp.asarray, hosts), *(x.astype(np.result_type(x, np.float64)) for x in hosts)]


def factors(dtype):
    return (0.3 - 1.5j, 2j) if dtype in COMPLEXES else (0.3, -2.0)


def near(result, expected, dtype):
    """Allow half precision its one rounding, and the others the errors of their short sums."""
    close(result, np.asarray(expected).astype(dtype), 1 if dtype == "float16" else 8)


def real(dtype):
    return np.finfo(dtype).dtype.name


@pytest.mark.parametrize("dtype", PRECISIONS)
def test_level_1(dtype):
    x, y, hx, hy = data(dtype, 301, 301)
    alpha, _ = factors(dtype)
    sizes = abs(hx.real) + abs(hx.imag)
    near(blas.dot(x, y), hx @ hy, dtype)
    near(blas.dot(x, y, conjugate=True), np.vdot(hx, hy), dtype)
    near(blas.nrm2(x), np.linalg.norm(hx), real(dtype))
    near(blas.asum(x), sizes.sum(), real(dtype))
    same(blas.iamax(x), sizes.argmax())
    assert blas.axpy(alpha, x, y) is y
    near(y, alpha * hx + hy, dtype)
    assert blas.copy(x, y) is y
    assert blas.scal(alpha, x) is x
    near(x, alpha * hx, dtype)
    same(y, hx.astype(dtype))


def test_out_leaves_the_operands_alone_and_views_may_overlap():
    host = np.arange(40, dtype="float32")
    x, out = xp.asarray(host), xp.empty(20, "float32")
    assert blas.axpy(2, x[::2], x[1::2], out=out) is out
    same(out, 2 * host[::2] + host[1::2])
    same(blas.scal(np.float64(3), x[:20], out=out), 3 * host[:20])
    same(x, host)
    blas.axpy(2, x[:-1], x[1:])
    host[1:] += 2 * host[:-1]
    same(x, host)


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", "complex128"])
def test_nrm2_over_the_whole_range(dtype):
    info = np.finfo(dtype)
    for exponent in np.linspace(info.minexp, info.maxexp - 4, 23).astype(int):
        unit = 2.0**exponent
        x = np.array([3, 0, -4j if dtype in COMPLEXES else -4]) * unit
        close(blas.nrm2(xp.asarray(x.astype(dtype))), info.dtype.type(5 * unit), 1)
    for x, expected in [
        ([0, 0, 0], 0),
        ([1, np.inf, 2], np.inf),
        ([1, np.nan, 2], np.nan),
        ([], 0),
    ]:
        same(blas.nrm2(xp.asarray(np.array(x, dtype))), info.dtype.type(expected))


@pytest.mark.parametrize("dtype", PRECISIONS)
def test_gemm_gemv_and_ger(dtype):
    a, b, c, x, y, ha, hb, hc, hx, hy = data(dtype, (19, 23), (23, 17), (19, 17), 23, 19)
    alpha, beta = factors(dtype)
    near(blas.gemm(a, b), ha @ hb, dtype)
    assert blas.gemm(a, b, alpha=alpha, beta=beta, out=c) is c
    near(c, alpha * ha @ hb + beta * hc, dtype)
    near(blas.gemv(a, x, alpha=alpha, beta=beta, out=y.copy()), alpha * ha @ hx + beta * hy, dtype)
    assert blas.ger(alpha, y, x, a, conjugate=True) is a
    near(a, ha + alpha * np.outer(hy, hx.conj()), dtype)


@pytest.mark.parametrize("trans", "NTC")
def test_transpositions_and_batches(trans):
    a, b, x, ha, hb, hx = data("complex64", (3, 9, 9), (2, 1, 9, 9), (3, 9))
    ha, hb = ORIENT[trans](ha), ORIENT[trans](hb)
    near(blas.gemm(a, b, trans_a=trans, trans_b=trans), ha @ hb, "complex64")
    near(blas.gemv(a, x, trans=trans), (ha @ hx[..., None])[..., 0], "complex64")


def test_float16_in_and_float32_out():
    a, b, ha, hb = data("float16", (19, 23), (23, 17))
    near(blas.gemm(a, b, dtype="float32"), ha @ hb, "float32")
    near(blas.gemm(a, b, out=xp.empty((19, 17), "float32")), ha @ hb, "float32")
    large = xp.asarray(np.full((4, 4), 512, "float16"))
    same(blas.gemm(large, large, alpha=2**-10), np.full((4, 4), 1024, "float16"))


@pytest.mark.parametrize("on_device", [False, True])
def test_a_factor_of_zero_hides_nan(on_device):
    a, ha = data("float32", (9, 9))
    zero = xp.zeros((), "float32") if on_device else 0

    def spoilt(*shape):
        return xp.asarray(np.full(shape, np.nan, "float32"))

    near(blas.gemm(a, a, alpha=2, beta=zero, out=spoilt(9, 9)), 2 * ha @ ha, "float32")
    near(blas.gemv(a, a[0], beta=zero, out=spoilt(9)), ha @ ha[0], "float32")
    near(blas.gemm(spoilt(9, 9), a, alpha=zero, beta=2, out=a.copy()), 2 * ha, "float32")
    expected = np.where(np.tri(9), ha @ ha.T, np.nan)
    near(blas.syrk(a, beta=zero, out=spoilt(9, 9), lower=True), expected, "float32")


def test_out_may_be_an_operand():
    a, ha = data("float32", (9, 9))
    c = a.copy()
    near(blas.gemm(c, c, beta=1, out=c), ha @ ha + ha, "float32")
    near(blas.gemm(a, a, out=a), ha @ ha, "float32")


def test_an_empty_sum_only_scales():
    a, c, _, hc = data("float32", (9, 0), (9, 9))
    near(blas.gemm(a, a.T, beta=2, out=c), 2 * hc, "float32")


@pytest.mark.parametrize(("dtype", "n"), [*((dtype, 21) for dtype in PRECISIONS), ("float32", 450)])
def test_syrk(dtype, n):
    a, c, ha, hc = data(dtype, (n, 13), (n, n))
    alpha, beta = factors(dtype)
    near(blas.syrk(a.T, trans="T"), np.triu(ha @ ha.T), dtype)
    assert blas.syrk(a, alpha=alpha, beta=beta, out=c, lower=True) is c
    near(c, np.where(np.tri(n), alpha * ha @ ha.T + beta * hc, hc), dtype)


def triangle(shape, dtype, lower, unit_diagonal):
    """Return a well-conditioned matrix with NaN wherever it must not be read, and its meaning."""
    n = shape[-1]
    host = random(shape, dtype, 7) / n + np.eye(n, dtype=dtype) * (
        2 - 1j if dtype in COMPLEXES else 2
    )
    used = np.tri(n, k=-unit_diagonal, dtype=bool)
    used = used if lower else used.T
    meaning = np.where(used, host, 0) + unit_diagonal * np.eye(n)
    return xp.asarray(np.where(used, host, np.nan)), meaning


@pytest.mark.parametrize("dtype", PRECISIONS)
def test_trsm_and_trsv(dtype):
    a, ha = triangle((150, 150), dtype, True, False)
    b, x, hb, hx = data(dtype, (150, 37), 150)
    alpha, _ = factors(dtype)
    assert blas.trsm(a, b, alpha=alpha, lower=True, out=b) is b
    near(b, np.linalg.solve(ha, alpha * hb), dtype)
    near(blas.trsv(a, x, lower=True), np.linalg.solve(ha, hx), dtype)


@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize("trans", "NTC")
@pytest.mark.parametrize(("lower", "unit"), [(False, False), (True, True), (False, True)])
def test_every_form_of_trsm(side, trans, lower, unit):
    a, ha = triangle((2, 70, 70), "complex64", lower, unit)
    b, hb = data("complex64", (70, 5) if side == "left" else (5, 70))
    inverse = np.linalg.inv(ORIENT[trans](ha))
    result = blas.trsm(a, b, side=side, trans=trans, lower=lower, unit_diagonal=unit)
    near(result, inverse @ hb if side == "left" else hb @ inverse, "complex64")


@pytest.mark.gpu_kernels
@pytest.mark.parametrize("dtype", ["float32", "complex64"])
def test_substitution_in_one_block(dtype):
    a, ha = triangle((2, 11, 11), dtype, False, False)
    b, hb = data(dtype, (2, 11, 7))
    near(blas.trsm(a, b), np.linalg.solve(ha, hb), dtype)


@pytest.mark.parametrize(
    ("error", "message", "call"),
    [
        (ValueError, "one shape", lambda a: blas.axpy(1, a[0], a)),
        (ValueError, "scalar", lambda a: blas.scal(a[0], a)),
        (TypeError, "number", lambda a: blas.scal("2", a)),
        (TypeError, "complex64", lambda a: blas.scal(1j, a)),
        (TypeError, "list", lambda a: blas.axpy(1, a[0], [1.0, 2.0, 3.0])),
        (TypeError, "int32", lambda a: blas.nrm2(a.astype("int32"))),
        (ValueError, "empty", lambda a: blas.iamax(a[:0])),
        (TypeError, "index", lambda a: blas.iamax(a, out=a[0, 0, ...])),
        (ValueError, "read-only", lambda a: blas.copy(a, xp.broadcast_to(a[0], (2, 3)))),
        (ValueError, "don't match", lambda a: blas.gemm(a, a)),
        (ValueError, "matrix", lambda a: blas.gemm(a, a[0])),
        (ValueError, "beta", lambda a: blas.gemm(a, a.T, beta=1)),
        (ValueError, "shape", lambda a: blas.gemm(a, a.T, out=a)),
        (ValueError, "transposition", lambda a: blas.gemm(a, a, trans_b="X")),
        (TypeError, "int32", lambda a: blas.gemm(a, a.T, dtype="int32")),
        (ValueError, "don't fit", lambda a: blas.ger(1, a[0], a[0], a)),
        (ValueError, "2 x 2", lambda a: blas.trsm(a, a)),
        (ValueError, "side", lambda a: blas.trsm(a[:, :2], a, side="top")),
    ],
)
def test_bad_calls_change_nothing(error, message, call):
    a, host = data("float32", (2, 3))
    with pytest.raises(error, match=message):
        call(a)
    same(a, host.astype("float32"))
