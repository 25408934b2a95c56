"""clarray's arrays as chunks of Dask's, inside one process."""

import numpy as np
import pytest
from support import DEVICE, close, needs_opencl, random, same

import clarray as xp

dask = pytest.importorskip("dask")
da = pytest.importorskip("dask.array")

DATA = random((32, 24))

CASES = """
whole[0] + a * 2 - np.add(whole, a)
a @ a.T
a.mean(axis=0)
a.std()
a.argmax(axis=0)
a.cumsum(axis=0)
a.rechunk((5, 24))[::-2, [3, 20, 1]]
a.map_overlap(lambda b: b + np.roll(b, 1, 0), depth=1, boundary=0)
da.percentile(a[:, 0], [20, 50])
a[:0]
""".strip().splitlines()


@pytest.mark.parametrize("case", CASES)
def test_chunks_stay_on_the_device(case):
    if case == "a.std()" and not (DEVICE.fp64 or DEVICE.is_host):
        pytest.skip("Dask's variance needs float64")
    lazy, expected = (
        eval(case, globals() | {"a": da.from_array(whole, (16, 12)), "whole": whole})
        for whole in (xp.asarray(DATA), DATA)
    )
    assert isinstance(lazy._meta, xp.ndarray)
    with xp.profile() as profile:
        result = lazy.compute()
    assert all(e.nbytes < 200 for e in profile.events if e.kind == "transfer")
    close(result, expected.compute(), 16)


def test_the_backend():
    moved = da.from_array(DATA, 16).to_backend("clarray")
    same(moved.compute(), DATA)
    back = moved.to_backend("numpy").compute()
    assert type(back) is np.ndarray and np.array_equal(back, DATA)
    with pytest.raises(TypeError, match="clarray arrays hold"):
        da.from_array(np.array(["a"])).to_backend("clarray")
    with dask.config.set({"array.backend": "clarray"}):
        same(da.full(4, 7, chunks=2).compute(), np.full(4, 7))
        same(da.arange(4, chunks=2).compute(), np.arange(4))
        with pytest.raises(NotImplementedError, match="to_backend"):
            da.random.default_rng(0)


def test_tokens_depend_on_the_values_alone():
    def token(x):
        return dask.tokenize.tokenize(x, ensure_deterministic=True)

    x = xp.asarray(DATA)
    alike = x * 1, xp.asfortranarray(x), x.to_device("host"), xp.stack([x, x], axis=-1)[..., 0]
    assert {token(y) for y in alike} == {token(x)}
    unlike = x, DATA, x.T, x.T.reshape(x.shape), x.ravel(), x.view("int32"), x[0, 0], x[:0]
    assert len({token(y) for y in unlike}) == len(unlike)
    before = token(x)
    x[5, 5] = 0
    assert token(x) != before


@needs_opencl
def test_sizes_count_what_is_kept_alive():
    sizeof, x = dask.sizeof.sizeof, xp.asarray(DATA)
    assert sizeof(x) == sizeof(x[0]) == sizeof(xp.broadcast_to(x, (9, 32, 24))) == DATA.nbytes
    row = x[0] + 1
    assert sizeof(row) == DATA.nbytes
    xp.synchronize(row)
    assert sizeof(row) == DATA[0].nbytes
