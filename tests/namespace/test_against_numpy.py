"""Runs the cases of `numpy_cases.py` under NumPy, as `clarray.f(x)`, and as `np.f(x)`."""

import re
import warnings
from contextlib import nullcontext
from functools import cache
from types import ModuleType

import numpy as np
import pytest
from numpy_cases import ON_DEVICE, ON_HOST, PARTLY_ON_HOST, by_function
from support import DEVICE, DTYPES, close, same

import clarray as xp

FEW_DTYPES = ["int64", "float32"]
# PoCL takes four times as long to compile, so it gets one dtype of each kind.
IS_POCL = DEVICE.platform == "Portable Computing Language"
EVERY_DTYPE = ["bool", "uint8", "float16", "complex64", *FEW_DTYPES] if IS_POCL else DTYPES
ARRAYS = "vwmnstzegkiu"
METHODS = (
    "linear lower higher nearest midpoint inverted_cdf averaged_inverted_cdf closest_observation "
    "interpolated_inverted_cdf hazen weibull median_unbiased normal_unbiased"
)
# NumPy does not hand these over when it sees a clarray array.
NOT_DISPATCHED = re.compile(
    r"xp\.(as\w*array\w*|array|full|from_dlpack|asnumpy|as_strided|isscalar|[rc]_|lib\.\w+\.as_strided"
    r"|lib\.\w+\.sliding_window_view|matvec|vecmat)\b"
)


DEVICE_CASES = by_function(*ON_DEVICE.values())
HOST_CASES = by_function(ON_HOST, *PARTLY_ON_HOST.values())

# Public functions that are not about computing, and have tests of their own.
TESTED_ELSEWHERE = {
    *("load", "loadtxt", "save", "savetxt", "savez", "savez_compressed"),
    *("__array_namespace_info__", "devices", "options", "profile", "synchronize"),
    *("Device", "ndarray", "ufunc", "blas", "opencl", "random", "special"),
}


@cache
def data(dtype):
    """Return seeded operands that are small enough for sums and products not to overflow."""
    rng, dtype = np.random.default_rng(5), np.dtype(dtype)

    def draw(*shape):
        if dtype.kind in "biu":
            low, high = {"b": (0, 2), "i": (-5, 6), "u": (0, 6)}[dtype.kind]
            return np.asarray(rng.integers(low, high, shape), dtype)
        parts = 2 * rng.standard_normal((2, *shape))
        return np.asarray(parts[0] + 1j * parts[1] if dtype.kind == "c" else parts[0], dtype)

    shapes = {"v": (7,), "w": (7,), "m": (4, 5), "n": (4, 10), "t": (2, 3, 4), "z": (), "e": (0, 3)}
    made = {name: draw(*shape) for name, shape in (shapes | {"g": (4, 5), "h": (4, 5)}).items()}
    if dtype.kind in "fc":
        made["g"][0] = made["g"][1, 2] = made["g"][2, ::3] = np.nan
    made["s"] = (draw(4, 4) / 4 + 9 * np.eye(4)).astype(dtype)
    made["k"], made["i"] = rng.random((4, 5)) < 0.6, np.array([3, 0, -1, 2])
    made["u"] = np.sort(draw(7))
    return made


def run(expression, module, move, dtype):
    """Return an expression's value or exception, and its operands afterwards."""
    code = compile(expression, "<case>", "eval")
    names = set(re.findall(r"\b[a-z]\b(?!=)", expression)) & set(ARRAYS)
    operands = {name: move(data(dtype)[name].copy()) for name in sorted(names)}
    if "n" in operands:
        operands["n"] = operands["n"][::-1, ::2]
    scope = {
        "xp": module,
        "np": np,
        "dt": np.dtype(dtype),
        "h": data(dtype)["h"].copy(),
        **operands,
    }
    scope |= {"methods": METHODS.split(), "modes": ("full", "same", "valid")}
    try:
        with warnings.catch_warnings(action="ignore"):
            return eval(code, scope), operands
    except (ArithmeticError, LookupError, TypeError, ValueError) as error:
        return error, operands


def compare(got, expected, operands, originals, exact):
    if isinstance(expected, Exception):
        family = next(kind for kind in type(expected).__mro__ if kind.__module__ == "builtins")
        assert isinstance(got, family), f"NumPy raised {expected!r}, and we gave {got!r}"
    elif isinstance(got, Exception):
        raise got
    elif isinstance(expected, tuple | list):
        assert (type(got).__name__, len(got)) == (type(expected).__name__, len(expected))
        for pair in zip(got, expected):
            compare(*pair, operands, originals, exact)
    elif isinstance(got, xp.ndarray):
        same(got, expected) if exact else close(got, expected, ulps=16)
        assert xp.isscalar(got) == np.isscalar(expected)
        if isinstance(expected, np.ndarray):
            assert got.flags.writeable == expected.flags.writeable
        for name, x in operands.items():
            assert xp.shares_memory(got, x) == np.shares_memory(expected, originals[name]), name
    else:
        assert not isinstance(expected, np.ndarray), "the result is not a clarray array"
        assert got == expected


def check(line, dtype, on_host=False):
    exact = not line.startswith("~")
    expression, _, reference = line.removeprefix("~").partition(" ==> ")
    expected, originals = run(reference or expression, np, lambda a: a, dtype)
    through_numpy = originals and not reference and not NOT_DISPATCHED.search(expression)
    for module in (xp, np) if through_numpy else (xp,):
        try:
            with xp.profile() if on_host else nullcontext() as profile:
                got, operands = run(expression, module, xp.asarray, dtype)
            compare(got, expected, operands, originals, exact)
            for name in originals:
                close(operands[name], originals[name], 0 if exact else 16)
            assert not on_host or profile.fallbacks or isinstance(expected, Exception)
        except Exception as error:
            error.add_note(f"in {expression} with xp = {module.__name__} and dtype {dtype}")
            raise


@pytest.mark.parametrize("name", DEVICE_CASES)
def test_on_the_device(name):
    first, *others = DEVICE_CASES[name]
    with xp.options(fusion=False):  # which needs few kernels; the results are the same
        for dtype in EVERY_DTYPE:
            check(first, dtype)
        for line in others:
            for dtype in FEW_DTYPES:
                check(line, dtype)


@pytest.mark.parametrize("name", ["linspace", "tril", "tile", "gradient", "nanquantile", "interp"])
def test_fused(name, always_fuse):
    check(DEVICE_CASES[name][0], "float32")


@pytest.mark.parametrize("name", HOST_CASES)
def test_through_the_fallback(name):
    with xp.options(fallback="allow", fusion=False):
        for line in HOST_CASES[name]:
            for dtype in DTYPES:
                check(line, dtype, on_host=True)


def public_functions(module=xp, twin=np, prefix=""):
    """Yield the dotted names that are not ufuncs, exceptions or NumPy's own objects."""
    for name in module.__all__:
        value = getattr(module, name)
        if name in TESTED_ELSEWHERE or value is getattr(twin, name, ...):
            continue
        if isinstance(value, type) and issubclass(value, Exception):
            continue
        if isinstance(value, ModuleType):
            yield from public_functions(value, getattr(twin, name, None), f"{prefix}{name}.")
        elif not isinstance(value, xp.ufunc):
            yield prefix + name


def test_every_public_function_has_a_case():
    assert set(public_functions()) - DEVICE_CASES.keys() - HOST_CASES.keys() == set()
