"""QR, eigenvalues, singular values, and what is made of them."""

import mpmath
import numpy as np
import pytest
from linalg_support import adjoint, on_device, orthonormal, size, small, wide
from numpy.linalg import LinAlgError
from support import close, needs_opencl, random, same

import clarray as xp

gpu_kernels = pytest.mark.gpu_kernels


@pytest.fixture(autouse=True)
def _few_kernels():
    """The elementwise work around a factorisation is the same unfused, and needs fewer compiles."""
    with xp.options(fusion=False):
        yield


def awkward(m, n):
    """Return a stack of matrices that are rank deficient, clustered, graded or extremely scaled."""
    a = random((m, n))
    low_rank = a[:, :2] @ a[:2]
    stack = [0 * a, 1 + 0 * a, np.eye(m, n)[::-1], low_rank, a * np.logspace(0, -30, n)]
    return np.float32([*stack, np.eye(m, n) + 1e-7 * a, 1e-30 * a, 1e30 * a, np.triu(a, 1)])


def check_qr(a, mode="reduced"):
    q, r = on_device(np.linalg.qr, a, mode=mode)
    assert [(x.shape, x.dtype) for x in (q, r)] == [
        (x.shape, x.dtype) for x in np.linalg.qr(a, mode)
    ]
    assert not np.tril(wide(r), -1).any()
    orthonormal(q, 16)
    small(wide(q) @ wide(r) - a, size(a), a.dtype, 8)
    return r


def check_svd(a, full=False):
    u, s, vh = result = on_device(np.linalg.svd, a, full_matrices=full)
    expected = np.linalg.svd(a, full)
    assert [(x.shape, x.dtype) for x in result] == [(x.shape, x.dtype) for x in expected]
    orthonormal(u, 24)
    orthonormal(vh.mT, 24)
    k, s = s.shape[-1], wide(s)[..., None, :]
    assert (np.diff(s) <= 0).all() and (s >= 0).all()
    small(wide(u)[..., :k] * s @ wide(vh)[..., :k, :] - a, size(a), a.dtype, 24)
    small(wide(on_device(np.linalg.svdvals, a))[..., None, :] - s, size(a), a.dtype, 24)


def check_eigh(a, triangle="L"):
    a = a + adjoint(a)
    junk = np.triu(np.full_like(a, np.nan), 1)
    w, v = on_device(np.linalg.eigh, a + (junk if triangle == "L" else junk.mT), UPLO=triangle)
    assert (w.dtype, v.dtype) == (a.real.dtype, a.dtype) and (np.diff(wide(w)) >= 0).all()
    orthonormal(v, 16)
    small(a @ wide(v) - wide(v) * wide(w)[..., None, :], size(a), a.dtype, 16)


@pytest.mark.parametrize(
    ("shape", "dtype"),
    [
        pytest.param((3, 5, 3), "float32", marks=gpu_kernels),
        pytest.param((18, 17), "complex128", marks=gpu_kernels),
        ((1100, 1), "float32"),
        ((2, 2, 20, 50), "float32"),
        ((9000, 37), "float32"),
        ((1, 6), "float32"),
        ((6, 1), "float32"),
        ((2, 70, 45), "complex128"),
        ((2, 150, 140), "complex128"),
        ((300, 330), "float32"),
    ],
)
def test_qr_has_the_signs_of_lapack(shape, dtype):
    a = random(shape, dtype)
    close(check_qr(a), np.linalg.qr(a, "r"), 64)


@gpu_kernels
def test_groups_share_a_tall_panel(monkeypatch):
    monkeypatch.setattr("clarray._engine.linalg.qr._LONE_CHUNKS", 1)
    a = random((270, 2))
    close(on_device(np.linalg.qr, a, mode="r"), np.linalg.qr(a, "r"), 16)


def test_groups_hand_a_tall_panel_on_within_a_launch(monkeypatch):
    monkeypatch.setattr("clarray._engine.linalg.qr._LONE_CHUNKS", 1)
    monkeypatch.setattr("clarray._engine.linalg.qr.takes_tickets", lambda device: True)
    for seed in range(2):  # the second finds the counters as the first left them
        a = random((2, 1100, 5), seed=seed)
        with xp.profile() as p:
            close(on_device(np.linalg.qr, a, mode="r"), np.linalg.qr(a, "r"), 16)
        assert sum(e.kind == "launch" and "qr_panel" in e.name for e in p.events) <= 1


