"""Elementwise functions that are composed from ufuncs."""

import numpy as np
import pytest
from support import close, random, same

import clarray as xp

FLOATS = np.r_[np.float32([np.nan, np.inf, -np.inf, 0, 0.5, 1.5, 2.5, 0.125]), random(24) * 30]
INTEGERS = random(32, "int16")
COMPLEXES = np.stack([FLOATS, FLOATS[::-1]], axis=1).view("complex64")[:, 0]


@pytest.mark.parametrize(
    "call",
    [
        lambda f, i, z: np.clip(f, -1, 2.5),
        lambda f, i, z: np.clip(f, 3, 1),
        lambda f, i, z: np.clip(f, None, f[::-1]),
        lambda f, i, z: np.clip(f, min=np.nan),
        lambda f, i, z: np.clip(f, a_min=0, a_max=None),
        lambda f, i, z: np.clip(f, 0, 1, dtype="float16"),
        lambda f, i, z: i.clip(-(10**6), 100),
        lambda f, i, z: i.clip(),
        lambda f, i, z: i.clip(40000, np.float32(1e5)),
        lambda f, i, z: np.clip(i, 0, 9, out=i.copy(), where=i > 0),
        lambda f, i, z: np.round(f),
        lambda f, i, z: np.round(f, 2),
        lambda f, i, z: np.around(f, decimals=-1),
        lambda f, i, z: f.astype("float16").round(1),
        lambda f, i, z: np.round(i, -2),
        lambda f, i, z: np.round(i, 2),
        lambda f, i, z: np.round(z, 1),
        lambda f, i, z: np.fix(f),
        lambda f, i, z: np.isposinf(f),
        lambda f, i, z: np.isneginf(f),
        lambda f, i, z: np.isneginf(i),
        lambda f, i, z: np.isreal(z),
        lambda f, i, z: np.iscomplex(z),
        lambda f, i, z: np.iscomplex(f),
        lambda f, i, z: np.nan_to_num(f),
        lambda f, i, z: np.nan_to_num(z, nan=-1, posinf=2, neginf=3),
        lambda f, i, z: np.nan_to_num(i),
        lambda f, i, z: np.isclose(f, f * 1.00001),
        lambda f, i, z: np.isclose(f, f, equal_nan=True),
        lambda f, i, z: np.isclose(f, 1, atol=0.6),
        lambda f, i, z: np.isclose(np.inf, f),
        lambda f, i, z: np.isclose(f, np.inf),
        lambda f, i, z: np.isclose(i, i + 1, rtol=1e-4),
        lambda f, i, z: np.isclose(z, z + 1e-3j, rtol=abs(f) / 1e6),
    ],
)
def test_exact_results(call):
    hosts = FLOATS, INTEGERS, COMPLEXES
    same(call(*map(xp.asarray, hosts)), call(*hosts))


def test_angle_and_sinc():
    close(np.angle(xp.asarray(COMPLEXES), deg=True), np.angle(COMPLEXES, deg=True), 8)
    close(np.angle(xp.asarray(FLOATS)), np.angle(FLOATS))
    close(np.sinc(xp.asarray(FLOATS)), np.sinc(FLOATS))


def test_nan_to_num_changes_its_argument_only_without_copy():
    x = xp.asarray(FLOATS)
    np.nan_to_num(x)
    same(x, FLOATS)
    assert np.nan_to_num(x, copy=False) is x
    same(x, np.nan_to_num(FLOATS))


def test_whole_array_comparisons_give_python_booleans():
    x = xp.asarray(FLOATS)
    assert np.allclose(x, FLOATS) is False
    assert np.allclose(x, FLOATS, equal_nan=True) is True
    assert np.array_equal(x, FLOATS) is False
    assert np.array_equal(x, FLOATS, equal_nan=True) is True
    assert np.array_equal(x[1:], x[None, 1:]) is False
    assert np.array_equiv(x[1:], x[None, 1:]) is True
    assert np.array_equiv(x[1:], x) is False
    assert xp.array_equal(x, "text") is False


def test_bad_arguments():
    with pytest.raises(TypeError, match="no single sign"):
        xp.isposinf(COMPLEXES)
    with pytest.raises(TypeError):
        xp.round(FLOATS, 1.5)
    with pytest.raises(TypeError, match="colour"):
        xp.clip(FLOATS, 0, 1, colour=1)
    with pytest.raises(ValueError, match="only one"):
        xp.clip(FLOATS, 0, 1, a_min=0)
