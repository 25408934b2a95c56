"""Cholesky's factorisation and Gaussian elimination."""

import numpy as np
import pytest
from linalg_support import adjoint, on_device, positive_definite, size, small, wide
from numpy.linalg import LinAlgError
from support import DEVICE, close, needs_fp64, needs_opencl, random, same, spare_device

import clarray as xp

gpu_kernels = pytest.mark.gpu_kernels
SHAPES = [
    pytest.param((19, 3, 3), "float32", marks=gpu_kernels),
    pytest.param((34, 34), "complex128", marks=gpu_kernels),
    pytest.param((2, 3, 7, 7), "float32", marks=gpu_kernels),
    ((2, 31, 31), "float32"),
    ((2, 301, 301), "float32"),
    ((5, 4, 4), "complex128"),
    ((2, 75, 75), "complex128"),
]


@pytest.mark.parametrize(("shape", "dtype"), SHAPES)
def test_cholesky_reads_one_triangle(shape, dtype):
    a = positive_definite(shape, dtype)
    junk = np.triu(np.full_like(a, np.nan), 1)
    lower = on_device(np.linalg.cholesky, a + junk)
    upper = on_device(np.linalg.cholesky, a + junk.mT, upper=True)
    assert lower.dtype == dtype and lower.flags.c_contiguous and upper.flags.c_contiguous
    for factor in wide(lower), adjoint(wide(upper)):
        assert not np.triu(factor, 1).any() and (np.linalg.diagonal(factor).real > 0).all()
        small(factor @ adjoint(factor) - a, size(a), dtype, 3)


@pytest.mark.parametrize(("shape", "dtype"), SHAPES)
def test_solve_and_inv(shape, dtype):
    a, b = random(shape, dtype), random((*shape[:-1], 1), dtype, 1)
    x = on_device(np.linalg.solve, a, b)
    assert x.dtype == dtype and x.flags.c_contiguous
    small(a @ wide(x) - b, size(a) * size(x), dtype, 4)
    inverse = on_device(np.linalg.inv, a)
    small(a @ wide(inverse) - np.eye(shape[-1]), size(a) * size(inverse), dtype, 4)


@pytest.mark.parametrize(("shape", "dtype"), SHAPES)
def test_determinants(shape, dtype):
    n = shape[-1]
    a = (np.eye(n) + random(shape, dtype) / (4 * n))[
        ..., np.random.default_rng(0).permutation(n), :
    ]
    a = a.astype(dtype)
    close(on_device(np.linalg.det, a), np.linalg.det(a), 4 + n)
    for got, expected in zip(on_device(np.linalg.slogdet, 3 * a), np.linalg.slogdet(3 * a)):
        close(got, expected, 4 + n)


def test_rounds_of_pivoting_find_any_permutation():
    """Within a panel, most of the rows that compete are zero."""
    n, order = 600, np.random.default_rng(1).permutation(600)
    a, b = np.eye(n, dtype="float32")[order], random(n)
    same(on_device(np.linalg.solve, a, b), b[np.argsort(order)])
    same(on_device(np.linalg.det, a), np.linalg.det(a))


@pytest.mark.parametrize("n", [3, 70])
def test_singular_and_indefinite_matrices_raise(n):
    a = positive_definite((3, n, n), "float32")
    a[2, :, n - 2] = a[2, n - 2] = 0
    x = xp.asarray(a)
    for call in (xp.linalg.inv, lambda x: xp.linalg.solve(x, x[0, 0])):
        with pytest.raises(LinAlgError, match="Singular"):
            call(x)
    for bad in (x, -x[0]):
        with pytest.raises(LinAlgError, match="positive definite"):
            xp.linalg.cholesky(bad)
    sign, logarithm = xp.linalg.slogdet(x)
    assert (xp.linalg.det(x[2]), sign[2], logarithm[2], sign[0]) == (0, 0, -np.inf, 1)
    assert xp.isfinite(xp.linalg.inv(x[:2])).all()


@needs_opencl
@pytest.mark.parametrize("dtype", ["float32", pytest.param("complex128", marks=needs_fp64)])
def test_equal_rows_are_exactly_singular(dtype):
    a = random((20, 7, 7), dtype)
    a[:, 5] = a[:, 1]
    assert not xp.linalg.det(xp.asarray(a)).any()


