"""Time elementwise functions beside NumPy and SciPy, or CuPy: picoseconds an element, and the
peer's time over ours.

python benchmarks/elementwise_functions.py [DTYPE,...] [FUNCTION,... | special] [SIZE]
"""

import importlib
import sys

import numpy as np

import clarray
from clarray._bench.timing import peers, seconds, to_numpy, waiter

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
SPECIAL = """
    erf erfc erfinv ndtr log_ndtr ndtri gamma gammaln digamma expit logit xlogy entr rel_entr
    gammainc gammaincc betainc
"""
BELOW_ONE = ("arcsin", "arccos", "arctanh", "erfinv", "ndtri", "logit")
DRAWN = 1 << 20  # larger operands repeat this many random values


def operands(name, dtype):
    rng = np.random.default_rng(0)
    if dtype.kind in "iu":
        top = min(np.iinfo(dtype).max, 10**18)
        x, y = rng.integers(1, top, DRAWN), rng.integers(1, 8 if name == "power" else 100, DRAWN)
    elif dtype.kind == "c":
        x, y = rng.standard_normal((2, DRAWN)) + 1j * rng.standard_normal((2, DRAWN))
    else:
        x, y, z = rng.uniform(0.01, 1, (3, DRAWN))
        if "inc" in name:
            return [a.astype(dtype) for a in (50 * x, 50 * y, z)]
        x = x if name in BELOW_ONE else 10 * x + (name == "arccosh")
    return x.astype(dtype), y.astype(np.int32 if name == "ldexp" else dtype)


def function_in(library, name):
    if name in EXPRESSIONS:
        return EXPRESSIONS[name]
    nin = getattr(clarray if hasattr(clarray, name) else clarray.special, name).nin
    if not hasattr(clarray, name):
        package = {"numpy": "scipy", "cupy": "cupyx.scipy"}.get(library.__name__, "clarray")
        library = importlib.import_module(f"{package}.special")
    return lambda *args: getattr(library, name)(*args[:nin])


def measure(name, dtype, peer, size):
    """Return our time and the peer's, or None if NumPy has no loop that keeps the dtype."""
    hosts = operands(name, dtype)
    try:
        expected = function_in(np, name)(*(host[: min(size, 10000)] for host in hosts))
    except (TypeError, ValueError, OverflowError):
        return None
    if dtype.kind in "iu" and expected.dtype.kind == "f":
        return None
    times = []
    for library in (peer, clarray):
        arrays = [library.tile(library.asarray(x), -(-size // DRAWN))[:size] for x in hosts]
        waiter(library)(arrays)
        function = function_in(library, name)
        time, result = seconds(lambda: function(*arrays), waiter(library), 0.02)  # noqa: B023
        times.append(time)
    tolerance = 100 * np.finfo(dtype).eps if dtype.kind in "fc" else 0
    np.testing.assert_allclose(to_numpy(result[: expected.size]), expected, tolerance, tolerance)
    return times[::-1]


def main(dtypes="float32,float64,float16,complex64,complex128,int32,int64", names="", size=""):
    device, dtypes = clarray.empty(0).device, dtypes.split(",")
    peer = peers(device)[-1]
    size = int(float(size or (DRAWN if peer is np else 1 << 25)))
    groups = {"": [*FUNCTIONS.split(), *EXPRESSIONS], "special": SPECIAL.split()}
    print(f"{device}, beside {peer.__name__}, {size} elements")
    print(f"{'':14}" + "".join(f"{dtype:>16}" for dtype in dtypes))
    for name in groups.get(names) or names.split(","):
        times = [measure(name, np.dtype(dtype), peer, size) for dtype in dtypes]
        cells = [f"{t[0] / size * 1e12:.1f} {t[1] / t[0]:5.1f}x" if t else "" for t in times]
        print(f"{name:14}" + "".join(f"{cell:>16}" for cell in cells), flush=True)


if __name__ == "__main__":
    np.seterr(all="ignore")
    main(*sys.argv[1:])