@pytest.mark.parametrize("shape", [(2, 50, 37), (37, 50), (0, 3), (3, 0), (0, 3, 2)])
def test_the_modes_of_qr(shape):
    a = random(shape)
    check_qr(a, "complete")
    close(on_device(np.linalg.qr, a, mode="r"), np.linalg.qr(a, "r"), 64)
    for pair in zip(on_device(np.linalg.qr, a, mode="raw"), np.linalg.qr(a, "raw")):
        close(*pair, 64)
    with pytest.warns(DeprecationWarning):
        close(on_device(np.linalg.qr, a, mode="economic"), np.linalg.qr(a, "economic"), 64)
    with pytest.raises(ValueError, match="mode"):
        on_device(np.linalg.qr, a, mode="thin")


@pytest.mark.parametrize(
    ("shape", "dtype"),
    [
        pytest.param((19, 3, 3), "float32", marks=gpu_kernels),
        pytest.param((9, 9), "float32", marks=gpu_kernels),
        ((2, 2, 1, 1), "float32"),
        ((43, 43), "float32"),
        ((2, 67, 67), "float32"),
        ((3, 12, 12), "complex128"),
        ((0, 0), "float32"),
        ((0, 2, 2), "float32"),
    ],
)
def test_eigh_and_svd(shape, dtype):
    a = random(shape, dtype)
    check_eigh(a, "L")
    check_eigh(a, "U")
    check_svd(a)


@pytest.mark.parametrize("full", [False, True])
@pytest.mark.parametrize("shape", [(2, 30, 7), (7, 30), (0, 3), (3, 0)])
def test_svd_of_rectangles(shape, full):
    check_svd(random(shape), full)


def test_awkward_matrices():
    check_qr(awkward(40, 21))
    check_svd(awkward(21, 21))
    check_svd(awkward(9, 21), True)
    check_eigh(awkward(21, 21))


def test_a_matrix_gives_the_same_bits_whatever_its_neighbours():
    x = xp.asarray(awkward(4, 4))
    for among, alone in zip(xp.linalg.svd(x), xp.linalg.svd(x[5])):
        same(alone, among[5])


def test_svd_of_hermitian_matrices():
    a = random((2, 5, 5))
    a = a + a.mT
    u, s, vh = map(wide, on_device(np.linalg.svd, a, hermitian=True))
    small(u * s[:, None] @ vh - a, size(a), a.dtype, 16)
    close(on_device(np.linalg.svd, a, compute_uv=False, hermitian=True), np.linalg.svdvals(a), 16)


def test_nan_raises_and_infinity_gives_nan():
    a = np.ones((2, 4, 3), "float32") + np.eye(4, 3, dtype="float32")
    a[1, 0, 0] = np.inf
    for values in on_device(np.linalg.svdvals, a), on_device(np.linalg.eigvalsh, a[:, :3]):
        assert xp.isfinite(values[0]).all() and xp.isnan(values[1]).all()
    a[1, 2, 0] = np.nan
    for function in (np.linalg.svd, np.linalg.eigh, np.linalg.pinv):
        with pytest.raises(LinAlgError, match="converge"):
            on_device(function, a[:, :3])


@needs_opencl
@pytest.mark.parametrize("transposes", [False, True])
def test_only_the_square_of_a_tall_matrix_goes_to_lapack(transposes):
    a = random((1500, 130))
    a = a.T if transposes else a
    x = xp.asarray(a)
    with xp.options(fallback="allow"), xp.profile() as profile:
        u, s, vh = xp.linalg.svd(x, full_matrices=False)
    assert profile.fallbacks == 1
    assert max(event.nbytes for event in profile.events) <= 130 * 130 * 4
    small(wide(u) * wide(s) @ wide(vh) - a, size(a), a.dtype, 8)


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
@pytest.mark.parametrize(
    ("m", "n", "sides"), [(30, 5, ()), (30, 5, (7,)), (4, 9, (2,)), (5, 5, ())]
)
def test_rank_deficiency_is_found_as_in_numpy(dtype, m, n, sides):
    a, b = random((m, n), dtype), random((m, *sides), dtype, 1)
    for rank in (min(m, n), min(m, n) - 1):
        for pair in zip(on_device(np.linalg.lstsq, a, b), np.linalg.lstsq(a, b)):
            close(*pair, 256)
        close(on_device(np.linalg.pinv, a), np.linalg.pinv(a), 256)
        assert on_device(np.linalg.matrix_rank, a) == rank
        a[-1], a[:, -1] = a[0], a[:, 0]
        a[-1, -1] = a[0, 0]


