"""Time `linalg` beside CuPy on an NVIDIA card, or beside NumPy, and check every result.

    python benchmarks/linear_algebra.py [--kernels] [--profile] [solve:float32:10000x16x16 ...]

Errors are backward errors, in epsilons of the dtype.
"""

import argparse
import importlib
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np

import clarray
from clarray._bench import timing

CASES = {
    "gpu": """
        cholesky:float32:8192x8192 solve:float32:8192x8192 solve:float32:10000x16x16
        cholesky:float64:4096x4096 solve:float64:4096x4096 inv:float32:4096x4096
        cholesky:float32:1500x1500 solve:float32:3001x3001 solve:complex64:1000x1000
        solve:float64:200x200 slogdet:float32:1000x1000 qr:float32:2048x2048
        qr:float32:200000x50 svd:float32:200000x50 trsm:float32:512x512
        cholesky:float32:10000x16x16 inv:float64:5000x27x27 det:float32:100000x3x3
        solve:float32:200x100x100 qr:float32:200x24x24 eigh:float32:10000x3x3
        eigh:float32:2000x16x16 eigh:float64:500x32x32 svd:float32:2000x16x16
    """,
    "cpu": """
        cholesky:float32:2048x2048 solve:float32:2048x2048 inv:float32:2048x2048
        qr:float32:2048x2048 cholesky:float64:2048x2048 solve:float64:2048x2048
        slogdet:float64:2048x2048 qr:float64:2048x2048 solve:float64:700x700
        svd:float64:50000x50 trsv:float32:2048x2048 solve:float32:10000x16x16
        cholesky:float32:10000x16x16 det:float64:100000x3x3 qr:float32:2000x24x24
        eigh:float32:10000x3x3 svd:float64:2000x8x8
    """,
}
MOST_ERROR = 64


def adjoint(x: np.ndarray) -> np.ndarray:
    return x.conj().swapaxes(-1, -2)


def operands(name: str, dtype: np.dtype, shape: tuple[int, ...]) -> list[np.ndarray]:
    rng, n = np.random.default_rng(0), shape[-1]

    def draw(*shape: int) -> np.ndarray:
        pairs = (*shape[:-1], shape[-1] * (2 if dtype.kind == "c" else 1))
        return (rng.random(pairs, np.finfo(dtype).dtype.type) - 0.5).view(dtype)

    a = draw(*shape)
    if name in ("cholesky", "eigh", "trsm", "trsv"):
        a += adjoint(a).copy()
        np.einsum("...ii->...i", a)[...] += 2 + 2 * n**0.5
    if name in ("trsm", "trsv"):
        return [np.tril(a), draw(n, n if name == "trsm" else 1)]
    return [a, draw(*shape[:-1], 1)] if name == "solve" else [a]


def function(xp: ModuleType, name: str) -> Callable[..., Any]:
    if name == "svd":
        return lambda a: xp.linalg.svd(a, full_matrices=False)
    if name not in ("trsm", "trsv"):
        return getattr(xp.linalg, name)
    if xp is clarray:
        return lambda a, b: clarray.blas.trsm(a, b, lower=True)
    scipy = importlib.import_module("scipy.linalg" if xp is np else "cupyx.scipy.linalg")
    return lambda a, b: scipy.solve_triangular(a, b, lower=True, check_finite=False)


def backward_error(name: str, given: list[np.ndarray], result: Any) -> float:
    """Return the worst relative residual, from the product of both sides with a random vector."""
    parts = [np.asarray(x) for x in (result if isinstance(result, tuple) else [result])]
    a, first = given[0], parts[0]

    def size(x: np.ndarray) -> np.ndarray:
        return np.sqrt(np.einsum("...ij,...ij->...", x, x.conj()).real)

    def residual(left: list[np.ndarray], right: list[np.ndarray]) -> np.ndarray:
        x = y = np.random.default_rng(1).choice([-1, 1], (left[-1].shape[-1], 1)).astype(a.dtype)
        for matrix in reversed(left):
            x = matrix @ x
        for matrix in reversed(right):
            y = matrix @ y
        return size(x - y)

    if name == "det":
        errors = abs(first - np.linalg.det(a)) / size(a) ** a.shape[-1]
    elif name == "slogdet":
        sign, logarithm = np.linalg.slogdet(a)
        errors = abs(first * parts[1] - sign * logarithm) / abs(logarithm)
    elif name in ("solve", "trsm", "trsv", "inv"):
        errors = residual([a, first], given[1:]) / size(a) / size(first)
    elif name == "cholesky":
        errors = residual([a], [first, adjoint(first)]) / size(a)
    elif name == "eigh":
        errors = residual([a], [parts[1] * first[..., None, :], adjoint(parts[1])]) / size(a)
    elif name == "svd":
        errors = residual([a], [first, parts[1][..., None] * parts[2]]) / size(a)
    else:
        errors = residual([a], parts) / size(a)
    return float(np.max(errors) / np.finfo(a.dtype).eps)


def measure(case: str, peer: ModuleType, device: clarray.Device, profiles: bool) -> bool:
    name, dtype, shape = case.split(":")
    given = operands(name, np.dtype(dtype), tuple(map(int, shape.split("x"))))

    def timed(xp: ModuleType) -> tuple[float, Any, Callable[[], Any]]:
        arrays, run, wait = [xp.asarray(x) for x in given], function(xp, name), timing.waiter(xp)
        return *timing.seconds(lambda: run(*arrays), wait, 0.05), lambda: wait(run(*arrays))

    theirs = timed(peer)[0]
    timing.let_numpy_settle(device)
    ours, result, again = timed(clarray)
    error = backward_error(name, given, result)
    with clarray.profile() as profile:
        again()
    note = "LAPACK" * bool(profile.fallbacks) + " WRONG" * (not error <= MOST_ERROR)
    print(f"{case:32}{ours * 1e3:10.3f}{theirs * 1e3:10.3f}{theirs / ours:8.2f}{error:7.1f} {note}")
    if profiles:
        print(profile)
    return error <= MOST_ERROR


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help="function:dtype:shape")
    parser.add_argument("--kernels", action="store_true", help="never choose LAPACK")
    parser.add_argument("--profile", action="store_true", help="print each case's kernels")
    arguments = parser.parse_args()
    device = clarray.empty(0).device
    peer = timing.peers(device)[-1]
    print(f"{device}\n{'ms':32}{'clarray':>10}{peer.__name__:>10}{'ratio':>8}{'error':>7}")
    cases = arguments.cases or CASES["gpu" if device.kind == "gpu" else "cpu"].split()
    with clarray.options(fallback="raise" if arguments.kernels else "allow"):
        return not all([measure(case, peer, device, arguments.profile) for case in cases])


if __name__ == "__main__":
    sys.exit(main())