@needs_fp64
@pytest.mark.parametrize("dtype", ["float32", "int64"])
def test_textbook_singular_matrices_raise(dtype):
    ramps = [np.arange(n * n).reshape(n, n) + first for n in (3, 4, 5) for first in (0, 1)]
    for a in ([[1, 2], [3, 6]], [[3, 1], [9, 3]], *ramps):
        with pytest.raises(LinAlgError, match="Singular"):
            xp.linalg.inv(xp.asarray(a, dtype=dtype))


@pytest.mark.parametrize("n", [3, 70])
def test_nan_spreads_within_its_matrix_and_raises_nothing(n):
    a = positive_definite((2, n, n), "float32")
    a[1, 0, 0] = np.nan
    for function in (np.linalg.cholesky, np.linalg.inv, np.linalg.det):
        result = np.asarray(on_device(function, a))
        assert not np.isnan(result[0]).any() and np.isnan(result[1]).any()


@pytest.mark.parametrize("n", [3, 70])
@pytest.mark.parametrize("scale", [2.0**-100, 2.0**100])
def test_scaling_by_a_power_of_two_is_exact(n, scale):
    x = xp.asarray(positive_definite((n, n), "float32"))
    close(xp.linalg.cholesky(x * scale), np.asarray(xp.linalg.cholesky(x)) * scale**0.5, 1)
    close(xp.linalg.inv(x * scale), np.asarray(xp.linalg.inv(x)) / scale, 1)


def test_only_a_determinant_itself_overflows():
    a = np.diag(np.float32([1e30, 1e30, -1e-30, 1e-30]))
    close(on_device(np.linalg.det, a), np.linalg.det(a))
    same(on_device(np.linalg.det, a[:2, :2]), np.float32(np.inf))
    close(on_device(np.linalg.slogdet, a[:2, :2])[1], np.linalg.slogdet(a[:2, :2])[1])


@pytest.mark.parametrize(
    ("of_a", "of_b"),
    [
        ((2, 1, 4, 4), (3, 4, 2)),
        ((3, 4, 4), (4,)),
        ((4, 4), (4, 100)),
        ((2, 1, 7, 7), (3, 7, 70)),
        ((1, 20, 20), (2, 3, 20, 2)),
        ((2, 1, 70, 70), (2, 70, 2)),
        ((0, 4, 4), (4, 2)),
        ((0, 0), (0, 2)),
        ((4, 4), (4, 0)),
    ],
)
def test_solve_broadcasts_strided_operands(of_a, of_b):
    a, b = random(of_a) + 30 * np.eye(of_a[-1], dtype="float32")[::-1], random(of_b, seed=1)
    got = xp.linalg.solve(xp.asarray(a).mT[..., ::-1], xp.asarray(b)[..., ::-1])
    close(got, np.linalg.solve(a.mT[..., ::-1], b[..., ::-1]), 16)


@pytest.mark.parametrize("shape", [(0, 0), (2, 0, 0), (0, 3, 3)])
def test_empty(shape):
    a = np.zeros(shape, "float32")
    for function in (np.linalg.cholesky, np.linalg.inv, np.linalg.det):
        same(on_device(function, a), function(a))
    for pair in zip(on_device(np.linalg.slogdet, a), np.linalg.slogdet(a)):
        same(*pair)


def test_bad_input():
    a = xp.ones((3, 3), "float32")
    for b in (xp.ones(4), xp.ones((4, 3)), xp.ones(())):
        with pytest.raises(ValueError, match="3 rows"):
            xp.linalg.solve(a, b)
    with pytest.raises(LinAlgError, match="square"):
        xp.linalg.det(a[:2])
    with pytest.raises(TypeError, match="float16"):
        xp.linalg.inv(a.astype("float16"))


@needs_opencl
def test_a_cpu_may_choose_lapack_and_then_reads_in_place():
    a = positive_definite((200, 200), "float32")
    x = xp.asarray(a)
    with xp.options(fallback="allow"), xp.profile() as profile:
        got = xp.linalg.cholesky(x[::-1, ::-1])
    close(got, np.linalg.cholesky(a[::-1, ::-1]), 64)
    assert profile.fallbacks == (DEVICE.style == "cpu")
    downloads = [event.nbytes for event in profile.events if event.name == "to the host"]
    assert sum(downloads) <= 8


@needs_opencl
def test_a_device_without_work_groups():
    a = positive_definite((70, 70), "float32")
    with spare_device(max_group_size=1) as device, xp.options(fallback="allow"):
        x = xp.asarray(a, device=device)
        for function in (np.linalg.cholesky, np.linalg.inv):
            close(function(x), function(a))
