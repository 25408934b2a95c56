"""Time elementwise functions beside NumPy: nanoseconds an element, and NumPy's time over ours.

python benchmarks/elementwise_functions.py [DTYPE,...] [FUNCTION,...]
"""

import sys
import time

import numpy as np

import clarray as xp

SIZE = 1 << 20
FUNCTIONS = """
    divide sqrt cbrt exp exp2 expm1 log log2 log10 log1p power sin cos tan arcsin arccos arctan
    arctan2 sinh cosh tanh arcsinh arccosh arctanh hypot logaddexp fmod remainder floor_divide floor
    rint copysign absolute sign multiply nextafter ldexp gcd bitwise_count left_shift
"""
EXPRESSIONS = {
    "x**3": lambda x, y: x**3,
    "x**-2": lambda x, y: x**-2,
    "x**1.7": lambda x, y: x**1.7,
    "x//7": lambda x, y: x // 7,
    "x%7": lambda x, y: x % 7,
    "x/7": lambda x, y: x / 7,
}


def operands(name, dtype):
    rng = np.random.default_rng(0)
    if dtype.kind in "iu":
        top = min(np.iinfo(dtype).max, 10**9)
        x, y = rng.integers(1, top, SIZE), rng.integers(1, 8 if name == "power" else 100, SIZE)
    elif dtype.kind == "c":
        x, y = rng.standard_normal((2, SIZE)) + 1j * rng.standard_normal((2, SIZE))
    else:
        x, y = rng.uniform(0.01, 1, (2, SIZE))
        x = x if name in ("arcsin", "arccos", "arctanh") else 10 * x + (name == "arccosh")
    return x.astype(dtype), y.astype(np.int32 if name == "ldexp" else dtype)


def seconds(run):
    start = time.perf_counter()
    run()
    return time.perf_counter() - start


def measure(name, dtype):
    """Return our time and NumPy's, or None if NumPy has no loop that keeps the dtype."""
    twin = getattr(np, name, None)
    function = EXPRESSIONS.get(name) or (lambda *args: twin(*args[: twin.nin]))
    hosts = operands(name, dtype)
    try:
        expected = function(*hosts)
    except (TypeError, ValueError, OverflowError):
        return None
    if dtype.kind in "iu" and expected.dtype.kind == "f":
        return None
    arrays = [xp.asarray(host) for host in hosts]
    tolerance = 100 * np.finfo(dtype).eps if dtype.kind in "fc" else 0
    np.testing.assert_allclose(np.asarray(function(*arrays)), expected, tolerance, tolerance)
    runs = lambda: xp.synchronize(function(*arrays)), lambda: function(*hosts)
    return np.min([[seconds(run) for run in runs] for _ in range(5)], axis=0)


def main(dtypes="float32,float64,float16,complex64,complex128,int32,int64", names=""):
    dtypes = dtypes.split(",")
    print(xp.empty(0).device)
    print(f"{'':14}" + "".join(f"{dtype:>16}" for dtype in dtypes))
    for name in names.split(",") if names else [*FUNCTIONS.split(), *EXPRESSIONS]:
        times = [measure(name, np.dtype(dtype)) for dtype in dtypes]
        cells = ["" if t is None else f"{t[0] / SIZE * 1e9:.2f} {t[1] / t[0]:5.1f}x" for t in times]
        print(f"{name:14}" + "".join(f"{cell:>16}" for cell in cells), flush=True)


if __name__ == "__main__":
    np.seterr(all="ignore")
    main(*sys.argv[1:])