@needs_opencl
@pytest.mark.parametrize("dtype", ["float64", "complex128"])
def test_least_squares_against_the_exact_solution(dtype):
    """LAPACK is no reference this close: its own error can pass 16 units in the last place."""
    a, b = random((5, 4), dtype), random(5, dtype, 1)
    with mpmath.workdps(50):
        matrix, side = mpmath.matrix(a.tolist()), mpmath.matrix(b.tolist())
        exact = np.array([*mpmath.lu_solve(matrix.H * matrix, matrix.H * side)], dtype)
    close(on_device(np.linalg.lstsq, a, b)[0], exact, 16)


@pytest.mark.parametrize(("m", "n", "sides"), [(0, 3, 2), (3, 0, 2), (4, 2, 0)])
def test_empty_least_squares(m, n, sides):
    a, b = random((m, n)), random((m, sides))
    for pair in zip(on_device(np.linalg.lstsq, a, b), np.linalg.lstsq(a, b)):
        close(*pair)
    close(on_device(np.linalg.pinv, a), np.linalg.pinv(a))


@pytest.mark.parametrize("scale", [3e307, 1e-312])
def test_least_squares_at_the_ends_of_the_range(scale):
    a = (4 * np.eye(3) + 1) * scale
    x, _, rank, _ = on_device(np.linalg.lstsq, a, a / 4)
    assert rank == 3 and np.allclose(x, np.eye(3) / 4)


def test_nan_in_the_last_column_leaves_q_alone():
    a = random((3, 3))
    a[0, 2] = np.nan
    close(on_device(np.linalg.qr, a).Q, np.linalg.qr(a).Q, 16)


def test_tolerances_for_each_matrix():
    a, tolerances = random((3, 4, 4)), np.array([0.0, 0.3, 0.9])
    same(on_device(np.linalg.matrix_rank, a, tolerances), np.linalg.matrix_rank(a, tolerances))
    close(on_device(np.linalg.pinv, a, rtol=tolerances), np.linalg.pinv(a, rtol=tolerances))
    with pytest.raises(ValueError, match="rtol"):
        xp.linalg.pinv(xp.asarray(a), 0.1, rtol=0.1)


@pytest.mark.parametrize("p", [None, -2, 1, -np.inf, "fro"])
def test_cond(p):
    a = random((3, 4, 4))
    a[1] = np.diag([1, 0, 1, 1])
    a[2] = 0
    close(on_device(np.linalg.cond, a, p=p), np.linalg.cond(a, p))


@needs_opencl
def test_polyfit_finds_a_polynomial_and_warns_of_too_few_points():
    x = random(50_000, "float64")
    close(np.polyfit(xp.asarray(x), 2 * x**2 - 3, 2), np.array([2.0, 0, -3]), 64)
    with pytest.warns(np.exceptions.RankWarning):
        xp.polyfit([1, 1, 2], [0, 1, 2], 2)


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
@pytest.mark.parametrize("shape", [(16_384, 1), (70_001, 17), (2, 20_000, 3)])
def test_very_tall_matrices_are_reduced_in_blocks(shape, dtype):
    a = random(shape, dtype)
    a[..., :3000, :] = 0  # a whole block without any rank
    close(on_device(np.linalg.svdvals, a), np.linalg.svdvals(a), 16)
    if a.ndim == 2:
        b = a.sum(1) + random(len(a), dtype, 1)
        for pair in zip(on_device(np.linalg.lstsq, a, b), np.linalg.lstsq(a, b)):
            close(*pair, 64)
