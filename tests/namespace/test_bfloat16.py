"""bfloat16 against ml_dtypes. Its ufuncs are in test_elementwise.py."""

import subprocess
import sys

import numpy as np
import pytest
from math_support import differing, fetch, samples
from support import DTYPES, random

import clarray as xp

BFLOAT16 = np.dtype(pytest.importorskip("ml_dtypes").bfloat16)
EVERY_VALUE = np.arange(1 << 16, dtype="uint16").view(BFLOAT16)
X = random((6, 40)).astype(BFLOAT16)


def same_bits(result, expected):
    assert not differing(np.asarray(result), np.asarray(expected)).any()


def test_its_package_is_imported_only_on_request(monkeypatch):
    code = "import sys, clarray; assert 'ml_dtypes' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
    assert xp.bfloat16 is BFLOAT16.type
    monkeypatch.setitem(sys.modules, "ml_dtypes", None)
    with pytest.raises(AttributeError, match="pip install ml_dtypes"):
        xp.zeros(1, xp.bfloat16)


def test_casts_to_other_dtypes():
    x = xp.asarray(EVERY_VALUE)
    for dtype, result in zip(DTYPES, fetch([x.astype(dtype) for dtype in DTYPES])):
        fits = slice(None)
        if result.dtype.kind in "iu":
            values, limits = EVERY_VALUE.astype("float64"), np.iinfo(dtype)
            fits = (values >= limits.min) & (values < limits.max)
        same_bits(result[fits], EVERY_VALUE.astype(dtype)[fits])


def rounded_once(host):
    """Round to odd in float32 first, since some releases of ml_dtypes would round twice."""
    near, exact = host.astype(np.float32), host.astype(np.longdouble)
    above, below = abs(near) > abs(exact), abs(near) < abs(exact)
    return ((near.view(np.uint32) - above) | above | below).view(np.float32).astype(BFLOAT16)


def test_casts_from_other_dtypes():
    ties = (np.arange(1 << 16, dtype="uint32") << 16 | 0x8000).view("float32")
    hosts = [np.resize(samples(np.dtype(d), 4096)[0], ties.shape) for d in DTYPES[:-2]]
    hosts += [ties, ties.astype("float64") * (1 + 2.0**-40)]
    for dtype in ("int32", "uint32", "int64", "uint64"):  # ties, and their neighbours
        whole = random(ties.shape, "int16").astype(dtype) << 8 * np.dtype(dtype).itemsize - 16
        hosts.append(whole + (np.arange(whole.size) % 3 - 1).astype(dtype))
    for host, result in zip(hosts, fetch([xp.asarray(host).astype(BFLOAT16) for host in hosts])):
        same_bits(result, rounded_once(host))


@pytest.mark.parametrize(
    "call",
    [
        lambda x: x * 2.7 + x / 3 - 1,
        lambda x: x + x.astype("int8"),
        lambda x: x + np.float32(0.1),
        lambda x: np.where(x > 0.1, x, 0.1),
        lambda x: np.full_like(x, 0.1),
        lambda x: x.__iadd__(x[::-1]),
        lambda x: x[2, 3] * x[0],
        lambda x: x.max(axis=0),
        lambda x: x.argmin(axis=1),
        lambda x: x.all(),
    ],
)
def test_expressions(call):
    same_bits(call(xp.asarray(X)), call(X.copy()))


@pytest.mark.parametrize("name", ["sum", "prod", "mean", "var"])
def test_reductions_round_once(name):
    expected = getattr(X.astype("float32"), name)(axis=0).astype(BFLOAT16)
    same_bits(getattr(xp.asarray(X), name)(axis=0), expected)


def test_a_long_sum_keeps_growing():
    assert float(xp.ones(4096, BFLOAT16).sum()) == 4096
