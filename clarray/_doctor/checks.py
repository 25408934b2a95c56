"""The self-test: each check runs one function under NumPy and clarray, on ragged sizes."""

import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from .._array.convert import as_array
from .._runtime.device import Device
from .._runtime.options import options
from .._runtime.probe import hard_halves
from .._runtime.profiling import profile


class Check(NamedTuple):
    name: str
    function: Callable[..., Any]  # which reaches clarray through NumPy's protocols
    inputs: tuple[np.ndarray, ...]
    ulps: float = 0  # of the largest result, against float64; with none, NumPy's bits are required


def _neighbourhood_sum(x: Any) -> Any:
    rows, columns = x.shape[0] - 2, x.shape[1] - 2
    return sum(x[i : i + rows, j : j + columns] for i in range(3) for j in range(3))


def _scattered(x: Any, indices: Any) -> Any:
    x = x.copy()
    np.add.at(x, indices, x[::-1].copy())
    return x


def checks() -> Iterator[Check]:
    rng = np.random.default_rng(0)

    def normal(*shape: int, dtype: str = "float32") -> np.ndarray:
        return rng.standard_normal(shape).astype(dtype)

    n = 100_003
    a, b, grid = normal(n), normal(n), normal(307, 331)
    whole, small = rng.integers(-(2**62), 2**62, n), rng.integers(-9, 9, n)
    indices = rng.integers(-n, n, n)
    ties, halves = hard_halves(n)
    yield Check("copies", lambda x: x[::-1, 1:].T.copy(), (grid,))
    yield Check("integer arithmetic", lambda x, y: x // y + x % y * (x >> 7), (whole, small))
    yield Check("float32 multiply, then add", lambda x, y: x * y + x, (a, b))
    yield Check("float32 division and sqrt", lambda x, y: np.sqrt(abs(x)) / y, (a, b))
    yield Check("float32 exp, log and sin", lambda x: np.sin(x) + np.log(np.exp(x) + 1), (a,), 4)
    yield Check("float16 rounding", lambda x: x.astype(np.float16), (ties,))
    yield Check("float16 arithmetic", lambda x, y: x * y + y, (halves, b.astype(np.float16)))
    yield Check("float64 arithmetic", lambda x: np.sqrt(x * x + 1) / x, (normal(n, dtype="f8"),))
    yield Check("complex64 arithmetic", lambda x, y: x * x + y, (a + 1j * b, b), 4)
    yield Check("stencil", _neighbourhood_sum, (grid,))
    yield Check("sum", np.sum, (abs(a),), 4)
    yield Check("sums along an axis", lambda x: x.sum(0), (abs(grid),), 16)
    yield Check("argmax", lambda x: x.argmax(1), (grid,))
    yield Check("cumulative sum", np.cumsum, (small,))
    yield Check("sort", np.sort, (a,))
    yield Check("mask and gather", lambda x, i: x[i][x > 0], (a, indices))
    yield Check("scatter", _scattered, (small, indices))
    for dtype, ulps in (("float16", 1), ("float32", 16), ("float64", 32)):
        operands = normal(264, 328, dtype=dtype), normal(328, 200, dtype=dtype)
        yield Check(f"{dtype} matrix product", np.matmul, operands, ulps)
    yield Check("matrix times vector", np.matmul, (grid, a[:331]), 16)


def _fault(check: Check, got: np.ndarray) -> str | None:
    """Return what is wrong with a result, if anything."""
    expected = np.asarray(check.function(*check.inputs))
    if (got.shape, got.dtype) != (expected.shape, expected.dtype):
        return f"got {got.dtype} {got.shape}, not {expected.dtype} {expected.shape}"
    wrong = (got != expected) & ((got == got) | (expected == expected))
    if check.ulps:
        exact = check.function(*(x.astype(np.result_type(x, np.float64)) for x in check.inputs))
        tolerance = check.ulps * float(np.finfo(got.dtype).eps) * np.abs(exact).max()
        wrong = ~(np.abs(got - exact) <= tolerance)
    return f"{wrong.sum():,} of {wrong.size:,} results are wrong" if wrong.any() else None


def run(device: Device, check: Check) -> dict[str, Any]:
    """Return a check's outcome, and the reasons for any part of it that ran on the host."""
    start = time.perf_counter()
    with options(fallback="allow"), np.errstate(all="ignore"), profile() as seen:
        try:
            got = check.function(*(as_array(x, device) for x in check.inputs))
            fault = _fault(check, np.asarray(got))
        except Exception as error:  # whatever a driver does belongs in the report
            fault = f"{type(error).__name__}: {error}"
    reasons = {event.name.partition(": ")[2] for event in seen.events if event.kind == "fallback"}
    return {
        "name": check.name,
        "passed": fault is None,
        "fault": fault,
        "on_host": sorted(reasons),
        "seconds": round(time.perf_counter() - start, 3),
    }
