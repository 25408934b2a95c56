import numpy as np
import pytest
from support import needs_opencl, random, same

import clarray as xp

KEYS = [
    np.s_[1],
    np.s_[-1, ::-2],
    np.s_[..., 2],
    np.s_[None, 1:, None, ..., 7:1:-3],
    np.s_[2:2],
    np.s_[np.int8(1), 2, -3],
    np.s_[5:0:-1, 100:],
    (),
]


@pytest.mark.parametrize("key", KEYS, ids=str)
def test_basic_indexing(key):
    a = random((3, 4, 9), "int32")
    x = xp.asarray(a)
    same(x[key], a[key])
    x[key], a[key] = 5, 5
    same(x, a)


@pytest.mark.parametrize("key", [3, -4, (0, 0, 0), (..., ...)], ids=str)
def test_bad_keys(key):
    with pytest.raises(IndexError):
        xp.zeros((3, 2))[key]


def test_a_reshape_is_a_view_just_when_numpys_is():
    a = random((4, 6, 2), "int32")
    for view in (
        lambda v: v,
        lambda v: v[::2],
        lambda v: v[:, :3],
        lambda v: v.T,
        lambda v: v[..., 0],
    ):
        for shape in ((-1,), (2, -1), (-1, 2), (2, 1, 3, -1)):
            b, x = a.copy(), xp.asarray(a)
            for v in (b, x):
                view(v).reshape(shape)[...] = 0
            same(x, b)
            same(view(xp.asarray(a)).reshape(shape), view(a).reshape(shape))


def test_results_keep_the_memory_order_of_their_operands():
    a = random((3, 4, 5)).transpose(1, 2, 0)
    x = xp.asarray(a)
    assert (x + x[0]).strides == (a + a[0]).strides
    assert np.asarray(x).strides == a.strides


def test_an_element_acts_as_a_scalar():
    x = xp.asarray([1, 2, 3])
    element = other_name = x[1]
    element += 10
    x[1] = 7
    assert (int(element), int(other_name), x.tolist()) == (12, 2, [1, 7, 3])
    assert {other_name: "found"}[2] == "found"
    assert f"{x.sum():03d}" == "011"


def test_a_scalar_becomes_a_writable_array_of_its_own():
    x = xp.arange(3.0, dtype=np.float32)
    for scalar in (x[2], x.max()):
        host = np.asarray(scalar)
        host *= 0.5
        assert (host, float(scalar)) == (1, 2)
    assert not np.asarray(x[2, ...]).flags.writeable


def test_no_write_is_lost():
    x = xp.zeros(3, np.float32)
    with pytest.raises(ValueError, match="read-only"):
        np.asarray(x)[0] = 1
    with pytest.raises(ValueError, match="read-only"):
        xp.broadcast_to(x, (2, 3))[0] = 1
    np.array(x)[0] = 1
    same(x, np.zeros(3, np.float32))


def test_host_operands_are_copied_at_the_call():
    a = np.ones(50_000, np.float32)
    y, small = xp.zeros(a.shape, a.dtype) + a, xp.asarray(a[:5])
    a[:] = 9
    same(y, np.ones_like(a))
    same(small, np.ones(5, a.dtype))


def test_errors_are_raised_by_the_call_and_change_nothing():
    x = xp.asarray(np.ones((2, 3), np.int8))
    with pytest.raises(ValueError, match=r"\(2, 3\) \(2,\)"):
        x + xp.ones(2, np.int8)
    with pytest.raises(ValueError, match="broadcast"):
        x[0] = xp.ones((2, 3), np.int8)
    with pytest.raises(ValueError, match="broadcast"):
        x[0] += x
    with pytest.raises(TypeError, match="cast"):
        x += np.float32(0.5)
    with pytest.raises(OverflowError):
        x + 300
    with pytest.raises(OverflowError):
        x[0] = 300
    with pytest.raises(ValueError, match="negative"):
        x**-x
    same(x, np.ones((2, 3), np.int8))


def test_integers_compare_beyond_their_dtype():
    a = np.array([0, 255], np.uint8)
    same(xp.asarray(a) < 300, a < 300)
    same(xp.asarray(a) > -1, a > -1)
    signed, unsigned = np.array([-1, 2**62 + 1]), np.array([2**64 - 1, 2**62], np.uint64)
    same(xp.asarray(signed) > xp.asarray(unsigned), signed > unsigned)


def test_out_and_where():
    a, mask = random((3, 4)), random(4, "bool")
    out, expected = xp.zeros((2, 3, 4), np.float16), np.zeros((2, 3, 4), np.float16)
    assert np.multiply(xp.asarray(a), 2, out=out, where=mask) is out
    same(out, np.multiply(a, 2, out=expected, where=mask))
    host = np.ones((3, 4), np.float32)
    host += xp.asarray(a)
    np.testing.assert_array_equal(host, 1 + a)


@needs_opencl
def test_devices_do_not_mix():
    x = xp.ones(3, np.float32)
    on_host = x.to_device("host")
    assert on_host.device.kind == "host"
    with pytest.raises(ValueError, match="different devices"):
        x + on_host
    same(on_host.to_device(x.device) + x, np.full(3, 2, np.float32))


@pytest.mark.parametrize("shape", [(), (3,), (2, 3), (300, 5, 300)])
def test_printing_is_numpys(shape):
    a = random(shape)
    assert (repr(xp.asarray(a)), str(xp.asarray(a))) == (repr(a), str(a))


def test_large_transfers():
    a = random((1 << 23) + 5, "int32")
    same(xp.asarray(a), a)
    same(xp.asarray(a)[::-1000], a[::-1000])
